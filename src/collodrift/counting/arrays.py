"""Count words that the caller has already encoded as integers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from collodrift._arrays import Array, Int32Array, factorize_ids, find_run_starts
from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._scan import MAX_WORDS_PER_SENTENCE
from collodrift._typing import Conditions, DataFrameLike, Integers, LemmaMap, Strings, TableList
from collodrift.config import CORPUS_CONFIGS, CorpusConfig
from collodrift.corpus.discovery import Inputs
from collodrift.corpus.documents import Document
from collodrift.corpus.fields import add_canonical_fields
from collodrift.corpus.metadata import normalize_value
from collodrift.corpus.sources import Source
from collodrift.counting.annotation import Annotation
from collodrift.counting.counts import Counts
from collodrift.counting.loader import load_counts
from collodrift.counting.provenance import Provenance
from collodrift.counting.request import apply_default_relation
from collodrift.counting.scan import PartBuilder, ScanOutput, ScanSpec
from collodrift.counting.scan_output import convert_scan_output
from collodrift.exceptions import CorpusError
from collodrift.io.cells import as_polars
from collodrift.io.text import normalize_name

SOURCE_NAME = "arrays"


@document_options(*CORPUS_CONFIGS)
def count_arrays(
    lemma: ArrayLike,
    tag: ArrayLike,
    label: ArrayLike,
    head: ArrayLike,
    sentence: ArrayLike,
    *,
    lemmas: Sequence[str],
    tags: Sequence[str],
    labels: Sequence[str],
    text: ArrayLike | None = None,
    texts: DataFrameLike | None = None,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    metadata: TableList = (),
    name_pattern: str | None = None,
    field: Conditions = (),
    where: Conditions = (),
    pool: bool | None = None,
    period_width: int | None = None,
    period_breaks: Integers = (),
    period_order: Strings = (),
    unit: str | None = None,
    lemma_map: LemmaMap | None = None,
    classes: TableList = (),
    word_class: Strings = (),
    annotations: TableList = (),
    keep_label: Strings = (),
    drop_label: Strings = (),
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> Counts:
    """Count words that are already integers. Every array has one entry for each word.

    Parameters
    ----------
    lemma, tag, label
        Indices into `lemmas`, `tags` and `labels`.
    head
        As in CoNLL-U: the number of the head in its sentence, from 1, and 0 for the root.
    sentence
        Any integer that changes where a sentence starts.
    lemmas, tags, labels
        The strings that the indices stand for.
    text
        Each word's row in `texts`, in non-decreasing order. By default all words are one text.
    texts
        A frame whose columns are fields such as `text` (a name), `year`, `period` and `author`.
    {options}
    """
    config = CorpusConfig.from_arguments(locals())
    text = np.zeros(np.shape(lemma), np.int32) if text is None else text
    arrays = _validate_arrays(lemma=lemma, tag=tag, label=label, head=head, sentence=sentence, text=text)
    text_starts = _find_text_starts(arrays["text"])
    sentence_starts = factorize_ids(
        np.concatenate([find_run_starts(arrays["sentence"]), text_starts, [len(arrays["text"])]])
    )[0]
    if np.diff(sentence_starts).max() > MAX_WORDS_PER_SENTENCE:
        raise CorpusError(f"sentence must change within the limit of {MAX_WORDS_PER_SENTENCE:,} words")
    placeholders = (*Annotation.placeholders, *Annotation.punctuation)
    lemma_strings, lemma_ids = _deduplicate_names("lemma", arrays["lemma"], lemmas, placeholders)
    tag_strings, tag_ids = _deduplicate_names("tag", arrays["tag"], tags)
    label_strings, label_ids = _deduplicate_names("label", arrays["label"], labels)
    heads = arrays["head"].clip(-1, MAX_WORDS_PER_SENTENCE + 1).astype(np.int32)

    spec = ScanSpec(apply_default_relation(config.read), frozenset(), is_detailed=True)
    builder = PartBuilder(spec, strings=lemma_strings, tags=tag_strings, labels=label_strings)
    starts_text = np.isin(sentence_starts[:-1], text_starts).view(np.uint8)
    builder.scanner.scan_arrays(builder.matcher, lemma_ids, tag_ids, label_ids, heads, sentence_starts, starts_text)
    part = builder.finish()
    part.headers = b"# newdoc\n"  # each segment is a text
    with limit_threads(config.execution.threads):
        corpus, observations = convert_scan_output(
            Inputs([Source(SOURCE_NAME)]), spec, ScanOutput([part], {}, {}), require_pairs=True
        )
    documents = _add_fields(corpus.documents, arrays["text"][text_starts].tolist(), texts)
    counts = Counts(replace(corpus, documents=documents), observations, spec.config, Provenance(corpus.sources))
    return load_counts(counts, config, detailed=True)


def _validate_arrays(**columns: ArrayLike) -> dict[str, Array]:
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "iu" or array.ndim != 1 or array.shape != arrays["lemma"].shape:
            raise CorpusError(
                f"{name} must be a one-dimensional integer array as long as lemma; "
                f"got {array.dtype} of shape {array.shape}"
            )
    if not 0 < len(arrays["lemma"]) < 2**31:
        raise CorpusError(f"the arrays must have between 1 and 2^31 words; got {len(arrays['lemma']):,}")
    return {
        name: array if array.dtype in (np.int32, np.int64) else array.astype(np.int64) for name, array in arrays.items()
    }


def _find_text_starts(text: Array) -> Array:
    starts = find_run_starts(text)
    if text[0] < 0:
        raise CorpusError(f"text must be non-negative; got text[0]={text[0]}")
    for index in starts[1:][text[starts[1:]] < text[starts[:-1]]][:1]:
        raise CorpusError(
            f"text must be non-decreasing; got text[{index}]={text[index]} after text[{index - 1}]={text[index - 1]}"
        )
    return starts


def _deduplicate_names(
    parameter: str, ids: Array, names: Sequence[str], seeds: Sequence[bytes] = ()
) -> tuple[list[bytes], Int32Array]:
    """Return the distinct strings, starting with `seeds`, and the index of each word's string among them."""
    if ids.min() < 0 or ids.max() >= len(names):
        index = np.flatnonzero((ids < 0) | (ids >= len(names)))[0]
        raise CorpusError(f"{parameter} must be in [0, {len(names)}); got {parameter}[{index}]={ids[index]}")
    index_by_string = {seed: index for index, seed in enumerate(seeds)}
    strings = (str(name).replace("\n", " ").encode(errors="replace") for name in names)
    id_map = np.array([index_by_string.setdefault(string, len(index_by_string)) for string in strings], np.int32)
    return list(index_by_string), id_map[ids]


def _add_fields(documents: Sequence[Document], rows: Sequence[int], texts: DataFrameLike | None) -> list[Document]:
    frame = None if texts is None else as_polars(texts).cast(pl.String).rename(normalize_name)
    if frame is not None and rows[-1] >= len(frame):
        raise CorpusError(f"text must be in [0, {len(frame)}), the rows of texts; got {rows[-1]}")
    named_documents = []
    for document, row in zip(documents, rows, strict=True):
        cells = {} if frame is None else frame.row(row, named=True)
        fields = {name: normalize_value(value) for name, value in cells.items() if value}
        document_id = fields.pop("text", str(row))
        named_documents.append(document._replace(id=document_id, table_fields=add_canonical_fields(fields)))
    return named_documents
