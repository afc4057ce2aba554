"""Project the contextual vectors of collocates onto two principal components in each layer of an encoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from collodrift._arrays import Float32Array
from collodrift._options import document_options, format_option
from collodrift._parallel import limit_threads
from collodrift._results import BaseResult
from collodrift._typing import Integers, Strings, TableLike, TableList
from collodrift.config import TableConfig, ThreadConfig
from collodrift.exceptions import OptionError
from collodrift.io.terminal import format_frame
from collodrift.lexicon.catalog import normalize_function_name
from collodrift.lf.config import LABELING_CONFIGS, LabelingConfig, ProjectionConfig, SamplingConfig
from collodrift.lf.inputs import read_labeled_data
from collodrift.lf.mentions import sample_mentions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from collodrift.lf.figures import AxesLike

MIN_ROW_COUNT = 3
MAX_NEIGHBOR_PAIRS = 5000


@dataclass(frozen=True, repr=False)
class Subspace(BaseResult):
    """The result of `subspace`.

    Attributes
    ----------
    points
        The coordinates `x` and `y` of each collocate in each layer.
    layers
        For each layer, in per cent: `variance_shown`, the variance that the two components explain, and
        `neighbours_agree`, the macro-averaged accuracy of the nearest pair with another collocate.
    """

    points: pl.DataFrame
    layers: pl.DataFrame

    def summary(self) -> str:
        """Return the table of layers."""
        return format_frame(self.layers)

    def plot(self, *, ax: "AxesLike | None" = None) -> "Figure":
        """Draw a scatter plot for each layer.

        Parameters
        ----------
        ax
            The axes to draw on, one for each layer. By default a new figure is created.
        """
        from collodrift.lf.figures import plot_projections

        return plot_projections(self.points, ax)


@document_options(ProjectionConfig, SamplingConfig, *LABELING_CONFIGS)
def subspace(
    data: TableLike,
    *,
    model: str = "google-bert/bert-base-uncased",
    functions: Strings = ("Oper1", "Oper2"),
    layers: Integers = (),
    sample: int | None = None,
    seed: int = 0,
    lexicon: TableList = (),
    labelmap: TableLike | None = None,
    language: str | None = None,
    exact: bool = False,
    table_encoding: str = "cp1252",
    threads: int | None = None,
) -> Subspace:
    """Project the collocates of some functions, in their sentences, onto each layer's first two principal components.

    Parameters
    ----------
    data
        A table or data frame with the columns sentence, collocation and label.
    {options}

    Returns
    -------
    Subspace
        The points, and how well each layer separates the functions.
    """
    arguments = locals()
    from collodrift.embeddings.contextual.encoder import Encoder

    config = ProjectionConfig.from_arguments(arguments)
    labeling = LabelingConfig.from_arguments(arguments)
    sampling = SamplingConfig.from_arguments(arguments)
    labeled_data = read_labeled_data(data, labeling, encoding=TableConfig.from_arguments(arguments).table_encoding)
    names = list(map(normalize_function_name, config.functions))
    available_names = sorted({mention.lf for mention in labeled_data.mentions})
    if missing_names := [name for name in names if name not in available_names]:
        raise OptionError(
            f"{format_option('functions')} must be among {', '.join(available_names)}; got {missing_names[0]}"
        )
    mentions = [mention for mention in labeled_data.mentions if mention.lf in names]
    located_mentions = labeled_data.locate_collocates(sample_mentions(mentions, sampling.sample, sampling.seed))
    if len(located_mentions) < MIN_ROW_COUNT:
        raise OptionError(f"a projection needs at least {MIN_ROW_COUNT} rows; got {len(located_mentions)}")
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        encoder = Encoder(config.model, config.layers or _get_default_layers(config.model), exact=labeling.exact)
        vectors = encoder.embed([located.sentence for located in located_mentions])[:, 0]
    rows = [(located.mention.lf, located.base, located.collocate) for located in located_mentions]
    return _project_layers(pl.DataFrame(rows, ["lf", "base", "collocate"], orient="row"), encoder.layers, vectors)


def _get_default_layers(model: str) -> list[int]:
    """Return the paper's layers 0, 1, 5 and 12, scaled to the depth of `model`."""
    from collodrift.embeddings.contextual.loading import get_layer_count

    layer_count = get_layer_count(model)
    return sorted({0, 1, (5 * layer_count + 6) // 12, layer_count})


def _project_layers(rows: pl.DataFrame, layers: list[int], vectors: Float32Array) -> Subspace:
    from sklearn.decomposition import PCA

    points = []
    statistics = []
    for layer, layer_vectors in zip(layers, vectors.transpose(1, 0, 2), strict=True):
        pca = PCA(2, random_state=0)
        x, y = pca.fit_transform(layer_vectors).astype(np.float64).round(4).T
        points.append(rows.select(pl.lit(layer, pl.Int64).alias("layer"), pl.all(), x=x, y=y))
        explained_variance = round(100 * float(pca.explained_variance_ratio_.sum()), 1)
        statistics.append((layer, explained_variance, _compute_neighbor_accuracy(rows, layer_vectors)))
    columns = ["layer", "variance_shown", "neighbours_agree"]
    return Subspace(pl.concat(points), pl.DataFrame(statistics, columns, orient="row"))


def _compute_neighbor_accuracy(rows: pl.DataFrame, vectors: Float32Array) -> float:
    """Return the balanced accuracy, in per cent, of labeling each pair by its nearest pair with another collocate."""
    from sklearn.metrics import recall_score
    from sklearn.metrics.pairwise import cosine_similarity

    pairs = rows.with_row_index().group_by(*rows.columns, maintain_order=True).agg("index").head(MAX_NEIGHBOR_PAIRS)
    cosines = cosine_similarity(np.stack([vectors[indices].mean(axis=0) for indices in pairs["index"].to_list()]))
    collocate_ids = pairs["collocate"].rank("dense").to_numpy()
    neighbors = np.where(collocate_ids[:, None] == collocate_ids, -np.inf, cosines).argmax(axis=1)
    labels = pairs["lf"].to_numpy()
    return round(100 * float(recall_score(labels, labels[neighbors], average="macro")), 1)
