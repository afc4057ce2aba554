"""Fit the logistic models of src/collodrift/tracking/coefficients.json, and print their cross-validated figures.

python benchmarks/fit_models.py CORPUS_DIRECTORY [--write]

CORPUS_DIRECTORY contains the corpora es and pt. The training data are the model-labelled rows in labels/, and
replacements planted in the same corpora or in simulated ones.
The folds are by base, so no figure comes from a base that its model saw.
"""

import json
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from planting import plant_replacements
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import collodrift
from collodrift.config import CorpusConfig
from collodrift.counting.rescan import add_details
from collodrift.tracking import models
from collodrift.tracking.analysis import describe_for_categories
from collodrift.tracking.categories import MIN_COLLOCATION_PROBABILITY, get_relation_class
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.inputs import load_inputs
from collodrift.tracking.permutation_test import STRONG_Q
from collodrift.tracking.pipeline import iter_findings
from collodrift.tracking.replacements.bases import find_base_candidates
from collodrift.tracking.replacements.collocates import find_collocate_candidates, get_model_names
from collodrift.tracking.replacements.proposals import Declines, compute_priority
from collodrift.tracking.replacements.search import WEAK_DECLINE_ODDS
from collodrift.tracking.replacements.single_verbs import find_verb_candidates
from collodrift.tracking.tables import PROBABILITY_POWER

LABEL_DIRECTORY = Path(__file__).with_name("labels")
RELATIONS = ("verb-object", "noun-adjective", "verb-oblique")
PAIR_KEYS = ["corpus", "relation", "base", "collocate"]
FOLD_COUNT = 5
PLANTING_SEED = 1
PLANTED_WEIGHTS = {"invented": 2.5, "random": 0.5}
PLANTED_RIVAL_WEIGHT = 0.2  # another collocate of a planted base may keep the meaning too
SIMULATION_SEEDS = (101, 102, 103)
SIMULATED_WEIGHT = 1.5
BLIND_WEIGHT = 0.3  # of the copy of each row that is described without the built-in tables, as in another language
PENALTY = 2.0  # on the coefficients of standardized features
DEVIATION_PENALTY = 30.0  # on the difference between a relation class's coefficients and the shared ones
DISPLAY_FEATURES = ("family", "has_gained")
# Only plausible proposals are labelled, among which one good sign implies fewer others. Unconstrained, a fit would turn
# some signs into their opposite. The search also prunes by the best values of `syntax_distance` and `context_cosine`.
POSITIVE_FEATURES = (
    *("context_cosine", "scaled_cosine", "clarity", "share_taken", "log_gain", "gain_z", "loss_doubt"),
    *("is_largest_gain", "same_function", "function_share"),
)
NEGATIVE_FEATURES = ("syntax_distance", "rival_gain", "entries_differ", "different_function", "opposed_function")
SIGN_BOUNDS = dict.fromkeys(POSITIVE_FEATURES, (0, None)) | dict.fromkeys(NEGATIVE_FEATURES, (None, 0))
TRANSFER_FEATURES = (
    *("clarity", "loss_doubt", "rival_gain", "novelty", "is_largest_gain", "share_taken", "log_gain", "gain_z"),
    *("log_imbalance", "log_texts", "old_later_share", "old_base_share", "syntax_distance", "context_cosine"),
    *("same_function", "different_function", "one_function_known", "opposed_function", "only_old_pair_in_lexicon"),
    *("is_exclusive_collocate", "old_productivity", "old_collocate_growth", "collocate_growth"),
    *("has_preposition", "is_modifier"),
)


def describe_corpus(name, corpus, **options):
    """Return the features of the changed pairs, and of their other collocates, single verbs and other bases."""
    inputs = load_inputs(corpus, CorpusConfig.from_arguments(options), TrackingConfig.from_arguments(options))
    tables = {"pairs": [], "collocates": [], "verbs": [], "bases": []}
    for findings in iter_findings(inputs):
        space = findings.space
        pairs = space.frequencies.pairs
        measurements = findings.measurements
        get_words = inputs.words.vocabulary.get_words

        def build_frame(
            old, features, space=space, pairs=pairs, measurements=measurements, get_words=get_words, **columns
        ):
            frame = pl.DataFrame(
                {"base": get_words(pairs.base[old]), "collocate": get_words(pairs.collocate[old]), **columns}
            )
            return frame.with_columns(
                corpus=pl.lit(name),
                relation=pl.lit(space.frequencies.name),
                relation_class=pl.lit(get_relation_class(space.frequencies.relation)),
                is_strong=measurements.evidence.q[np.searchsorted(measurements.pairs, old)] <= STRONG_Q,
                has_lexicon=pl.lit(space.functions.known_words.has_lexicon),
                weight=BLIND_WEIGHT if options.get("no_functions") else 1.0,
                features=pl.DataFrame(features).cast(pl.Float64).to_struct(),
            )

        pair_frame = build_frame(
            measurements.pairs, describe_for_categories(findings), test_score=measurements.evidence.score
        )
        tables["pairs"].append(pair_frame.filter(~(measurements.is_artifact | findings.flags["spelling"])))
        declines = Declines(measurements.pairs, *measurements.change_points.last_step)
        declines = declines.select(findings.is_searched & ~findings.flags["spelling"])
        old, new, features = find_collocate_candidates(space, declines, 0)
        tables["collocates"].append(build_frame(old.pair, features, new_collocate=get_words(pairs.collocate[new])))
        old, new, features = find_base_candidates(space, declines)
        new_words = {"new_base": get_words(pairs.base[new]), "new_collocate": get_words(pairs.collocate[new])}
        tables["bases"].append(build_frame(old.pair, features, **new_words))
        if space.frequencies.relation.is_verb_with_complement:
            old, verbs, features = find_verb_candidates(space, declines)
            tables["verbs"].append(build_frame(old.pair, features, new_collocate=get_words(verbs)))
    return {kind: pl.concat(frames) for kind, frames in tables.items()}


def describe_planted(name, counts, rng, invent_old_verb):
    with tempfile.TemporaryDirectory() as directory:
        planted = plant_replacements(counts, Path(directory), rng, invent_old_verb=invent_old_verb)
        planted_counts = add_details(collodrift.count(directory, metadata=planted.metadata))
    candidates = pl.concat(
        describe_corpus(name, planted_counts, no_functions=is_blind)["collocates"] for is_blind in (False, True)
    )
    candidates = candidates.join(planted.truth, on=["base", "collocate"])
    label = (pl.col("new_collocate") == pl.col("new_collocate_right")).cast(pl.Int64)
    kind = "invented" if invent_old_verb else "random"
    weight = PLANTED_WEIGHTS[kind] * pl.when(label == 1).then(1.0).otherwise(PLANTED_RIVAL_WEIGHT)
    return candidates.with_columns(label=label, weight=weight, relation=pl.lit(kind)).drop(
        "new_collocate_right", "survival_rate"
    )


def describe_simulated(seed):
    """Return the labelled candidates of a simulated corpus, which has families of change and replaced bases."""
    with tempfile.TemporaryDirectory() as directory:
        truth = collodrift.simulate(directory, seed=seed)
        tables = describe_corpus("simulated", Path(directory, "corpus.conllu"))
    truth = truth.drop_nulls("kind").select("base", "collocate", true_base="new_base", true_collocate="new_collocate")

    def add_labels(candidates, new_base):
        is_true = new_base.eq_missing(pl.col("true_base")) & (pl.col("new_collocate") == pl.col("true_collocate"))
        rows = candidates.join(truth, on=["base", "collocate"]).with_columns(
            label=is_true.cast(pl.Int64), weight=SIMULATED_WEIGHT, relation=pl.lit("simulated")
        )
        return rows.drop("true_base", "true_collocate")

    return add_labels(tables["collocates"], pl.col("base")), add_labels(tables["bases"], pl.col("new_base"))


def collect_features(directory):
    """Return the tables of `describe_corpus` for both corpora, and that of the planted replacements."""
    rng = np.random.default_rng(PLANTING_SEED)
    descriptions = []
    planted_tables = []
    for name in ("es", "pt"):
        counts = add_details(collodrift.count(directory / name, relations=RELATIONS))
        descriptions += [describe_corpus(name, counts, no_functions=is_blind) for is_blind in (False, True)]
        planted_tables += [describe_planted(name, counts, rng, is_invented) for is_invented in (True, False)]
    simulated_collocates, simulated_bases = zip(*map(describe_simulated, SIMULATION_SEEDS), strict=True)
    tables = {kind: pl.concat(tables[kind] for tables in descriptions) for kind in descriptions[0]}
    return tables | {
        "planted": pl.concat([*planted_tables, *simulated_collocates]),
        "simulated_bases": pl.concat(simulated_bases),
    }


def fit_maximum(rows, feature_lists, initial_coefficients):
    """Fit the maximum of one or more linear models by penalized likelihood. Returns their coefficients."""
    features = rows["features"].struct.unnest()
    matrices = [features.select(names).to_numpy() for names in feature_lists]
    scales = [np.append(matrix.std(axis=0).clip(min=0.25), 0) for matrix in matrices]
    matrices = [np.column_stack([matrix, np.ones(len(matrix))]) for matrix in matrices]
    signs = 2 * rows["label"].to_numpy() - 1
    weights = rows["weight"].to_numpy()
    names = [[*feature_names, "intercept"] for feature_names in feature_lists]
    splits = np.cumsum(list(map(len, names)))[:-1]
    scale = np.concatenate(scales)

    def compute_loss(coefficients):
        log_odds = np.array(
            [matrix @ part for matrix, part in zip(matrices, np.split(coefficients, splits), strict=True)]
        )
        margins = signs * log_odds.max(axis=0)
        slopes = -weights * signs * expit(-margins)
        gradient = np.concatenate(
            [(slopes * (log_odds.argmax(axis=0) == index)) @ matrix for index, matrix in enumerate(matrices)]
        )
        return -weights @ log_expit(margins) + PENALTY * (
            (scale * coefficients) ** 2
        ).sum() / 2, gradient + PENALTY * scale**2 * coefficients

    start = [
        initial.get(name, 0)
        for model_names, initial in zip(names, initial_coefficients, strict=True)
        for name in model_names
    ]
    bounds = [SIGN_BOUNDS.get(name, (None, None)) for model_names in names for name in model_names]
    solution = minimize(compute_loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return [dict(zip(*model, strict=True)) for model in zip(names, np.split(solution, splits), strict=True)]


def fit_by_class(rows, prefix):
    """Fit a shared model with a penalized deviation for each relation class. The class `other` has no deviation."""
    features = rows["features"].struct.unnest()
    classes = sorted(rows["relation_class"].unique())
    shrinkage = np.sqrt(PENALTY / DEVIATION_PENALTY)
    columns = {name: features[name] for name in features.columns}
    for relation_class in classes:
        is_member = (rows["relation_class"] == relation_class).cast(pl.Float64)
        columns |= {
            f"{relation_class} {name}": (features[name] - features[name].mean()) * is_member
            for name in features.columns
        }
        columns[f"{relation_class} intercept"] = is_member
    matrix = pl.DataFrame(columns).to_numpy()
    deviations = features.to_numpy().std(axis=0).clip(min=0.25)
    scale = np.concatenate([deviations, *[np.append(deviations / shrinkage, 0.5)] * len(classes), [0]])
    matrix = np.column_stack([matrix, np.ones(len(matrix))])
    labels = rows["label"].to_numpy()
    weights = rows["weight"].to_numpy()
    coefficients = np.zeros(matrix.shape[1])
    for _ in range(10):  # Newton's method
        probabilities = expit(matrix @ coefficients)
        hessian = (matrix.T * weights * probabilities * (1 - probabilities)) @ matrix + np.diag(PENALTY * scale**2)
        coefficients -= np.linalg.solve(
            hessian, (weights * (probabilities - labels)) @ matrix + PENALTY * scale**2 * coefficients
        )
    fitted = dict(zip([*columns, "intercept"], coefficients, strict=True))
    result = {}
    for relation_class in (*classes, "other"):
        model = {
            name: fitted[name] + fitted.get(f"{relation_class} {name}", 0) for name in ("intercept", *features.columns)
        }
        model["intercept"] -= sum(
            fitted.get(f"{relation_class} {name}", 0) * features[name].mean() for name in features.columns
        )
        result[f"{prefix}_{relation_class}"] = model
    return result


def predict(rows, coefficients):
    features = rows["features"].struct.unnest().with_columns(intercept=1.0)
    return expit(features.select(list(coefficients)).to_numpy() @ list(coefficients.values()))


def cross_validate(labelled_rows, all_rows, fit, apply):
    """Return the models fitted on all labels, and `all_rows` with scores from the models that omit their bases."""

    def assign_folds(rows):
        return np.array([zlib.crc32(base.encode()) % FOLD_COUNT for base in rows["base"]])

    labelled_folds = assign_folds(labelled_rows)
    folds = assign_folds(all_rows)
    scores = np.empty(len(all_rows))
    for fold in range(FOLD_COUNT):
        scores[folds == fold] = apply(all_rows.filter(folds == fold), fit(labelled_rows.filter(labelled_folds != fold)))
    return fit(labelled_rows), all_rows.with_columns(score=scores)


def fit_categories(pairs):
    labels = pl.read_csv(LABEL_DIRECTORY / "categories.tsv", separator="\t")
    pairs = pairs.join(labels, on=PAIR_KEYS, how="left").rename({"label": "category"})
    pairs = pairs.filter(pl.col("is_strong") | pl.col("category").is_not_null())
    pairs = pairs.with_columns(label=(pl.col("category") == "collocation").cast(pl.Int64))

    def apply(rows, fitted):
        return np.select(
            *zip(
                *(
                    (rows["relation_class"].to_numpy() == name.partition("_")[2], predict(rows, model))
                    for name, model in fitted.items()
                ),
                strict=True,
            )
        )

    fitted, scored = cross_validate(
        pairs.drop_nulls("label"), pairs, lambda rows: fit_by_class(rows, "collocation"), apply
    )
    for threshold in (0.5, MIN_COLLOCATION_PROBABILITY, 0.8):
        is_selected = pl.col("score") >= threshold
        priority = pl.col("score") ** PROBABILITY_POWER * pl.col("test_score")
        labels_in_order = pl.col("label").filter(is_selected).sort_by(priority.filter(is_selected), descending=True)
        figures = (
            scored.filter("is_strong")
            .group_by("weight", "relation", "corpus")
            .agg(
                rows=is_selected.sum(),
                precision=labels_in_order.mean(),
                first_60=labels_in_order.head(60).mean(),
                later=labels_in_order.slice(60).mean(),
                recall=is_selected.filter(pl.col("label") == 1).mean(),
            )
        )
        print(f"Collocations from a score of {threshold}", figures.sort(pl.all(), descending=True))
    others = pairs.filter(pl.col("category") != "collocation").with_columns(
        label=(pl.col("category") == "artifact").cast(pl.Int64)
    )
    feature_names = pairs["features"].struct.fields
    (artifact_model,), scored = cross_validate(
        others,
        others,
        lambda rows: fit_maximum(rows, [feature_names], [{}]),
        lambda rows, fitted: predict(rows, fitted[0]),
    )
    print(
        "Artifacts", scored.filter(weight=1).group_by(is_selected=pl.col("score") > 0.5).agg(pl.len(), pl.mean("label"))
    )
    return fitted | {"artifact": artifact_model}


def fit_replacements(tables):
    labels = pl.read_csv(LABEL_DIRECTORY / "replacements.tsv", separator="\t").rename({"keeps_meaning": "label"})
    is_verb = pl.col("new_base").is_null()
    keys = [*PAIR_KEYS, "new_collocate"]
    collocates = tables["collocates"].join(
        labels.filter(pl.col("new_base") == pl.col("base")).drop("new_base"), on=keys, how="left"
    )
    verbs = tables["verbs"].join(labels.filter(is_verb).drop("new_base"), on=keys, how="left")
    bases = tables["bases"].join(labels, on=[*keys, "new_base"], how="left")
    current = models.load_coefficients()
    fitted = {}
    scored_tables = []
    collocates = pl.concat([collocates.with_columns(weight=1.0), tables["planted"].select(collocates.columns)])
    for rows, names in (
        *((collocates.filter(has_lexicon=value), get_model_names(has_lexicon=value)) for value in (True, False)),
        (verbs, ("verb",)),
        (
            pl.concat([bases, tables["simulated_bases"]]).drop("new_base"),
            ("base",),
        ),
    ):
        all_names = [name for name in rows["features"].struct.fields if name not in DISPLAY_FEATURES]
        feature_lists = [all_names, TRANSFER_FEATURES][: len(names)]
        coefficients, scored = cross_validate(
            rows.drop_nulls("label"),
            rows,
            lambda rows, feature_lists=feature_lists, names=names: fit_maximum(
                rows, feature_lists, [current[name] for name in names]
            ),
            lambda rows, fitted: np.max([predict(rows, model) for model in fitted], axis=0),
        )
        fitted |= dict(zip(names, coefficients, strict=True))
        is_successor = pl.lit(True) if names == ("base",) else pl.col("features").struct.field("has_gained") > 0
        priority = compute_priority(pl.col("score"), pl.col("features").struct.field("share_taken"))
        scored_tables.append(scored.with_columns(is_successor=is_successor, priority=priority).drop("features"))
    # A user's lexicon supplies features that the rows without a built-in one never have.
    blind_features = collocates.filter(has_lexicon=False)["features"].struct.unnest()
    absent_features = {column.name for column in blind_features if not column.abs().max()}
    for source, target in zip(*(get_model_names(has_lexicon=value) for value in (True, False)), strict=True):
        fitted[target] |= {name: value for name, value in fitted[source].items() if name in absent_features}
    print_replacement_figures(pl.concat(scored_tables))
    return fitted


def print_replacement_figures(scored):
    """Print the precision of the successors that `track` would rank first, and the calibration of all scores."""
    for min_score in (0.5, 0.65, 0.7, 0.75, 0.8):
        min_odds = min_score / (1 - min_score) * pl.when("is_strong").then(1).otherwise(WEAK_DECLINE_ODDS)
        listed_rows = scored.filter("is_successor", pl.col("score") / (1 - pl.col("score")) >= min_odds)
        first_rows = listed_rows.sort("priority", descending=True).unique([*PAIR_KEYS, "has_lexicon"], keep="first")
        figures = first_rows.group_by("has_lexicon", "relation").agg(
            rows=pl.len(),
            labelled=pl.col("label").count(),
            correct=pl.mean("label"),
            correct_if_strong=pl.col("label").filter("is_strong").mean(),
        )
        print(f"First-ranked successors from a score of {min_score}", figures.sort("has_lexicon", "relation"))
    real_rows = scored.filter("has_lexicon", pl.col("relation").is_in(RELATIONS)).drop_nulls("label")
    bands = real_rows.group_by(band=(10 * pl.col("score")).round() / 10).agg(
        pl.len(), pl.mean("score"), correct=pl.mean("label")
    )
    print("Calibration on the labelled rows", bands.sort("band"))


def main(tables, should_write):
    with pl.Config(
        tbl_rows=-1, tbl_cols=-1, float_precision=2, tbl_formatting="NOTHING", tbl_hide_column_data_types=True
    ):
        fitted = fit_categories(tables["pairs"]) | fit_replacements(tables)
    if should_write:
        rounded = {
            name: {feature: round(float(value), 3) for feature, value in model.items()}
            for name, model in fitted.items()
        }
        models.COEFFICIENT_PATH.write_text(
            json.dumps(models.load_coefficients() | rounded, indent=1) + "\n", encoding="utf-8"
        )


if __name__ == "__main__":
    main(collect_features(Path(sys.argv[1])), "--write" in sys.argv)
