"""Options of `train_vectors`."""

from collodrift._options import Config, ValueType, declare_option, define_config


# fmt: off
@define_config
class VectorTrainingConfig(Config):
    """Training"""

    dimensions: int = declare_option(
        100, ValueType.INT, "N", "The number of dimensions of a vector.", minimum=2, maximum=2000)
    epochs: int = declare_option(5, ValueType.INT, "N", "The number of passes over the text.", minimum=1)
    min_count: int = declare_option(
        3, ValueType.INT, "N", "Represent words with fewer occurrences only by their subwords.", minimum=1)
    buckets: int = declare_option(
        500_000, ValueType.INT, "N", "The number of hash buckets for character n-grams, which sets the model's size.",
        minimum=1)
# fmt: on
