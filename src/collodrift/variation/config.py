"""Options of `fit_variation`, and of its output directory."""

from collections.abc import Sequence

from collodrift._options import Config, ValueType, declare_option, define_config, format_option
from collodrift._typing import WordList
from collodrift.config import TABLE_FORMATS
from collodrift.exceptions import OptionError
from collodrift.io.text import normalize_name

TOKEN_PREDICTORS = ("determiner", "number", "modifier", "preposition", "dative", "reflexive", "label")
FIGURE_NAMES = ("curve", "bases", "periods")
FIGURE_FORMATS = ("svg", "pdf", "png")
MIN_SAMPLE_SIZE = 20


# fmt: off
@define_config
class VariationConfig(Config):
    """The variants"""

    collocates: WordList | None = declare_option(
        None, ValueType.WORDS, "OLD,NEW",
        "Two or more competing collocates, oldest first. Each is a word, a class or a pattern.")
    bases: WordList | None = declare_option(
        None, ValueType.WORDS, "LIST",
        "The bases: words, classes, wildcards such as '*ción', or a regular expression after 're:'. The default is "
        "every base of the collocates.")
    predictors: Sequence[str] = declare_option(
        (), ValueType.STR, "NAME",
        f"Add a factor to the fits: a field such as genre, or one of {', '.join(TOKEN_PREDICTORS)}.",
        multiple=True, flag="predictor")
    level: float = declare_option(0.95, ValueType.FLOAT, "P", "The confidence level.", minimum=0.5, maximum=0.9999)
    sample_size: int | None = declare_option(
        None, ValueType.INT, "N",
        "Compare the type counts at N tokens. The default is the smallest count of a collocate in a period that is at "
        f"least {MIN_SAMPLE_SIZE}.", minimum=1)
    period_count: int | None = declare_option(
        None, ValueType.INT, "N", "Propose N periods. The default is the elbow of the scree plot.", minimum=1)
    period_distance: str = declare_option(
        "ward", ValueType.STR, "", "The distance by which neighbouring years are clustered into periods.",
        choices=("ward", "sd", "cv"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.collocates is None:
            raise OptionError(f"give the competing collocates, as in {format_option('collocates', 'haber,tener')}")
        object.__setattr__(self, "predictors", tuple(dict.fromkeys(map(normalize_name, self.predictors))))

    @property
    def field_predictors(self) -> list[str]:
        """The predictors that are fields of the texts."""
        return [name for name in self.predictors if name not in TOKEN_PREDICTORS]


@define_config
class VariationOutputConfig(Config):
    """The output directory"""

    format: str = declare_option("tsv", ValueType.STR, "", "The format of the tables.", choices=TABLE_FORMATS)
    figures: Sequence[str] = declare_option(
        ("curve",), ValueType.STR, "A,B,…", f"The figures to draw: any of {', '.join(FIGURE_NAMES)}, or none.",
        comma_separated=True, choices=(*FIGURE_NAMES, "none"))
    figure_format: str = declare_option("svg", ValueType.STR, "", "The format of the figures.", choices=FIGURE_FORMATS)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "figures", tuple(name for name in FIGURE_NAMES if name in self.figures))
# fmt: on
