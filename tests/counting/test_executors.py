"""Counting on other threads, processes and machines."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from corpora import make_clauses, make_random_corpus, write_files
from count_oracle import assert_same_observations
from polars.testing import assert_frame_equal

import collodrift
from collodrift import _parallel
from collodrift.config import ExecutionConfig
from collodrift.counting.rescan import add_details


def start_cluster(worker_count):
    distributed = pytest.importorskip("distributed", reason="needs the extra [dask]")
    return distributed.LocalCluster(
        n_workers=worker_count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as local_cluster:
        yield local_cluster


def assert_same_results(actual, expected):
    for name in ("changes", "replacements", "shifts"):
        assert_frame_equal(getattr(actual, name), getattr(expected, name), check_exact=True)
    assert actual.run == expected.run


def test_two_workers_give_the_local_tables(run_cli, cluster, simulated, tracked):
    assert_same_results(collodrift.track(simulated[0], scheduler=cluster.scheduler_address), tracked)
    remote_output = run_cli("count", simulated[0], "--scheduler", cluster.scheduler_address).stdout
    assert remote_output == run_cli("count", simulated[0]).stdout


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, simulated, tracked, tmp_path):
    def run_and_exit_once(function, job):
        output = function(job)
        with contextlib.suppress(FileExistsError):
            (tmp_path / "killed").touch(exist_ok=False)
            os._exit(1)
        return output

    class FailingExecutor:
        def submit(self, function, job):
            return executor.submit(run_and_exit_once, function, job)

    with cluster.get_client() as client:
        executor = client.get_executor(pure=False)
        assert_same_results(collodrift.track(simulated[0], executor=FailingExecutor()), tracked)
    assert (tmp_path / "killed").exists()


def test_a_cluster_whose_workers_have_left_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(_parallel, "WORKER_TIMEOUT_SECONDS", 1)
    write_files(tmp_path, {"a.conllu": make_clauses("dar paso")})
    with start_cluster(1) as cluster, cluster.get_client() as client, ThreadPoolExecutor(1) as pool:
        blocking_task = client.submit(time.sleep, 5)  # keeps the job queued until the worker has left
        counting = pool.submit(collodrift.count, tmp_path, scheduler=cluster.scheduler_address)
        time.sleep(1)
        cluster.scale(0)
        with pytest.raises(collodrift.ClusterError, match="no worker"):
            counting.result(60)
        blocking_task.cancel()


def test_jobs_find_the_same_texts_damage_and_first_error_as_threads(tmp_path):
    text = make_random_corpus(1, 500)
    files = {"a.conllu": text + "1\tshort\n\n" + text, "b.conllu": make_random_corpus(2, 20), "c.conllu": ""}
    expected = add_details(collodrift.count(write_files(tmp_path, files)))
    with ThreadPoolExecutor(3) as pool:
        counts = add_details(collodrift.count(tmp_path, executor=pool), ExecutionConfig(executor=pool))
        assert counts.corpus == expected.corpus
        assert_same_observations(counts, expected)
        write_files(tmp_path, {"a.conllu": (text.encode() + b"\xff\n") * 2})
        line_number = text.count("\n") + 1
        with pytest.raises(collodrift.CorpusError, match=f"a.conllu:{line_number}: not UTF-8"):
            collodrift.count(tmp_path, executor=pool)


def test_calls_from_several_threads_agree(simulated, tracked):
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(collodrift.track, [simulated[2], simulated[2], simulated[0]]):
            assert_same_results(result, tracked)


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_child_processes_give_the_same_tables(simulated, tracked, method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_same_results(pool.apply_async(collodrift.track, [simulated[0]]).get(), tracked)
        assert_frame_equal(pool.apply_async(simulated[2].pairs).get(), simulated[2].pairs())
        with pytest.raises(collodrift.CorpusError, match="missing"):
            pool.apply_async(collodrift.count, ["missing"]).get()


def test_a_process_pool_serves_as_an_executor(simulated):
    with ProcessPoolExecutor(2) as pool:
        assert_frame_equal(collodrift.count(simulated[0], executor=pool).pairs(), simulated[2].pairs())


def test_the_library_prints_nothing(simulated, tmp_path, capfd):
    write_files(tmp_path, {"texts.csv": "file,genre\ncorpus,a\nother,b"})
    collodrift.track(simulated[2], metadata=tmp_path / "texts.csv").write(tmp_path / "results")
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize(
    "statement",
    [
        "collodrift.track(counts, permutations=10_000)",
        "collodrift.count(itertools.cycle(conllu.parse(open(sys.argv[1]).read(9000).rpartition('\\n\\n')[0])))",
    ],
    ids=["tracking", "an endless stream"],
)
def test_an_interrupt_stops_a_long_computation(simulated, statement):
    code = "import conllu, itertools, sys, collodrift; counts = collodrift.count(sys.argv[1], relations='window:9')"
    command = [sys.executable, "-c", f"{code}; print(flush=True); {statement}", simulated[0]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(2)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
