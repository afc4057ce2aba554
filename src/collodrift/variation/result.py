"""The result of `fit_variation`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from collodrift._options import document_options
from collodrift._results import BaseResult
from collodrift._typing import PathLike, Strings
from collodrift.exceptions import OptionError, PeriodError
from collodrift.io.table_writer import write_table_file
from collodrift.variation.config import VariationOutputConfig
from collodrift.variation.curve_layout import Panel, build_curve_layouts
from collodrift.variation.directory import write_directory
from collodrift.variation.latex import render_fit_table, render_total_table, render_variant_table
from collodrift.variation.models import Contrast
from collodrift.variation.periodization import MergeTree
from collodrift.variation.summary import summarize_variation
from collodrift.variation.svg import render_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LATEX_TABLES = ("variants", "totals", "fits")


@dataclass(frozen=True, eq=False, repr=False)
class VariationResult(BaseResult):
    """The findings of `fit_variation`. docs/variation.md describes the columns.

    Attributes
    ----------
    variants
        A row for each base, collocate and period. The base `(all)` pools the others.
    fits
        The curve of each base, and its lead over the other bases.
    tests
        The tests of lack of fit and of equal slopes.
    predictors
        The effect of each level of the predictors.
    texts
        The counts by text to which the curves were fitted.
    run
        The content of variation.json.
    """

    variants: pl.DataFrame
    fits: pl.DataFrame
    tests: pl.DataFrame
    predictors: pl.DataFrame
    texts: pl.DataFrame
    run: dict[str, Any]
    _contrasts: Sequence[Contrast]
    _tree: MergeTree | None

    @property
    def period_breaks(self) -> list[int]:
        """The first years of the proposed periods but the first, as the option `period_breaks` takes them."""
        return list(self.run["period_breaks"])

    def summary(self) -> str:
        """Describe the shares, the curves and the tests in a few lines."""
        return summarize_variation(self.variants, self.fits, self.tests, self.predictors, self.run)

    def to_latex(self, table: str = "variants") -> str:
        """Return a `tabular` environment, which needs the package booktabs.

        Parameters
        ----------
        table
            "variants" has the tokens by base and period, "totals" the measures of the pooled bases, "fits" the curves.
        """
        if table not in LATEX_TABLES:
            raise OptionError(f"table must be one of {', '.join(LATEX_TABLES)}; got {table!r}")
        if table == "fits":
            return render_fit_table(self.fits, self._level, self.run["years"])
        return (render_variant_table if table == "variants" else render_total_table)(self.variants)

    def plot_curve(
        self, *, base: str | None = None, collocate: str | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Draw the texts as points, and the fitted curve with its confidence band and its midpoint.

        Parameters
        ----------
        base
            Draw one base instead of the pooled ones.
        collocate
            Among more than two collocates, the one whose share is drawn. By default each but the first has a panel.
        ax
            The axes to draw on. The default is a new figure.
        """
        from collodrift.variation.figures import draw_curves

        bases = self.fits["base"].head(len(self.fits) // len(self._contrasts)).to_list()
        if base is not None and base not in bases[1:]:
            raise OptionError(f"base must be one of the column base of fits; got {base!r}")
        base_index = None if base is None else bases.index(base, 1) - 1
        return draw_curves(build_curve_layouts(self._select_panels(collocate, ax), base_index, self._level), ax)

    def plot_bases(self, *, collocate: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """Draw the midpoints of the most frequent bases with their intervals, earliest first.

        Parameters
        ----------
        collocate, ax
            As in `plot_curve`.
        """
        from collodrift.variation.figures import draw_midpoints

        return draw_midpoints(self._select_panels(collocate, ax), self._level, ax)

    def plot_periods(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the dendrogram of the neighbour clustering over the years, with the proposed breaks.

        Parameters
        ----------
        ax
            The axes to draw on. The default is a new figure.
        """
        from collodrift.variation.figures import draw_dendrogram

        return draw_dendrogram(self._require_years(), self.period_breaks, self.run["settings"]["period_distance"], ax)

    @document_options(VariationOutputConfig)
    def write(
        self,
        output_directory: PathLike,
        *,
        format: str = "tsv",
        figures: Strings = ("curve",),
        figure_format: str = "svg",
    ) -> list[Path]:
        """Write the tables, the figures and variation.json. Either all files replace an earlier run's, or none does.

        Parameters
        ----------
        output_directory
            It is created if it does not exist.
        {options}

        Returns
        -------
        list of pathlib.Path
            The files. There is no figure unless the tokens have at least two different years.
        """
        config = VariationOutputConfig.from_arguments(locals())
        tables = {"variants": self.variants, "fits": self.fits, "tests": self.tests, "texts": self.texts}
        if len(self.predictors):
            tables["predictors"] = self.predictors
        writers: dict[str, Callable[[Path], object]] = {}
        if self._tree:
            for name in config.figures:
                writers[f"{name}.{config.figure_format}"] = partial(self._write_figure, name, config.figure_format)
        for name, table_format in (*((name, config.format) for name in tables), ("variants", "xlsx")):
            table = _round_values(tables[name])
            writers[f"{name}.{table_format}"] = partial(write_table_file, table, table_format=table_format)
        for name in LATEX_TABLES:
            writers[f"{name}.tex"] = partial(Path.write_bytes, data=self.to_latex(name).encode())
        return write_directory(output_directory, writers, self.run)

    @property
    def _level(self) -> float:
        return float(self.run["settings"]["level"])

    def _write_figure(self, name: str, figure_format: str, path: Path) -> None:
        if (name, figure_format) == ("curve", "svg"):
            layouts = build_curve_layouts(self._select_panels(None, None), None, self._level)
            path.write_bytes(render_curves(layouts).encode())
            return
        from collodrift._figures import render_figure

        path.write_bytes(render_figure(getattr(self, f"plot_{name}")(), figure_format))

    def _require_years(self) -> MergeTree:
        if self._tree is None:
            raise PeriodError("a figure needs tokens from at least two different years; give the years in metadata")
        return self._tree

    def _select_panels(self, collocate: str | None, ax: "Axes | None") -> list[Panel]:
        self._require_years()
        names = [contrast.new for contrast in self._contrasts]
        if collocate not in names and (collocate is not None or (ax is not None and len(names) > 1)):
            raise OptionError(f"collocate must be one of {', '.join(names)}; got {collocate!r}")
        contrasts = [contrast for contrast in self._contrasts if collocate in (None, contrast.new)]
        return [(contrast, self.fits.filter(new=contrast.new)) for contrast in contrasts]


def _round_values(table: pl.DataFrame) -> pl.DataFrame:
    """Keep five significant digits. The later ones depend on the tolerance of the fits."""
    return table.with_columns(pl.col(pl.Float64).round_sig_figs(5))
