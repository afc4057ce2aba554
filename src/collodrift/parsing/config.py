"""Options of `parse` and `normalize`."""

from collections.abc import Sequence

from collodrift._options import Config, ValueType, declare_option, define_config
from collodrift._typing import TableLike
from collodrift.config import normalize_encoding


# fmt: off
@define_config
class InputConfig(Config):
    """Reading the texts"""

    encoding: str = declare_option("utf-8", ValueType.STR, "NAME", "The encoding of the texts.")
    columns: Sequence[str] = declare_option(
        (), ValueType.STR, "A,B,…", "The columns of vertical files that do not declare them, such as word,lemma,tag.",
        comma_separated=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "encoding", normalize_encoding("encoding", self.encoding))


@define_config
class ParsingConfig(Config):
    """Parsing"""

    metadata: Sequence[TableLike] = declare_option(
        (), ValueType.TABLE, "TABLE", "A table with a row for each file, whose date and other fields go in the corpus.",
        multiple=True)
    name_pattern: str | None = declare_option(
        None, ValueType.STR, "PATTERN", "Read fields from file names, as in '{year}.{author}.{title}'.")
    keep_spelling: bool = declare_option(False, ValueType.BOOL, "", "Do not normalize historical spelling.")
    language: str | None = declare_option(
        None, ValueType.STR, "CODE", "The language of the word lists, if it is not that of the model.")
    processes: int | None = declare_option(
        None, ValueType.INT, "N",
        "The number of parser processes, each of which loads the model. The default is one for each core.",
        minimum=1, maximum=256)
# fmt: on
