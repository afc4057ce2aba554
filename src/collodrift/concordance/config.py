"""Options of `build_concordance`."""

from collections.abc import Sequence

from collodrift._options import Config, ValueType, declare_option, define_config, format_option
from collodrift._typing import WordList
from collodrift.exceptions import OptionError


# fmt: off
@define_config
class QueryConfig(Config):
    """The query"""

    base: WordList | None = declare_option(
        None, ValueType.WORDS, "LIST",
        "The bases: a word, a list, a wildcard such as '*ción', or a regular expression after 're:'.")
    collocate: WordList | None = declare_option(None, ValueType.WORDS, "LIST", "The collocates, given like the bases.")
    match_forms: bool = declare_option(False, ValueType.BOOL, "", "Match the words as written, not their lemmas.")
    window: int | None = declare_option(
        None, ValueType.INT, "N",
        "Also list the pairs within N words that the relation does not count. 0 lists each occurrence of one word.",
        minimum=0, maximum=50)

    def __post_init__(self) -> None:
        super().__post_init__()
        names = f"{format_option('base')} or {format_option('collocate')}"
        if self.base is None and self.collocate is None:
            raise OptionError(f"give {names}, or both")
        if self.window == 0 and self.base is not None and self.collocate is not None:
            raise OptionError(f"{format_option('window', 0)} lists single words; give only one of {names}")


@define_config
class LineConfig(Config):
    """The lines"""

    context: int | None = declare_option(
        None, ValueType.INT, "N", "Keep at most N words on each side of the match. The default is the whole sentence.",
        minimum=0, maximum=1_000_000)
    context_sentences: int = declare_option(
        0, ValueType.INT, "N", "Extend the context by N sentences on each side.", minimum=0, maximum=100)
    sort: Sequence[str] = declare_option(
        (), ValueType.STR, "A,B,…",
        "Sort by these columns, and then by date. The column left is compared from its last word backwards.",
        comma_separated=True)
    sample: int | None = declare_option(None, ValueType.INT, "N", "Keep a random sample of N lines.", minimum=1)
    seed: int = declare_option(0, ValueType.INT, "N", "The random seed of the sample.", minimum=0)
# fmt: on
