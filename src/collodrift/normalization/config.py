"""Options of spelling normalization."""

from collodrift._options import Config, ValueType, declare_option, define_config
from collodrift._typing import LemmaMap, TableLike, WordList


# fmt: off
@define_config
class NormalizationConfig(Config):
    """Normalizing the spelling"""

    train: TableLike | None = declare_option(
        None, ValueType.TABLE, "TABLE",
        "Two columns to learn from: a historical word and its modern spelling, preferably in running text.")
    word_list: WordList | None = declare_option(
        None, ValueType.WORDS, "FILE", "Modern word forms, one on each line, in place of the built-in dictionary.")
    spelling_table: LemmaMap | None = declare_option(
        None, ValueType.TABLE, "TABLE",
        "Two columns that override the model: a historical word and its modern spelling.")
# fmt: on
