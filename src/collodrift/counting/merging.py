"""Merge the counts of several corpora."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from collodrift._options import format_option
from collodrift.config import LEGACY_SCHEME, PERIOD_OPTIONS, GroupingConfig
from collodrift.corpus.discovery import find_common_directory
from collodrift.corpus.documents import Corpus
from collodrift.corpus.sources import Source
from collodrift.counting.annotation_tables import merge_annotations
from collodrift.counting.combination import Part, combine_parts
from collodrift.counting.data import CountData, freeze_repairs
from collodrift.counting.lemma_maps import compose_maps
from collodrift.counting.provenance import Provenance
from collodrift.counting.sample_levels import SampleLevels
from collodrift.counting.selection import Data, Regrouping, renumber_sources, select_relations, update_grouping
from collodrift.exceptions import CorpusError, OptionError

# Counts that differ in one of these options would show a change that the corpora do not have.
READ_OPTIONS = ("keep_case", "use_forms", "encoding", "columns", "scheme", "no_arc_repair")


def merge_counts(parts: Sequence[Data], regrouping: Regrouping | None = None) -> Data:
    """Return the counts that one scan of all the parts would give. `regrouping` will be applied to the result."""
    _check_mergeable(parts, regrouping.lemma_map if regrouping else {})
    grouping = _merge_groupings(parts, regrouping.config if regrouping else GroupingConfig())
    parts = [select_relations(part, parts[0].relations) for part in parts]
    if len({tuple(part.observations.relations) for part in parts}) > 1:
        parts = [freeze_repairs(part) for part in parts]
    corpus, document_maps, source_maps = _merge_corpora([part.corpus for part in parts])
    word_count = sum(document.word_count for document in corpus.documents)
    token_counts = [
        sum(int(part.observations.relations[name].frequency.sum()) for part in parts)
        for name in parts[0].observations.relations
    ]
    observations = combine_parts(
        [
            Part.from_observations(part.observations, document_map, source_map)
            for part, document_map, source_map in zip(parts, document_maps, source_maps, strict=True)
        ],
        len(corpus.documents),
        min_levels=SampleLevels.from_totals(word_count, token_counts),
    )
    return replace(
        parts[0],
        corpus=corpus,
        observations=observations,
        provenance=Provenance(parents=[part.provenance for part in parts]),
        split_fields=frozenset().union(*(part.split_fields for part in parts)),
        grouping=grouping,
        context_vectors=None,
        annotations=merge_annotations([part.annotations for part in parts]),
    )


def _check_mergeable(parts: Sequence[CountData], pending_map: Mapping[str, str]) -> None:
    def make_error(name: str) -> OptionError:
        return OptionError(
            f"counts that differ in {format_option(name)} cannot be merged; count them with the same value"
        )

    if len({part.read_config.scheme == LEGACY_SCHEME for part in parts}) > 1:
        raise OptionError(
            "saved counts of format 1 define the named relations differently; count their corpus again, "
            f"or count the other corpora with {format_option('scheme', LEGACY_SCHEME)}"
        )
    for name in READ_OPTIONS:
        if len({getattr(part.read_config, name) for part in parts}) > 1:
            raise make_error(name)
    if len({frozenset(part.relations) for part in parts}) > 1:
        raise OptionError("counts of different relations cannot be merged; count them with the same relations")
    lemma_maps = [None if part.lemma_map is None else compose_maps(part.lemma_map, pending_map) for part in parts]
    if any(lemma_map != lemma_maps[0] for lemma_map in lemma_maps):
        raise make_error("lemma_map")
    split_fields = frozenset().union(*(part.split_fields for part in parts))
    for name in split_fields.intersection(frozenset().union(*(part.corpus.varying_fields for part in parts))):
        raise OptionError(f"only some of these counts have their texts divided by the field {name!r}; count them alike")
    if len({part.split_fields for part in parts}) > 1:
        # Texts that were divided by different fields can overlap without starting at the same offset.
        path_counts = Counter(source.path for part in parts for source in part.corpus.sources if not source.is_stream)
        for path in (path for path, count in path_counts.items() if count > 1):
            raise CorpusError(f"{Source(path)} is in more than one of the counts, and might be counted twice")


def _merge_groupings(parts: Sequence[CountData], pending: GroupingConfig) -> GroupingConfig:
    """Keep the options that any part has, unless two parts disagree and no pending option overrides them."""
    groupings = [update_grouping(part.grouping, pending) for part in parts]
    options: dict[str, Any] = {}
    for names in (PERIOD_OPTIONS, ("unit",)):
        choices = {(name, value) for grouping in groupings for name in names if (value := getattr(grouping, name))}
        if len(choices) > 1:
            listing = " and ".join(sorted(format_option(name, value) for name, value in choices))
            raise OptionError(f"these counts were made with {listing}; regroup them alike before merging")
        options.update(choices)
    return GroupingConfig(**options)


def _merge_corpora(corpora: Sequence[Corpus]) -> tuple[Corpus, list[np.ndarray], list[np.ndarray]]:
    """Return the merged corpus, and the new document and source indices of each part."""
    sources, source_maps = _merge_sources(corpora)
    documents = [
        renumber_sources(document, source_map)
        for corpus, source_map in zip(corpora, [source_map.tolist() for source_map in source_maps], strict=True)
        for document in corpus.documents
    ]
    part_counts = Counter(part for document in documents for part in document.parts)
    for source_index, _ in (part for part, count in part_counts.items() if count > 1):
        raise CorpusError(f"{sources[source_index]} is in more than one of the counts, and would be counted twice")
    document_order = sorted(range(len(documents)), key=lambda index: documents[index].parts[0])
    document_maps = np.split(np.argsort(document_order), np.cumsum([len(corpus.documents) for corpus in corpora])[:-1])
    merged = Corpus(
        sources,
        find_common_directory(corpus.root for corpus in corpora),
        [documents[index] for index in document_order],
        sorted(dict.fromkeys(entry for corpus in corpora for entry in corpus.damage), key=lambda entry: entry.path),
        sorted({path for corpus in corpora for path in corpus.skipped_files}),
        tuple(sorted({note for corpus in corpora for note in corpus.notes})),
        frozenset().union(*(corpus.varying_fields for corpus in corpora)),
    )
    return merged, document_maps, source_maps


def _merge_sources(corpora: Sequence[Corpus]) -> tuple[list[Source], list[np.ndarray]]:
    """Return the sources in order of path, and the new indices of each part's. Parts may select from the same file."""
    all_sources = [source for corpus in corpora for source in corpus.sources]
    sources: list[Source] = []
    new_indices = np.empty(len(all_sources), np.int64)
    for index in sorted(range(len(all_sources)), key=lambda index: all_sources[index].path):
        source = all_sources[index]
        if sources and sources[-1].path == source.path and not source.is_stream:
            sources[-1].check_same(source, "merging")
        else:
            sources.append(source)
        new_indices[index] = len(sources) - 1
    return sources, np.split(new_indices, np.cumsum([len(corpus.sources) for corpus in corpora])[:-1])
