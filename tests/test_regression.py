"""Compare the full output for one simulated corpus with the files in data/regression.

After an intended change of the method, run this module as a script to rewrite them.
"""

import gzip
import tempfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import collodrift

REGRESSION_DIRECTORY = Path(__file__).parent / "data" / "regression"
TABLE_NAMES = ("changes", "replacements", "shifts")


def write_results(output_directory):
    collodrift.simulate(output_directory, seed=5, sentences=80_000, texts=80, periods=5, changes=60)
    collodrift.track(output_directory / "corpus.conllu").write(output_directory)
    return output_directory


@pytest.fixture(scope="module")
def results_directory(tmp_path_factory):
    return write_results(tmp_path_factory.mktemp("regression"))


@pytest.mark.parametrize("name", TABLE_NAMES)
def test_tables_equal_the_regression_files(results_directory, name):
    actual, expected = (
        pl.read_csv(path, separator="\t", infer_schema_length=None)
        for path in (results_directory / f"{name}.tsv", REGRESSION_DIRECTORY / f"{name}.tsv.gz")
    )
    # The last printed digit of a similarity depends on the BLAS kernel.
    assert_frame_equal(actual, expected, abs_tol=0.0021)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        write_results(Path(directory))
        for table_name in TABLE_NAMES:
            content = Path(directory, f"{table_name}.tsv").read_bytes()
            (REGRESSION_DIRECTORY / f"{table_name}.tsv.gz").write_bytes(gzip.compress(content, mtime=0))
