"""Convert the raw output of a scan to a `Corpus` and its `Observations`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from collodrift._arrays import Array, Int32Array, make_index_map
from collodrift._matrix import RowBlock
from collodrift._options import format_option
from collodrift._parallel import run_parallel
from collodrift.corpus.columns import Layout, get_standard_layout, make_layout
from collodrift.corpus.comments import Header, get_key_name, parse_header
from collodrift.corpus.damage import REPORT_DTYPE, Damage, collect_damage, compute_checksums
from collodrift.corpus.discovery import Inputs, find_common_directory, find_parsed_file
from collodrift.corpus.documents import Corpus, Segment, build_documents
from collodrift.corpus.reader import split_lines
from collodrift.corpus.schemes import normalize_label
from collodrift.corpus.sources import Source
from collodrift.corpus.tagsets import normalize_tag
from collodrift.counting._gc import pause_garbage_collection
from collodrift.counting.annotation import Syntax
from collodrift.counting.combination import DetailsPart, Part, RelationPart, combine_parts
from collodrift.counting.observations import Observations
from collodrift.counting.records import CONTEXT_DTYPE, SENTENCE_DTYPE, TOKEN_DTYPE, SentenceBlock, select_records
from collodrift.counting.relations import list_scanned_relations
from collodrift.counting.sample_levels import SampleLevels
from collodrift.counting.scan import Batch, CounterRows, ScanOutput, ScanPart, ScanSpec, compute_levels
from collodrift.exceptions import CorpusError
from collodrift.io.terminal import format_list
from collodrift.io.text import normalize_words

SEGMENT_FIELD_COUNT = 6
MAX_LISTED_NAMES = 40


def discard_records(batch: Batch, levels: SampleLevels) -> None:
    """Remove the records below `levels` from a batch."""

    def select(buffer: bytearray, dtype: np.dtype, min_level: int) -> bytearray:
        records = np.frombuffer(buffer, dtype)
        return bytearray(select_records(records, records["level"] >= min_level).view(np.uint8))

    batch.tokens = [
        select(buffer, TOKEN_DTYPE, level) for buffer, level in zip(batch.tokens, levels.tokens, strict=True)
    ]
    batch.contexts = select(batch.contexts, CONTEXT_DTYPE, levels.contexts)
    sentences = _get_sentence_block(batch)
    sentences = sentences.select(sentences.records["level"] >= levels.sentences)
    batch.sentence_records = bytearray(sentences.records.view(np.uint8))
    batch.sentence_text = bytearray(sentences.text)


@pause_garbage_collection()
def convert_scan_output(
    inputs: Inputs, spec: ScanSpec, output: ScanOutput, *, require_pairs: bool
) -> tuple[Corpus, Observations]:
    """Raise the first error of the scan, or return what it found. The parts of `output` are consumed."""
    reports = np.frombuffer(b"".join(part.reports for part in output.parts), REPORT_DTYPE)
    damage = collect_damage(inputs.sources, reports, output.failures, spec.config)
    sources = list(inputs.sources)
    if spec.is_detailed:
        checksums = compute_checksums(len(sources), reports)
        sources = [source._replace(checksum=checksum) for source, checksum in zip(sources, checksums, strict=True)]
    build_corpus = partial(_build_corpus, inputs, sources, damage, spec, output)
    if require_pairs and not any(any(part.token_counts[: len(spec.config.relations)]) for part in output.parts):
        raise _make_no_pairs_error(build_corpus()[0], spec, output.parts)
    levels = compute_levels(output.parts, spec)
    (corpus, document_maps), *parts = run_parallel(
        build_corpus, *(partial(_convert_part, part, spec) for part in output.parts)
    )
    output.parts.clear()
    parts = [replace(part, document_map=ids) for part, ids in zip(parts, document_maps, strict=True)]
    return corpus, combine_parts(parts, len(corpus.documents), min_levels=levels)


def get_segment_table(part: ScanPart) -> Array:
    """Return a row for each segment: source index, offset, header id, and its word, sentence and parsed counts."""
    return np.frombuffer(part.segments, np.int64).reshape(-1, SEGMENT_FIELD_COUNT)


def _build_corpus(
    inputs: Inputs, sources: Sequence[Source], damage: list[Damage], spec: ScanSpec, output: ScanOutput
) -> tuple[Corpus, list[Int32Array]]:
    headers: list[Header] = []
    tables = []
    for part in output.parts:
        table = get_segment_table(part)
        tables.append(table + np.array([0, 0, len(headers), 0, 0, 0]))
        headers += map(parse_header, split_lines(part.headers))
    table = np.concatenate(tables)
    order = np.lexsort((table[:, 1], table[:, 0]))
    segments = [Segment(row[0], row[1], headers[row[2]], *row[3:]) for row in table[order].tolist()]
    for segment in segments:
        if segment.header.declared_columns:
            layout = output.layouts.get(segment.source_index, get_standard_layout(spec.config))
            _check_columns(segment.header.declared_columns, layout, spec, sources[segment.source_index])
    documents, document_indices, varying_fields = build_documents(segments, spec.split_fields)
    varying_fields.update(get_key_name(key) for part in output.parts for key in part.varying_keys)

    index_map = make_index_map(np.array([document.word_count > 0 for document in documents], bool))
    document_of_segment = np.empty(len(order), np.int32)
    document_of_segment[order] = index_map[document_indices]
    documents = [document for document in documents if document.word_count]
    unparsed_counts = Counter(document.source_index for document in documents if not document.has_arcs)
    damage += [Damage("no_arcs", count, sources[index].path, 1) for index, count in unparsed_counts.items()]
    root = find_common_directory(source.path for source in sources)
    corpus = Corpus(sources, root, documents, damage, inputs.skipped_files, (), frozenset(varying_fields))
    return corpus, np.split(document_of_segment, np.cumsum([len(table) for table in tables])[:-1])


def _check_columns(names: Sequence[str], layout: Layout | None, spec: ScanSpec, source: Source) -> None:
    if layout and not spec.config.columns and make_layout(names, spec.config, source)[:7] != layout[:7]:
        raise CorpusError(f"{source}: the columns change to {' '.join(names)} within the file; split it there")


def _convert_rows(rows: CounterRows) -> RowBlock:
    cells = np.frombuffer(rows[1], np.int32)
    return RowBlock(np.frombuffer(rows[0], np.int32), cells[0::2], cells[1::2])


def _get_sentence_block(batch: Batch) -> SentenceBlock:
    return SentenceBlock(
        np.frombuffer(batch.sentence_records, SENTENCE_DTYPE), np.frombuffer(batch.sentence_text, np.uint8)
    )


def _convert_part(part: ScanPart, spec: ScanSpec) -> Part:
    """Return a part whose document map is still empty."""
    raw_words = pl.Series([part.strings[:-1].decode(errors="replace")]).str.split("\n")[0]
    batches = part.batches
    part.batches = []
    relations = {}
    for index, name in enumerate(list_scanned_relations(spec.config)):
        base, collocate, collocate_word = np.frombuffer(part.pairs[index], np.int32).reshape(-1, 3).T
        rows = [_convert_rows(batch.pair_rows[index]) for batch in batches]
        tokens = [np.frombuffer(batch.tokens[index], TOKEN_DTYPE) for batch in batches]
        relations[name] = RelationPart(base, collocate, collocate_word, rows, tokens)
    details = None
    if spec.is_detailed:
        capital_flags = raw_words.str.contains(r"^\p{Lu}").to_numpy() * np.uint16(Syntax.CAPITAL)
        for relation in relations.values():
            for block in relation.tokens:
                block["syntax"] |= capital_flags[block["base_form"]]
        details = DetailsPart(
            [_convert_rows(batch.lemma_rows) for batch in batches],
            pl.Series(split_lines(part.tags), dtype=pl.String),
            [_convert_rows(batch.tag_rows) for batch in batches],
            pl.Series(split_lines(part.labels), dtype=pl.String),
            [_convert_rows(batch.label_rows) for batch in batches],
            [np.frombuffer(batch.contexts, CONTEXT_DTYPE) for batch in batches],
            list(map(_get_sentence_block, batches)),
        )
    words = normalize_words(raw_words, keep_case=spec.config.keep_case)
    return Part(words, relations, details, part.levels, np.empty(0, np.int32))


def _count_names(names: bytes, rows: Sequence[CounterRows]) -> Counter[str]:
    name_list = split_lines(names)
    counts: Counter[str] = Counter()
    for block in map(_convert_rows, rows):
        totals = np.bincount(block.columns, block.counts)
        counts.update({name_list[index]: int(totals[index]) for index in np.flatnonzero(totals).tolist()})
    return counts


def _make_no_pairs_error(corpus: Corpus, spec: ScanSpec, parts: Sequence[ScanPart]) -> CorpusError:
    location = format_list(corpus.sources, limit=1)
    if not corpus.documents:
        return CorpusError(f"{location}: no words; expected CoNLL-U, with a word on each line")
    if missing_lemmas := [entry for entry in corpus.damage if entry.kind == "no_lemma"]:
        return CorpusError(
            f"{missing_lemmas[0].file}:{missing_lemmas[0].line}: the corpus has no lemmas; "
            f"count its forms with {format_option('use_forms', True)}"
        )
    tag_counts: Counter[str] = Counter()
    label_counts: Counter[str] = Counter()
    for part in parts:
        for tag, count in _count_names(part.tags, [batch.tag_rows for batch in part.batches]).items():
            tag_counts[normalize_tag(tag)] += count
        for label, count in _count_names(part.labels, [batch.label_rows for batch in part.batches]).items():
            label_counts[normalize_label(label)] += count
    labels, tags = (
        format_list(sorted(counts, key=lambda name, counts=counts: (-counts[name], name)), " ", MAX_LISTED_NAMES)  # type: ignore[misc]
        for counts in (label_counts, tag_counts)
    )
    bad_head_count = sum(entry.occurrence_count for entry in corpus.damage if entry.kind == "bad_head")
    if 2 * bad_head_count > sum(document.word_count for document in corpus.documents):
        parsed_file = find_parsed_file(corpus.skipped_files)
        remedy = (
            f"name the skipped files that have them, such as {Source(parsed_file)}" if parsed_file else "parse it first"
        )
        advice = f"it has no heads, so {remedy}"
    else:
        advice = f"name some in a pattern, as in {format_option('relations', 'VERB/obj/NOUN', flag='relation')}"
    return CorpusError(
        f"{location}: no pair matches {', '.join(spec.config.relations)}. The corpus has the labels {labels} "
        f"and the tags {tags}; {advice}"
    )
