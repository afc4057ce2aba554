"""Select the candidates, after section 4.3 of Garcia and García-Salido (2019) and the user's word lists."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, FloatArray, IntArray, rank_within_runs
from collodrift._options import format_option
from collodrift._typing import TableLike
from collodrift.association import formulas
from collodrift.association.measures import Measure, resolve_measure
from collodrift.association.scoring import compute_scores
from collodrift.counting.vocabulary import Vocabulary
from collodrift.counting.word_patterns import expand_patterns
from collodrift.exceptions import OptionError
from collodrift.io.table_reader import get_table_name, read_table
from collodrift.io.text import normalize_words
from collodrift.io.word_lists import Words, make_no_match_error, read_words
from collodrift.lexicon.entries import Entry, read_lexicon
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.frequencies import PairFrequencies
from collodrift.tracking.review_verdicts import PARSE_ERROR, read_verdicts

LOG_LIKELIHOOD_THRESHOLD = 2.5
WORD_LIST_OPTIONS = ("bases", "collocates", "stop_words", "dictionary")


@dataclass(frozen=True)
class CandidateFilter:
    """The measure and the lists of a `TrackingConfig`, with the words normalized like the corpus's lemmas."""

    config: TrackingConfig
    measure: Measure
    threshold: float
    word_lists: dict[str, pl.Series]  # by option
    excluded_pairs: pl.DataFrame | None
    lexicon: list[Entry]


@dataclass(frozen=True)
class FilterFiles:
    """The lists of a `TrackingConfig`. They are read before the corpus, so that an error is reported at once."""

    config: TrackingConfig
    word_lists: dict[str, Words]
    excluded_pairs: pl.DataFrame | None
    lexicon: list[Entry]

    @classmethod
    def from_config(cls, config: TrackingConfig, *, encoding: str) -> Self:
        _resolve_threshold(config)
        word_lists = {
            name: read_words(getattr(config, name), name, encoding=encoding)
            for name in WORD_LIST_OPTIONS
            if getattr(config, name) is not None
        }
        excluded_pairs = None if config.exclude is None else _read_excluded_pairs(config.exclude, encoding)
        return cls(config, word_lists, excluded_pairs, read_lexicon(config.lexicon, encoding=encoding))

    def match_corpus(self, vocabulary: Vocabulary, *, keep_case: bool) -> CandidateFilter:
        """Raises `TableError` for a list of which no entry occurs in the corpus."""

        def is_in_corpus(words: pl.Series) -> pl.Series:
            return pl.Series(vocabulary.find_ids(words) >= 0)

        word_lists = {
            name: words.match_corpus(is_in_corpus, keep_case=keep_case)
            if name == "dictionary"
            else expand_patterns(words, vocabulary, keep_case=keep_case)
            for name, words in self.word_lists.items()
        }
        excluded_pairs = self.excluded_pairs
        if excluded_pairs is not None and self.config.exclude is not None:
            bases, collocates = (
                normalize_words(excluded_pairs[name], keep_case=keep_case) for name in ("base", "collocate")
            )
            if len(bases) and not (is_in_corpus(bases) & is_in_corpus(collocates)).any():
                entries = (excluded_pairs["base"] + " " + excluded_pairs["collocate"]).to_list()
                raise make_no_match_error(get_table_name(self.config.exclude), entries)
            excluded_pairs = excluded_pairs.with_columns(base=bases, collocate=collocates)
        measure = resolve_measure(self.config.measure)
        return CandidateFilter(
            self.config, measure, _resolve_threshold(self.config), word_lists, excluded_pairs, self.lexicon
        )


@dataclass(frozen=True, eq=False)
class Selection:
    """Masks over all pairs of a relation."""

    is_excluded: BoolArray
    is_frequent: BoolArray  # it does not depend on the dates, so permuting them leaves it unchanged
    is_requested: BoolArray  # by `bases` and `collocates`
    is_associated: BoolArray  # it passes by score or by ratio in some period
    is_candidate: BoolArray
    best_score: FloatArray
    text_count: IntArray  # blocks count as texts


def select_candidates(
    frequencies: PairFrequencies, text_count: IntArray, candidate_filter: CandidateFilter
) -> Selection:
    """Select the frequent, requested pairs that are associated in at least one period."""
    config = candidate_filter.config
    is_excluded = _find_excluded(frequencies, candidate_filter.excluded_pairs)
    if "stop_words" in candidate_filter.word_lists:
        is_excluded |= _find_pairs_with_words(frequencies, candidate_filter.word_lists["stop_words"])
    is_frequent = (frequencies.frequency >= config.min_frequency) & (text_count >= config.min_texts) & ~is_excluded
    is_requested = _find_requested(frequencies, candidate_filter.word_lists)

    cells = frequencies.compute_cells()
    scores = compute_scores(cells.counts, [candidate_filter.measure])[candidate_filter.measure.name]
    passes = (scores >= candidate_filter.threshold) | (
        100 * cells.frequency >= config.ratio * cells.total * (1 - 1e-12)
    )
    is_associated = np.zeros(len(frequencies), bool)
    is_associated[cells.pair[passes]] = True
    best_score = np.full(len(frequencies), -np.inf)
    np.maximum.at(best_score, cells.pair, scores)

    first_frequency = frequencies.by_period.counts[frequencies.by_period.row_starts[:-1]]
    is_eligible = is_frequent & is_requested & (first_frequency >= config.min_first_frequency)
    selected_cells = np.flatnonzero(passes & is_eligible[cells.pair])
    if config.top:
        selected_cells = selected_cells[np.lexsort((-scores[selected_cells], cells.group[selected_cells]))]
        selected_cells = selected_cells[rank_within_runs(cells.group[selected_cells]) < config.top]
    is_candidate = np.zeros(len(frequencies), bool)
    is_candidate[cells.pair[selected_cells]] = True
    return Selection(is_excluded, is_frequent, is_requested, is_associated, is_candidate, best_score, text_count)


def _resolve_threshold(config: TrackingConfig) -> float:
    measure = resolve_measure(config.measure)
    if config.threshold is not None:
        return config.threshold
    if measure.function is formulas.log_likelihood:
        return LOG_LIKELIHOOD_THRESHOLD
    if not config.top:
        raise OptionError(
            f"the default threshold of {LOG_LIKELIHOOD_THRESHOLD} is for log_likelihood; "
            f"give {format_option('threshold')} or {format_option('top')} to select by {measure.name}"
        )
    return -np.inf


def _read_excluded_pairs(source: TableLike, encoding: str) -> pl.DataFrame:
    table = read_table(source, ("base", "collocate"), encoding=encoding)
    relation_column = table.find_column("relation")
    pairs = pl.DataFrame({name: table.get_strings(name) for name in ("base", "collocate")})
    pairs = pairs.with_columns(relation=table.cells[relation_column] if relation_column else pl.lit(None, pl.String))
    if table.find_column("verdict"):  # a review sheet also lists correct pairs
        return pairs.filter(read_verdicts(table) == PARSE_ERROR)
    return pairs


def _find_excluded(frequencies: PairFrequencies, excluded_pairs: pl.DataFrame | None) -> BoolArray:
    is_excluded = np.zeros(len(frequencies), bool)
    if excluded_pairs is not None:
        rows = excluded_pairs.filter(pl.col("relation").fill_null(frequencies.name) == frequencies.name)
        find_ids = frequencies.words.vocabulary.find_ids
        pair_ids = frequencies.pairs.find_pairs(find_ids(rows["base"]), find_ids(rows["collocate"]))
        is_excluded[pair_ids[pair_ids >= 0]] = True
    return is_excluded


def _find_pairs_with_words(frequencies: PairFrequencies, words: pl.Series) -> BoolArray:
    pairs = frequencies.pairs
    word_ids = frequencies.words.vocabulary.find_ids(words)
    return np.isin(pairs.base, word_ids) | np.isin(pairs.collocate, word_ids) | np.isin(pairs.collocate_word, word_ids)


def _find_requested(frequencies: PairFrequencies, word_lists: dict[str, pl.Series]) -> BoolArray:
    pairs = frequencies.pairs
    find_ids = frequencies.words.vocabulary.find_ids
    is_requested = np.ones(len(pairs), bool)
    if "bases" in word_lists:
        is_requested &= np.isin(pairs.base, find_ids(word_lists["bases"]))
    if "collocates" in word_lists:
        collocates = find_ids(word_lists["collocates"])
        is_requested &= np.isin(pairs.collocate, collocates) | np.isin(pairs.collocate_word, collocates)
    return is_requested
