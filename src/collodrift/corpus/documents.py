"""Assemble the scanner's segments into documents. The manual calls a document a text."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from collodrift.corpus.comments import Header, is_dividing
from collodrift.corpus.damage import Damage
from collodrift.corpus.fields import DERIVED_FIELDS, PRIMARY_FIELDS, Fields, add_canonical_fields, get_canonical_field
from collodrift.corpus.name_patterns import SENTENCE_ID_FIELD, get_sentence_id_pattern, name_sentence_groups
from collodrift.corpus.sources import Source, format_path, strip_suffixes

# These fields hold for the following documents of a file until they are given again.
PERSISTENT_FIELDS = ("author", "genre")
# The fields between such a comment and the next `# newdoc` hold until the next such comment.
SUBCORPUS_KEYS = frozenset({"newsubcorpus_id", "subcorpus_id", "newcorpus_id"})
NO_FIELDS: Fields = {}


class Document(NamedTuple):
    """A file, or a part of one. The field dictionaries may be shared, and are never modified."""

    source_index: int
    offset: int
    id: str = ""
    comment_fields: Fields = NO_FIELDS
    word_count: int = 0
    sentence_count: int = 0
    has_arcs: bool = True
    name_fields: Fields = NO_FIELDS
    table_fields: Fields = NO_FIELDS
    continuations: tuple[tuple[int, int], ...] = ()  # the source index and offset of its parts in other files

    @property
    def fields(self) -> Fields:
        return self.comment_fields | self.name_fields | self.table_fields

    @property
    def parts(self) -> tuple[tuple[int, int], ...]:
        return ((self.source_index, self.offset), *self.continuations)

    def get_field(self, name: str) -> str | None:
        return self.table_fields.get(name) or self.name_fields.get(name) or self.comment_fields.get(name)


class Note(NamedTuple):
    """A remark on the input. Only `location` may contain a path."""

    message: str
    location: str = ""

    def __str__(self) -> str:
        return f"{self.message}, first {self.location}" if self.location else self.message


@dataclass(frozen=True)
class Corpus:
    """The documents that were read, and what was left out."""

    sources: Sequence[Source]
    root: str  # the directory that the names of the sources are relative to
    documents: Sequence[Document]
    damage: Sequence[Damage] = ()  # by file and kind
    skipped_files: Sequence[str] = ()
    notes: Sequence[Note] = ()
    varying_fields: frozenset[str] = frozenset()  # they change between the sentences of a document

    @cached_property
    def source_names(self) -> list[str]:
        """Each source's path relative to the root, with forward slashes."""
        return [format_path(source.path.removeprefix(self.root)).replace(os.sep, "/") for source in self.sources]

    @cached_property
    def source_stems(self) -> list[str]:
        """Each source's file name without its suffixes."""
        return [strip_suffixes(name.rpartition("/")[2]) for name in self.source_names]

    def list_field_names(self) -> list[str]:
        """Return the sorted names of all fields that a user has given."""
        names: set[str] = set()
        for document in self.documents:
            names.update(document.comment_fields, document.name_fields, document.table_fields)
        return sorted(names.difference(DERIVED_FIELDS))

    def format_location(self, document: Document) -> str:
        source = self.sources[document.source_index]
        return f"{source} (document {document.id})" if document.id else str(source)


class Segment(NamedTuple):
    """Consecutive sentences of one document, as the scanner reports them."""

    source_index: int
    offset: int
    header: Header
    word_count: int
    sentence_count: int
    parsed_count: int


@dataclass(slots=True)
class _DocumentBuilder:
    index: int
    offset: int
    id: str
    fields: Fields
    declared_names: Collection[str]  # the fields that its own comments give
    word_count: int = 0
    sentence_count: int = 0
    parsed_count: int = 0


@dataclass(slots=True)
class _Section:
    """The sentences under one document id. A change of a dividing field splits it into several documents."""

    id: str
    current: _DocumentBuilder | None = None
    documents: dict[tuple[str | None, ...], _DocumentBuilder] = field(default_factory=dict)


def build_documents(
    segments: Iterable[Segment], split_fields: Collection[str]
) -> tuple[list[Document], list[int], set[str]]:
    """Group segments given in corpus order. Returns the documents, each segment's document, and the varying fields."""
    documents: list[Document] = []
    document_indices: list[int] = []
    varying_fields: set[str] = set()
    name_by_sentence_id: dict[str | None, str] = {}
    if pattern := get_sentence_id_pattern(split_fields):
        segments, name_by_sentence_id = _group_sentence_ids(list(segments), pattern)
    for source_index, group in groupby(segments, attrgetter("source_index")):
        source_segments = list(group)
        if len(source_segments) == 1 and not source_segments[0].header.later_fields:
            document_indices.append(len(documents))
            documents.append(_convert_only_segment(source_segments[0]))
            continue
        builder = _SourceBuilder(len(documents), split_fields, varying_fields)
        document_indices += map(builder.add_segment, source_segments)
        documents += builder.finish(source_index)
    for index, document in enumerate(documents if name_by_sentence_id else ()):
        name = name_by_sentence_id.get(document.comment_fields.get(SENTENCE_ID_FIELD), "")
        documents[index] = document._replace(id=document.id or name)
    return documents, document_indices, varying_fields


def _convert_only_segment(segment: Segment) -> Document:
    """A shortcut for a file that is one document, which matters for corpora of many small files."""
    source_index, offset, header, word_count, sentence_count, parsed_count = segment
    fields = add_canonical_fields(header.fields) if header.fields else NO_FIELDS
    document_id = header.document_id or ""
    return Document(source_index, offset, document_id, fields, word_count, sentence_count, parsed_count > 0)


def _group_sentence_ids(segments: list[Segment], pattern: str) -> tuple[list[Segment], dict[str | None, str]]:
    """Give all sentences of a text the id of its first, so that the id divides texts. Also returns their names."""
    sentence_ids = [segment.header.fields.get(SENTENCE_ID_FIELD, "") for segment in segments]
    first_id_by_name = {"": ""}
    for index, name in enumerate(name_sentence_groups(sentence_ids, pattern)):
        header = segments[index].header
        fields = header.fields | {SENTENCE_ID_FIELD: first_id_by_name.setdefault(name, sentence_ids[index])}
        segments[index] = segments[index]._replace(header=header._replace(fields=fields))
    return segments, {first_id: name for name, first_id in first_id_by_name.items()}


class _SourceBuilder:
    """Builds the documents of one source."""

    def __init__(self, first_index: int, split_fields: Collection[str], varying_fields: set[str]) -> None:
        self._first_index = first_index
        self._split_fields = split_fields
        self._varying_fields = varying_fields
        self._documents: list[_DocumentBuilder] = []
        self._sections: dict[str, _Section] = {}
        self._section: _Section | None = None
        self._inherited_fields: Fields = {}
        self._subcorpus_fields: Fields = {}
        self._has_items = False

    def add_segment(self, segment: Segment) -> int:
        header = segment.header
        section = self._section = self._find_section(header)
        self._update_inherited_fields(header)
        if section.current is None:
            fields = self._inherited_fields | header.fields
        else:
            fields = self._apply_changes(section.current.fields, header.fields)
        canonical_fields = add_canonical_fields(fields)
        division = tuple(map(canonical_fields.get, (*PRIMARY_FIELDS, *DERIVED_FIELDS, *self._split_fields)))
        document = section.documents.get(division)
        if document is None:
            index = self._first_index + len(self._documents)
            document = _DocumentBuilder(index, segment.offset, section.id, fields | header.fields, header.fields)
            section.documents[division] = document
            self._documents.append(document)
        else:
            self._record_varying_fields(document, header.fields)
        self._record_varying_fields(document, header.later_fields)
        section.current = document
        document.word_count += segment.word_count
        document.sentence_count += segment.sentence_count
        document.parsed_count += segment.parsed_count
        return document.index

    def finish(self, source_index: int) -> list[Document]:
        # A field that only the first document of a file gives describes the whole file. A date may be its own.
        has_own_scopes = self._has_items or bool(self._subcorpus_fields)
        file_fields = {} if has_own_scopes or len(self._documents) == 1 else dict(self._documents[0].fields)
        for document in self._documents[1:] if file_fields else ():
            for name in document.declared_names:
                file_fields.pop(name, None)
        file_fields = {name: value for name, value in file_fields.items() if not get_canonical_field(name)}
        return [
            Document(
                source_index,
                document.offset,
                document.id,
                add_canonical_fields(file_fields | document.fields),
                document.word_count,
                document.sentence_count,
                document.parsed_count > 0,
            )
            for document in self._documents
        ]

    def _find_section(self, header: Header) -> _Section:
        if header.document_id:
            return self._sections.setdefault(header.document_id, _Section(header.document_id))
        return self._section if self._section and header.document_id is None else _Section("")

    def _update_inherited_fields(self, header: Header) -> None:
        if header.starts_item:
            self._has_items = True
            self._inherited_fields = {}
        if not header.fields:
            return
        if not SUBCORPUS_KEYS.isdisjoint(header.fields):
            self._inherited_fields = _drop_synonyms(self._inherited_fields, self._subcorpus_fields)
            self._subcorpus_fields = header.preamble
        # A comment between the sentences of a document describes only that document, unless it is persistent.
        is_file_level = header.document_id is not None or not self._documents
        inherited = {name: value for name, value in header.fields.items() if _is_persistent(name)}
        remaining_fields = _drop_synonyms(self._inherited_fields, header.fields)
        self._inherited_fields = remaining_fields | inherited | (header.preamble if is_file_level else {})

    def _apply_changes(self, fields: Fields, new_fields: Fields) -> Fields:
        changes = {name: value for name, value in new_fields.items() if is_dividing(name, self._split_fields)}
        return fields | changes if changes else fields

    def _record_varying_fields(self, document: _DocumentBuilder, fields: Fields) -> None:
        self._varying_fields.update(name for name, value in fields.items() if document.fields.get(name) != value)


def _is_persistent(name: str) -> bool:
    canonical_field = get_canonical_field(name)
    return canonical_field is not None and canonical_field[0] in PERSISTENT_FIELDS


def _drop_synonyms(fields: Fields, new_fields: Fields) -> Fields:
    """Remove the fields that `new_fields` gives again, under the same name or an equally ranked one."""
    if not fields:
        return fields

    def get_group(name: str) -> object:
        return "date" if name in ("year", "date") else get_canonical_field(name) or name

    replaced_groups = set(map(get_group, new_fields))
    return {name: value for name, value in fields.items() if get_group(name) not in replaced_groups}
