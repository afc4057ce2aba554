"""A learned combination of measures and marginal frequencies: a forest of regression trees, saved as JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from collodrift._arrays import Array, BoolArray, Float32Array, FloatArray, IntArray, make_slices
from collodrift._parallel import map_parallel
from collodrift._typing import PathLike
from collodrift.association import formulas
from collodrift.association.measures import Measure, resolve_measure
from collodrift.association.tables import Tables, build_tables
from collodrift.exceptions import TableError
from collodrift.io.atomic import write_atomically
from collodrift.io.streams import convert_read_errors

FORMAT_VERSION = 1
FOLD_COUNT = 5
MIN_CLASS_SIZE = 2 * FOLD_COUNT
TREE_COUNT = 150
MAX_TRAINING_ROWS = 30_000
GOLD_SAMPLING_WEIGHT = 100
PREDICTION_BLOCK_SIZE = 1024
FEATURE_MEASURES = (
    formulas.log_likelihood,
    formulas.t_score,
    formulas.mutual_information,
    formulas.dice,
    formulas.delta_p_2_given_1,
    formulas.delta_p_1_given_2,
)
# The trees draw their thresholds uniformly, so each feature is scaled into the range where arcsinh is logarithmic.
FEATURE_SCALES = np.array([1, 1, 1, 1e4, 1e4, 1e4, 1e8, 1e8, 1e8])
FEATURE_COUNT = len(FEATURE_SCALES)


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """The nodes of all trees. Children follow their parent, and a leaf is its own child.

    Calling it with `Tables` returns their scores, so it is a measure. The field names are the keys of the JSON format.
    """

    roots: IntArray
    feature: IntArray
    threshold: FloatArray
    left: IntArray
    right: IntArray
    score: FloatArray

    __name__ = "combined"  # the default name of its column

    def __call__(self, tables: Tables) -> FloatArray:
        return self.predict(compute_features(tables))

    def predict(self, features: Float32Array) -> FloatArray:
        """Return the mean leaf score of the trees for each row of `features`."""
        row_bytes = features.view(f"V{features.itemsize * FEATURE_COUNT}").ravel()
        distinct_bytes, inverse = np.unique(row_bytes, return_inverse=True)
        distinct_rows = distinct_bytes.view(np.float32).reshape(-1, FEATURE_COUNT)
        blocks = make_slices(len(distinct_rows), PREDICTION_BLOCK_SIZE)
        scores = map_parallel(lambda block: self._predict_block(distinct_rows[block]), blocks)
        return np.concatenate([np.empty(0), *scores])[inverse]

    def _predict_block(self, features: Float32Array) -> FloatArray:
        """Descend all trees for all rows at once, one level in each iteration."""
        nodes = np.tile(self.roots, len(features))
        row_offsets = np.repeat(np.arange(len(features)) * FEATURE_COUNT, len(self.roots))
        active = np.arange(len(nodes))
        while len(active):
            parents = nodes[active]
            is_left = features.ravel()[row_offsets[active] + self.feature[parents]] <= self.threshold[parents]
            children = np.where(is_left, self.left[parents], self.right[parents])
            nodes[active] = children
            active = active[children != parents]
        return self.score[nodes].reshape(len(features), -1).mean(axis=1)


def compute_features(tables: Tables) -> Float32Array:
    """Return a row of features for each table. Frequencies are relative, so they transfer to other corpus sizes."""
    with np.errstate(all="ignore"):
        columns = [measure(tables) for measure in FEATURE_MEASURES]
        columns += [count / tables.N for count in (tables.O11, tables.R1, tables.C1)]
        finite_values = np.nan_to_num(np.stack(columns, axis=1), posinf=1e9, neginf=-1e9)
        return np.ascontiguousarray(np.arcsinh(finite_values * FEATURE_SCALES), np.float32)


def compute_count_features(counts: Sequence[Array]) -> Float32Array:
    """Apply `compute_features` to the arrays f, f1, f2 and n."""
    with np.errstate(all="ignore"):
        return compute_features(build_tables(*(count.astype(np.float64) for count in counts)))


def fit_forest(features: Float32Array, is_gold: BoolArray, seed: int) -> Forest:
    """Fit extremely randomized trees (Geurts, Ernst and Wehenkel 2006)."""
    from sklearn.ensemble import ExtraTreesRegressor

    sampling_keys = np.random.default_rng(seed).random(len(is_gold)) / np.where(is_gold, GOLD_SAMPLING_WEIGHT, 1)
    rows = np.argsort(sampling_keys)[:MAX_TRAINING_ROWS]
    min_leaf_size = max(3, round(0.3 / max(is_gold[rows].mean(), 0.01)))
    model = ExtraTreesRegressor(TREE_COUNT, min_samples_leaf=min_leaf_size, max_features=0.8, random_state=seed)
    model.fit(features[rows], is_gold[rows])
    return _convert_trees([estimator.tree_ for estimator in model.estimators_])


def predict_out_of_fold(
    features: Float32Array, is_gold: BoolArray, groups: Array | None, seed: int
) -> FloatArray | None:
    """Score each row by cross-validation, with each group in one fold. Returns None if a class is too small."""
    from sklearn.model_selection import GroupKFold, StratifiedKFold

    gold_count = is_gold.sum() if groups is None else len(np.unique(groups[is_gold]))
    if min(gold_count, (~is_gold).sum()) < MIN_CLASS_SIZE:
        return None
    splitter = (
        StratifiedKFold(FOLD_COUNT, shuffle=True, random_state=seed) if groups is None else GroupKFold(FOLD_COUNT)
    )
    scores = np.empty(len(is_gold))

    def predict_fold(fold: tuple[IntArray, IntArray]) -> None:
        train_rows, test_rows = fold
        scores[test_rows] = fit_forest(features[train_rows], is_gold[train_rows], seed).predict(features[test_rows])

    map_parallel(predict_fold, list(splitter.split(features, is_gold, groups)))
    return scores


def save_combination(forest: Forest, path: PathLike) -> None:
    """Write a forest as JSON."""
    record = {"program": "collodrift", "format": FORMAT_VERSION}
    record |= {field.name: getattr(forest, field.name).tolist() for field in fields(Forest)}
    with write_atomically(path) as (temporary_path,):
        temporary_path.write_text(json.dumps(record, separators=(",", ":")), encoding="utf-8")


def load_combination(path: PathLike) -> Measure:
    """Load a saved forest as the measure `combined`."""
    with convert_read_errors(path, TableError):
        content = Path(path).read_bytes()
    try:
        record = json.loads(content)
        if record["format"] != FORMAT_VERSION:
            raise ValueError(f"format {record['format']} requires a later version of collodrift")
        arrays = {name: np.array(record[name], np.int64) for name in ("roots", "feature", "left", "right")}
        arrays |= {name: np.array(record[name], np.float64) for name in ("threshold", "score")}
        forest = Forest(**arrays)
        if not _is_valid_forest(forest):
            raise ValueError("its trees are damaged")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise TableError(f"{path}: not a combination saved by `collodrift evaluate` ({error})") from error
    return resolve_measure(forest)


def _convert_trees(trees: Sequence[Any]) -> Forest:
    """Concatenate the node arrays of scikit-learn's trees."""
    node_counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *node_counts[:-1]])
    node_offsets = np.repeat(roots, node_counts)

    def concatenate_nodes(attribute: str) -> Array:
        return np.concatenate([getattr(tree, attribute).ravel() for tree in trees])

    left, right = (
        np.where(children < 0, np.arange(len(children)), children + node_offsets)
        for children in map(concatenate_nodes, ("children_left", "children_right"))
    )
    feature = concatenate_nodes("feature").clip(min=0)
    return Forest(roots, feature, concatenate_nodes("threshold"), left, right, concatenate_nodes("value"))


def _is_valid_forest(forest: Forest) -> bool:
    """Return whether all indices are in range, and every descent terminates."""
    nodes = np.arange(len(forest.score))
    node_arrays = (forest.feature, forest.threshold, forest.left, forest.right, forest.score)
    if any(array.shape != nodes.shape for array in node_arrays) or forest.roots.ndim != 1 or not len(forest.roots):
        return False
    return bool(
        np.isin(np.concatenate([forest.roots, forest.left, forest.right]), nodes).all()
        and (np.minimum(forest.left, forest.right) >= nodes).all()
        and np.isin(forest.feature, range(FEATURE_COUNT)).all()
    )
