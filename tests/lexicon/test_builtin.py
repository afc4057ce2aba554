import subprocess
import sys

import pytest

from collodrift.lexicon.builtin import BUILTIN_LANGUAGES, load_builtin_lexicon
from collodrift.lexicon.catalog import FUNCTIONS
from collodrift.lexicon.entries import normalize_text


@pytest.mark.parametrize("language", BUILTIN_LANGUAGES)
def test_entries_are_distinct_and_normalized_and_cover_every_function(language):
    entries = load_builtin_lexicon(language)
    assert len(set(entries)) == len(entries)
    assert all(word and word == normalize_text(word) for entry in entries for word in entry.pair)
    assert {entry.lf for entry in entries} == {function.name for function in FUNCTIONS}
    for function in FUNCTIONS:
        assert len({entry.collocate for entry in entries if entry.lf == function.name}) >= 25, function.name


def test_loading_imports_no_numerical_library():
    code = "import sys, collodrift.lexicon.builtin as module; module.load_builtin_lexicon('es'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "collodrift.lexicon.builtin" in modules
    assert {"torch", "polars", "numpy"}.isdisjoint(modules)
