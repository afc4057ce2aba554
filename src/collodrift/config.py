"""The options that several features share. A feature's own options are in its `config` module.

No config module imports a third-party library, which keeps `collodrift --help` fast.
"""

import codecs
import glob
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from collodrift._options import Config, ValueType, declare_option, define_config, format_option
from collodrift._typing import LemmaMap, TableLike
from collodrift.exceptions import OptionError

TABLE_FORMATS = ("tsv", "csv", "parquet", "jsonl", "xlsx")
DEFAULT_RELATION = "verb-object"
LEGACY_SCHEME = "legacy"  # the named relations as they are in saved counts of format 1
SCHEME_NAMES = ("ud", "sud", "clearnlp", "tiger", "prague", "proiel", LEGACY_SCHEME)
PERIOD_OPTIONS = ("pool", "period_width", "period_breaks", "period_order")  # mutually exclusive


def normalize_encoding(name: str, encoding: str) -> str:
    """Return the canonical name of the text encoding given for the option `name`."""
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise OptionError(
            f"{format_option(name)} must be an encoding such as latin-1, cp1250 or utf-16; got {encoding!r}"
        ) from None


def _expand_wildcards(source: TableLike) -> Sequence[TableLike]:
    """Return the files that a path with `*` matches; otherwise the table itself."""
    paths = sorted(glob.glob(source, recursive=True)) if isinstance(source, str) and "*" in source else []  # noqa: PTH207
    return paths or [source]


# fmt: off
@define_config
class ReadConfig(Config):
    """Reading the corpus"""

    relations: Sequence[str] = declare_option(
        (), ValueType.STR, "NAME",
        "A named relation (verb-object, noun-adjective, subject-verb, verb-oblique, noun-noun, verb-adverb, "
        "adjective-adverb), a pattern such as VERB/obj/NOUN, or window:5. The default is verb-object, or the "
        "relations of existing counts.", multiple=True, flag="relation")
    columns: Sequence[str] = declare_option(
        (), ValueType.STR, "A,B,…",
        "The columns of files that are not CoNLL-U, such as ID,FORM,LEMMA,UPOS,HEAD,DEPREL.",
        comma_separated=True)
    encoding: str = declare_option("utf-8", ValueType.STR, "NAME", "The encoding of the corpus files.")
    keep_case: bool = declare_option(False, ValueType.BOOL, "", "Do not convert lemmas to lower case.")
    use_forms: bool = declare_option(False, ValueType.BOOL, "", "Count word forms, for a corpus without lemmas.")
    scheme: str | None = declare_option(
        None, ValueType.STR, "NAME",
        "The label scheme, where it is not recognized: ud, sud, clearnlp, tiger, prague or proiel; legacy counts "
        "as for saved counts of format 1.", choices=SCHEME_NAMES)
    no_arc_repair: bool = declare_option(
        False, ValueType.BOOL, "", "Count the named relations from the parser's arcs alone.")
    strict: bool = declare_option(False, ValueType.BOOL, "", "Stop at the first damaged line.")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "relations", tuple(dict.fromkeys(self.relations)))
        object.__setattr__(self, "encoding", normalize_encoding("encoding", self.encoding))
        object.__setattr__(self, "no_arc_repair", self.no_arc_repair or self.scheme == LEGACY_SCHEME)


@define_config
class GroupingConfig(Config):
    """Texts and periods"""

    metadata: Sequence[TableLike] = declare_option(
        (), ValueType.TABLE, "TABLE", "A table with a row for each file or document: its date, period or other fields.",
        multiple=True)
    name_pattern: str | None = declare_option(
        None, ValueType.STR, "PATTERN", "Read fields from file names or ids, as in '{year}.{title}.{genre}'.")
    field: Sequence[str] = declare_option(
        (), ValueType.STR, "FIELD=KEY", "Read a field from another comment key or column, as in year=date_created.",
        multiple=True)
    where: Sequence[str] = declare_option(
        (), ValueType.STR, "FIELD=VALUE", "Keep only the matching texts; also FIELD!=VALUE and year=1500..1699.",
        multiple=True)
    pool: bool | None = declare_option(None, ValueType.BOOL, "", "Treat the whole corpus as one period.")
    period_width: int | None = declare_option(
        None, ValueType.INT, "YEARS", "Assign dated texts to periods of this width.", minimum=1)
    period_breaks: Sequence[int] = declare_option(
        (), ValueType.INT, "Y1,Y2,…", "Start a new period at each of these years.", comma_separated=True)
    period_order: Sequence[str] = declare_option(
        (), ValueType.STR, "A,B,…", "The chronological order of periods whose names do not imply one.",
        comma_separated=True)
    unit: str | None = declare_option(
        None, ValueType.STR, "FIELD", "The field that identifies a sampling unit (a witness), if not the author.")
    lemma_map: LemmaMap | None = declare_option(
        None, ValueType.TABLE, "TABLE", "Two columns: a lemma, and the lemma to count it as.")
    classes: Sequence[TableLike] = declare_option(
        (), ValueType.TABLE, "TABLE",
        "Count classes of words as one word each: the columns word and class, or a list named after its class.",
        multiple=True)
    word_class: Sequence[str] = declare_option(
        (), ValueType.STR, "NAME=WORDS", "Define such a class here, as in fear=miedo,temor or 'manner=*mente'.",
        multiple=True, flag="class")
    annotations: Sequence[TableLike] = declare_option(
        (), ValueType.TABLE, "TABLE", "A concordance with the columns action (keep, drop or add) and label filled in.",
        multiple=True)
    keep_label: Sequence[str] = declare_option(
        (), ValueType.STR, "LABEL", "Count only the tokens that the annotations give this label.", multiple=True)
    drop_label: Sequence[str] = declare_option(
        (), ValueType.STR, "LABEL", "Do not count the tokens that the annotations give this label.", multiple=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        tables = [table for source in self.metadata for table in _expand_wildcards(source)]
        object.__setattr__(self, "metadata", tuple(tables))
        period_options = [format_option(name) for name in PERIOD_OPTIONS if getattr(self, name)]
        if len(period_options) > 1:
            raise OptionError(f"{' and '.join(period_options)} are mutually exclusive; give only one")

    @property
    def edits_tokens(self) -> bool:
        """Whether an option applies token annotations."""
        return bool(self.annotations or self.keep_label or self.drop_label)

    @property
    def needs_details(self) -> bool:
        """Whether an option applies only to detailed counts."""
        return self.edits_tokens or bool(self.classes or self.word_class)

    @property
    def edits_counts(self) -> bool:
        """Whether an option changes the counts within a text."""
        return self.needs_details or self.lemma_map is not None


@define_config
class TableConfig(Config):
    """Reading tables and lists"""

    table_encoding: str = declare_option(
        "cp1252", ValueType.STR, "NAME", "The code page of tables and lists that are not in UTF-8 or UTF-16.")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "table_encoding", normalize_encoding("table_encoding", self.table_encoding))


@define_config
class ThreadConfig(Config):
    """Execution"""

    threads: int | None = declare_option(
        None, ValueType.INT, "N", "The maximum number of threads. The default is one for each core.",
        minimum=1, maximum=1024)


@define_config
class ExecutionConfig(ThreadConfig):
    """Execution (results never depend on these)"""

    chunk_size: int = declare_option(
        1 << 17, ValueType.INT, "BYTES", "The number of bytes that a thread scans at a time.",
        minimum=1, maximum=1 << 26)
    scheduler: str | None = declare_option(
        None, ValueType.STR, "ADDRESS", "Count on the workers of the Dask scheduler at this address.")
    executor: Any = declare_option(
        None, ValueType.OBJECT, "", "Count on this Dask client or `concurrent.futures` executor.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise OptionError(f"executor must be a concurrent.futures.Executor; got {self.executor!r}")


@define_config
class ListingConfig(Config):
    """Filtering the table"""

    min_frequency: int = declare_option(1, ValueType.INT, "N", "Omit pairs with fewer occurrences.", minimum=1)
    top: int | None = declare_option(None, ValueType.INT, "N", "Keep the N best pairs of each list.", minimum=1)
# fmt: on


CORPUS_CONFIGS = (ReadConfig, GroupingConfig, TableConfig, ExecutionConfig)


class CorpusConfig(NamedTuple):
    """The options of every function that takes a corpus."""

    read: ReadConfig
    grouping: GroupingConfig
    tables: TableConfig
    execution: ExecutionConfig

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Build all four groups from a function's `locals()`."""
        return cls._make(config_class.from_arguments(arguments) for config_class in CORPUS_CONFIGS)
