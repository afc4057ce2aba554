"""Select the tokens of the competing collocates from the counts of a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from collodrift._options import format_option
from collodrift._typing import WordList
from collodrift.concordance.query import Query, find_matches_in_counts
from collodrift.config import CorpusConfig
from collodrift.corpus.conditions import get_field_values
from collodrift.counting.counts import Counts
from collodrift.counting.lookup import resolve_word
from collodrift.counting.word_patterns import WILDCARDS, WordPattern
from collodrift.exceptions import OptionError
from collodrift.io.terminal import format_count, format_list
from collodrift.io.text import normalize_words
from collodrift.io.word_lists import REGEX_PREFIX, make_no_match_error, read_words
from collodrift.variation.config import TOKEN_PREDICTORS, VariationConfig

MISSING_LEVEL = "(none)"
MAX_COLLOCATE_COUNT = 12
PAIR_COLUMNS = ("relation", "lemma", "collocate")


@dataclass(frozen=True, eq=False)
class VariantTokens:
    """The tokens of the competing collocates.

    `cells` has the columns `document`, `base` and `variant`, which are indices, and `lemma` and `count`. `factors` has
    the same rows, and a column of strings for each predictor.
    """

    cells: pl.DataFrame
    factors: pl.DataFrame
    bases: Sequence[str]  # most frequent first
    collocates: Sequence[str]  # in the caller's order
    relations: Sequence[str]
    absent_bases: Sequence[str]  # listed words that have no token


def select_tokens(
    counts: Counts, class_map: Mapping[str, str], config: VariationConfig, corpus_config: CorpusConfig
) -> VariantTokens:
    """Find the tokens. `counts` are without the word classes of `class_map`, so that their members stay distinct."""
    assert config.collocates is not None
    encoding = corpus_config.tables.table_encoding
    collocates = _read_collocates(config.collocates, counts, encoding)
    pairs = _match_collocates(counts, class_map, collocates)
    absent_bases: list[str] = []
    if config.bases is not None:
        pairs, absent_bases = _match_bases(pairs, config.bases, counts, encoding)
    if not corpus_config.read.relations:  # the relations of existing counts may overlap
        totals = pairs.group_by("relation", maintain_order=True).agg(pl.col("frequency").sum())
        pairs = pairs.filter(relation=totals["relation"][totals["frequency"].arg_max() or 0])
    for index in sorted(set(range(len(collocates))).difference(pairs["variant"])):
        raise OptionError(f"{list(collocates)[index]!r} occurs with none of the {format_option('bases')}")

    name = pl.when(pl.col("base").n_unique() == 1).then("lemma").otherwise("base")
    pairs = pairs.with_columns(base=name)
    bases = pairs.group_by("base").agg(pl.col("frequency").sum()).sort(-pl.col("frequency"), "base")["base"]
    pairs = pairs.with_columns(pl.col("base").replace_strict(bases, pl.int_range(len(bases), eager=True)))
    has_token_predictors = not set(config.predictors).isdisjoint(TOKEN_PREDICTORS)
    cells = _search_tokens(counts, pairs, corpus_config) if has_token_predictors else _list_cells(counts, pairs)
    return VariantTokens(
        cells.select("document", "base", "variant", "lemma", "count"),
        pl.DataFrame([_get_factor(counts, cells, name) for name in config.predictors]),
        bases.to_list(),
        list(collocates),
        pairs["relation"].unique(maintain_order=True).to_list(),
        absent_bases,
    )


def _read_collocates(source: WordList, counts: Counts, encoding: str) -> dict[str, WordPattern]:
    words = read_words(source, "collocates", encoding=encoding)
    keep_case = counts.read_config.keep_case
    names = normalize_words(words.entries, keep_case=keep_case)
    patterns = {
        entry if _is_pattern(entry) else name: WordPattern.from_entries([entry], words.name, keep_case=keep_case)
        for entry, name in zip(words.entries, names, strict=True)
    }
    if not 2 <= len(patterns) <= MAX_COLLOCATE_COUNT:
        raise OptionError(
            f"{words.name} must list 2 to {MAX_COLLOCATE_COUNT} different collocates; got {format_list(list(patterns))}"
        )
    return patterns


def _is_pattern(entry: str) -> bool:
    return entry.startswith(REGEX_PREFIX) or not WILDCARDS.keys().isdisjoint(entry)


def _match_collocates(
    counts: Counts, class_map: Mapping[str, str], collocates: Mapping[str, WordPattern]
) -> pl.DataFrame:
    """Return the pairs of the collocates. `base` is the class of `lemma`, or else `lemma` itself."""
    get_words = counts.vocabulary.get_words
    frames = []
    for relation in counts.relations:
        pairs = counts.get_pairs(relation)
        collocate_ids, first_pairs, collocate_index = np.unique(pairs.collocate, return_index=True, return_inverse=True)
        words = pl.DataFrame({"phrase": get_words(collocate_ids), "word": get_words(pairs.collocate_word[first_pairs])})
        preposition = pl.col("phrase").str.strip_prefix(pl.col("word"))
        classes = words.select(_map_to_class("word", class_map) + preposition).to_series()
        for variant, pattern in enumerate(collocates.values()):
            is_match = pattern.match_words(words["phrase"]) | pattern.match_words(classes)
            pair_ids = np.flatnonzero(is_match[collocate_index] & (pairs.frequency > 0))
            columns = {
                "pair": pair_ids,
                "lemma": get_words(pairs.base[pair_ids]),
                "collocate": get_words(pairs.collocate[pair_ids]),
                "frequency": pairs.frequency[pair_ids],
            }
            frames.append(pl.DataFrame(columns).with_columns(relation=pl.lit(relation), variant=variant))
    matches = pl.concat(frames).with_columns(base=_map_to_class("lemma", class_map))
    names = list(collocates)
    for index in sorted(set(range(len(names))).difference(matches["variant"])):
        if not _is_pattern(names[index]) and names[index] not in class_map.values():
            resolve_word(counts, names[index])  # raises an error that lists similar spellings
        raise OptionError(f"{names[index]!r} matches no collocate of {' or '.join(counts.relations)} in this corpus")
    overlaps = matches.filter(pl.len().over("relation", "pair") > 1).sort("relation", "pair", "variant")
    if len(overlaps):
        first, second = (names[index] for index in overlaps["variant"][:2])
        raise OptionError(
            f"{overlaps['collocate'][0]!r} matches both {first!r} and {second!r} of {format_option('collocates')}"
        )
    return matches


def _map_to_class(column: str, class_map: Mapping[str, str]) -> pl.Expr:
    return pl.col(column).replace(dict(class_map)) if class_map else pl.col(column)


def _match_bases(
    pairs: pl.DataFrame, source: WordList, counts: Counts, encoding: str
) -> tuple[pl.DataFrame, list[str]]:
    """Keep the pairs whose class or lemma is listed, and return the listed words that match none."""
    words = read_words(source, "bases", encoding=encoding)
    keep_case = counts.read_config.keep_case
    pattern = WordPattern.from_entries(words.entries, words.name, keep_case=keep_case)
    is_class_listed = pl.Series(pattern.match_words(pairs["base"]))
    is_listed = is_class_listed | pl.Series(pattern.match_words(pairs["lemma"]))
    pairs = pairs.with_columns(base=pl.when(is_class_listed).then("base").otherwise("lemma")).filter(is_listed)
    plain_words = pl.Series([word for word in sorted(pattern.literals) if not _is_pattern(word)], dtype=pl.String)
    if pairs.is_empty():
        if not (counts.vocabulary.find_ids(plain_words) >= 0).any() and not pattern.expressions:
            raise make_no_match_error(words.name, words.entries.to_list())
        raise OptionError(
            f"{words.name}: none of {format_count(len(words.entries), 'entry', 'entries')} matches a base of these "
            f"collocates in {' or '.join(counts.relations)}"
        )
    known_words = pl.concat([pairs["base"], pairs["lemma"]]).implode()
    if len(words.ignored_cells):
        words.match_corpus(lambda entries: entries.is_in(known_words), keep_case=keep_case)
    return pairs, plain_words.filter(~plain_words.is_in(known_words)).to_list()


def _list_cells(counts: Counts, pairs: pl.DataFrame) -> pl.DataFrame:
    """Return the count of each pair in each document that has it."""
    frames = []
    for relation_pairs in pairs.partition_by("relation"):
        matrix = counts.get_pairs(relation_pairs["relation"][0]).by_document
        pair_rows = np.full(matrix.column_count, -1, np.int32)
        pair_rows[relation_pairs["pair"].to_numpy()] = np.arange(len(relation_pairs))
        cells = np.flatnonzero(pair_rows[matrix.columns] >= 0)
        documents = np.searchsorted(matrix.row_starts, cells, "right") - 1
        frame = relation_pairs[pair_rows[matrix.columns[cells]]]
        frames.append(frame.with_columns(document=documents, count=matrix.counts[cells].astype(np.int64)))
    return pl.concat(frames)


def _search_tokens(counts: Counts, pairs: pl.DataFrame, config: CorpusConfig) -> pl.DataFrame:
    """Return a row for each token with its syntax. The counts hold only a sample of them, so the files are read."""
    query = Query(WordPattern(frozenset(pairs["lemma"]), ()), WordPattern(frozenset(pairs["collocate"]), ()))
    tokens = find_matches_in_counts(counts, query, config.execution).tokens
    tokens = tokens.select("relation", "collocate", "document", "count", *TOKEN_PREDICTORS, lemma="base")
    tokens = tokens.join(pairs, on=PAIR_COLUMNS, maintain_order="left")
    return tokens.with_columns(pl.col("document", "count").cast(pl.Int64))


def _get_factor(counts: Counts, cells: pl.DataFrame, name: str) -> pl.Series:
    """Return the level of a predictor in each row. A dependent of the base counts only as present or absent."""
    if name not in TOKEN_PREDICTORS:
        values = pl.Series(name, get_field_values(counts.corpus, name, lambda: counts.timeline), pl.String)
        return values.gather(cells["document"]).fill_null(MISSING_LEVEL)
    if name in ("number", "label"):
        return cells[name].cast(pl.String).fill_null(MISSING_LEVEL)
    is_present = cells[name] if cells[name].dtype == pl.Boolean else cells[name].fill_null("") != ""
    return pl.Series(name, ["no", "yes"]).gather(is_present.cast(pl.UInt8))
