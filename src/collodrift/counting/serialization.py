"""Saved counts: a zip archive of one JSON record and Parquet tables. docs/outputs.md specifies the format."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from collodrift._arrays import Array, argsort_rows
from collodrift._matrix import SparseCountMatrix, compute_starts
from collodrift._parallel import map_parallel, run_parallel
from collodrift._scan import ADDRESS_OFFSET_BITS
from collodrift._typing import PathLike
from collodrift.config import PERIOD_OPTIONS, GroupingConfig, ReadConfig
from collodrift.corpus.damage import DAMAGE_KINDS, Damage
from collodrift.corpus.documents import Corpus, Document, Note
from collodrift.corpus.sources import Source
from collodrift.counting.annotation import CONTEXT_SLOTS, TagClass
from collodrift.counting.annotation_tables import TokenAnnotations
from collodrift.counting.contexts import ContextCounts
from collodrift.counting.data import CountData
from collodrift.counting.format1 import read_format_1
from collodrift.counting.observations import Details, NamedCounts, Observations, PairCounts
from collodrift.counting.provenance import Provenance
from collodrift.counting.records import (
    CONTEXT_DTYPE,
    FORM_FIELDS,
    NEIGHBOR_FIELDS,
    NO_SENTENCES,
    TOKEN_DTYPE,
    concatenate_records,
    select_records,
)
from collodrift.counting.request import COUNTS_SUFFIX, is_saved_counts
from collodrift.counting.vocabulary import Vocabulary
from collodrift.embeddings.vectors import WordVectors
from collodrift.exceptions import CollodriftError, OutputError, TableError
from collodrift.io.atomic import check_writable, write_atomically

FORMAT_VERSION = 2
RECORD_NAME = "counts.json"
# The stored names are spelled out, so that renaming a field cannot change the format.
SOURCE_ITEMS = ("path", "size", "modified_ns", "checksum")  # a source is a list, as in format 1
DOCUMENT_KEYS = {
    "source": "source_index",
    "offset": "offset",
    "id": "id",
    "comments": "comment_fields",
    "words": "word_count",
    "sentences": "sentence_count",
    "has_arcs": "has_arcs",
    "name_fields": "name_fields",
    "table_fields": "table_fields",
    "continuations": "continuations",
}
DAMAGE_KEYS = {"kind": "kind", "count": "occurrence_count", "file": "path", "line": "line"}
DAMAGED_FILE_ERRORS = (
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
    OSError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
)


def encode_record(record: object, keys: Mapping[str, str]) -> dict[str, Any]:
    return {key: getattr(record, attribute) for key, attribute in keys.items()}


def decode_record(entry: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    return {attribute: entry[key] for key, attribute in keys.items()}


def save_counts(counts: CountData, path: PathLike) -> None:
    """Write detailed counts."""
    if not is_saved_counts(path):
        raise TableError(f"{path}: the name of saved counts must end with {COUNTS_SUFFIX}")
    check_writable(path, (file.path for file in counts.provenance.list_files()))
    is_filtered = any(step.options.get("where") for node in counts.provenance.walk() for step in node.steps)
    if is_filtered and any(block["document"].min(initial=0) < 0 for block in counts.details.contexts):
        raise OutputError(
            f"cannot write {path}: counts of format 1 would keep word pairs of the excluded texts; "
            "select the texts from the corpus itself"
        )

    def encode_table(item: tuple[str, Mapping[str, Any]]) -> tuple[str, memoryview]:
        buffer = io.BytesIO()
        pl.DataFrame(dict(item[1])).write_parquet(buffer, statistics=False)
        return f"{item[0]}.parquet", buffer.getbuffer()

    members = map_parallel(encode_table, list(_iter_tables(counts)))
    with write_atomically(path) as (temporary_path,), zipfile.ZipFile(temporary_path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(RECORD_NAME), json.dumps(_encode_metadata(counts, is_filtered)))
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content)


def read_counts(path: PathLike) -> CountData:
    """Read saved counts of any format up to the present one."""
    file = Source.from_side_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            record = json.loads(archive.read(RECORD_NAME))
            if record["format"] > FORMAT_VERSION:
                raise TableError(f"{path}: saved by a later collodrift (format {record['format']}); upgrade to read it")
            names = [name for name in archive.namelist() if name.endswith(".parquet")]
            frames = map_parallel(lambda name: pl.read_parquet(archive.read(name)), names)
        tables = {name.removesuffix(".parquet"): frame for name, frame in zip(names, frames, strict=True)}
        counts = (read_format_1 if record["format"] == 1 else _read_format_2)(record, tables, file)
        _validate_ids(counts)
    except CollodriftError:
        raise
    except DAMAGED_FILE_ERRORS as error:
        raise TableError(f"{path}: not saved counts, or damaged ({error}); count the corpus again") from error
    return counts


def _encode_metadata(counts: CountData, is_filtered: bool) -> dict[str, Any]:
    """After a selection, file names that may be those of excluded texts are omitted."""
    corpus = counts.corpus
    return {
        "format": FORMAT_VERSION,
        "reading": vars(counts.read_config),
        "split_fields": sorted(counts.split_fields),
        "grouping": {name: getattr(counts.grouping, name) for name in (*PERIOD_OPTIONS, "unit")},
        "lemma_map": None if counts.lemma_map is None else dict(counts.lemma_map),
        "annotations": counts.annotations.to_record(),
        "root": corpus.root,
        "sources": [[getattr(source, name) for name in SOURCE_ITEMS] for source in corpus.sources],
        "texts": [encode_record(document, DOCUMENT_KEYS) for document in corpus.documents],
        "varying_fields": sorted(corpus.varying_fields),
        "damage": [encode_record(entry, DAMAGE_KEYS) for entry in corpus.damage],
        "skipped_files": [] if is_filtered else list(corpus.skipped_files),
        "notes": [[note.message, "" if is_filtered else note.location] for note in corpus.notes],
        "repair_relations": [name for name in counts.observations.relations if name not in counts.relations],
        "token_levels": [pairs.token_level for pairs in counts.observations.relations.values()],
        "context_level": counts.details.context_level,
        "tags": counts.details.tags.names.to_list(),
        "labels": counts.details.labels.names.to_list(),
    }


def _iter_tables(counts: CountData) -> Iterator[tuple[str, Mapping[str, Any]]]:
    details = counts.details

    def compute_vectors() -> WordVectors:
        return ContextCounts.from_records(details.contexts).compute_vectors(len(counts.vocabulary))

    def sort_contexts() -> dict[str, Any]:
        contexts = concatenate_records(details.contexts, CONTEXT_DTYPE)
        order = argsort_rows(contexts["document"] + 1, contexts["head"], contexts["dependent"], contexts["slot"])
        return dict(_get_columns(select_records(contexts, order)))

    vectors, context_columns = run_parallel(lambda: counts.context_vectors or compute_vectors(), sort_contexts)
    yield "words", {"word": counts.vocabulary.words, "vector": vectors.row_index}
    yield "vectors", {"vector": vectors.matrix}
    yield "contexts", context_columns
    matrices = {"lemmas": details.lemmas, "tags": details.tags.by_document, "labels": details.labels.by_document}
    for index, pairs in enumerate(counts.observations.relations.values()):
        assert pairs.tokens is not None
        yield (
            f"pairs-{index}",
            {"base": pairs.base, "collocate": pairs.collocate, "collocate_word": pairs.collocate_word},
        )
        yield f"tokens-{index}", _get_columns(pairs.tokens)
        matrices[f"counts-{index}"] = pairs.by_document
    for name, matrix in matrices.items():
        yield name, {"document": matrix.get_cell_rows().astype(np.int32), "key": matrix.columns, "count": matrix.counts}


def _get_columns(records: Array) -> dict[str, Array]:
    return {name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()}


def _read_format_2(record: Mapping[str, Any], tables: Mapping[str, pl.DataFrame], file: Source) -> CountData:
    documents = [Document(**decode_record(entry, DOCUMENT_KEYS)) for entry in record["texts"]]
    corpus = Corpus(
        [Source(**dict(zip(SOURCE_ITEMS, entry, strict=True))) for entry in record["sources"]],
        record["root"],
        [
            document._replace(continuations=tuple((source, offset) for source, offset in document.continuations))
            for document in documents
        ],
        [Damage(**decode_record(entry, DAMAGE_KEYS)) for entry in record["damage"]],
        record["skipped_files"],
        [Note(*note) for note in record["notes"]],
        frozenset(record["varying_fields"]),
    )

    def get_ids(table_name: str, column: str) -> Array:
        return tables[table_name][column].to_numpy().astype(np.int32, copy=False)

    def read_matrix(name: str, column_count: int) -> SparseCountMatrix:
        row_starts = compute_starts(np.bincount(get_ids(name, "document"), minlength=len(documents)))
        return SparseCountMatrix(row_starts, get_ids(name, "key"), get_ids(name, "count"), column_count)

    def read_records(name: str, dtype: np.dtype) -> Array:
        records = np.zeros(len(tables[name]), dtype)
        for field in dtype.names or ():
            records[field] = tables[name][field].to_numpy()
        return records

    config = ReadConfig(**record["reading"])
    vocabulary = Vocabulary(tables["words"]["word"].rechunk())
    relations = {
        name: PairCounts(
            get_ids(f"pairs-{index}", "base"),
            get_ids(f"pairs-{index}", "collocate"),
            get_ids(f"pairs-{index}", "collocate_word"),
            read_matrix(f"counts-{index}", len(tables[f"pairs-{index}"])),
            read_records(f"tokens-{index}", TOKEN_DTYPE),
            record["token_levels"][index],
        )
        for index, name in enumerate([*config.relations, *record["repair_relations"]])
    }
    tags, labels = (
        NamedCounts(pl.Series(record[name], dtype=pl.String), read_matrix(name, len(record[name])))
        for name in ("tags", "labels")
    )
    lemmas = read_matrix("lemmas", len(vocabulary) * len(TagClass))
    details = Details(
        lemmas, tags, labels, [read_records("contexts", CONTEXT_DTYPE)], record["context_level"], NO_SENTENCES, 0
    )
    return CountData(
        corpus,
        Observations(vocabulary, relations, details),
        config,
        Provenance(corpus.sources, file),
        frozenset(record["split_fields"]),
        GroupingConfig(**record["grouping"]),
        record["lemma_map"],
        WordVectors(
            np.ascontiguousarray(tables["vectors"]["vector"].to_numpy(), np.float32), get_ids("words", "vector")
        ),
        TokenAnnotations.from_record(record["annotations"]),
    )


def _validate_ids(counts: CountData) -> None:
    """Raise `ValueError` if an index is out of range, because the compiled kernels do not check them."""
    corpus = counts.corpus
    details = counts.details
    word_count = len(counts.vocabulary)
    source_indices = np.array([index for document in corpus.documents for index, _ in document.parts])
    matrices = [details.lemmas, details.tags.by_document, details.labels.by_document]
    bounds: list[tuple[Array, int, int]] = [(source_indices, 0, len(corpus.sources))]
    for contexts in details.contexts:
        bounds += [(contexts[name], 0, word_count) for name in ("head", "dependent")]
        bounds += [(contexts["document"], -1, len(corpus.documents)), (contexts["slot"], 0, len(CONTEXT_SLOTS) + 1)]
    if vectors := counts.context_vectors:
        bounds.append((vectors.row_index, -1, len(vectors.matrix)))
    for pairs in counts.observations.relations.values():
        assert pairs.tokens is not None
        matrices.append(pairs.by_document)
        bounds += [(ids, 0, word_count) for ids in (pairs.base, pairs.collocate, pairs.collocate_word)]
        bounds += [(pairs.tokens[name], -1, word_count) for name in (*FORM_FIELDS, *NEIGHBOR_FIELDS)]
        bounds.append((pairs.tokens["pair"], 0, len(pairs)))
        bounds.append((pairs.tokens["document"], 0, len(corpus.documents)))
        bounds.append((pairs.tokens["address"], 0, len(corpus.sources) << ADDRESS_OFFSET_BITS))
    bounds += [(matrix.columns, 0, matrix.column_count) for matrix in matrices]
    has_bad_id = any(ids.size and (ids.min() < low or ids.max() >= high) for ids, low, high in bounds)
    has_bad_shape = any(matrix.row_count != len(corpus.documents) for matrix in matrices)
    if has_bad_id or has_bad_shape or any(entry.kind not in DAMAGE_KINDS for entry in corpus.damage):
        raise ValueError("an index is out of range")
