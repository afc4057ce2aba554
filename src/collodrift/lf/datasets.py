"""Compile a data set of collocations in context from a parsed corpus, as in section 3.1 of the 2021 paper."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from collodrift._options import document_options, format_option
from collodrift._parallel import limit_threads
from collodrift._results import BaseResult
from collodrift._typing import PathLike, Strings, TableList
from collodrift.config import ExecutionConfig, ReadConfig, TableConfig
from collodrift.exceptions import CorpusError, OptionError, OutputError
from collodrift.io.atomic import check_writable, write_atomically
from collodrift.io.table_writer import write_table_file
from collodrift.io.terminal import escape_controls, format_count, format_frame
from collodrift.lexicon.entries import Entry, read_lexicon
from collodrift.lf.config import DatasetConfig
from collodrift.lf.corpus_access import SENTENCE_KEYS, CorpusSentence, read_sentences, scan_matches
from collodrift.lf.matching import STAGES, EntryMatcher, find_word_range
from collodrift.lf.splits import find_groups, split_groups

SPLIT_PROPORTIONS = {"train": 0.7, "dev": 0.15, "test": 0.15}
ROW_COLUMNS = ("sentence", "collocation", "lf", "base", "collocate", "stage", "file", "sentence_id")
SUMMARY_EXAMPLE_COUNT = 5


@dataclass(frozen=True, repr=False)
class Dataset(BaseResult):
    """The result of `dataset`.

    Attributes
    ----------
    rows
        Each occurrence, with its sentence, matching stage and split.
    sizes
        The number of rows of each function in each split.
    sample
        Random rows of each stage, with an empty `verdict` column for a review.
    """

    rows: pl.DataFrame
    sizes: pl.DataFrame
    sample: pl.DataFrame

    def summary(self) -> str:
        """Return the sizes, as in Table 3 of the 2021 paper, and examples of each stage."""
        lines = [format_frame(self.sizes), ""]
        for stage in STAGES:
            line = f"{stage}: {format_count(len(self.rows.filter(stage=stage)), 'sentence')}"
            examples = "; ".join(self.sample.filter(stage=stage)["collocation"].head(SUMMARY_EXAMPLE_COUNT))
            lines.append(escape_controls(f"{line}, as in: {examples}" if examples else line))
        return "\n".join(lines)

    def write(self, output_directory: PathLike) -> None:
        """Write train.tsv, dev.tsv, test.tsv and sample.tsv. Existing files are never replaced.

        Parameters
        ----------
        output_directory
            The directory, which is created if necessary.
        """
        paths = check_dataset_directory(output_directory)
        splits = [self.rows.filter(split=name).drop("split") for name in SPLIT_PROPORTIONS]
        with write_atomically(*paths) as temporary_paths:
            for temporary_path, table in zip(temporary_paths, [*splits, self.sample], strict=True):
                write_table_file(table, temporary_path, "tsv")


def check_dataset_directory(directory: PathLike, inputs: Sequence[PathLike] = ()) -> list[Path]:
    """Return the output paths in `directory`. Raises `OutputError` if one is unwritable or exists already."""
    paths = [Path(directory, f"{name}.tsv") for name in (*SPLIT_PROPORTIONS, "sample")]
    for path in paths:
        check_writable(path, inputs)
    for path in paths:
        if path.exists():
            raise OutputError(f"{path} exists, and may contain an input or a review; choose another directory")
    return paths


@document_options(DatasetConfig, ReadConfig, TableConfig, ExecutionConfig)
def dataset(
    corpus: PathLike | Sequence[PathLike],
    *,
    lexicon: TableList = (),
    most: int = 100,
    review: int = 50,
    seed: int = 0,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    table_encoding: str = "cp1252",
    threads: int | None = None,
    chunk_size: int = 131072,
    scheduler: str | None = None,
    executor: Any = None,
) -> Dataset:
    """Find the collocations of a lexicon in a corpus, and split them 70/15/15 with no collocation in two splits.

    Parameters
    ----------
    corpus
        A parsed file or a directory of them, or a list of these.
    {options}

    Returns
    -------
    Dataset
        The occurrences, their counts and a review sample.
    """
    arguments = locals()
    config = DatasetConfig.from_arguments(arguments)
    read = ReadConfig.from_arguments(arguments)
    execution = ExecutionConfig.from_arguments(arguments)
    if not config.lexicon:
        raise OptionError(f"{format_option('lexicon')} is required: it lists the collocations to find")
    entries = read_lexicon(config.lexicon, encoding=TableConfig.from_arguments(arguments).table_encoding)
    rng = np.random.default_rng(config.seed)
    with limit_threads(execution.threads):
        sources, matches = scan_matches(corpus, EntryMatcher(entries), read)
        matches = _sample_matches(_deduplicate_matches(matches), config.most, rng)
        rows = _make_rows(matches, read_sentences(sources, matches, read), entries)
    if rows.is_empty():
        raise CorpusError("no entry of the lexicon occurs in the corpus; check that both use lemmas of one language")
    groups = find_groups([[frozenset(pair)] for pair in rows.select("base", "collocate").iter_rows()])
    split_indices = split_groups(groups, rows["lf"].to_list(), list(SPLIT_PROPORTIONS.values()), config.seed)
    rows = rows.with_columns(split=pl.Series(list(SPLIT_PROPORTIONS)).gather(split_indices))
    return Dataset(rows, _count_rows(rows), _sample_for_review(rows, config.review, rng))


def _deduplicate_matches(matches: pl.DataFrame) -> pl.DataFrame:
    """Keep one match for each entry and base token: that of the earliest stage and the nearest collocate."""
    keys = [*SENTENCE_KEYS, "base_index", "entry_index"]
    distance = (pl.col("base_index") - pl.col("collocate_index")).abs()
    ordered_matches = matches.sort(*keys, "stage_index", distance, "collocate_index")
    return ordered_matches.unique(keys, keep="first", maintain_order=True)


def _sample_matches(matches: pl.DataFrame, max_count: int, rng: np.random.Generator) -> pl.DataFrame:
    rank = pl.col("priority").rank("ordinal").over("entry_index")
    return matches.with_columns(priority=rng.random(len(matches))).filter(rank <= max_count)


def _make_rows(matches: pl.DataFrame, sentences: Iterable[CorpusSentence], lexicon: Sequence[Entry]) -> pl.DataFrame:
    rows = []
    for match, sentence in zip(matches.iter_rows(named=True), sentences, strict=True):
        entry = lexicon[match["entry_index"]]
        key_indices = match["base_index"], match["collocate_index"]
        if word_range := find_word_range(entry, key_indices, sentence.forms, sentence.lemmas):
            texts = " ".join(sentence.forms), " ".join(sentence.forms[word_range])
            rows.append((*texts, *entry, STAGES[match["stage_index"]], sentence.file, sentence.sentence_id))
    return pl.DataFrame(rows, dict.fromkeys(ROW_COLUMNS, pl.String), orient="row")


def _count_rows(rows: pl.DataFrame) -> pl.DataFrame:
    counts = [(pl.col("split") == name).sum().alias(name) for name in SPLIT_PROPORTIONS]
    counts += [pl.len().alias("total"), pl.struct("base", "collocate").n_unique().alias("collocations")]
    function_sizes = rows.group_by("lf").agg(counts).sort("total", "lf", descending=[True, False])
    return pl.concat([function_sizes, rows.select(pl.lit("total").alias("lf"), *counts)]).cast({pl.UInt32: pl.Int64})


def _sample_for_review(rows: pl.DataFrame, rows_per_stage: int, rng: np.random.Generator) -> pl.DataFrame:
    sample = rows[rng.permutation(len(rows))].filter(pl.int_range(pl.len()).over("stage") < rows_per_stage)
    sample = sample.sort(pl.col("stage").cast(pl.Enum(STAGES)), maintain_order=True)
    return sample.with_columns(verdict=pl.lit(None, pl.String))
