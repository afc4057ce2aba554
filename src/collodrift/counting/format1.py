"""Migrate saved counts of format 1, which has a row for each token and sums its contexts over the whole corpus."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from collodrift._arrays import Array
from collodrift._matrix import RowBlock, SparseCountMatrix
from collodrift._scan import ADDRESS_OFFSET_BITS
from collodrift._typing import PathLike
from collodrift.config import LEGACY_SCHEME, PERIOD_OPTIONS, GroupingConfig, ReadConfig
from collodrift.corpus.damage import Damage
from collodrift.corpus.discovery import find_common_directory
from collodrift.corpus.documents import Corpus, Document, Note
from collodrift.corpus.fields import add_canonical_fields
from collodrift.corpus.sources import Source
from collodrift.counting.annotation import TagClass
from collodrift.counting.combination import DetailsPart, Part, RelationPart, combine_parts
from collodrift.counting.contexts import unpack_triples
from collodrift.counting.data import CountData
from collodrift.counting.provenance import Provenance
from collodrift.counting.records import CONTEXT_DTYPE, FORM_FIELDS, NEIGHBOR_FIELDS, TOKEN_DTYPE
from collodrift.counting.sample_levels import SampleLevels
from collodrift.exceptions import TableError

TOKEN_COLUMNS = {"document": "text", "base_position": "base_at", "collocate_position": "collocate_at"} | {
    name: name for name in ("syntax", *FORM_FIELDS, *NEIGHBOR_FIELDS)
}
MAX_LEVEL = 30  # these records have no sentence hash, so no sample ever drops them


def read_format_1(record: Mapping[str, Any], tables: Mapping[str, pl.DataFrame], file: Source) -> CountData:
    config = ReadConfig(**record["reading"], scheme=LEGACY_SCHEME)
    corpus = _read_corpus(record)
    document_count = len(corpus.documents)
    words = tables["words"]["word"]
    word_count = len(words)
    relations = {}
    for index, name in enumerate(config.relations):
        relations[name], words = _read_relation(tables[f"pairs-{index}"], corpus, words)

    document, word, tag_class = unpack_triples(tables["lemmas"]["keys"].to_numpy().astype(np.int64))
    _check_range(document, document_count)
    _check_range(word, word_count)
    _check_range(tag_class, len(TagClass))
    shape = (document_count, word_count * len(TagClass))
    lemmas = SparseCountMatrix.from_cells(
        document, word * len(TagClass) + tag_class, tables["lemmas"]["counts"].to_numpy(), shape
    )

    keys = np.repeat(tables["contexts"]["keys"].to_numpy().astype(np.int64), tables["contexts"]["counts"].to_numpy())
    contexts = np.zeros(len(keys), CONTEXT_DTYPE)
    contexts["head"], contexts["dependent"], contexts["slot"] = unpack_triples(keys)
    contexts["document"] = -1
    contexts["level"] = MAX_LEVEL
    _check_range(np.maximum(contexts["head"], contexts["dependent"]), word_count)
    _check_range(contexts["head"], word_count)

    no_names = pl.Series(dtype=pl.String)
    no_rows = RowBlock(np.zeros(document_count, np.int32), np.empty(0, np.int32), np.empty(0, np.int32))
    details = DetailsPart([RowBlock.from_matrix(lemmas)], no_names, [no_rows], no_names, [no_rows], [contexts], [])
    levels = SampleLevels.from_totals(0, [0] * len(relations))
    part = Part(words, relations, details, levels, np.arange(document_count, dtype=np.int32))
    return CountData(
        corpus,
        combine_parts([part], document_count),
        config,
        Provenance(corpus.sources, file),
        grouping=GroupingConfig(**{name: record["grouping"][name] for name in PERIOD_OPTIONS}),
        lemma_map=None if record["grouping"]["lemma_map"] else {},
    )


def _check_range(ids: Array, stop: int, start: int = 0) -> None:
    if ids.size and (ids.min() < start or ids.max() >= stop):
        raise ValueError("an index is out of range")


def _read_corpus(record: Mapping[str, Any]) -> Corpus:
    sources = [Source(*entry) for entry in record["sources"]]
    documents = [
        Document(
            text["source"],
            text["offset"],
            text["document"],
            add_canonical_fields(text["fields"]),
            text["words"],
            text["sentences"],
            table_fields=add_canonical_fields(text["listed"]),
        )
        for text in record["texts"]
    ]

    def resolve_path(name: str) -> str:
        """Damage was stored under paths relative to the working directory."""
        return next((source.path for source in sources if source.path.endswith(name)), name)

    damage = [
        Damage(entry["kind"], entry["count"], resolve_path(entry["file"]), entry["line"]) for entry in record["damage"]
    ]
    notes = [Note(*note.partition(", first ")[::2]) for note in record["notes"]]
    root = find_common_directory(source.path for source in sources)
    return Corpus(sources, root, documents, damage, record["passed_over"], notes)


def _read_relation(table: pl.DataFrame, corpus: Corpus, words: pl.Series) -> tuple[RelationPart, pl.Series]:
    """Treat each token as a pair of its own, which `combine_parts` then unifies. Also returns the extended words."""
    for name in ("base", "collocate"):
        _check_range(table[name].to_numpy(), len(words))
    for name in (*FORM_FIELDS, *NEIGHBOR_FIELDS):
        _check_range(table[name].to_numpy(), len(words), start=-1)
    tokens = np.zeros(len(table), TOKEN_DTYPE)
    for field, column in TOKEN_COLUMNS.items():
        tokens[field] = table[column].to_numpy()
    _check_range(tokens["document"], len(corpus.documents))
    source_indices = np.array([document.source_index for document in corpus.documents])
    tokens["address"] = source_indices[tokens["document"]] << ADDRESS_OFFSET_BITS | table["place"].to_numpy()
    tokens["pair"] = np.arange(len(tokens))
    tokens["level"] = MAX_LEVEL
    collocate_word = table["collocate"].to_numpy()
    collocate = collocate_word.copy()
    if "link" in table.columns:
        has_link = table["link"].to_numpy() >= 0
        linked = table.filter(has_link)
        collocate[has_link] = len(words) + np.arange(len(linked))
        phrases = words.gather(linked["collocate"]) + " " + words.gather(linked["link"]).str.extract(r"^(\S+)")
        words = pl.concat([words, phrases.fill_null(words.gather(linked["collocate"]))])
    by_document = SparseCountMatrix.from_cells(
        tokens["document"], tokens["pair"], None, (len(corpus.documents), len(tokens))
    )
    return RelationPart(
        table["base"].to_numpy(), collocate, collocate_word, [RowBlock.from_matrix(by_document)], [tokens]
    ), words


def read_applied_options(path: PathLike) -> dict[str, Any]:
    """Return the grouping options that saved counts of format 1 have applied."""
    try:
        with zipfile.ZipFile(path) as archive:
            return dict(json.loads(archive.read("counts.json"))["grouping"])
    except (OSError, LookupError, ValueError, zipfile.BadZipFile) as error:
        raise TableError(f"{path}: these saved counts are gone, or have changed since the run") from error
