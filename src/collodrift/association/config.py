"""Options of scoring and evaluation."""

from collections.abc import Sequence

from collodrift._options import Config, ValueType, declare_option, define_config, format_option
from collodrift._typing import PathLike, TableLike
from collodrift.exceptions import OptionError


# fmt: off
@define_config
class ScoringConfig(Config):
    """Scoring"""

    alpha: float = declare_option(
        0.05, ValueType.FLOAT, "LEVEL", "The significance level of the conservative log ratios.",
        minimum=1e-300, maximum=0.999)
    comparisons: int | None = declare_option(
        None, ValueType.INT, "N",
        "The number of tests in the Bonferroni correction of that level. The default is the number of pairs.",
        minimum=1)
    combination: PathLike | None = declare_option(
        None, ValueType.PATH, "FILE", "Add the column `combined`, from a combination that `evaluate` saved.")


@define_config
class EvaluationConfig(Config):
    """Evaluation"""

    gold: TableLike | None = declare_option(
        None, ValueType.TABLE, "TABLE", "The gold standard: a table with the columns base and collocate.")
    gold_column: str | None = declare_option(
        None, ValueType.STR, "NAME", "The column of the frequency table that marks the gold pairs.")
    min_frequency: int = declare_option(1, ValueType.INT, "N", "Omit candidates with fewer occurrences.", minimum=0)
    precision_at: Sequence[int] = declare_option(
        (100, 500), ValueType.INT, "N1,N2,…", "Report the precision of the N highest-ranked candidates.",
        comma_separated=True, minimum=1)
    resamples: int = declare_option(
        1000, ValueType.INT, "N", "The number of bootstrap samples for intervals and tests.",
        minimum=20, maximum=100_000)
    no_combination: bool = declare_option(False, ValueType.BOOL, "", "Do not evaluate a combination of the measures.")
    seed: int = declare_option(
        0, ValueType.INT, "N", "The random seed of the bootstrap samples and the folds.", minimum=0, maximum=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gold is not None and self.gold_column:
            raise OptionError(
                f"{format_option('gold')} and {format_option('gold_column')} are mutually exclusive; give only one")
# fmt: on
