"""Builders of small corpora with periods, for the tests of tracking."""

import numpy as np
from corpora import make_clauses, write_files

import collodrift
from collodrift.config import CorpusConfig
from collodrift.tracking.config import TrackingConfig
from collodrift.tracking.inputs import load_inputs

PAIR_KEYS = ["base", "collocate"]


def write_corpus(directory, get_means, text_count=12, period_count=4, seed=0):
    """Write texts over a steady background. `get_means(period, text)` gives the mean count of each phrase."""
    rng = np.random.default_rng(seed)
    background = {f"v{index % 7} n{index}": 3 for index in range(60)}
    files = {}
    for period, text in np.ndindex(period_count, text_count):
        means = background | get_means(period, text)
        comments = "".join(f"# {key} = {means.pop(key)}\n" for key in ("author", "genre", "year") if key in means)
        clauses = make_clauses(*(f"{phrase} {rng.poisson(mean)}" for phrase, mean in means.items()))
        files[f"p{period + 1}/{text}.conllu"] = comments + clauses
    return write_files(directory, files)


def write_two_periods(directory, early_sentences, late_sentences):
    """Write 14 texts for each period, each with a few copies of the period's CoNLL-U sentences."""
    rng = np.random.default_rng(0)
    files = {}
    for period, text in np.ndindex(2, 14):
        background = make_clauses(*(f"v{index % 7} n{index} {rng.poisson(3)}" for index in range(40)))
        sentences = late_sentences if period else early_sentences
        files[f"p{period}/{text}.conllu"] = background + "".join(
            sentence * (1 + rng.poisson(2)) for sentence in sentences
        )
    return write_files(directory, files)


def get_replacement_means(period, _text):
    """haber miedo gives way to tener miedo at the third period."""
    return {"haber miedo" if period < 2 else "tener miedo": 4, "dar miedo": 2}


def get_rows(result, *columns):
    """Return some columns of the changes, by "collocate base"."""
    return {f"{row[1]} {row[0]}": row[2:] for row in result.changes.select(*PAIR_KEYS, *columns).iter_rows()}


def load_stage_inputs(corpus, **options):
    return load_inputs(corpus, CorpusConfig.from_arguments(options), TrackingConfig.from_arguments(options))


def count_strong_rows(corpus, **options):
    return len(collodrift.track(corpus, **options).changes.filter(evidence="strong"))
