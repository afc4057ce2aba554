"""Add fields to documents from a metadata table, from their names, or from other fields."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from collodrift._typing import TableLike
from collodrift.corpus.dates import is_unknown_date, parse_date
from collodrift.corpus.documents import Corpus, Document, Note
from collodrift.corpus.fields import Fields, add_canonical_fields, get_canonical_field, parse_field_aliases
from collodrift.corpus.name_patterns import SENTENCE_ID_FIELD, NamePattern, has_usable_date
from collodrift.corpus.sources import format_path, strip_suffixes
from collodrift.corpus.years import DATE_EXAMPLES
from collodrift.exceptions import OptionError, TableError
from collodrift.io.table_reader import FRAME_NAME, Table, concatenate_tables, read_table_with_header
from collodrift.io.terminal import format_list
from collodrift.io.text import normalize_name

KEY_COLUMNS = (
    *("file", "filename", "file_name", "path"),
    *("id", "document", "doc", "doc_id", "document_id", "newdoc_id", "newdoc", "text", "text_id", "name"),
)
NameKey = tuple[str, ...]


def read_metadata_tables(sources: Sequence[TableLike], *, encoding: str) -> list[Table]:
    """Read metadata tables. Files with the same columns, such as one for each corpus file, become one table."""
    tables_by_header: dict[object, list[Table]] = defaultdict(list)
    for index, source in enumerate(sources):
        table = read_metadata(source, encoding=encoding)
        tables_by_header[index if table.name == FRAME_NAME else tuple(table.cells.columns)].append(table)
    return list(map(concatenate_tables, tables_by_header.values()))


def read_metadata(source: TableLike, *, encoding: str) -> Table:
    """Read a metadata table, and validate its dates."""
    table = read_table_with_header(source, _score_header, encoding=encoding)
    if column := table.find_column("year", "date"):
        dates = table.cells[column]
        invalid_dates = [
            date for date in dates.drop_nulls().unique() if not (parse_date(date) or is_unknown_date(date))
        ]
        table.raise_if_any(
            dates.is_in(invalid_dates).fill_null(False),
            lambda row: f"the date {dates[row]!r} cannot be read; write {DATE_EXAMPLES}",
        )
    return table


def add_table_fields(corpus: Corpus, table: Table) -> Corpus:
    """Add the table's other columns to the documents that its key column names, and note what matches nothing."""
    key_column, rows_by_document = _choose_key_column(corpus, table)
    columns = [name for name in table.cells.columns if name != key_column or get_canonical_field(normalize_name(name))]
    field_names = list(map(normalize_name, columns))
    rows = table.cells.select(columns).rows() if columns else [()] * len(table.cells)
    documents = []
    for document, row_indices in zip(corpus.documents, rows_by_document, strict=True):
        if conflicts := [index for index in row_indices if rows[index] != rows[row_indices[0]]]:
            raise TableError(
                f"{table.format_location(conflicts[0])}: the same text has other values at "
                f"{table.format_location(row_indices[0])}"
            )
        if row_indices:
            cells = zip(field_names, rows[row_indices[0]], strict=True)
            fields = add_canonical_fields({name: normalize_value(value) for name, value in cells if value})
            document = document._replace(table_fields=document.table_fields | fields)
        documents.append(document)

    notes = list(corpus.notes)
    if unused_rows := sorted(set(range(len(rows))).difference(*rows_by_document)):
        location = f"at {table.format_location(unused_rows[0])} ({table.cells[key_column][unused_rows[0]]})"
        notes.append(Note(f"metadata rows that match no text: {len(unused_rows):,}", location))
    if unlisted := [document for document, indices in zip(documents, rows_by_document, strict=True) if not indices]:
        location = unlisted[0].id or str(corpus.sources[unlisted[0].source_index])
        notes.append(Note(f"texts without a metadata row: {len(unlisted):,}", location))
    return replace(corpus, documents=documents, notes=notes)


def add_name_fields(corpus: Corpus, pattern: str) -> Corpus:
    """Add the fields that a pattern such as `{year}.{title}` finds in the file names, document ids or sentence ids."""
    name_pattern = NamePattern(pattern)
    sentence_pattern = NamePattern(pattern, is_sentence_id=True)
    by_source = [name_pattern.match(normalize_value(name_pattern.get_file_name(source))) for source in corpus.sources]
    alternatives = (
        [sentence_pattern.match(document.comment_fields.get(SENTENCE_ID_FIELD, "")) for document in corpus.documents],
        [by_source[document.source_index] for document in corpus.documents],
        [name_pattern.match(document.id) for document in corpus.documents],
    )

    def count_usable(matches: Sequence[Fields | None]) -> tuple[int, int]:
        fitting = [fields for fields in matches if fields]
        return sum(map(has_usable_date, fitting)), len(fitting)

    documents = []
    for document, fields in zip(corpus.documents, max(alternatives, key=count_usable), strict=True):
        if fields is None:
            raise OptionError(
                f"{corpus.format_location(document)}: the pattern {pattern} fits neither the file name nor the "
                "document id nor the sentence id, or not the same one as in the other texts"
            )
        fields = add_canonical_fields({name: normalize_value(value) for name, value in fields.items()})
        documents.append(document._replace(name_fields=document.name_fields | fields))
    return replace(corpus, documents=documents)


def add_aliased_fields(corpus: Corpus, aliases: Sequence[str]) -> Corpus:
    """Copy fields from other keys. A copy ranks as high as a column of a metadata table."""
    key_by_name = parse_field_aliases(aliases)
    known_names = corpus.list_field_names()
    for key in key_by_name.values():
        if key not in known_names:
            raise OptionError(f"no text has the field {key!r}; there are {format_list(known_names, limit=30)}")

    def add_aliases(document: Document) -> Document:
        values = {name: value for name, key in key_by_name.items() if (value := document.get_field(key))}
        return document._replace(table_fields=document.table_fields | values)

    return replace(corpus, documents=list(map(add_aliases, corpus.documents)))


def normalize_value(value: str) -> str:
    """Compose a field's value, replace no-break spaces, and undo a spreadsheet's decimal formatting of an integer."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", unicodedata.normalize("NFC", value).replace("\xa0", " "))


def _score_header(names: set[str]) -> int:
    """A header has a usual key column or, failing that, a known field, or at least two columns."""
    if not names.isdisjoint(KEY_COLUMNS) or (len(names) > 1 and any(map(get_canonical_field, names))):
        return 2
    return len(names) > 1


@lru_cache(1 << 12)
def _make_name_key(name: str) -> NameKey:
    """Return the components of a path or id, without case, suffixes and the leading zeros of a number."""
    parts = [
        part for part in re.split(r"[\\/]", strip_suffixes(normalize_value(name)).casefold()) if part not in ("", ".")
    ]
    if parts:
        stem = re.sub(r"\.(xml|tei|psd|html?|docx?|pdf|vrt|txt|json|cha|eaf|mrg)$", "", parts[-1])
        parts[-1] = stem.lstrip("0") or "0" if stem.isdigit() else stem
    return tuple(parts)


def _choose_key_column(corpus: Corpus, table: Table) -> tuple[str, list[list[int]]]:
    """Return the column that names the most documents, most specifically, with the rows of each document."""
    paths = [_make_name_key(format_path(source.path)) for source in corpus.sources]
    ids = [_make_name_key(document.id) for document in corpus.documents]
    usual_columns = [column for key in KEY_COLUMNS if (column := table.find_column(key))]
    other_columns = [column for column in table.cells.columns if column not in usual_columns]
    candidates = []
    for columns in (usual_columns, other_columns):
        candidates += [(column, _match_rows(corpus, paths, ids, table.cells[column].to_list())) for column in columns]
        if any(all(rows_by_document) for _, rows_by_document in candidates):
            break
    best_candidate = max(candidates, key=lambda match: (sum(map(bool, match[1])), -sum(map(len, match[1]))))
    if any(best_candidate[1]):
        return best_candidate
    example = corpus.source_names[0].rpartition("/")[2]
    raise TableError(
        f"{table.name}: no value of the columns {format_list(table.cells.columns)} names a file (as {example} would) "
        "or a document"
    )


def _match_rows(
    corpus: Corpus, paths: Sequence[NameKey], ids: Sequence[NameKey], cells: Sequence[str | None]
) -> list[list[int]]:
    """Return the rows with each document's id, or else those that share the longest suffix of its file's path."""
    rows_by_name: dict[str, list[tuple[NameKey, int]]] = defaultdict(list)
    for row, cell in enumerate(cells):
        if key := _make_name_key(cell or ""):
            rows_by_name[key[-1]].append((key, row))
    path_suffixes = {path[start:] for path in paths if path and path[-1] in rows_by_name for start in range(len(path))}

    def find_rows(path: NameKey) -> list[int]:
        candidates = rows_by_name.get(path[-1], []) if path else []
        if suffix_matches := [(len(key), row) for key, row in candidates if path[-len(key) :] == key]:
            return [row for length, row in suffix_matches if length == max(suffix_matches)[0]]
        # A table from another machine has other directories.
        return [row for key, row in candidates if key not in path_suffixes]

    rows_by_source = lru_cache(None)(lambda index: find_rows(paths[index]))
    return [
        find_rows(id_key) or rows_by_source(document.source_index)
        for document, id_key in zip(corpus.documents, ids, strict=True)
    ]
