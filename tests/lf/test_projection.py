import polars as pl
import pytest
from matplotlib.figure import Figure

import collodrift


def test_subspace_projects_each_layer(run_cli, toy_directory, tmp_path):
    options = "--functions", "magn,AntiMagn", "--model", toy_directory / "bert", "--layers", "0,3"
    outputs = "--out", tmp_path / "points.csv", "--plot", tmp_path / "points.pdf"
    run_cli("lf", "subspace", toy_directory / "test.tsv", *options, *outputs)
    points = pl.read_csv(tmp_path / "points.csv")
    expected_sizes = [(layer, name, 8) for layer in (0, 3) for name in ("AntiMagn", "Magn")]
    assert sorted(points.group_by("layer", "lf").len().rows()) == expected_sizes
    assert points.filter(layer=0).group_by("collocate").agg(pl.col("x").std())["x"].max() < 1e-3  # no context yet


def test_the_plot_takes_axes_for_each_layer(toy_directory):
    options = {"functions": ["Magn", "Oper1"], "model": toy_directory / "bert", "layers": [0, 2]}
    result = collodrift.lf.subspace(toy_directory / "test.tsv", **options)
    panels = Figure().subplots(1, 2)
    result.plot(ax=panels)
    assert [axes.get_title("left") for axes in panels] == ["embeddings", "layer 2"]
    with pytest.raises(collodrift.OptionError, match="ax must contain 2 axes"):
        result.plot(ax=panels[0])
