import math
import subprocess
import sys

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
from corpora import write_files
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import collodrift
from collodrift.association.compiled import compile_kernel
from collodrift.association.measures import MEASURES, MeasureKind

mpmath.mp.dps = 60
COUNT = st.integers(0, 4) | st.integers(0, 10**4) | st.integers(0, 10**12)
CELLS = st.tuples(COUNT, COUNT, COUNT, COUNT)
FORMULA_MEASURES = [name for name, measure in MEASURES.items() if measure.kind is MeasureKind.FORMULA]
ASYMMETRIC_MEASURES = {"relative_risk", "log_ratio", "delta_p_1_given_2", "delta_p_2_given_1"}


def convert_to_frequencies(o11, o12, o21, o22):
    return o11, o11 + o12, o11 + o21, o11 + o12 + o21 + o22


def score_cells(cells, measures):
    return {
        name: float(value)
        for name, value in collodrift.score(*convert_to_frequencies(*cells), measures=measures).items()
    }


def score_with_kernel(cells, name):
    scores = np.empty(17)  # long enough for both the vector loop and its remainder
    assert (
        compile_kernel(MEASURES[name].function)(
            *(np.full(17, float(count)) for count in convert_to_frequencies(*cells)), scores
        )
        == 0
    )
    assert scores[0] == pytest.approx(scores[-1], rel=1e-9, abs=1e-9)
    return scores[0]


def read_reference_values(shared, name):
    return pl.read_csv(
        shared / "gold/measures" / name, separator="\t", comment_prefix="#", quote_char=None, infer_schema_length=None
    )


@given(CELLS)
def test_log_likelihood_agrees_with_exact_arithmetic(cells):
    _, r1, c1, n = convert_to_frequencies(*cells)
    expected = [mpmath.mpf(row * column) / (n or 1) for row in (r1, n - r1) for column in (c1, n - c1)]
    exact = 2 * sum(o * mpmath.log(o / e) for o, e in zip(cells, expected, strict=True) if o)
    exact = float(exact if cells[0] >= expected[0] else -exact)
    assert score_cells(cells, "log_likelihood")["log_likelihood"] == pytest.approx(exact, rel=1e-9, abs=1e-9)
    assert score_with_kernel(cells, "log_likelihood") == pytest.approx(exact, rel=1e-9, abs=1e-9)


@given(CELLS)
def test_every_kernel_agrees_with_its_formula_in_numpy(cells):
    expected = score_cells(cells, FORMULA_MEASURES)
    assert {name: score_with_kernel(cells, name) for name in FORMULA_MEASURES} == pytest.approx(
        expected, rel=1e-7, abs=1e-3 if max(cells) > 1e6 else 1e-9
    )


@given(CELLS)
def test_no_measure_is_nan_and_the_symmetric_ones_ignore_the_order_of_the_words(cells):
    scores = score_cells(cells, "all")
    swapped_scores = score_cells((cells[0], cells[2], cells[1], cells[3]), "all")
    assert not any(map(math.isnan, scores.values()))
    for name in set(MEASURES) - ASYMMETRIC_MEASURES - {name for name in MEASURES if "log_ratio" in name}:
        assert scores[name] == pytest.approx(swapped_scores[name], rel=1e-7, abs=1e-7), name
    assert scores["delta_p_1_given_2"] == pytest.approx(swapped_scores["delta_p_2_given_1"])
    assert -1 - 1e-3 <= scores["npmi"] <= 1 + 1e-3
    assert 0 <= scores["jaccard"] <= scores["dice"] <= 1


@given(st.tuples(*[st.integers(0, 400)] * 3, st.integers(0, 10**12)))
def test_fishers_test_is_exact_for_very_small_p_values(cells):
    f, f1, f2, n = convert_to_frequencies(*cells)
    table_count = sum(math.comb(f1, k) * math.comb(n - f1, f2 - k) for k in range(f, min(f1, f2) + 1))
    exact = float(-mpmath.log10(mpmath.mpf(table_count) / math.comb(n, f2)))
    assert score_cells(cells, "fisher")["fisher"] == pytest.approx(exact, rel=1e-9, abs=1e-12)


@given(st.tuples(*[st.integers(1, 3000)] * 3, st.integers(1, 10**7)))
def test_the_poisson_test_and_the_conservative_ratio_agree_with_their_definitions(cells):
    f, f1, f2, n = convert_to_frequencies(*cells)
    scores = score_cells(cells, ["poisson", "lrc"])
    exact = -mpmath.log10(mpmath.gammainc(f, 0, mpmath.mpf(f1 * f2) / n, regularized=True))
    assert scores["poisson"] == pytest.approx(float(exact), rel=1e-9, abs=1e-12)
    low, high = (math.log2((n - f1) / f1 * p / (1 - p)) for p in stats.binomtest(f, f2).proportion_ci())
    assert scores["lrc"] == pytest.approx(max(low, 0) + min(high, 0), abs=1e-6)


def test_log_dice_and_npmi_reach_their_bounds():
    assert score_cells((5, 0, 0, 95), ["log_dice", "npmi"]) == pytest.approx({"log_dice": 14, "npmi": 1})
    assert score_cells((5, 15, 15, 45), ["log_dice", "npmi"]) == pytest.approx({"log_dice": 12, "npmi": 0})
    assert score_cells((0, 5, 5, 90), ["log_dice", "npmi"]) == {"log_dice": -math.inf, "npmi": -1}


@pytest.mark.parametrize("size", [3, 100_000])
@pytest.mark.parametrize("measure", ["log_likelihood", "fisher"])
@pytest.mark.parametrize(("f", "cause"), [(11, "f1 or f2"), (-1, "negative"), (np.nan, "missing"), (1, "exceed N")])
def test_an_invalid_table_raises_an_error_with_its_row(size, measure, f, cause):
    with pytest.raises(collodrift.TableError, match=f"row {size - 1}: .*{cause}"):
        collodrift.score([*[8] * (size - 1), f], 10, 10, 15, measures=measure)


def test_a_custom_function_is_accepted_as_a_measure():
    scores = collodrift.score([2, 4], 8, 8, 32, measures={"lift": lambda t: t.O11 / t.E11, "MI": "am.MI"})
    assert scores["lift"].tolist() == [1, 2]
    assert scores["MI"] == pytest.approx([0, math.log10(2)])
    with pytest.raises(collodrift.OptionError, match="did you mean log_dice"):
        collodrift.score(1, 1, 1, 1, measures="log_dise")


def test_a_table_is_scored_in_each_of_the_three_layouts(tmp_path):
    tables = {
        "a.csv": "word;F;F1;F2;n\n007;3;5;7;100\n",
        "b.tsv": "word\tO11\tO12\tO21\tO22\n007\t3.0\t2.0\t4.0\t91.0\n",
        "c.tsv": "word\tfrequency\tbase_frequency\tcollocate_frequency\ttotal\n007\t3\t5\t7\t100\n",
    }
    for name in tables:
        assert collodrift.score_table(write_files(tmp_path, tables) / name, "dice").select("word", "dice").rows() == [
            ("007", 0.5)
        ]
    with pytest.raises(collodrift.TableError, match=r"d\.csv:3: invalid contingency table"):
        collodrift.score_table(write_files(tmp_path, {"d.csv": "f,f1,f2,N\n1,1,1,9\n5,2,9,90\n"}) / "d.csv")


@pytest.mark.parametrize("repeat_count", [1, 300])
def test_numpy_and_the_kernels_reproduce_the_values_of_ucs(shared, repeat_count):
    table = pl.concat([read_reference_values(shared, "ucs-gold-100.ds")] * repeat_count)
    names = [name for name in table.columns if name.startswith("am.") and name != "am.random"]
    assert len(names) == 23
    for name, values in collodrift.score(*table.select("f", "f1", "f2", "N"), measures=names).items():
        # UCS writes infinity as 1e7.
        np.testing.assert_allclose(
            values.clip(max=1e7), table[name].cast(pl.Float64), rtol=1e-9, atol=1e-10, err_msg=name
        )


def test_log_ratios_and_keyness_scores_equal_the_reference_values(shared):
    table = read_reference_values(shared, "log-ratio-gold.tsv")
    for column, name, alpha in [
        ("lr", "log_ratio", 0.05),
        ("clr", "lrc.normal", 0.01),
        *((n, n, 0.05) for n in table.columns[-3:]),
    ]:
        scores = collodrift.score_table(table, {"actual": name}, alpha=alpha)
        np.testing.assert_allclose(scores["actual"], table[column], atol=1e-10, err_msg=column)
    table = read_reference_values(shared, "MRSAKeywords.tsv")
    counts = table["f1"], table["n1"], table["f1"] + table["f2"], table["n1"] + table["n2"]
    for name, values in collodrift.score(
        *counts, measures=["G2", "LRC", "LRC.positive"], comparisons=table["m"][0]
    ).items():
        np.testing.assert_allclose(values, table[name], atol=1e-9, err_msg=name)


def test_scores_equal_the_published_values(shared):
    for name, *cells, value, tolerance, _, _ in read_reference_values(shared, "published_values.tsv").iter_rows():
        scores = score_cells(cells, "all")
        left_tail_score = score_cells((cells[1], cells[0], cells[3], cells[2]), "fisher")["fisher"]
        converted = {
            "G2": abs(scores["log_likelihood"]),
            "chi2": scores["chi_squared"],
            "chi2_yates": abs(scores["chi_squared_corrected"]),
            "phi2": scores["chi_squared"] / sum(cells),
            "deltaP_2given1": scores["delta_p_2_given_1"],
            "deltaP_1given2": scores["delta_p_1_given_2"],
            "pmi_log2": scores["mutual_information"] * math.log2(10),
            "odds_ratio": 10 ** scores["odds_ratio"],
            "fisher_right_p": 10 ** -scores["fisher"],
            "fisher_left_p": 10**-left_tail_score,
            "fisher_two_sided_p": 2 * 10**-left_tail_score,  # the table is symmetric
        }
        assert (scores | converted)[name] == pytest.approx(value, abs=tolerance), name


@pytest.mark.parametrize("name", ["df-zeros.tsv", "BrownBigrams.tsv"])
def test_real_tables_with_zeros_score_without_nan(shared, name):
    result = collodrift.score_table(shared / "gold/measures" / name, "all")
    assert len(result) == len((shared / "gold/measures" / name).read_text().splitlines()) - 1
    assert not np.isnan(result.select(list(MEASURES)).to_numpy()).any()


@pytest.mark.parametrize("frame_type", [pl.DataFrame, pd.DataFrame])
def test_a_frame_is_scored_and_keeps_its_columns(frame_type):
    columns = {"word": ["007", None], "f": [3, 1], "f1": [5.0, 1.0], "f2": [7, 1], "N": [100, 100]}
    result = collodrift.score_table(frame_type(columns), "dice")
    assert result.to_dict(as_series=False) == columns | {"dice": [0.5, 1]}


@pytest.mark.parametrize("frame_type", [pl.DataFrame, pd.DataFrame])
def test_errors_in_a_frame_name_the_row_or_the_columns(frame_type):
    with pytest.raises(collodrift.TableError, match="row 0 of the data frame: the column f is empty"):
        collodrift.score_table(frame_type({name: [None, 1] for name in ("f", "f1", "f2", "N")}))
    with pytest.raises(collodrift.TableError, match=r"must have the columns f, f1, f2, N.*; got f, f1"):
        collodrift.score_table(frame_type({"f": [1], "f1": [1]}))


def test_invalid_options_name_the_keyword_and_the_value():
    with pytest.raises(collodrift.OptionError, match=r"alpha must be in .*; got 1\.5"):
        collodrift.score(1, 1, 1, 1, alpha=1.5)
    with pytest.raises(collodrift.OptionError, match="two measures are named 'dice'"):
        collodrift.score(1, 1, 1, 1, measures=["dice", MEASURES["dice"].function])


def test_the_modules_that_tracking_needs_import_no_slow_library():
    code = (
        "import sys, collodrift.association.scoring, collodrift.embeddings.search;"
        "print(sorted({'scipy', 'sklearn', 'numba', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
