"""Assemble report.html from the template, the style sheet, the scripts and the data."""

import base64
import hashlib
import re
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

import polars as pl

from collodrift.counting.counts import Counts
from collodrift.report.page.content import build_content
from collodrift.sampling.units import SamplingUnits

IMPORT_PATTERN = re.compile(r'^import \{[^}]*\} from "\./([\w.-]+)";\n', re.MULTILINE)
EXPORT_PATTERN = re.compile(r"^export ", re.MULTILINE)


def render_page(
    counts: Counts, units: SamplingUnits, run: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]
) -> str:
    """Return the HTML of the report. Its content security policy allows only its own script, and no request."""
    script = '"use strict";\n' + _bundle_module("main.js", set())
    return Template(_read_asset("page.html")).substitute(
        style=_read_asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        content=build_content(counts, units, run, tables).replace("<", "\\u003c"),
    )


def _bundle_module(name: str, visited_names: set[str]) -> str:
    """Concatenate an ES module after those that it imports. All top-level names share one scope."""
    if name in visited_names:
        return ""
    visited_names.add(name)
    source = _read_asset(name)
    dependencies = [_bundle_module(dependency, visited_names) for dependency in IMPORT_PATTERN.findall(source)]
    return "".join(dependencies) + EXPORT_PATTERN.sub("", IMPORT_PATTERN.sub("", source))


def _read_asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
