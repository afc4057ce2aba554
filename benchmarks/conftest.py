"""The corpora of the benchmarks, and the table of ratios that ends a run."""

import functools
import shutil

import pytest
from inputs import SHARED_DIRECTORY, iter_unpacked_files, write_corpus
from timing import Ratio, time_function

RATIOS = []


@pytest.fixture(scope="session")
def shared():
    if not SHARED_DIRECTORY.is_dir():
        pytest.skip("needs the corpora and the baseline in ../shared")
    return SHARED_DIRECTORY


@pytest.fixture(scope="session")
def baseline(shared):
    return shared / "baselines/polars_baseline.py"


@pytest.fixture(scope="session")
def unpack_corpus(shared, tmp_path_factory):
    """A function that returns the directory of an unpacked corpus, given its name."""
    directory = tmp_path_factory.mktemp("corpora")
    yield functools.cache(lambda name: write_corpus(iter_unpacked_files(name), directory / name))
    shutil.rmtree(directory)


@pytest.fixture(scope="session")
def corpus(unpack_corpus):
    return unpack_corpus("pt")


@pytest.fixture
def scratch_directory(tmp_path):
    """A directory that is removed after the test, for inputs of several gigabytes."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture
def record_ratio():
    """A function that adds a row to the final table. Its arguments are the fields of `Ratio`."""
    return lambda *fields: RATIOS.append(Ratio(*fields))


@pytest.fixture
def compare_timings(benchmark, record_ratio):
    """A function that times collodrift and each peer in this process, and returns their results by name."""

    def compare(job, function, peers, rounds=5):
        results = {"collodrift": benchmark.pedantic(function, rounds=2 * rounds - 1, warmup_rounds=1)}
        for name, peer in peers.items():
            seconds, results[name] = time_function(peer, rounds)
            record_ratio(job, name, seconds, benchmark.stats["median"], "s")
        return results

    return compare


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("job, peer, the peer's figure, collodrift's figure, and their ratio")
    for job, peer, peer_value, value, unit in RATIOS:
        figures = f"{peer_value:9.3f} {unit:4}{value:9.3f} {unit:4}{peer_value / value:8.2f}×"
        terminalreporter.line(f"{job:44}{peer:26}{figures}")
