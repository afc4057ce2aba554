"""Load and validate everything that the stages of `track` need."""

from dataclasses import dataclass

from collodrift._parallel import run_parallel
from collodrift.config import CorpusConfig, GroupingConfig, ReadConfig
from collodrift.corpus.periods import check_trackable
from collodrift.corpus.sources import Source
from collodrift.counting.counts import Counts
from collodrift.counting.data import freeze_repairs
from collodrift.counting.loader import CorpusLike, load_counts
from collodrift.counting.provenance import fingerprint_files
from collodrift.counting.scan import Scan
from collodrift.exceptions import CorpusError
from collodrift.io.streams import check_exists
from collodrift.sampling.units import SamplingUnits, assign_sampling_units, stratify_units
from collodrift.tracking.candidates import CandidateFilter, FilterFiles
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.frequencies import WordFrequencies, compute_word_frequencies
from collodrift.validation.screening import screen_texts

# The reference corpus has its own files, so these options do not carry over to it.
FILE_FORMAT_OPTIONS = ("columns", "encoding", "scheme", "strict")


@dataclass(frozen=True, eq=False)
class TrackingInputs:
    """The data that all relations share."""

    counts: Counts  # detailed, and without the texts that screening excluded
    config: TrackingConfig
    candidate_filter: CandidateFilter
    units: SamplingUnits
    genre_units: SamplingUnits | None  # stratified by genre, if the corpus has several and `units` are not stratified
    words: WordFrequencies
    notes: list[str]
    table_encoding: str
    side_files: list[Source]  # the lists, vectors and reference files that `config` names


def load_inputs(corpus: CorpusLike | Scan, corpus_config: CorpusConfig, config: TrackingConfig) -> TrackingInputs:
    """Raises `CorpusError` or `PeriodError` if the periods cannot be compared."""
    encoding = corpus_config.tables.table_encoding
    filter_files = FilterFiles.from_config(config, encoding=encoding)
    for path in (*config.reference, *filter(None, [config.vectors])):
        check_exists(path)
    if config.model:
        from collodrift.embeddings.contextual.loading import load_config

        load_config(config.model)
    side_files = fingerprint_files(config)
    counts = load_counts(corpus, corpus_config, detailed=True, split_fields=[config.stratum_field])
    counts, notes = screen_counts(counts)
    if isinstance(corpus, Scan):  # the command line never regroups its counts, so one copy of the tokens suffices
        counts = freeze_repairs(counts)
    reference = _load_reference(counts, corpus_config, config) if config.reference else None
    if reference:
        named_paths = {file.path for file in side_files}
        side_files += [
            Source.from_side_file(file.path)
            for file in reference.provenance.list_files()
            if not (file.is_stream or file.path in named_paths or reference.provenance.saved_counts)
        ]
    units, words = run_parallel(
        lambda: assign_sampling_units(counts), lambda: compute_word_frequencies(counts, reference)
    )
    genres = {(document.get_field("genre") or "").casefold() for document in counts.corpus.documents} - {""}
    has_genres = config.stratify is None and len(genres) > 1
    return TrackingInputs(
        counts=counts,
        config=config,
        candidate_filter=filter_files.match_corpus(words.vocabulary, keep_case=counts.read_config.keep_case),
        units=stratify_units(units, counts, config.stratum_field),
        genre_units=stratify_units(units, counts, "genre") if has_genres else None,
        words=words,
        notes=notes,
        table_encoding=encoding,
        side_files=side_files,
    )


def screen_counts(counts: Counts) -> tuple[Counts, list[str]]:
    """Return the texts that can be tracked, and notes on the others."""
    check_trackable(counts.corpus, counts.timeline)
    screening = screen_texts(counts)
    if screening.errors:
        raise CorpusError(screening.errors[0])
    check_trackable(screening.counts.corpus, screening.counts.timeline)
    return screening.counts, screening.notes


def _load_reference(counts: Counts, corpus_config: CorpusConfig, config: TrackingConfig) -> Counts:
    options = {name: value for name, value in vars(counts.read_config).items() if name not in FILE_FORMAT_OPTIONS}
    reference_config = corpus_config._replace(read=ReadConfig(**options), grouping=GroupingConfig(pool=True))
    return load_counts(list(config.reference), reference_config, detailed=True)
