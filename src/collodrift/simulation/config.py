"""Options of `simulate`."""

from collodrift._options import Config, ValueType, declare_option, define_config


# fmt: off
@define_config
class SimulationConfig(Config):
    """The simulated corpus"""

    seed: int = declare_option(
        0, ValueType.INT, "N", "The random seed. The same options give the same corpus.", minimum=0)
    periods: int = declare_option(
        6, ValueType.INT, "N", "The number of centuries, which are of unequal size.", minimum=2, maximum=20)
    texts: int = declare_option(
        90, ValueType.INT, "N", "The number of texts. Some authors have several.", minimum=2, maximum=100_000)
    sentences: int = declare_option(
        200_000, ValueType.INT, "N", "The total number of sentences, each with one verb.",
        minimum=1000, maximum=50_000_000)
    changes: int = declare_option(
        150, ValueType.INT, "N", "The number of bases in which a change is planted.", minimum=0, maximum=500)
    noise: float = declare_option(
        0.05, ValueType.FLOAT, "SHARE", "The share of sentences with a parser error.", minimum=0, maximum=0.5)
# fmt: on
