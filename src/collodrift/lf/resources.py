"""The built-in linguistic resources, as tables."""

import polars as pl

from collodrift.lexicon.builtin import load_builtin_lexicon
from collodrift.lexicon.catalog import FUNCTIONS
from collodrift.lexicon.entries import Entry


def functions() -> pl.DataFrame:
    """List the 16 lexical functions of Espinosa-Anke et al. (2021).

    Returns
    -------
    polars.DataFrame
        The columns `label` (the function's number in the paper's data), `lf`, `gloss` and `example`.
    """
    rows = [(number, *function) for number, function in enumerate(FUNCTIONS)]
    return pl.DataFrame(rows, ["label", "lf", "gloss", "example"], orient="row")


def lexicon(language: str) -> pl.DataFrame:
    """Return the built-in, model-labelled lexicon of a language.

    Parameters
    ----------
    language
        "en", "es" or "pt".

    Returns
    -------
    polars.DataFrame
        The columns `lf`, `base` and `collocate`, as the option `lexicon` of other functions takes them.
    """
    return pl.DataFrame(load_builtin_lexicon(language), Entry._fields, orient="row")
