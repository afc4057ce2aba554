"""Options of `track` and `review_sample`."""

from collections.abc import Callable, Sequence
from typing import Any

from collodrift._options import Config, ValueType, declare_option, define_config
from collodrift._typing import PathLike, TableLike, WordList


# fmt: off
@define_config
class TrackingConfig(Config):
    """Tracking"""

    preset: str = declare_option(
        "evidence", ValueType.STR, "",
        "Grade changes by evidence across texts, or follow Garcia and García-Salido (2019).",
        choices=("evidence", "paper"))
    measure: str | Callable[..., Any] = declare_option(
        "log_likelihood", ValueType.MEASURE, "NAME", "The association measure that selects candidates.")
    threshold: float | None = declare_option(
        None, ValueType.FLOAT, "SCORE", "The score that makes a pair a candidate in a period (2.5 for log_likelihood).")
    ratio: float = declare_option(
        0.18, ValueType.FLOAT, "PERCENT", "The percentage of a period's pairs that also makes a pair a candidate.",
        minimum=0, maximum=100)
    top: int | None = declare_option(
        None, ValueType.INT, "N", "Take at most the N best-scoring candidates from each period.", minimum=1)
    min_frequency: int = declare_option(
        3, ValueType.INT, "N", "The minimum total frequency of a candidate.", minimum=1, paper_default=1)
    min_first_frequency: int = declare_option(
        1, ValueType.INT, "N", "The minimum frequency of a candidate in the first period that attests it.", minimum=1)
    min_texts: int = declare_option(
        2, ValueType.INT, "N", "The minimum number of texts that attest a candidate.", minimum=1, paper_default=1)
    bases: WordList | None = declare_option(
        None, ValueType.WORDS, "LIST", "Test only pairs with these bases, or patterns such as '*ción'.")
    collocates: WordList | None = declare_option(
        None, ValueType.WORDS, "LIST", "Test only pairs with these collocates.")
    stop_words: WordList | None = declare_option(
        None, ValueType.WORDS, "LIST", "Omit the pairs that have one of these words as their base or collocate.")
    exclude: TableLike | None = declare_option(
        None, ValueType.TABLE, "TABLE", "Pairs to omit, in the columns base and collocate.")
    dictionary: WordList | None = declare_option(
        None, ValueType.WORDS, "LIST",
        "Present-day lemmas. Other words are flagged, or dropped under the paper preset.")
    known_similarity: float | None = declare_option(
        None, ValueType.FLOAT, "COSINE", "A word this similar to a dictionary word counts as known (0.9 for fastText).",
        minimum=-1, maximum=1)
    reference: Sequence[PathLike] = declare_option(
        (), ValueType.PATH, "CORPUS", "A present-day corpus. A pair that occurs in it is not lost.", multiple=True)
    vectors: PathLike | None = declare_option(
        None, ValueType.PATH, "FILE", "Word vectors (.vec, or fastText .bin) to use instead of the corpus's own.")
    base_similarity: float | None = declare_option(
        None, ValueType.FLOAT, "COSINE", "The minimum similarity of a new base (0.9 for fastText).",
        minimum=-1, maximum=1)
    collocate_similarity: float | None = declare_option(
        None, ValueType.FLOAT, "COSINE", "The minimum similarity of a new collocate or single verb (0.7 for fastText).",
        minimum=-1, maximum=1)
    support_verbs: Sequence[str] = declare_option(
        (), ValueType.STR, "A,B,…", "The support verbs. The default is the verbs with the most distinct objects.",
        comma_separated=True)
    min_score: float = declare_option(
        0.75, ValueType.FLOAT, "SCORE", "The minimum score of a listed replacement. The paper preset ignores it.",
        minimum=0.01, maximum=1)
    max_replacements: int = declare_option(
        5, ValueType.INT, "N", "The maximum number of replacements of each kind for one pair.", minimum=1)
    lexicon: Sequence[TableLike] = declare_option(
        (), ValueType.TABLE, "TABLE", "Known lexical functions, in the columns lf, base and collocate.", multiple=True)
    no_functions: bool = declare_option(
        False, ValueType.BOOL, "", "Do not use the built-in table of the lexical functions of common collocates.")
    model: str | None = declare_option(
        None, ValueType.STR, "NAME",
        "A language model, by name or directory, that reranks replacements in the old pair's sentences.")
    stratify: str | None = declare_option(
        None, ValueType.STR, "FIELD",
        "Compare only texts that have the same value of this field. By default, a change must hold both overall and "
        "within the genres, if the texts have any; `none` omits the second test.")
    permutations: int = declare_option(
        96, ValueType.INT, "N", "The number of date permutations in the null distribution.",
        minimum=20, maximum=10_000)
    seed: int = declare_option(0, ValueType.INT, "N", "The random seed of the permutations.", minimum=0)

    @property
    def stratum_field(self) -> str | None:
        return None if self.stratify == "none" else self.stratify


@define_config
class ReviewConfig(Config):
    """Drawing a sample"""

    size: int = declare_option(100, ValueType.INT, "N", "The number of pairs to draw.", minimum=1)
    sentences: int = declare_option(
        3, ValueType.INT, "N", "The number of sentences for each pair and for its replacement.", minimum=0)
    replaced_only: bool = declare_option(False, ValueType.BOOL, "", "Draw only pairs with a proposed replacement.")
    seed: int = declare_option(0, ValueType.INT, "N", "The random seed of the sample.", minimum=0)
# fmt: on
