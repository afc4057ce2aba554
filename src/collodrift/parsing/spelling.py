"""Normalize the spelling of files, and the public function `normalize_texts`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._typing import PathLike, Strings, TableLike, WordList
from collodrift.config import TableConfig, ThreadConfig
from collodrift.exceptions import OutputError
from collodrift.normalization.config import NormalizationConfig
from collodrift.normalization.normalizer import Normalization
from collodrift.normalization.user_tables import UserTables
from collodrift.parsing.config import InputConfig
from collodrift.parsing.discovery import InputFile, find_input_files
from collodrift.parsing.outputs import Manifest, plan_output_paths
from collodrift.parsing.readers import detect_format, iter_segments
from collodrift.parsing.segments import FORM, MISC, Segment, format_sentence, get_norm, set_norm

SCHEMA = {"file": pl.String, "output_file": pl.String, "normalized": pl.Int64}


def normalize_segments(
    read_texts: Sequence[Callable[[], Iterable[Segment]]], language: str, tables: UserTables, *, use_model: bool = True
) -> tuple[Normalization, set[int]]:
    """Normalize the segments of several texts. Also returns the indices of the texts that give their own modern
    spellings, to which only the user's spelling table is applied.
    """
    normalized_indices: set[int] = set()

    def iter_pieces(index: int) -> Iterator[str]:
        for segment in read_texts[index]():
            if any(map(get_norm, segment.get_word_rows())):
                normalized_indices.add(index)
            yield segment.get_text()

    texts = map(iter_pieces, range(len(read_texts)))
    normalization = Normalization.from_texts(
        texts, language, tables, is_exempt=lambda index: not use_model or index in normalized_indices
    )
    return normalization, normalized_indices


@document_options(InputConfig, NormalizationConfig, TableConfig, ThreadConfig)
def normalize_texts(
    texts: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    language: str,
    encoding: str = "utf-8",
    columns: Strings = (),
    train: TableLike | None = None,
    word_list: WordList | None = None,
    spelling_table: TableLike | None = None,
    table_encoding: str = "cp1252",
    threads: int | None = None,
) -> pl.DataFrame:
    """Write texts in modern spelling, and the decisions for each word type as `spelling.tsv`.

    Plain text keeps its lines and punctuation. Other formats become CoNLL-U, with the modern spellings as `Norm` in
    the MISC column.

    Parameters
    ----------
    texts
        Files or directories of plain text, vertical text, TEI or CoNLL-U.
    out
        The output directory. It gets the subdirectories and file names of `texts`.
    language
        The ISO 639 code of the language, such as "es".
    {options}

    Returns
    -------
    polars.DataFrame
        A row for each file, with the columns `file`, `output_file` and `normalized`, the number of changed words.
    """
    arguments = locals()
    input_config = InputConfig.from_arguments(arguments)
    config = NormalizationConfig.from_arguments(arguments)
    tables = UserTables.from_config(config, TableConfig.from_arguments(arguments).table_encoding)
    input_files = find_input_files(texts, out)
    suffixes = [".txt" if detect_format(file, input_config) == "text" else ".conllu" for file in input_files]
    output_paths = plan_output_paths(input_files, suffixes, out)
    manifest = Manifest(out)
    for path in output_paths:
        if not manifest.may_write(path):
            raise OutputError(f"{path} is not from `collodrift normalize`, or was edited; choose another directory")

    readers = [_make_reader(file, suffix, input_config) for file, suffix in zip(input_files, suffixes, strict=True)]
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        normalization, _ = normalize_segments(readers, language, tables)
    with manifest.write_files(output_paths) as temporary_paths:
        for index, path in enumerate(temporary_paths):
            _write_normalized(readers[index](), normalization, index, path)
    manifest.write_decisions(normalization.tabulate_decisions(), config.spelling_table)
    rows = zip(map(str, input_files), map(str, output_paths), normalization.count_changes(), strict=True)
    return pl.DataFrame(list(rows), SCHEMA, orient="row")


def _make_reader(input_file: InputFile, output_suffix: str, config: InputConfig) -> Callable[[], Iterable[Segment]]:
    if output_suffix == ".txt":
        return lambda: (Segment("", f"{line}\n") for line in input_file.iter_lines(config.encoding))
    return lambda: iter_segments(input_file, config)


def _write_normalized(segments: Iterable[Segment], normalization: Normalization, text_index: int, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for segment, replacements in zip(segments, normalization.iter_replacements(text_index), strict=True):
            text = normalization.apply_replacements(segment.get_text(), replacements)
            if isinstance(segment.content, str):
                file.write(segment.comments + (text if text.endswith("\n") else f"{text}\n\n"))
                continue
            for row, modern in zip(segment.get_word_rows(), text.split("\n"), strict=True):
                if modern != row[FORM]:
                    row[MISC] = set_norm(row[MISC], modern)
            file.write(segment.comments + format_sentence(segment.content))
