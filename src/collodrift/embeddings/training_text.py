"""Read the training text of a fastText model: the lemmas of corpora, and the words of plain text files."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from collodrift._options import format_option
from collodrift._typing import PathLike
from collodrift.config import ReadConfig
from collodrift.corpus.columns import PLACEHOLDER_LEMMAS
from collodrift.corpus.discovery import (
    Inputs,
    contains_word_lines,
    discover_inputs,
    has_conll_suffix,
    is_readme,
    iter_visible_files,
)
from collodrift.corpus.reader import iter_word_batches
from collodrift.corpus.sources import Source, strip_suffixes
from collodrift.exceptions import CorpusError
from collodrift.io.streams import convert_read_errors

WORD_PATTERN = r"\w+(?:[-'’]\w+)*"
BATCH_LINE_COUNT = 50_000


class TrainingFiles(NamedTuple):
    """The input files of a model."""

    corpus_sources: Sequence[Source]
    text_paths: Sequence[str]

    @property
    def paths(self) -> list[str]:
        return [*(source.path for source in self.corpus_sources), *self.text_paths]


def find_training_files(paths: Sequence[PathLike]) -> TrainingFiles:
    """Expand directories, and separate corpus files from plain text files."""
    corpus_paths = []
    text_paths: list[str] = []
    for path in map(str, paths):
        files = list(iter_visible_files(path)) if Path(path).is_dir() else [path]
        plain_files = list(filter(_is_plain_text, files))
        if not plain_files or any(map(has_conll_suffix, files)):
            corpus_paths.append(path)
        text_paths += plain_files
    return TrainingFiles(discover_inputs(corpus_paths).sources if corpus_paths else [], list(dict.fromkeys(text_paths)))


def _is_plain_text(path: str) -> bool:
    has_text_suffix = path[len(strip_suffixes(path)) :].lower().startswith(".txt")
    return has_text_suffix and not is_readme(path) and not contains_word_lines(path)


def iter_training_lines(files: TrainingFiles, config: ReadConfig) -> Iterator[pl.Series]:
    """Yield batches of lines, each with its tokens separated by spaces."""
    if files.corpus_sources:
        yield from _iter_lemma_lines(files.corpus_sources, config)
    for path in files.text_paths:
        yield from _iter_word_lines(path, config.encoding)


def _iter_lemma_lines(sources: Sequence[Source], config: ReadConfig) -> Iterator[pl.Series]:
    """Yield a line for each sentence, without punctuation."""
    vocabulary = pl.Series(dtype=pl.String)
    for batch in iter_word_batches(Inputs(sources), config):
        vocabulary.append(pl.Series(batch.strings[len(vocabulary) :], dtype=pl.String))
        tokens = pl.DataFrame({"sentence": batch.sentence_start, "lemma": vocabulary.gather(batch.lemma)})
        tokens = tokens.filter(pl.col("lemma").str.contains(r"\w"), ~pl.col("lemma").is_in(PLACEHOLDER_LEMMAS))
        yield tokens.group_by("sentence", maintain_order=True).agg(pl.col("lemma").str.join(" "))["lemma"]


def _iter_word_lines(path: str, encoding: str) -> Iterator[pl.Series]:
    with convert_read_errors(path, CorpusError), io.TextIOWrapper(Source(path).open(encoding), "utf-8-sig") as file:
        try:
            while lines := list(islice(file, BATCH_LINE_COUNT)):
                yield pl.Series(lines).str.extract_all(WORD_PATTERN).list.join(" ")
        except UnicodeError as error:
            example = format_option("encoding", "latin-1")
            raise CorpusError(f"{path}: not UTF-8; give the file's encoding, as in {example}") from error
