"""Options of the `lf` functions."""

from collections.abc import Sequence

from collodrift._options import Config, ValueType, declare_option, define_config
from collodrift._typing import PathLike, TableLike
from collodrift.config import TableConfig, ThreadConfig

DEFAULT_MASKED_MODEL = "google-bert/bert-base-uncased"


# fmt: off
@define_config
class LanguageConfig(Config):
    """Language"""

    language: str | None = declare_option(
        None, ValueType.STR, "CODE",
        "The language of the data, such as es. English, Spanish, Portuguese and French are detected.")


@define_config
class LabelingConfig(LanguageConfig):
    """Lexical functions"""

    lexicon: Sequence[TableLike] = declare_option(
        (), ValueType.TABLE, "TABLE", "A lexicon, with the columns lf, base and collocate.", multiple=True)
    labelmap: TableLike | None = declare_option(
        None, ValueType.TABLE, "TABLE",
        "The function name of each label number. The default is the numbering of the 2021 paper.")
    exact: bool = declare_option(
        False, ValueType.BOOL, "", "Run the model in float32 instead of int8, which is about three times as slow.")


@define_config
class TrainingConfig(Config):
    """Training a classifier"""

    preset: str = declare_option(
        "default", ValueType.STR, "",
        "Kernel ridge regression on frozen encoders, or the fine-tuning of Espinosa-Anke et al. (2021).",
        choices=("default", "paper"))
    encoders: Sequence[str] = declare_option(
        (), ValueType.STR, "NAME",
        "A model on Hugging Face or in a directory, instead of the preset's.", multiple=True, flag="encoder")
    epochs: int = declare_option(1, ValueType.INT, "N", "The number of fine-tuning epochs (paper preset).", minimum=1)
    learning_rate: float = declare_option(
        4e-5, ValueType.FLOAT, "RATE", "The peak learning rate (paper preset).", minimum=0, maximum=1)
    batch_size: int = declare_option(8, ValueType.INT, "N", "The number of rows in a batch (paper preset).", minimum=1)
    seed: int = declare_option(
        0, ValueType.INT, "N", "The random seed of the training and of the folds.", minimum=0, maximum=2**31)


@define_config
class CrossValidationConfig(Config):
    """Cross-validation"""

    test: TableLike | None = declare_option(
        None, ValueType.TABLE, "TABLE", "Train on all the data and score this table, instead of cross-validating.")
    folds: int = declare_option(
        5, ValueType.INT, "N",
        "The number of folds. All the rows of a collocation are in one fold.", minimum=2, maximum=100)
    runs: int = declare_option(
        1, ValueType.INT, "N",
        "Repeat with N seeds, and report standard deviations.", minimum=1, maximum=100, paper_default=3)


@define_config
class SamplingConfig(Config):
    """Sampling the data"""

    sample: int | None = declare_option(
        None, ValueType.INT, "N", "Use at most N random rows of each function.", minimum=1)
    seed: int = declare_option(0, ValueType.INT, "N", "The random seed of the sample.", minimum=0)


@define_config
class PredictionConfig(Config):
    """Predicting collocates"""

    model: str = declare_option(
        DEFAULT_MASKED_MODEL, ValueType.STR, "NAME", "A masked language model on Hugging Face or in a directory.")
    top: int = declare_option(10, ValueType.INT, "N", "The number of predictions to rank.", minimum=1, maximum=1000)


@define_config
class RetrievalConfig(PredictionConfig):
    """Retrieving collocates"""

    vectors: PathLike | None = declare_option(
        None, ValueType.PATH, "FILE",
        "Word vectors for the similarities, such as GloVe. The default is the model's input embeddings.")


@define_config
class ProjectionConfig(Config):
    """Projecting collocates"""

    model: str = declare_option(
        DEFAULT_MASKED_MODEL, ValueType.STR, "NAME", "An encoder on Hugging Face or in a directory.")
    functions: Sequence[str] = declare_option(
        ("Oper1", "Oper2"), ValueType.STR, "A,B,…", "The functions to compare.", comma_separated=True)
    layers: Sequence[int] = declare_option(
        (), ValueType.INT, "N1,N2,…",
        "The layers to project, where 0 is the embedding layer. Of 12 layers, the default is 0, 1, 5 and 12.",
        comma_separated=True, minimum=0)


@define_config
class DatasetConfig(Config):
    """Compiling a data set"""

    lexicon: Sequence[TableLike] = declare_option(
        (), ValueType.TABLE, "TABLE", "The collocations to find, in the columns lf, base and collocate.", multiple=True)
    most: int = declare_option(
        100, ValueType.INT, "N", "The maximum number of sentences of a collocation, sampled at random.", minimum=1)
    review: int = declare_option(
        50, ValueType.INT, "N", "The number of sentences of each matching stage in the review sample.", minimum=0)
    seed: int = declare_option(0, ValueType.INT, "N", "The random seed of the samples and of the split.", minimum=0)
# fmt: on


LABELING_CONFIGS = (LabelingConfig, TableConfig, ThreadConfig)
