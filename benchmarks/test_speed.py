"""The headline figures, as ratios in one run. Every call is the first in a fresh process.

pytest benchmarks/test_speed.py -k "not billion"

The assertions check that both sides did the same job. None is about time.
"""

import os
import subprocess
import sys
from functools import partial

import inputs
import pytest
from timing import measure_command, measure_first_call, measure_in_turns, measure_python

pytestmark = [pytest.mark.skipif(os.name != "posix", reason="measures with getrusage"), pytest.mark.timeout(3600)]
for_each_corpus = pytest.mark.parametrize("name", ["pt", "es", "grc"])

COUNT_CODE = """
import sys, time
from collodrift import count
start_time = time.perf_counter()
table = count(sys.argv[1], relations="VERB/obj/NOUN").pairs()
seconds = time.perf_counter() - start_time
print(table["frequency"].sum(), seconds)
"""
READ_CODE = """
import functools, pathlib, sys, time
from collodrift._parallel import map_parallel
def read_file(path):
    with path.open("rb", buffering=0) as file:
        return sum(iter(functools.partial(file.readinto, bytearray(1 << 17)), 0))
start_time = time.perf_counter()
print(sum(map_parallel(read_file, list(pathlib.Path(sys.argv[1]).glob("*/*")))), time.perf_counter() - start_time)
"""
CAT_SCRIPT = 'find "$0" -type f -exec cat {} + > /dev/null'
BILLION_WORD_COPY_COUNT = 180


def measure_track(corpus, directory, *options, **process_options):
    arguments = ["-m", "collodrift", "track", corpus, "--out", directory / "results", *options]
    return measure_python(*arguments, **process_options)


def read_changes(directory):
    return (directory / "results/changes.tsv").read_text(encoding="utf-8")


def compare_with_baseline(job, corpus, directory, baseline, record_ratio, rounds):
    peer, track = measure_in_turns(
        partial(measure_python, baseline, corpus), partial(measure_track, corpus, directory), rounds=rounds
    )
    record_ratio(job, "the baseline", peer.seconds, track.seconds, "s")
    record_ratio(f"{job}, peak memory", "the baseline", peer.peak_mib, track.peak_mib, "MiB")
    assert (directory / "results/report.html").exists()


@for_each_corpus
def test_count(name, unpack_corpus, baseline, record_ratio):
    corpus = unpack_corpus(name)
    peer, reading, count = measure_in_turns(
        partial(measure_first_call, baseline, corpus, "--count"),
        partial(measure_first_call, "-c", READ_CODE, corpus),
        partial(measure_first_call, "-c", COUNT_CODE, corpus),
    )
    record_ratio(f"{name}: count(...).pairs()", "the baseline's counting", peer.seconds, count.seconds, "s")
    record_ratio(f"{name}: count(...).pairs()", "only reading the bytes", reading.seconds, count.seconds, "s")
    # The baseline also counts the words that have no lemma.
    assert int(count.output) == pytest.approx(int(peer.output), rel=0.01 if name == "grc" else 0)


@for_each_corpus
def test_track(name, unpack_corpus, tmp_path, baseline, record_ratio):
    compare_with_baseline(f"{name}: track", unpack_corpus(name), tmp_path, baseline, record_ratio, rounds=5)


@for_each_corpus
def test_track_at_ten_times_the_size(name, unpack_corpus, scratch_directory, baseline, record_ratio):
    corpus = inputs.write_corpus(inputs.iter_copies(unpack_corpus(name), 10), scratch_directory / "corpus")
    compare_with_baseline(f"{name} × 10: track", corpus, scratch_directory, baseline, record_ratio, rounds=3)


@pytest.mark.parametrize("name", ["pt", "es"])
def test_track_from_zstd(name, unpack_corpus, shared, tmp_path, record_ratio):
    plain, compressed = measure_in_turns(
        partial(measure_track, unpack_corpus(name), tmp_path / "plain"),
        partial(measure_track, shared / "corpora" / name, tmp_path / "zstd"),
    )
    record_ratio(f"{name}: track from zstd", "from plain files", plain.seconds, compressed.seconds, "s")
    assert read_changes(tmp_path / "plain") == read_changes(tmp_path / "zstd")


@for_each_corpus
@pytest.mark.skipif(sys.platform != "linux", reason="sets the processor affinity")
def test_track_on_two_cores(name, unpack_corpus, tmp_path, record_ratio):
    one_core, two_cores = measure_in_turns(
        *(partial(measure_track, unpack_corpus(name), tmp_path / str(count), core_count=count) for count in (1, 2))
    )
    record_ratio(f"{name}: track on two cores", "on one core", one_core.seconds, two_cores.seconds, "s")
    serial_seconds = 2 * two_cores.seconds - one_core.seconds  # by Amdahl's law
    record_ratio(f"{name}: serial part of track", "all of it on one core", one_core.seconds, serial_seconds, "s")
    assert read_changes(tmp_path / "1") == read_changes(tmp_path / "2")


def test_help(record_ratio):
    peer, command = measure_in_turns(
        partial(measure_python, "-c", "import numpy"), partial(measure_python, "-m", "collodrift", "--help")
    )
    record_ratio("--help", "import numpy", peer.seconds, command.seconds, "s")
    assert "track" in command.output


def test_small_files(unpack_corpus, scratch_directory, record_ratio):
    corpus = inputs.write_corpus(inputs.iter_small_files(unpack_corpus("es"), 2), scratch_directory)
    cat, count = measure_in_turns(
        partial(measure_command, "sh", "-c", CAT_SCRIPT, corpus),
        partial(measure_first_call, "-c", COUNT_CODE, corpus),
        rounds=3,
    )
    record_ratio("es in 105,884 files: count(...).pairs()", "cat", cat.seconds, count.seconds, "s")
    assert count.output == measure_first_call("-c", COUNT_CODE, unpack_corpus("es")).output


def test_track_a_window(unpack_corpus, tmp_path, record_ratio):
    track = measure_track(unpack_corpus("es"), tmp_path, "--relation", "window:5")
    record_ratio(f"es: track window:5 in {track.seconds:.0f} s", "the target", 2048, track.peak_mib, "MiB")
    assert "strong" in read_changes(tmp_path)


def test_track_a_billion_words(unpack_corpus, scratch_directory, record_ratio):
    generator_command = [sys.executable, inputs.__file__, unpack_corpus("es"), str(BILLION_WORD_COPY_COUNT)]
    with subprocess.Popen(generator_command, stdout=subprocess.PIPE) as generator:
        track = measure_track("-", scratch_directory, stdin=generator.stdout)
    record_ratio(f"a billion words: track in {track.seconds:.0f} s", "the target", 4096, track.peak_mib, "MiB")
    assert "1,005,407,460 words" in track.output
