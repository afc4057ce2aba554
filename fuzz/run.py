"""Fuzz the scanner and the kernels that consume its output under AddressSanitizer and UBSan, guided by coverage.

python fuzz/run.py [SECONDS]     needs clang, and pip install .[test] atheris Cython setuptools

A finding ends the run with a non-zero status, and its input is kept in build/fuzz/.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import atheris

import collodrift

ROOT_DIRECTORY = Path(__file__).resolve().parents[1]
BUILD_DIRECTORY = ROOT_DIRECTORY / "build/fuzz"
DEFAULT_DURATION_SECONDS = 1800
# -fwrapv is one of Python's own flags. Cython calls functions through casts, as CPython's API requires.
COMPILER_FLAGS = (
    "-g -fwrapv -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=function,vptr -fno-sanitize-recover=all "
    "-DINITIAL_SLOT_BITS=2"
)
SEED_TEXT = (
    "# newdoc id = a\n# year = 1650\n# sent_id = 1\n1-2\tdel\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
    "1\tdio\tdar\tVERB\t_\tPerson=3\t0\troot\t_\t_\r\n2\tmiedo\tmiedo\tNOUN\t_\t_\t1\tobj\t_\t_\n"
    "2.1\tx\tx\tX\t_\t_\t_\t_\t1:obj\t_\n3\tvergüenza\tvergüenza_larguísima_𝔞\tNOUN\t_\t_\t2\tconj\t_\t_\n\n"
    "\ufeff# genre = law\n1\tse\tél\tPRON\t_\tReflex=Yes|Person=3\t2\texpl:pv\t_\t_\n"
    "2\tpuso\tponer\tVERB\t_\t_\t0\troot\t_\t_\n3\ten\ten\tADP\t_\t_\t4\tcase\t_\tNorm=em|SpaceAfter=No\n"
    "4\tDuda\tduda\tNOUN\t_\tNumber=Plur\t2\tobl\t_\t_\n5\t?\t?\tADJ\t_\t_\t4\tamod\t_\t_\n\n"
    "1\tἀνθρώπους\tἄνθρωπος\tNOUN\t_\t_\t2\tOBJ\t_\t_\n2\tἐδίδαξεν\tδιδάσκω\tVERB\t_\t_\t0\tPRED\t_\t_\n\n"
)
SEED_REPEAT_COUNTS = (1, 1, 2, 3, 40)  # the last exceeds the prefix from which the columns are detected


def build_package() -> None:
    """Copy the installed package, and replace its counting and tracking kernels with instrumented ones."""
    shutil.copytree(Path(collodrift.__file__).parent, BUILD_DIRECTORY / "lib/collodrift", dirs_exist_ok=True)
    for name in ("scan", "embeddings", "tracking"):
        shutil.copytree(ROOT_DIRECTORY / "ext" / name, BUILD_DIRECTORY / "ext" / name, dirs_exist_ok=True)
    for name in ("setup.py", "ext/_scan.pyx", "ext/_sparse.pyx"):
        shutil.copy2(ROOT_DIRECTORY / name, BUILD_DIRECTORY / name)
    environment = os.environ | {"CC": "clang", "LDSHARED": "clang -shared", "CFLAGS": COMPILER_FLAGS}
    environment["CCC_OVERRIDE_OPTIONS"] = "#O1"  # replaces the -O3 of setup.py, which is slow with the sanitizers
    command = [sys.executable, "setup.py", "-q", "build_ext", "--force", "--build-lib", "lib"]
    subprocess.run(command, cwd=BUILD_DIRECTORY, env=environment, check=True)


def write_seeds() -> None:
    (BUILD_DIRECTORY / "corpus").mkdir(exist_ok=True)
    for index, repeat_count in enumerate(SEED_REPEAT_COUNTS):
        options = bytes([0, 200 - index, 50 * index])
        (BUILD_DIRECTORY / f"corpus/seed{index}").write_bytes(options + SEED_TEXT.encode() * repeat_count)


def run_fuzzer(duration_seconds: int) -> int:
    environment = os.environ | {
        "LD_PRELOAD": str(Path(atheris.path(), "asan_with_fuzzer.so")),
        "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=32",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": os.pathsep.join(map(str, [BUILD_DIRECTORY / "lib", ROOT_DIRECTORY / "tests"])),
    }
    options = [f"-max_total_time={duration_seconds}", "-max_len=20000", "-timeout=600", "-print_final_stats=1"]
    command = [sys.executable, ROOT_DIRECTORY / "fuzz/target.py", "corpus", *options]
    return subprocess.run(command, cwd=BUILD_DIRECTORY, env=environment).returncode


if __name__ == "__main__":
    build_package()
    write_seeds()
    sys.exit(run_fuzzer(int(sys.argv[1]) if sys.argv[1:] else DEFAULT_DURATION_SECONDS))
