"""Add up observations under one sorted vocabulary. This serves scanning, merging, filtering and lemma maps alike.

The result does not depend on how the input was divided into parts and blocks. Writable record blocks are
renumbered in place, because new memory costs more than the arithmetic.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from collodrift import _sparse
from collodrift._arrays import Array, Int32Array, argsort_rows, factorize, make_index_map, make_slices
from collodrift._matrix import RowBlock, SparseCountMatrix, compute_starts
from collodrift._parallel import map_parallel, run_parallel
from collodrift._scan import ADDRESS_OFFSET_BITS
from collodrift.counting.annotation import TagClass
from collodrift.counting.lemma_maps import map_phrases
from collodrift.counting.observations import Details, NamedCounts, Observations, PairCounts
from collodrift.counting.records import (
    FORM_FIELDS,
    NEIGHBOR_FIELDS,
    TOKEN_DTYPE,
    SentenceBlock,
    SentenceStore,
    concatenate_field,
    concatenate_records,
    select_records,
)
from collodrift.counting.sample_levels import SampleLevels
from collodrift.counting.vocabulary import Vocabulary, unify_strings

RECORDS_PER_BLOCK = 1 << 14
MAX_PARTS_PER_PASS = 16  # each part has its own vocabulary, so many parts are combined in two passes


class RelationPart(NamedTuple):
    base: Int32Array
    collocate: Int32Array
    collocate_word: Int32Array
    rows: list[RowBlock]
    tokens: list[Array]


class DetailsPart(NamedTuple):
    lemma_rows: list[RowBlock]
    tag_names: pl.Series
    tag_rows: list[RowBlock]
    label_names: pl.Series
    label_rows: list[RowBlock]
    contexts: list[Array]
    sentences: list[SentenceBlock]


@dataclass(frozen=True)
class Part:
    """Observations with their own word and pair ids."""

    words: pl.Series  # in any order, and possibly with repeats
    relations: Mapping[str, RelationPart]
    details: DetailsPart | None
    levels: SampleLevels
    document_map: Int32Array  # the new document of each row, or -1 to drop it
    source_map: Array | None = None  # the new index of each source

    @classmethod
    def from_observations(
        cls, observations: Observations, document_map: Array, source_map: Array | None = None
    ) -> Self:
        relations = {
            name: RelationPart(
                pairs.base,
                pairs.collocate,
                pairs.collocate_word,
                [RowBlock.from_matrix(pairs.by_document)],
                [] if pairs.tokens is None else _split_records(pairs.tokens),
            )
            for name, pairs in observations.relations.items()
        }
        token_levels = tuple(pairs.token_level for pairs in observations.relations.values())
        levels = SampleLevels(token_levels, 0, 0)
        details_part = None
        if details := observations.details:
            levels = SampleLevels(token_levels, details.context_level, details.sentence_level)
            details_part = DetailsPart(
                [RowBlock.from_matrix(details.lemmas)],
                details.tags.names,
                [RowBlock.from_matrix(details.tags.by_document)],
                details.labels.names,
                [RowBlock.from_matrix(details.labels.by_document)],
                [block for records in details.contexts for block in _split_records(records)],
                [SentenceBlock(_view_read_only(records), text) for records, text in details.sentences.blocks],
            )
        words = observations.vocabulary.words
        return cls(words, relations, details_part, levels, document_map.astype(np.int32), source_map)


def combine_parts(
    parts: list[Part],
    document_count: int,
    *,
    min_levels: SampleLevels | None = None,
    lemma_map: Mapping[str, str] | None = None,
) -> Observations:
    """Sum the parts, which are consumed. The result has details only if every part has them."""
    levels = parts[0].levels.combine(*(part.levels for part in parts), min_levels or parts[0].levels)
    if len(parts) > MAX_PARTS_PER_PASS:
        groups = [parts[group] for group in make_slices(len(parts), MAX_PARTS_PER_PASS)]
        parts.clear()
        identity = np.arange(document_count)
        while groups:
            parts.append(
                Part.from_observations(combine_parts(groups.pop(), document_count, min_levels=levels), identity)
            )
        return combine_parts(parts, document_count, min_levels=levels, lemma_map=lemma_map)

    mapped_words = [map_phrases(part.words, _list_phrases(part), lemma_map) for part in parts] if lemma_map else []
    words, id_maps = unify_strings([*(part.words for part in parts), *mapped_words])
    combiner = _Combiner(parts, document_count, len(words), id_maps[: len(parts)], id_maps[-len(parts) :])
    is_detailed = all(part.details for part in parts)
    tasks: list[Callable[[], object]] = [partial(combiner.combine_details, levels) if is_detailed else lambda: None]
    for name, level in zip(parts[0].relations, levels.tokens, strict=True):
        tasks.append(partial(combiner.combine_relation, name, level if is_detailed else None))
    is_large = levels.contexts > 0
    details, *relations = _run_in_turn(tasks) if is_large else run_parallel(*tasks)
    observations = Observations(Vocabulary(words), dict(zip(parts[0].relations, relations, strict=True)), details)
    is_sampled = any(levels.tokens)
    has_dropped_rows = any(part.document_map.min(initial=0) < 0 for part in parts)
    return _remove_unused_words(observations) if lemma_map or is_sampled or has_dropped_rows else observations


def _run_in_turn(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    """Run one task at a time, so that the memory of the blocks that one consumes is available to the next."""
    results = []
    for task in tasks:
        _sparse.release_free_memory()
        results.append(task())
    _sparse.release_free_memory()
    return results


def _view_read_only(records: Array) -> Array:
    view = records.view()
    view.flags.writeable = False
    return view


def _split_records(records: Array) -> list[Array]:
    return [_view_read_only(records[block]) for block in make_slices(len(records), RECORDS_PER_BLOCK)]


def _list_phrases(part: Part) -> tuple[Int32Array, Int32Array]:
    """Return the collocates that include a preposition, and their first words."""
    collocates = np.concatenate([relation.collocate for relation in part.relations.values()])
    first_words = np.concatenate([relation.collocate_word for relation in part.relations.values()])
    phrases, indices = np.unique(collocates[collocates != first_words], return_index=True)
    return phrases, first_words[collocates != first_words][indices]


@dataclass(frozen=True)
class _Combiner:
    parts: Sequence[Part]
    document_count: int
    word_count: int
    form_maps: Sequence[Int32Array]
    lemma_maps: Sequence[Int32Array]

    def combine_relation(self, name: str, token_level: int | None) -> PairCounts:
        relations = [part.relations[name] for part in self.parts]
        base, collocate, collocate_word = (
            np.concatenate([ids[relation[column]] for relation, ids in zip(relations, self.lemma_maps, strict=True)])
            for column in range(3)
        )
        first_indices, pair_ids = factorize(base, collocate)
        part_ends = np.cumsum([len(relation.base) for relation in relations])
        pair_maps = np.split(pair_ids.astype(np.int32), part_ends[:-1])
        by_document = self._sum_rows([relation.rows for relation in relations], pair_maps, len(first_indices))
        # "dar él" may be both a lemma and a phrase. Its first word sorts earlier, and wins.
        first_words = collocate[first_indices]
        is_phrase = collocate_word != collocate
        first_words[pair_ids[is_phrase]] = collocate_word[is_phrase]
        pairs = PairCounts(base[first_indices], collocate[first_indices], first_words, by_document)
        if token_level is not None:
            field_maps = [
                {"pair": pair_map} | dict.fromkeys(FORM_FIELDS, form_map) | dict.fromkeys(NEIGHBOR_FIELDS, lemma_map)
                for pair_map, form_map, lemma_map in zip(pair_maps, self.form_maps, self.lemma_maps, strict=True)
            ]
            blocks = self._renumber_blocks([relation.tokens for relation in relations], field_maps, token_level)
            pairs = replace(pairs, tokens=_sort_tokens(blocks), token_level=token_level)
        return _remove_unused_pairs(pairs)

    def combine_details(self, levels: SampleLevels) -> Details:
        details = [part.details for part in self.parts if part.details]
        class_count = len(TagClass)
        key_maps = [
            (ids[:, None] * class_count + np.arange(class_count, dtype=np.int32)).ravel() for ids in self.lemma_maps
        ]
        lemmas = self._sum_rows([part.lemma_rows for part in details], key_maps, self.word_count * class_count)
        tags = self._sum_named([part.tag_names for part in details], [part.tag_rows for part in details])
        labels = self._sum_named([part.label_names for part in details], [part.label_rows for part in details])
        field_maps = [{"head": ids, "dependent": ids} for ids in self.lemma_maps]
        contexts = self._renumber_blocks([part.contexts for part in details], field_maps, levels.contexts)
        sentences = self._combine_sentences(details, levels.sentences)
        return Details(lemmas, tags, labels, contexts, levels.contexts, sentences, levels.sentences)

    def _sum_named(self, names: Sequence[pl.Series], rows: Sequence[list[RowBlock]]) -> NamedCounts:
        unified_names, column_maps = unify_strings(names)
        matrix = self._sum_rows(rows, column_maps, len(unified_names))
        is_used = matrix.column_sums > 0
        matrix = replace(matrix, columns=make_index_map(is_used)[matrix.columns], column_count=int(is_used.sum()))
        return NamedCounts(unified_names.filter(is_used), matrix)

    def _sum_rows(
        self, blocks_by_part: Sequence[list[RowBlock]], column_maps: Sequence[Int32Array], column_count: int
    ) -> SparseCountMatrix:
        blocks = [block for part_blocks in blocks_by_part for block in part_blocks]
        block_maps = [ids for part_blocks, ids in zip(blocks_by_part, column_maps, strict=True) for _ in part_blocks]
        for part_blocks in blocks_by_part:
            part_blocks.clear()
        document_index = np.concatenate([part.document_map for part in self.parts])
        return SparseCountMatrix.from_blocks(blocks, block_maps, document_index, (self.document_count, column_count))

    def _renumber_blocks(
        self, blocks_by_part: Sequence[list[Array]], field_maps: Sequence[Mapping[str, Int32Array]], min_level: int
    ) -> list[Array]:
        """Move the blocks into one list, with only the records that are kept, and with their ids renumbered."""
        blocks: list[Array] = []
        part_indices: list[int] = []
        for part_index, part_blocks in enumerate(blocks_by_part):
            blocks += part_blocks
            part_indices += [part_index] * len(part_blocks)
            part_blocks.clear()

        def renumber_block(index: int) -> None:
            part = self.parts[part_indices[index]]
            keep_mask = _get_keep_mask(blocks[index], part, min_level)
            block = blocks[index] if keep_mask is None else select_records(blocks[index], keep_mask)
            blocks[index] = _renumber_records(block, part, field_maps[part_indices[index]])

        map_parallel(renumber_block, range(len(blocks)))
        return blocks

    def _combine_sentences(self, details: Sequence[DetailsPart], min_level: int) -> SentenceStore:
        blocks = []
        for part, details_part in zip(self.parts, details, strict=True):
            while details_part.sentences:
                block = details_part.sentences.pop()
                keep_mask = _get_keep_mask(block.records, part, min_level)
                block = block if keep_mask is None else block.select(keep_mask)
                blocks.append(block._replace(records=_renumber_records(block.records, part, {})))
        return SentenceStore(blocks)


def _sort_tokens(blocks: list[Array]) -> Array:
    """Move the tokens into one array, by pair and then in corpus order."""
    order = np.argsort(concatenate_field(blocks, "address"), kind="stable")
    order = order[argsort_rows(concatenate_field(blocks, "pair")[order], concatenate_field(blocks, "document")[order])]
    targets = np.empty_like(order)
    targets[order] = np.arange(len(order))
    del order
    tokens = np.empty(len(targets), TOKEN_DTYPE)
    starts = compute_starts(np.array([len(block) for block in blocks], np.int64))
    opaque_dtype = np.dtype((np.void, TOKEN_DTYPE.itemsize))

    def move_block(index: int) -> None:
        tokens.view(opaque_dtype).put(targets[starts[index] : starts[index + 1]], blocks[index].view(opaque_dtype))

    map_parallel(move_block, range(len(blocks)))
    blocks.clear()
    return tokens


def _get_keep_mask(records: Array, part: Part, min_level: int) -> Array | None:
    """Return None if all records are kept. A record without a document is always kept."""
    if min_level == 0 and part.document_map.min(initial=0) >= 0:
        return None
    keep_mask = (records["level"] >= min_level) & (np.append(part.document_map, 0)[records["document"]] >= 0)
    return None if keep_mask.all() else keep_mask


def _renumber_records(records: Array, part: Part, field_maps: Mapping[str, Int32Array]) -> Array:
    if not records.flags.writeable:
        records = concatenate_records([records], records.dtype)
    for name, id_map in {"document": part.document_map, **field_maps}.items():
        _sparse.remap_ids(records[name], id_map, records[name])
    if part.source_map is not None and "address" in (records.dtype.names or ()):
        source_indices = records["address"] >> ADDRESS_OFFSET_BITS
        records["address"] += (part.source_map[source_indices] - source_indices) << ADDRESS_OFFSET_BITS
    return records


def _remove_unused_pairs(pairs: PairCounts) -> PairCounts:
    """Drop the pairs that only dropped documents had. Modifies the new arrays of `pairs` in place."""
    is_used = pairs.frequency > 0
    if is_used.all():
        return pairs
    pair_map = make_index_map(is_used)
    by_document = replace(
        pairs.by_document, columns=pair_map[pairs.by_document.columns], column_count=int(is_used.sum())
    )
    if pairs.tokens is not None:
        _sparse.remap_ids(pairs.tokens["pair"], pair_map, pairs.tokens["pair"])
    base, collocate, collocate_word = (ids[is_used] for ids in (pairs.base, pairs.collocate, pairs.collocate_word))
    return PairCounts(base, collocate, collocate_word, by_document, pairs.tokens, pairs.token_level)


def _remove_unused_words(observations: Observations) -> Observations:
    """Drop the words that nothing refers to. Modifies the new arrays of `observations` in place."""
    id_arrays = []
    for pairs in observations.relations.values():
        id_arrays += [pairs.base, pairs.collocate, pairs.collocate_word]
        if pairs.tokens is not None:
            id_arrays += [pairs.tokens[name] for name in (*FORM_FIELDS, *NEIGHBOR_FIELDS)]
    is_used = np.zeros(len(observations.vocabulary) + 1, bool)  # the last entry absorbs -1
    for ids in id_arrays:
        is_used[ids] = True
    is_used = is_used[:-1]
    details = observations.details
    if details:
        is_used |= details.lemmas.column_sums.reshape(len(is_used), len(TagClass)).any(axis=1)
    word_map = make_index_map(is_used)
    for ids in id_arrays:
        _sparse.remap_ids(ids, word_map, ids)
    if details:
        key_map = make_index_map(is_used.repeat(len(TagClass)))
        _sparse.remap_ids(details.lemmas.columns, key_map, details.lemmas.columns)
        lemmas = replace(details.lemmas, column_count=int(is_used.sum()) * len(TagClass))
        contexts = [_remap_contexts(block, word_map) for block in details.contexts]
        details = replace(details, lemmas=lemmas, contexts=contexts)
    return Observations(Vocabulary(observations.vocabulary.words.filter(is_used)), observations.relations, details)


def _remap_contexts(contexts: Array, word_map: Int32Array) -> Array:
    """Only the contexts of format 1, which have no document, can refer to a dropped word."""
    for name in ("head", "dependent"):
        _sparse.remap_ids(contexts[name], word_map, contexts[name])
    is_complete = (contexts["head"] >= 0) & (contexts["dependent"] >= 0)
    return contexts if is_complete.all() else select_records(contexts, is_complete)
