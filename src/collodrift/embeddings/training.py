"""Train a fastText model."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from collodrift._options import document_options
from collodrift._parallel import get_thread_count, limit_threads
from collodrift._progress import is_progress_enabled
from collodrift._typing import PathLike, Strings
from collodrift.config import ReadConfig, ThreadConfig
from collodrift.embeddings import fasttext_bin
from collodrift.embeddings.config import VectorTrainingConfig
from collodrift.embeddings.training_text import TrainingFiles, find_training_files, iter_training_lines
from collodrift.exceptions import CorpusError, OutputError, require_extra
from collodrift.io.atomic import check_writable, convert_write_errors, write_atomically
from collodrift.io.text import normalize_words


@document_options(VectorTrainingConfig, ReadConfig, ThreadConfig)
def train_vectors(
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    dimensions: int = 100,
    epochs: int = 5,
    min_count: int = 3,
    buckets: int = 500000,
    relations: Strings = (),
    columns: Strings = (),
    encoding: str = "utf-8",
    keep_case: bool = False,
    use_forms: bool = False,
    scheme: str | None = None,
    no_arc_repair: bool = False,
    strict: bool = False,
    threads: int | None = None,
) -> int:
    """Train skip-gram vectors with subwords. Two runs give the same model only with `threads=1`.

    Parameters
    ----------
    inputs
        Corpora, which contribute their lemmas, and .txt files or directories of them, which contribute their words.
    out
        The model file, whose name ends with .bin. An existing model is replaced only by a complete one.
    {options}

    Returns
    -------
    int
        The size of the model's vocabulary.

    Raises
    ------
    OutputError
        If `out` is one of the inputs, or cannot be written completely.
    """
    arguments = locals()
    config = VectorTrainingConfig.from_arguments(arguments)
    read_config = ReadConfig.from_arguments(arguments)
    thread_count = ThreadConfig.from_arguments(arguments).threads
    if Path(out).suffix != ".bin":
        raise OutputError(f"{out}: the name of a fastText model must end with .bin")
    files = find_training_files([inputs] if isinstance(inputs, str | os.PathLike) else list(inputs))
    check_writable(out, files.paths)
    with require_extra("fasttext"):
        import fasttext

    with limit_threads(thread_count), tempfile.TemporaryDirectory() as directory:
        text_path = Path(directory, "training.txt")
        _write_training_text(files, read_config, text_path)
        try:
            model = fasttext.train_unsupervised(
                str(text_path),
                dim=config.dimensions,
                epoch=config.epochs,
                minCount=config.min_count,
                bucket=config.buckets,
                thread=get_thread_count(),
                verbose=2 if is_progress_enabled() else 0,
            )
        except (ValueError, RuntimeError) as error:
            raise CorpusError(f"fastText could not train on this text: {error}") from error
    _save_model(model, out)
    return len(model.words)


def _write_training_text(files: TrainingFiles, config: ReadConfig, path: Path) -> None:
    with convert_write_errors(path), path.open("wb") as file:
        for lines in iter_training_lines(files, config):
            frame = normalize_words(lines, keep_case=config.keep_case).to_frame()
            file.write(frame.write_csv(include_header=False, quote_style="never").encode())


def _save_model(model: Any, path: PathLike) -> None:
    """Write a model atomically. fastText ignores write errors, so the file is verified before it replaces `path`."""
    with write_atomically(path) as (temporary_path,):
        try:
            model.save_model(str(temporary_path))
        except ValueError as error:  # the file cannot be opened
            raise OutputError(f"cannot write {path}: {error}") from error
        if not fasttext_bin.is_complete(temporary_path):
            raise OutputError(f"cannot write {path}: fastText wrote an incomplete model; the disk may be full")
