"""Turn a corpus argument into `Counts`: scan files, read saved counts, merge them, and apply the grouping options."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from collodrift._options import document_options, format_option
from collodrift._parallel import limit_threads
from collodrift._results import HasCounts
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableList
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, ReadConfig
from collodrift.counting.counts import Counts
from collodrift.counting.merging import merge_counts
from collodrift.counting.provenance import Provenance
from collodrift.counting.relations import NAMED_RELATIONS
from collodrift.counting.request import is_saved_counts, start_scan
from collodrift.counting.rescan import add_details
from collodrift.counting.scan import Scan
from collodrift.counting.scan_output import convert_scan_output
from collodrift.counting.selection import Regrouping, select_relations
from collodrift.exceptions import OptionError

CorpusLike = PathLike | Counts | HasCounts | Iterable[Any]


@document_options(*CORPUS_CONFIGS)
def count(
    corpus: CorpusLike,
    *,
    pairs_only: bool = False,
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
    """Count the dependency pairs of a parsed corpus.

    Parameters
    ----------
    corpus
        A CoNLL-U file, a directory, saved counts or `Counts`, or a list of these; "-" for standard input; or any
        iterable of pyconll or conllu sentences, spaCy or Stanza documents, or frames of words. Such an item may be
        paired with its fields, as in `(doc, {"year": 1650})`.
    pairs_only
        For a stream, record only what the tables of pairs need. This saves memory, and rules out tracking.
    {options}

    Returns
    -------
    Counts
        Its `pairs()` is the table of the pairs in each period.
    """
    return load_counts(corpus, CorpusConfig.from_arguments(locals()), detailed=False, pairs_only=pairs_only)


def is_counted(corpus: CorpusLike) -> bool:
    """Return whether any part of a corpus argument is existing counts."""
    items = corpus if isinstance(corpus, list | tuple) else [corpus]
    return any(isinstance(item, Counts | HasCounts) or is_saved_counts(item) for item in items)


def use_all_relations(corpus: CorpusLike, config: CorpusConfig) -> CorpusConfig:
    """Default to all named relations, unless the corpus is counted already."""
    if config.read.relations or is_counted(corpus):
        return config
    return config._replace(read=replace(config.read, relations=list(NAMED_RELATIONS)))


def load_counts(
    corpus: CorpusLike | Scan,
    config: CorpusConfig,
    *,
    detailed: bool,
    pairs_only: bool = False,
    split_fields: Iterable[str | None] = (),
    has_records: bool = True,
    may_be_shard: bool = False,
) -> Counts:
    """Return the counts of a corpus argument, or of a scan that was started with the same `config`.

    `detailed` adds what tracking needs. `split_fields` are further fields by which the caller will compare texts.
    Without `has_records`, a new scan omits the samples of tokens, contexts and sentences. With `may_be_shard`, the
    counts may later be merged with others, all of which need the same lemma map, so it need not apply to these.
    """
    with limit_threads(config.execution.threads):
        parts, remainder = _load_existing_counts(corpus)
        read_config = _resolve_read_config(config.read, parts)
        scan = corpus if isinstance(corpus, Scan) else None
        if scan is None and remainder is not None:
            is_detailed = detailed or config.grouping.needs_details or any(part.is_detailed for part in parts)
            scan_config = config._replace(read=read_config)
            scan = start_scan(
                remainder,
                scan_config,
                detailed=is_detailed,
                keeps_streams=not pairs_only,
                split_fields=split_fields,
                has_records=has_records,
            )
        try:
            encoding = config.tables.table_encoding
            regrouping = Regrouping.from_config(config.grouping, keep_case=read_config.keep_case, encoding=encoding)
            regrouping = replace(regrouping, may_be_shard=may_be_shard)
            if scan:
                parts.append(finish_scan(scan))
        finally:
            if scan:
                scan.cancel()
        if detailed or any(part.is_detailed for part in parts):
            parts = [add_details(part, config.execution) for part in parts]
        parts = [select_relations(part, config.read.relations or part.relations) for part in parts]
        counts = (parts[0] if len(parts) == 1 else merge_counts(parts, regrouping)).apply_regrouping(regrouping)
    counts.timeline  # noqa: B018 (a text without a date is an error now rather than at first use)
    return counts


def finish_scan(scan: Scan, *, require_pairs: bool = True) -> Counts:
    """Wait for a scan, and return its ungrouped counts."""
    corpus, observations = convert_scan_output(scan.inputs, scan.spec, scan.wait(), require_pairs=require_pairs)
    return Counts(corpus, observations, scan.spec.config, Provenance(corpus.sources), scan.spec.split_fields)


def _load_existing_counts(corpus: CorpusLike | Scan) -> tuple[list[Counts], Any]:
    """Return the counts in a corpus argument, and the rest of it; None if nothing remains to be scanned."""
    if isinstance(corpus, Scan):
        return [], None
    if not is_counted(corpus):
        return [], corpus
    parts = []
    saved_paths: dict[str, PathLike] = {}
    remainder = []
    item: Any
    for item in corpus if isinstance(corpus, list | tuple) else [corpus]:
        if isinstance(item, Counts | HasCounts):
            parts.append(item if isinstance(item, Counts) else item.counts)
        elif is_saved_counts(item):
            saved_paths.setdefault(os.path.realpath(item), item)
        else:
            remainder.append(item)
    if saved_paths:
        from collodrift.counting.serialization import read_counts

        parts += [Counts.from_data(read_counts(path)) for path in saved_paths.values()]
    return parts, remainder or None


def _resolve_read_config(requested: ReadConfig, parts: Sequence[Counts]) -> ReadConfig:
    """Existing counts supply the options that were not given, and cannot be read with others."""
    for part in parts:
        for name in ("keep_case", "use_forms", "scheme", "no_arc_repair"):
            value = getattr(requested, name)
            if value and value != getattr(part.read_config, name):
                raise OptionError(
                    f"these counts were made without {format_option(name, value)}; count the corpus again"
                )
    return replace(parts[0].read_config, **requested.get_overrides()) if parts else requested
