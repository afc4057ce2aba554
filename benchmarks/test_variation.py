"""Compare the logistic fits with lme4's `glmer`, and time the command.

Run with `pytest benchmarks/test_variation.py -s`.

The comparison needs R and lme4 (Debian: r-cran-lme4). R's start-up is not part of its time.
"""

import io
import shutil
import statistics
import subprocess
import time
from functools import partial

import inputs
import numpy as np
import polars as pl
import pytest
from timing import measure_in_turns, measure_python
from variation.curves import REFERENCE_YEAR, SimulatedTables, simulate_tables

import collodrift
from collodrift._parallel import limit_threads
from collodrift.variation.glmm import MAX_AUTHOR_SD
from collodrift.variation.logistic import FitStatus, fit_logistic_curve, fit_logistic_curves
from collodrift.variation.variants import VariantCounts

EMOTIONS = (
    "miedo,temor,pavor,espanto,vergüenza,piedad,compasión,misericordia,lástima,envidia,celo,amor,odio,ira,saña,rabia,"
    "enojo,pesar,dolor,pena,tristeza,alegría,placer,gozo,gusto,deseo,gana,esperanza,confianza,duelo"
)
SCENARIOS = {
    "default": {},
    "no author effect": {"author_sd": 0},
    "large author effect": {"author_sd": 2.5},
    "large texts": {"median_tokens": 200},
    "sparse": {"median_tokens": 0.5},
    "shallow": {"slope": 0.4},
    "steep": {"slope": 5},
    "12 authors": {"author_count": 12, "text_count": 20},
}
COVERAGE_SCENARIOS = SCENARIOS | {
    "flat": {"slope": 0.05},
    "6 authors": {"author_count": 6, "text_count": 10},
    "nearly separated": {"slope": 20},
    "separated": {"slope": 1000},
    "text effects": {"text_sd": 0.7, "median_tokens": 50},
}
# Reads the tables from standard input, and writes each estimate with the delta-method standard error of its midpoint.
GLMER_SCRIPT = """
suppressMessages(library(lme4))
rows <- read.csv(file("stdin"))
fit_table <- function(table) {
    start <- proc.time()[["elapsed"]]
    fit <- suppressWarnings(suppressMessages(glmer(cbind(new, old) ~ century + (1 | author), table, binomial)))
    seconds <- proc.time()[["elapsed"]] - start
    b <- unname(fixef(fit))
    gradient <- c(-1 / b[2], b[1] / b[2]^2)
    error <- sqrt(as.numeric(gradient %*% suppressWarnings(vcov(fit)) %*% gradient))
    data.frame(midpoint = -b[1] / b[2], error, slope = b[2], author_sd = getME(fit, "theta"), seconds)
}
write.csv(do.call(rbind, lapply(split(rows, rows$table), fit_table)), stdout(), row.names = FALSE)
"""


def fit_with_glmer(simulation):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(lme4)"], capture_output=True).returncode
    ):
        pytest.skip("needs R and lme4")
    counts = simulation.counts
    columns = {
        "table": simulation.table_indices,
        "new": counts.new_counts,
        "old": counts.old_counts,
        "century": (counts.years - REFERENCE_YEAR) / 100,
        "author": counts.authors,
    }
    rows = pl.DataFrame(columns).filter(pl.col("new") + pl.col("old") > 0).write_csv()
    output = subprocess.check_output(["Rscript", "-e", GLMER_SCRIPT], input=rows.encode())
    fits = pl.read_csv(io.BytesIO(output), infer_schema_length=None, null_values="NA")
    return fits.with_columns(pl.col("midpoint") * 100 + REFERENCE_YEAR, pl.col("error") * 100)


def measure_median_seconds(function, repeat_count):
    seconds = []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start_time)
    return statistics.median(seconds)


@pytest.mark.parametrize("name", SCENARIOS)
def test_estimates_agree_with_glmer(name):
    table_count = 50
    simulation = simulate_tables(0, table_count, **SCENARIOS[name])
    expected = fit_with_glmer(simulation)
    tables = [simulation.select_table(index) for index in range(table_count)]
    seconds = measure_median_seconds(lambda: list(map(fit_logistic_curve, tables)), 5)
    fits = fit_logistic_curves(simulation.counts, simulation.table_indices, table_count)

    is_comparable = (fits.status == FitStatus.FITTED) & (expected["author_sd"].to_numpy() < MAX_AUTHOR_SD)
    differences = {
        column: np.abs(getattr(fits, column) - expected[column].to_numpy())[is_comparable]
        for column in ("midpoint", "slope", "author_sd")
    }
    width_ratios = (fits.midpoint_high - fits.midpoint_low) / (2 * 1.96 * expected["error"].to_numpy())
    print(
        f"\n{name}: {is_comparable.sum()} of {table_count} tables are comparable; median and maximum difference:",
        *(f"{column} {np.median(values):.2g}, {values.max():.2g};" for column, values in differences.items()),
        f"interval {np.nanmedian(width_ratios):.2f} times as wide as the delta method's;",
        f"{expected['seconds'].sum() / seconds:.0f} times as fast",
    )
    assert is_comparable.mean() > 0.9
    assert np.quantile(differences["midpoint"], 0.95) < 0.5
    assert np.quantile(differences["slope"], 0.95) < 0.02


@pytest.mark.parametrize("name", COVERAGE_SCENARIOS)
def test_intervals_cover_the_midpoint(name):
    simulation = simulate_tables(1, 4000, **COVERAGE_SCENARIOS[name])
    fits = fit_logistic_curves(simulation.counts, simulation.table_indices, 4000, slope_limits=False)
    coverage = np.mean((fits.midpoint_low <= simulation.midpoints) & (simulation.midpoints <= fits.midpoint_high))
    widths = fits.midpoint_high - fits.midpoint_low
    required_width = 2 * np.nanquantile(np.abs(fits.midpoint - simulation.midpoints), 0.95)
    print(
        f"\n{name}: coverage {coverage:.1%}; {np.isfinite(widths).mean():.0%} bounded; median width "
        f"{np.median(widths):.0f} years, where 95% of the errors span {required_width:.0f}"
    )
    assert coverage >= 0.9


@pytest.mark.parametrize("name", ["default", "sparse", "12 authors", "separated"])
def test_a_batch_of_500_tables(name):
    counts, table_indices, _ = simulate_tables(2, 500, **COVERAGE_SCENARIOS[name])

    def fit_batch():
        return fit_logistic_curves(counts, table_indices, 500, slope_limits=False)

    for thread_count in (1, 2):
        with limit_threads(thread_count):
            print(f"\n{name}, threads={thread_count}: {1000 * measure_median_seconds(fit_batch, 15):.1f} ms", end="")
    assert FitStatus.NOT_CONVERGED not in fit_batch().status


def measure_variation(corpus, directory, *options):
    arguments = ["--bases", EMOTIONS, "--collocates", "haber,tener", "--out", directory, *options]
    return measure_python("-m", "collodrift", "variation", corpus, *arguments)


def test_the_spanish_fit_agrees_with_glmer(unpack_corpus):
    result = collodrift.fit_variation(unpack_corpus("es"), bases=EMOTIONS, collocates="haber,tener")
    texts = result.texts
    new_counts = texts["tokens"] * (texts["collocate"] == "tener")
    counts = VariantCounts.from_arrays(new_counts, texts["tokens"] - new_counts, texts["year"], texts["unit"])
    expected = fit_with_glmer(SimulatedTables(counts, np.zeros(len(counts), int), None))
    columns = ("midpoint", "slope", "author_sd")
    print(f"\n{columns}: {result.fits.select(columns).row(0)}; glmer: {expected.select(columns).row(0)}")
    assert result.fits.select(columns).row(0) == pytest.approx(expected.select(columns).row(0), rel=1e-3)


@pytest.mark.timeout(3600)
def test_the_command_against_the_baseline(unpack_corpus, baseline, tmp_path, record_ratio):
    corpus = unpack_corpus("es")
    peer, default, with_pdf = measure_in_turns(
        partial(measure_python, baseline, corpus),
        partial(measure_variation, corpus, tmp_path / "svg"),
        partial(measure_variation, corpus, tmp_path / "pdf", "--figure-format", "pdf"),
    )
    record_ratio("es: variation", "the baseline", peer.seconds, default.seconds, "s")
    record_ratio("es: variation with a PDF figure", "the baseline", peer.seconds, with_pdf.seconds, "s")


@pytest.mark.timeout(3600)
def test_the_command_at_ten_times_the_size(unpack_corpus, scratch_directory, record_ratio):
    corpus = unpack_corpus("es")
    large_corpus = inputs.write_corpus(inputs.iter_copies(corpus, 10), scratch_directory / "corpus")
    small, large = measure_in_turns(
        partial(measure_variation, corpus, scratch_directory / "small"),
        partial(measure_variation, large_corpus, scratch_directory / "large"),
        rounds=3,
    )
    record_ratio("es: variation", "ten times the size", large.seconds, small.seconds, "s")
