"""Measure how well each period was parsed, and say when normalizing its spelling would help."""

from collections.abc import Iterator

import numpy as np

from collodrift._arrays import FloatArray, factorize_ids, safe_divide
from collodrift.counting.annotation import TagClass
from collodrift.counting.data import CountData
from collodrift.normalization.coverage import find_unknown_words
from collodrift.validation.concerns import MIN_PERIOD_WORDS

# Well-parsed historical corpora have up to 17% of unknown lemmas, and unnormalized medieval texts over 40%.
MAX_UNKNOWN_PERCENTAGE = 25


def measure_parse_quality(counts: CountData) -> dict[str, FloatArray]:
    """Return each period's pairs of the first relation per thousand words, and its percentage of unknown lemmas.

    The latter is among the content words, and is omitted if the corpus is in no language with a modern word list.
    """
    period_index = counts.timeline.period_index
    pair_counts = np.bincount(period_index, counts.get_pairs(counts.relations[0]).by_document.row_sums)
    columns = {"pairs_per_1000": 1000 * pair_counts / np.bincount(period_index, counts.word_counts)}
    by_period = counts.details.lemmas.sum_rows(period_index, len(counts.periods))
    word, tag_class = np.divmod(by_period.columns, len(TagClass))
    cells = np.flatnonzero(tag_class < TagClass.NAME)
    word_ids, word_index = factorize_ids(word[cells])
    cell_counts = by_period.counts[cells]
    coverage = find_unknown_words(counts.vocabulary.get_words(word_ids).to_list(), np.bincount(word_index, cell_counts))
    if coverage:
        unknown_counts, totals = (
            np.bincount(by_period.get_cell_rows()[cells], weights, len(counts.periods))
            for weights in (cell_counts * coverage.is_unknown[word_index], cell_counts)
        )
        columns["unknown_lemma_%"] = 100 * safe_divide(unknown_counts, totals)
    return columns


def list_spelling_concerns(counts: CountData, quality: dict[str, FloatArray]) -> Iterator[str]:
    """Yield a message for each of the three periods with the most unknown lemmas, if they have too many."""
    word_counts = np.bincount(counts.timeline.period_index, counts.word_counts)
    percentages = quality.get("unknown_lemma_%", 0) * (word_counts >= MIN_PERIOD_WORDS)
    for index in np.argsort(-percentages, kind="stable")[:3].tolist():
        if percentages[index] >= MAX_UNKNOWN_PERCENTAGE:
            yield (
                f"In the period {counts.periods[index]}, {percentages[index]:.0f}% of the content words have a lemma "
                "that is no common modern word. If a parser saw old spelling there, parse the texts again with "
                "`collodrift parse`, which normalizes it."
            )
