"""Test whether a masked language model retrieves collocates, as in section 4 of the 2021 paper."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from sklearn.preprocessing import normalize

from collodrift._arrays import Float32Array, FloatArray
from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._results import BaseResult
from collodrift._typing import PathLike, TableLike, TableList
from collodrift.config import TableConfig, ThreadConfig
from collodrift.embeddings.phrases import Phrase
from collodrift.embeddings.vectors import word_vectors
from collodrift.exceptions import OptionError
from collodrift.io.terminal import format_count, format_frame
from collodrift.lexicon.entries import normalize_text
from collodrift.lf.config import (
    LABELING_CONFIGS,
    LabelingConfig,
    LanguageConfig,
    PredictionConfig,
    RetrievalConfig,
    SamplingConfig,
)
from collodrift.lf.inputs import LabeledData, LocatedMention, read_labeled_data
from collodrift.lf.lemmas import detect_language, lemmatize
from collodrift.lf.mentions import sample_mentions
from collodrift.lf.metrics import AVERAGE_LABEL, score_rankings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from collodrift.lf.figures import AxesLike

SETTINGS = ("masked", "conditioned")
MARKER_PATTERN = re.compile(r"\[\[(.+?)\]\]|\[MASK\]|<mask>|_{2,}", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Retrieval(BaseResult):
    """The result of `retrieve`.

    Attributes
    ----------
    figures
        MRR and MAP in per cent for each function and setting, followed by their macro-average.
    rows
        The predictions and scores of each row.
    left_out
        The number of rows that were omitted because their collocation does not occur in their sentence.
    """

    figures: pl.DataFrame
    rows: pl.DataFrame
    left_out: int

    def summary(self) -> str:
        """Return the metrics, as in Table 4 of the 2021 paper."""
        lines = [format_frame(self.figures)]
        if self.left_out:
            lines.append(f"Omitted {format_count(self.left_out, 'row')} whose sentence lacks the collocation.")
        return "\n".join(lines)

    def plot(self, functions: Sequence[str] = ("Magn", "Oper1", "Real1"), *, ax: "AxesLike | None" = None) -> "Figure":
        """Draw histograms of the similarity between each collocate and its first prediction.

        Parameters
        ----------
        functions
            The functions to draw. If the data has none of them, its three most frequent functions are drawn.
        ax
            The axes to draw on, one for each function. By default a new figure is created.
        """
        from collodrift.lf.figures import plot_similarities

        available_names = self.figures.head(-1).sort("rows", descending=True)["lf"].to_list()
        names = [name for name in functions if name in available_names] or available_names[:3]
        return plot_similarities(self.rows, names, ax)


@document_options(RetrievalConfig, SamplingConfig, *LABELING_CONFIGS)
def retrieve(
    data: TableLike,
    *,
    model: str = "google-bert/bert-base-uncased",
    top: int = 10,
    vectors: PathLike | None = None,
    sample: int | None = None,
    seed: int = 0,
    lexicon: TableList = (),
    labelmap: TableLike | None = None,
    language: str | None = None,
    exact: bool = False,
    table_encoding: str = "cp1252",
    threads: int | None = None,
) -> Retrieval:
    """Mask the collocate of each row, and score a model's predictions without and with the unmasked sentence.

    A prediction is correct if the data or a lexicon has its lemma with the row's base and function.

    Parameters
    ----------
    data
        A table or data frame with the columns sentence, collocation and label.
    {options}

    Returns
    -------
    Retrieval
        MRR and MAP for each function, and the predictions for each row.
    """
    arguments = locals()
    labeling = LabelingConfig.from_arguments(arguments)
    sampling = SamplingConfig.from_arguments(arguments)
    config = RetrievalConfig.from_arguments(arguments)
    labeled_data = read_labeled_data(data, labeling, encoding=TableConfig.from_arguments(arguments).table_encoding)
    mentions = sample_mentions(labeled_data.mentions, sampling.sample, sampling.seed)
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        rows = _score_mentions(labeled_data.locate_collocates(mentions), labeled_data, config, exact=labeling.exact)
    return Retrieval(_average_scores(rows), rows, len(mentions) - len(rows))


@document_options(PredictionConfig, LanguageConfig, ThreadConfig)
def suggest(
    sentence: str,
    *,
    model: str = "google-bert/bert-base-uncased",
    top: int = 10,
    language: str | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Predict the collocate of one sentence, in float32.

    Parameters
    ----------
    sentence
        A sentence with its collocate in `[[double brackets]]`, for both settings, or with `[MASK]`, for the masked
        setting alone.
    {options}

    Returns
    -------
    polars.DataFrame
        The columns `setting`, `rank`, `word`, `lemma` and `probability`.
    """
    arguments = locals()
    from collodrift.lf.lm.masked import MaskedModel

    config = PredictionConfig.from_arguments(arguments)
    markers = list(MARKER_PATTERN.finditer(sentence))
    if len(markers) != 1:
        raise OptionError(
            f"mark one collocate, as in 'It brought [[heavy]] rain' or 'It brought [MASK] rain'; got {len(markers)}"
        )
    collocate = markers[0][1] or ""
    start, stop = markers[0].span()
    phrase = Phrase(sentence[:start] + collocate + sentence[stop:], ((start, start + len(collocate)),))
    language = LanguageConfig.from_arguments(arguments).language or detect_language([phrase.text], ["en"])
    tables = []
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        masked_model = MaskedModel(config.model, exact=True)
        for setting in SETTINGS if collocate else SETTINGS[:1]:
            (words,), (probabilities,) = masked_model.predict([phrase], config.top, is_conditioned=setting != "masked")
            columns = {
                "setting": setting,
                "rank": range(1, len(words) + 1),
                "word": words,
                "lemma": [lemmatize(word, language) for word in words],
                "probability": probabilities.astype(np.float64).round(4),
            }
            tables.append(pl.DataFrame(columns))
    return pl.concat(tables)


def _score_mentions(
    mentions: Sequence[LocatedMention], data: LabeledData, config: RetrievalConfig, *, exact: bool
) -> pl.DataFrame:
    from collodrift.lf.lm.masked import MaskedModel

    def lemmatize_text(text: str) -> str:
        return " ".join(lemmatize(word, data.languages[0]) for word in normalize_text(text).split())

    valid_collocates = defaultdict(set)
    for instance, label in zip(*data.make_examples(), strict=True):
        valid_collocates[label, lemmatize_text(instance.pair.base)].add(lemmatize_text(instance.pair.collocate))
    relevant_words = [valid_collocates[located.mention.lf, lemmatize_text(located.base)] for located in mentions]
    collocates = [lemmatize_text(located.collocate) for located in mentions]
    sentences = [located.sentence for located in mentions]
    model = MaskedModel(config.model, exact=exact)
    embed_words = partial(word_vectors, config.vectors) if config.vectors else model.embed_words
    rows = [(located.mention.lf, located.mention.sentence, located.base, located.collocate) for located in mentions]
    table = pl.DataFrame(rows, ["lf", "sentence", "base", "collocate"], orient="row")
    for setting in SETTINGS:
        predictions, _ = model.predict(sentences, config.top, is_conditioned=setting != "masked")
        rankings = [list(dict.fromkeys(map(lemmatize_text, words))) for words in predictions]
        reciprocal_ranks, average_precisions = score_rankings(rankings, relevant_words)
        cosines = _compute_cosines(collocates, [ranking[0] for ranking in rankings], embed_words)
        table = table.with_columns(
            pl.Series(f"{setting}_predictions", list(map(" ".join, rankings))),
            pl.Series(f"{setting}_mrr", reciprocal_ranks),
            pl.Series(f"{setting}_map", average_precisions),
            pl.Series(f"{setting}_similarity", cosines.round(4)),
        )
    return table


def _compute_cosines(
    first_words: Sequence[str], second_words: Sequence[str], embed_words: Callable[[Sequence[str]], Float32Array]
) -> FloatArray:
    vocabulary, word_ids = np.unique([first_words, second_words], return_inverse=True)
    vectors = normalize(embed_words(vocabulary.tolist()))
    return np.einsum("ij,ij->i", *vectors[word_ids.reshape(2, -1)]).astype(np.float64)


def _average_scores(rows: pl.DataFrame) -> pl.DataFrame:
    scores = pl.col("^.*_(mrr|map)$")
    by_function = rows.group_by("lf").agg(pl.len().cast(pl.Int64).alias("rows"), scores.mean() * 100).sort("lf")
    average = by_function.select(pl.lit(AVERAGE_LABEL).alias("lf"), pl.sum("rows"), scores.mean())
    return pl.concat([by_function, average]).with_columns(scores.round(2))
