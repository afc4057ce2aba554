"""The public function `simulate`."""

from pathlib import Path

import numpy as np
import polars as pl

from collodrift._options import document_options
from collodrift._progress import report_progress
from collodrift._typing import PathLike
from collodrift.exceptions import OutputError
from collodrift.io.atomic import check_writable, write_atomically
from collodrift.io.table_writer import write_table_file
from collodrift.simulation.changes import ChangeInjector
from collodrift.simulation.config import SimulationConfig
from collodrift.simulation.generator import FILE_HEADER, CorpusGenerator, make_period_names
from collodrift.simulation.language import SyntheticLanguage
from collodrift.simulation.truth import build_truth_table

CORPUS_FILE_NAME = "corpus.conllu"
TRUTH_FILE_NAME = "truth.tsv"


@document_options(SimulationConfig)
def simulate(
    output_directory: PathLike,
    *,
    seed: int = 0,
    periods: int = 6,
    texts: int = 90,
    sentences: int = 200000,
    changes: int = 150,
    noise: float = 0.05,
) -> pl.DataFrame:
    """Write a synthetic corpus with planted changes, and the table of those changes.

    Parameters
    ----------
    output_directory
        The directory for corpus.conllu and truth.tsv. Existing files are replaced only if `simulate` wrote them.
    {options}

    Returns
    -------
    polars.DataFrame
        The content of truth.tsv: a row for each pair that changes. All other pairs are stable.
    """
    config = SimulationConfig.from_arguments(locals())
    corpus_path = Path(output_directory, CORPUS_FILE_NAME)
    truth_path = Path(output_directory, TRUTH_FILE_NAME)
    for path in (corpus_path, truth_path):
        check_writable(path)
        if path.exists() and not _is_simulated_corpus(corpus_path):
            raise OutputError(f"{path} exists and is not from collodrift; choose another directory")

    language = SyntheticLanguage(np.random.default_rng(config.seed), config.periods)
    planted_changes = ChangeInjector(language).inject_changes(config.changes)
    truth = build_truth_table(language.pairs, planted_changes, make_period_names(config.periods))
    with write_atomically(corpus_path, truth_path) as (temporary_corpus_path, temporary_truth_path):
        with temporary_corpus_path.open("wb") as file, report_progress("writing", None, "B") as advance:
            for chunk in CorpusGenerator(language, config).iter_chunks():
                advance(file.write(chunk.encode()))
        write_table_file(truth, temporary_truth_path, "tsv")
    return truth


def _is_simulated_corpus(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(FILE_HEADER)) == FILE_HEADER.encode()
