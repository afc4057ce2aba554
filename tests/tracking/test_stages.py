"""Call each stage of `track` alone, on a corpus in which haber miedo gives way to tener miedo."""

import numpy as np
import polars as pl
import pytest
from periodic_corpora import get_replacement_means, load_stage_inputs, write_corpus
from scipy import stats

from collodrift.counting.lookup import resolve_pair
from collodrift.tracking.absence import bound_absence_rates
from collodrift.tracking.analysis import build_search_space, measure_relation
from collodrift.tracking.candidates import select_candidates
from collodrift.tracking.categories import Category, assign_categories
from collodrift.tracking.change_points import estimate_change_points
from collodrift.tracking.classification import Cause, ChangeType, classify_changes
from collodrift.tracking.evidence import Evidence
from collodrift.tracking.families import find_families
from collodrift.tracking.frequencies import compute_pair_frequencies
from collodrift.tracking.models import compute_log_odds, load_coefficients
from collodrift.tracking.other_parses import OtherParses, find_other_parses
from collodrift.tracking.permutation_test import run_permutation_test
from collodrift.tracking.replacements.proposals import Declines
from collodrift.tracking.replacements.search import find_replacements
from collodrift.tracking.similarity import compute_embeddings
from collodrift.tracking.unit_counts import count_by_unit

RELATION = "verb-object"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return load_stage_inputs(write_corpus(tmp_path_factory.mktemp("corpus"), get_replacement_means), bases="miedo,n1")


@pytest.fixture(scope="module")
def frequencies(inputs):
    return compute_pair_frequencies(inputs.words, RELATION)


@pytest.fixture(scope="module")
def unit_counts(inputs, frequencies):
    return count_by_unit(frequencies, inputs.units)


@pytest.fixture(scope="module")
def pairs(inputs):
    """The ids of haber miedo, tener miedo and a steady pair."""
    words = [("miedo", "haber"), ("miedo", "tener"), ("n1", "v1")]
    return np.array([resolve_pair(inputs.counts, *pair)[RELATION] for pair in words])


def test_pair_frequencies_equal_the_table_of_pairs(inputs, frequencies, pairs):
    expected = inputs.counts.pairs().filter(base="miedo", collocate="haber")
    assert frequencies.by_period.to_dense(pairs[:1]).tolist() == [[*expected["frequency"], 0, 0, 0]]
    assert frequencies.count_base_tokens(pairs[:1], 0, 2).tolist() == [expected["base_frequency"].sum()]
    assert (frequencies.first_period[pairs].tolist(), frequencies.last_period[pairs].tolist()) == ([0, 2, 0], [1, 3, 3])


def test_unit_counts_sum_to_the_frequencies(frequencies, unit_counts):
    assert unit_counts.pairs.column_count == 48
    np.testing.assert_array_equal(unit_counts.pairs.row_sums, frequencies.frequency)
    assert unit_counts.totals.row_sums.tolist() == [frequencies.frequency.sum()]


def test_only_requested_pairs_are_candidates(inputs, frequencies):
    selection = select_candidates(frequencies, frequencies.text_count, inputs.candidate_filter)
    bases = inputs.words.vocabulary.get_words(frequencies.pairs.base[selection.is_candidate])
    assert bases.to_list() == ["miedo"] * 3 + ["n1"]
    assert selection.is_frequent.all()


def test_the_permutation_test_separates_changed_from_steady_pairs(frequencies, unit_counts, pairs):
    all_pairs = np.arange(len(frequencies))
    result = run_permutation_test(unit_counts, all_pairs, all_pairs, permutation_count=96, seed=0)
    assert np.flatnonzero(result.q <= 0.01).tolist() == pairs[:2].tolist()
    assert result.check_counts.mean() < 0.5


def test_change_points_have_the_period_and_the_direction(unit_counts, pairs):
    change_points = estimate_change_points(unit_counts, pairs)
    assert change_points.change_index[:2].tolist() == [2, 2]
    assert change_points.rate.high[0] < -3 < 3 < change_points.rate.low[1]
    assert change_points.rate.is_within_double.tolist() == [False, False, True]


def test_classification_follows_the_evidence(unit_counts, pairs):
    change_points = estimate_change_points(unit_counts, pairs)
    no_rows = np.zeros(3, bool)
    q = np.array([0.001, 0.5, 1])
    evidence = Evidence(q, q, q, no_rows, no_rows, 3, np.zeros(20))
    classification = classify_changes(
        unit_counts, pairs, change_points, evidence, no_rows, OtherParses(no_rows, no_rows, no_rows)
    )
    assert classification.type.tolist() == [ChangeType.COLLOCATE_LOST, ChangeType.UNDETERMINED, ChangeType.STABLE]
    assert classification.cause.tolist() == [Cause.CHOICE, Cause.UNCLEAR, Cause.UNCLEAR]
    assert classification.change_index.tolist() == [2, -1, -1]


def test_the_search_proposes_the_pair_that_gained(inputs, pairs):
    space = build_search_space(inputs, measure_relation(inputs, RELATION), compute_embeddings(inputs.words, None))
    proposals = find_replacements(
        space, Declines(pairs[:1], np.array([0]), np.array([2])), np.array([False]), inputs.config
    )
    assert inputs.words.vocabulary.get_words(proposals["new_collocate"].to_numpy()).to_list() == ["tener"]


def test_log_odds_are_the_weighted_sum_of_the_features():
    coefficients = load_coefficients()["spelling"]
    features = {name: np.array([0.0, 2.0]) for name in coefficients if name != "intercept"}
    slope = sum(coefficients[name] for name in features)
    np.testing.assert_allclose(
        compute_log_odds("spelling", features), coefficients["intercept"] + np.array([0, 2 * slope])
    )


def test_a_family_needs_three_founders(tmp_path):
    def get_means(period, _text):
        return {f"{'haber' if period < 2 else 'tener'} {noun}": 3 for noun in ("ira", "miedo", "pena")}

    inputs = load_stage_inputs(write_corpus(tmp_path, get_means, text_count=3))
    frequencies = compute_pair_frequencies(inputs.words, RELATION)
    old_verb, new_verb = inputs.words.vocabulary.find_ids(["haber", "tener"])
    founders = pl.DataFrame({"pair": np.flatnonzero(frequencies.pairs.collocate == old_verb)})
    founders = founders.with_columns(
        kind=pl.lit("collocate"), new_collocate=pl.lit(new_verb, pl.Int64), note=pl.lit(None, pl.String)
    )
    assert find_families(frequencies, founders, np.array([3, 2, 2]))["switch_index"].to_list() == [2, 2, 3]
    assert find_families(frequencies, founders.head(2), np.array([2, 2])).is_empty()


def test_the_absence_bound_is_the_rate_at_which_no_occurrence_has_a_probability_of_a_tenth(unit_counts, pairs):
    (bound,) = bound_absence_rates(unit_counts, pairs[:1], np.array([0]), np.array([2]))
    sizes = unit_counts.totals.to_dense(np.array([0]))[0]
    is_later = unit_counts.units.period >= 2
    expected_counts = bound * sizes[is_later] * unit_counts.pairs.row_sums[pairs[0]] / sizes[~is_later].sum()
    poisson_probability = stats.poisson.pmf(0, expected_counts).prod()
    geometric_probability = stats.geom.pmf(1, 1 / (1 + expected_counts)).prod()
    assert 0.09 < poisson_probability < 0.1 < geometric_probability


def test_a_pair_without_other_parses_has_none(inputs, frequencies, unit_counts, pairs):
    other_parses = find_other_parses(inputs.counts, frequencies, pairs, estimate_change_points(unit_counts, pairs))
    assert np.array(other_parses).tolist() == [[False] * 3] * 3


def test_categories_follow_the_score_the_base_and_the_flags(frequencies, unit_counts, pairs):
    coefficients = load_coefficients()["collocation_object"]
    features = {name: np.zeros(3) for name in coefficients}
    features["succession_score"] = np.array([100, 100, -10]) * np.sign(coefficients["succession_score"])
    change_points = estimate_change_points(unit_counts, pairs)
    is_changed = np.array([True, True, False])
    categories = assign_categories(
        frequencies.relation, features, change_points, is_changed, np.array([False, True, False])
    )
    assert categories.category[:2].tolist() == [Category.COLLOCATION, Category.ARTIFACT]
    assert categories.probability[2] < 0.01
