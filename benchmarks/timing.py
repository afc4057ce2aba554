"""Measure commands in fresh processes, and collect the ratios that `pytest benchmarks` prints."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple

# A fresh interpreter starts the command, because a child's peak memory includes that of the parent that forked it.
LAUNCHER_CODE = """
import os, resource, subprocess, sys, time
if core_count := int(sys.argv[1]):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:core_count])
start_time = time.perf_counter()
subprocess.run(sys.argv[2:], check=True)
peak_size = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start_time, peak_size / (1 << 20 if sys.platform == "darwin" else 1 << 10))
"""
MAX_PEER_SECONDS = 15


class Measurement(NamedTuple):
    seconds: float
    peak_mib: float
    output: str


class Ratio(NamedTuple):
    job: str
    peer: str
    peer_value: float
    value: float
    unit: str


def measure_command(*command, stdin=None, core_count=0):
    """Run a command once, on all cores unless `core_count` is given."""
    launcher = [sys.executable, "-c", LAUNCHER_CODE, str(core_count), *map(str, command)]
    process = subprocess.run(launcher, stdin=stdin, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    output, _, figures = process.stdout.rstrip().rpartition("\n")
    return Measurement(*map(float, figures.split()), output)


def measure_python(*arguments, **options):
    return measure_command(sys.executable, *arguments, **options)


def measure_first_call(*arguments):
    """Measure a script whose output ends with the seconds that it timed itself."""
    measurement = measure_python(*arguments)
    output, _, seconds = measurement.output.rpartition(" ")
    return measurement._replace(seconds=float(seconds), output=output)


def measure_in_turns(*measure_functions, rounds=5):
    """Return the median measurement of each function. They take turns, so that a change of load affects them alike."""
    measurements = [[measure() for measure in measure_functions] for _ in range(rounds)]
    return [statistics.median_low(column) for column in zip(*measurements, strict=True)]


def time_function(function, rounds):
    """Return the median seconds of a call in this process, and its last result."""
    durations = []
    while len(durations) < rounds and sum(durations) < MAX_PEER_SECONDS:
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations), result
