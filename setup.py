"""Build the extension modules: ext/PACKAGE/NAME.pyx becomes collodrift.PACKAGE.NAME."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]


def make_extension(source: Path) -> Extension:
    return Extension(
        ".".join(["collodrift", *source.with_suffix("").parts[1:]]),
        [source.as_posix()],
        include_dirs=[source.parent.as_posix(), "ext"],
        depends=[header.as_posix() for header in source.parent.rglob("*.h")],
        extra_compile_args=FLAGS,
    )


setup(
    ext_modules=cythonize(
        [make_extension(source) for source in sorted(Path("ext").rglob("*.pyx"))],
        build_dir="build",
        include_path=["ext"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    )
)
