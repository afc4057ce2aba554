"""Regroup and filter counts. Each function returns new counts, and records itself in their provenance."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from collodrift._arrays import Array, BoolArray, make_index_map
from collodrift._logging import get_logger, notes_logger
from collodrift.config import PERIOD_OPTIONS, GroupingConfig
from collodrift.corpus import metadata
from collodrift.corpus.conditions import match_conditions
from collodrift.corpus.documents import Corpus, Document
from collodrift.corpus.fields import parse_condition
from collodrift.corpus.periods import SPLIT_NAMES
from collodrift.corpus.years import assign_years
from collodrift.counting.annotation_tables import read_annotation_table
from collodrift.counting.combination import Part, combine_parts
from collodrift.counting.data import CountData
from collodrift.counting.lemma_maps import compose_maps, read_lemma_map
from collodrift.counting.provenance import Step, fingerprint_files, serialize_options
from collodrift.counting.relations import APPLIED_REPAIRS, REPAIR_CANDIDATES, REPAIRED_RELATION
from collodrift.counting.word_classes import WordClasses, read_word_classes
from collodrift.io.table_reader import Table, get_table_name
from collodrift.io.word_lists import make_no_match_error

Data = TypeVar("Data", bound=CountData)
SPLIT_PATTERN = re.compile(rf"(?i)(?<![a-z])({'|'.join(SPLIT_NAMES)})([-_][a-z0-9]\b)?(?![a-z])")
# Tools number the documents of each file anew, so such an id does not identify a text across files.
GENERIC_ID_PATTERN = re.compile(r"(?i)(d|doc|document|t|text|ch|chap|chapter|cap|p|part|s|section|file)?[\W_]*[\d._]*")

logger = get_logger(__name__)


@dataclass(frozen=True)
class Regrouping:
    """Grouping options with their tables already read, so that a mistake in one does not wait for the scan."""

    config: GroupingConfig
    tables: Sequence[Table]
    lemma_map: Mapping[str, str]
    step: Step | None
    annotation_tables: Sequence[Table]
    word_classes: WordClasses
    may_be_shard: bool = False

    @classmethod
    def from_config(cls, config: GroupingConfig, *, keep_case: bool, encoding: str) -> Self:
        tables = metadata.read_metadata_tables(config.metadata, encoding=encoding)
        lemma_map = (
            {} if config.lemma_map is None else read_lemma_map(config.lemma_map, keep_case=keep_case, encoding=encoding)
        )
        options = {name: value for name, value in serialize_options(config).items() if name in config.get_overrides()}
        step = Step(options | {"table_encoding": encoding}, fingerprint_files(config)) if options else None
        annotation_tables = [read_annotation_table(source, encoding=encoding) for source in config.annotations]
        word_classes = read_word_classes(config, keep_case=keep_case, encoding=encoding)
        return cls(config, tables, lemma_map, step, annotation_tables, word_classes)

    def matches_vocabulary(self, counts: CountData) -> bool:
        """Return False if there is a lemma map and none of its entries applies to the counts."""
        if not self.lemma_map or counts.lemma_map is None or not counts.lemma_map.keys().isdisjoint(self.lemma_map):
            return True
        return bool((counts.vocabulary.find_ids(list(self.lemma_map)) >= 0).any())


def regroup(counts: Data, regrouping: Regrouping) -> Data:
    """Add fields, choose the periods, apply the lemma map and keep the selected documents."""
    config = regrouping.config
    if regrouping.step is None:
        return counts
    if not regrouping.matches_vocabulary(counts):
        error = make_no_match_error(get_table_name(config.lemma_map), list(regrouping.lemma_map))  # type: ignore[arg-type]
        if not (regrouping.may_be_shard and "".join(regrouping.lemma_map).isascii()):  # ASCII cannot be garbled
            raise error
        notes_logger.warning("no entry of the lemma map occurs in these texts")
    corpus = metadata.add_name_fields(counts.corpus, config.name_pattern) if config.name_pattern else counts.corpus
    for table in regrouping.tables:
        corpus = metadata.add_table_fields(corpus, table)
    if config.field:
        corpus = metadata.add_aliased_fields(corpus, config.field)
    for note in corpus.notes[len(counts.corpus.notes) :]:
        logger.warning("%s", note)
    grouping = update_grouping(counts.grouping, config)
    counts = replace(counts, corpus=corpus, grouping=grouping, provenance=counts.provenance.add_step(regrouping.step))
    if not config.where and not regrouping.lemma_map:
        return counts
    keep_mask = match_documents(counts, config.where)
    selected_counts = map_documents(counts, make_index_map(keep_mask), regrouping.lemma_map)
    selects_periods = any(parse_condition(condition).name == "period" for condition in config.where)
    return keep_period_width(counts, selected_counts) if selects_periods else selected_counts


def keep_period_width(original: CountData, selected: Data) -> Data:
    """Fix the width of the periods, whose default depends on the span of years that a selection narrows."""
    width = original.timeline.width
    return replace(selected, grouping=replace(selected.grouping, period_width=width)) if width else selected


def update_grouping(current: GroupingConfig, requested: GroupingConfig) -> GroupingConfig:
    """Return the period options and the unit after a request. Any period option replaces all earlier ones."""
    has_period_option = any(getattr(requested, name) for name in PERIOD_OPTIONS)
    period_options = {name: getattr(requested if has_period_option else current, name) for name in PERIOD_OPTIONS}
    if requested.pool is False:
        period_options["pool"] = None
    return GroupingConfig(unit=requested.unit or current.unit, **period_options)


def match_documents(counts: CountData, conditions: Sequence[str]) -> BoolArray:
    """Return which documents satisfy the conditions. Only a condition on the period needs every document dated."""
    return match_conditions(counts.corpus, conditions, lambda: counts.timeline)


def select_relations(counts: Data, relations: Sequence[str]) -> Data:
    """Keep some of the relations."""
    if tuple(relations) == tuple(counts.relations):
        return counts
    for name in set(relations).difference(counts.relations):
        counts.get_pairs(name)  # raises OptionError
    config = replace(counts.read_config, relations=relations)
    scanned = counts.observations.relations
    repair_names = (REPAIR_CANDIDATES, APPLIED_REPAIRS) if REPAIRED_RELATION in relations else ()
    selected = {name: scanned[name] for name in (*relations, *repair_names) if name in scanned}
    return replace(counts, observations=replace(counts.observations, relations=selected), read_config=config)


def map_documents(counts: Data, document_map: Array, lemma_map: Mapping[str, str] | None = None) -> Data:
    """Drop the documents that are mapped to -1, and join those with the same new index. Unused sources are dropped."""
    groups: dict[int, list[Document]] = defaultdict(list)
    for document, new_index in zip(counts.corpus.documents, document_map.tolist(), strict=True):
        groups[new_index].append(document)
    is_filtered = groups.pop(-1, None) is not None
    corpus = replace(counts.corpus, documents=[_join_documents(groups[index]) for index in range(len(groups))])
    source_map = None
    if is_filtered:
        corpus, source_map = _remove_unused_sources(corpus)
    part = Part.from_observations(counts.observations, document_map, source_map)
    observations = combine_parts([part], len(groups), lemma_map=lemma_map)
    composed_map = None if counts.lemma_map is None else compose_maps(counts.lemma_map, lemma_map or {})
    return replace(counts, corpus=corpus, observations=observations, lemma_map=composed_map, context_vectors=None)


def join_split_documents(counts: Data) -> Data:
    """Make one document of the parts that share an id in several files, such as train, dev and test."""
    corpus = counts.corpus
    ids = [document.id for document in corpus.documents if document.id]
    if len(corpus.sources) == 1 or len(set(ids)) == len(ids):
        return counts
    years = assign_years(corpus).years
    index_by_key: dict[object, int] = {}
    document_map = []
    for index, (document, year) in enumerate(zip(corpus.documents, years, strict=True)):
        path = SPLIT_PATTERN.sub("", corpus.source_names[document.source_index])
        scope = path if GENERIC_ID_PATTERN.fullmatch(document.id) else path.rpartition("/")[0]
        fields = frozenset(
            (name, document.get_field(name)) for name in ("period", "author", "genre", *counts.split_fields)
        )
        key = (document.id, scope, year, fields, frozenset(document.table_fields.items())) if document.id else index
        document_map.append(index_by_key.setdefault(key, len(index_by_key)))
    return counts if len(index_by_key) == len(document_map) else map_documents(counts, np.array(document_map))


def _join_documents(documents: Sequence[Document]) -> Document:
    if len(documents) == 1:
        return documents[0]
    return documents[0]._replace(
        comment_fields={
            name: value for document in reversed(documents) for name, value in document.comment_fields.items()
        },
        word_count=sum(document.word_count for document in documents),
        sentence_count=sum(document.sentence_count for document in documents),
        has_arcs=any(document.has_arcs for document in documents),
        continuations=tuple(part for document in documents for part in document.parts)[1:],
    )


def renumber_sources(document: Document, source_map: Sequence[int]) -> Document:
    continuations = tuple((source_map[index], offset) for index, offset in document.continuations)
    return document._replace(source_index=source_map[document.source_index], continuations=continuations)


def _remove_unused_sources(corpus: Corpus) -> tuple[Corpus, Array]:
    is_used = np.zeros(len(corpus.sources), bool)
    is_used[[index for document in corpus.documents for index, _ in document.parts]] = True
    source_map = make_index_map(is_used).astype(np.int64)
    new_indices = source_map.tolist()
    sources = [source for source, keep in zip(corpus.sources, is_used, strict=True) if keep]
    paths = {source.path for source in sources}
    documents = [renumber_sources(document, new_indices) for document in corpus.documents]
    damage = [entry for entry in corpus.damage if entry.path in paths]
    return replace(corpus, sources=sources, documents=documents, damage=damage), source_map
