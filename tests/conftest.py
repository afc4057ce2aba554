import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import collodrift
from collodrift.cli.main import cli
from collodrift.counting.rescan import add_details

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # torch's threads would spin against the other workers
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The directory of real corpora and gold data beside the repository."""
    directory = Path(__file__).parents[2] / "shared"
    if not (directory / "corpora").is_dir():
        pytest.skip("needs the real corpora and gold data in ../shared")
    return directory


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """The path, the truth table and the detailed counts of a simulated corpus."""
    directory = tmp_path_factory.mktemp("simulated")
    truth = collodrift.simulate(directory, seed=11)
    return directory / "corpus.conllu", truth, add_details(collodrift.count(directory / "corpus.conllu"))


@pytest.fixture(scope="session")
def tracked(simulated):
    """The result of tracking the simulated corpus."""
    return collodrift.track(simulated[2])


@pytest.fixture
def run_cli():
    """A function that runs a command and asserts its exit status."""

    def invoke(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(cli, [str(argument) for argument in arguments], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
