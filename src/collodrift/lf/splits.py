"""Split rows so that no collocation is both in the training data and in the test data."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from collodrift._arrays import FloatArray, IntArray
from collodrift._options import format_option
from collodrift.exceptions import OptionError
from collodrift.lexicon.entries import Entry, normalize_text
from collodrift.lf.alignment import find_possible_entries
from collodrift.lf.inputs import LabeledData, make_instances
from collodrift.lf.lemmas import lemmatize
from collodrift.lf.mentions import Mention


def find_groups(keys_by_row: Sequence[Iterable[Hashable]]) -> IntArray:
    """Return each row's connected component, where rows that share a key are connected."""
    from scipy.cluster.hierarchy import DisjointSet

    components = DisjointSet(range(len(keys_by_row)))
    first_rows: dict[Hashable, int] = {}
    for row, keys in enumerate(keys_by_row):
        for key in keys:
            components.merge(row, first_rows.setdefault(key, row))
    return np.unique([components[row] for row in range(len(keys_by_row))], return_inverse=True)[1]


def split_groups(groups: IntArray, labels: Sequence[str], proportions: Sequence[float], seed: int) -> IntArray:
    """Return each row's split index. Groups are not divided, and each label's rows and groups follow `proportions`.

    scikit-learn's stratified group splitter makes only parts of equal size.
    """
    group_sizes = np.bincount(groups)
    target = np.array(proportions)
    label_by_group = dict(zip(groups.tolist()[::-1], labels[::-1], strict=True))
    counts_by_label: dict[str, FloatArray] = defaultdict(lambda: np.zeros((2, len(target))))  # of rows and of groups
    split_by_group = np.zeros(len(group_sizes), np.int64)
    # Greedy assignment, approximately from the largest group to the smallest. The noise depends on the seed.
    noise = np.random.default_rng(seed).uniform(0.3, 1, len(group_sizes))
    for group in np.argsort(-group_sizes * noise, kind="stable"):
        counts = counts_by_label[label_by_group[group]]
        increment = np.array([[group_sizes[group]], [1]])
        load = (counts + increment / 2) / target / (counts.sum(axis=1, keepdims=True) + increment)
        tie_breaker = 1e-9 * sum(row_counts for row_counts, _ in counts_by_label.values()) / target
        split_by_group[group] = np.argmin(load.sum(axis=0) + tie_breaker)
        counts[:, split_by_group[group]] += increment[:, 0]
    return split_by_group[groups]


def make_folds(data: LabeledData, fold_count: int, seed: int) -> list[tuple[IntArray, LabeledData]]:
    """Return the test rows and the training data of each fold. All the forms of a collocation are in one fold."""
    from sklearn.model_selection import StratifiedGroupKFold

    groups = _group_by_collocation(data)
    labels = [mention.lf for mention in data.mentions]
    max_fold_count = min(groups.max(initial=-1) + 1, np.unique(labels, return_counts=True)[1].max(initial=0))
    if fold_count > max_fold_count:
        raise OptionError(f"{format_option('folds')} must be at most {max_fold_count} for this data; got {fold_count}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = list(StratifiedGroupKFold(fold_count, shuffle=True, random_state=seed).split(groups, labels, groups))
    return [
        (test_rows, replace(data, mentions=[data.mentions[row] for row in training_rows]))
        for training_rows, test_rows in splits
        if len(test_rows)
    ]


def remove_test_entries(data: LabeledData, test_mentions: Sequence[Mention]) -> LabeledData:
    """Return `data` without the lexicon entries that any of `test_mentions` could be a form of."""
    test_entries = set().union(*match_entries(test_mentions, data.lexicon, data.languages[0]))
    return replace(data, lexicon=[entry for entry in data.lexicon if entry not in test_entries])


def match_entries(mentions: Sequence[Mention], lexicon: Sequence[Entry], language: str) -> list[set[Entry]]:
    """Return the entries that match each mention's surface form or its lemma columns."""
    surface_forms = [mention.collocation for mention in mentions]
    lemma_forms = [f"{mention.collocate or ''} {mention.base or ''}" for mention in mentions]
    matches = find_possible_entries(surface_forms + lemma_forms, lexicon, language)
    return list(map(set.union, matches[: len(mentions)], matches[len(mentions) :]))


def _group_by_collocation(data: LabeledData) -> IntArray:
    language = data.languages[0]
    instances = make_instances(data.mentions, data.lexicon, language)
    matches = match_entries(data.mentions, data.lexicon, language)
    keys_by_row: list[list[Hashable]] = []
    for mention, instance, entries in zip(data.mentions, instances, matches, strict=True):
        words = mention.collocation.split()
        word_pairs = [(words[0], words[-1])]
        if mention.base and mention.collocate:
            word_pairs.append((mention.base, mention.collocate))
        lemma_sets = [frozenset(lemmatize(normalize_text(word), language) for word in pair) for pair in word_pairs]
        keys_by_row.append([*lemma_sets, instance.pair, *(entry.pair for entry in entries)])
    return find_groups(keys_by_row)
