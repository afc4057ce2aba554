"""`repeat`: track again from the record of a run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from collodrift._logging import notes_logger
from collodrift._options import document_options
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableLike, TableList, WordList
from collodrift._version import __version__
from collodrift.config import CORPUS_CONFIGS, CorpusConfig, ExecutionConfig
from collodrift.corpus.sources import Source
from collodrift.exceptions import OptionError
from collodrift.report.run_file import read_run_record
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.pipeline import run_tracking
from collodrift.tracking.replay import check_side_files, replay_counts
from collodrift.tracking.result import Result


class _Recorded:
    def __repr__(self) -> str:
        return "RECORDED"


RECORDED: Any = _Recorded()


@document_options(TrackingConfig, *CORPUS_CONFIGS)
def repeat(
    run: PathLike,
    *,
    preset: str = RECORDED,
    measure: str | Callable[..., Any] = RECORDED,
    threshold: float | None = RECORDED,
    ratio: float = RECORDED,
    top: int | None = RECORDED,
    min_frequency: int | None = RECORDED,
    min_first_frequency: int = RECORDED,
    min_texts: int | None = RECORDED,
    bases: WordList | None = RECORDED,
    collocates: WordList | None = RECORDED,
    stop_words: WordList | None = RECORDED,
    exclude: TableLike | None = RECORDED,
    dictionary: WordList | None = RECORDED,
    known_similarity: float | None = RECORDED,
    reference: PathLike | Sequence[PathLike] = RECORDED,
    vectors: PathLike | None = RECORDED,
    base_similarity: float | None = RECORDED,
    collocate_similarity: float | None = RECORDED,
    support_verbs: Strings = RECORDED,
    min_score: float = RECORDED,
    max_replacements: int = RECORDED,
    lexicon: TableList = RECORDED,
    no_functions: bool = RECORDED,
    model: str | None = RECORDED,
    stratify: str | None = RECORDED,
    permutations: int = RECORDED,
    seed: int = RECORDED,
    relations: Strings = RECORDED,
    columns: Strings = RECORDED,
    encoding: str = RECORDED,
    keep_case: bool = RECORDED,
    use_forms: bool = RECORDED,
    scheme: str | None = RECORDED,
    no_arc_repair: bool = RECORDED,
    strict: bool = RECORDED,
    metadata: TableList = RECORDED,
    name_pattern: str | None = RECORDED,
    field: Conditions = RECORDED,
    where: Conditions = RECORDED,
    pool: bool | None = RECORDED,
    period_width: int | None = RECORDED,
    period_breaks: Integers = RECORDED,
    period_order: Strings = RECORDED,
    unit: str | None = RECORDED,
    lemma_map: LemmaMap | None = RECORDED,
    classes: TableList = RECORDED,
    word_class: Strings = RECORDED,
    annotations: TableList = RECORDED,
    keep_label: Strings = RECORDED,
    drop_label: Strings = RECORDED,
    table_encoding: str = RECORDED,
    threads: int | None = RECORDED,
    chunk_size: int = RECORDED,
    scheduler: str | None = RECORDED,
    executor: Any = RECORDED,
) -> Result:
    """Track again with the inputs and settings of an earlier run. Each option that is given replaces the recorded one.

    Parameters
    ----------
    run
        A run.json, or the directory that contains it.
    {options}

    Raises
    ------
    CorpusError
        If a corpus file, table or list has changed since the run.
    """
    overrides = {name: value for name, value in locals().items() if name != "run" and not isinstance(value, _Recorded)}
    record = read_run_record(run)
    if record["version"] != __version__:
        notes_logger.warning("the run was made by collodrift %s, and this is %s", record["version"], __version__)
    settings = dict(record["settings"])
    if record["has_custom_measure"] and "measure" not in overrides:
        raise OptionError(
            f"the run used your own function {settings['measure']!r} as its measure; pass it as measure= in Python"
        )
    if overrides.get("preset") not in (None, settings["preset"]):
        for name, option in TrackingConfig.get_options().items():
            if option.paper_default is not None:
                del settings[name]
    kept_settings = {
        name: value for name, value in TrackingConfig.select_arguments(settings).items() if name not in overrides
    }
    check_side_files([Source(**file) for file in record["side_files"]], [kept_settings])
    settings |= overrides
    config = TrackingConfig.from_arguments(settings)
    corpus_config = CorpusConfig.from_arguments(
        ExecutionConfig.select_arguments(overrides) | {"table_encoding": settings.get("table_encoding")}
    )
    result = run_tracking(replay_counts(record, overrides), corpus_config, config)
    return replace(result, run=result.run | {"table_format": record["table_format"]})
