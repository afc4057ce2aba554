"""Options of the figures."""

from collodrift._options import Config, ValueType, declare_option, define_config
from collodrift._typing import WordList


# fmt: off
@define_config
class FigureConfig(Config):
    """Drawing"""

    top: int | None = declare_option(
        None, ValueType.INT, "N", "The number of collocates (6 by default) or of a family's bases (30) to draw.",
        minimum=1)


@define_config
class CollocateConfig(Config):
    """The collocates"""

    collocates: WordList | None = declare_option(
        None, ValueType.WORDS, "LIST", "Draw these collocates instead of the most frequent ones.")
# fmt: on
