"""Measure how often the tracker is wrong, and how much it finds. Prints the tables of docs/accuracy.md.

python benchmarks/accuracy.py [SECTION ...]

The sections are the keys of SECTIONS.
"""

import sys
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from inputs import SHARED_DIRECTORY, iter_unpacked_files, write_corpus
from planting import permute_periods, plant_replacements

import collodrift
from collodrift.counting.rescan import add_details
from collodrift.sampling.authors import identify_authors
from collodrift.tracking import permutation_test

SEED = 5000  # no model was fitted and no constant chosen with it
SCRATCH_DIRECTORY = tempfile.TemporaryDirectory()
GREEK_WITH_AUTHORS = "grc with authors"
CORPUS_NAMES = ("es", "pt", "icepahc", "grc", GREEK_WITH_AUTHORS)
KEYS = ["base", "collocate"]
SHUFFLE_COUNT = 10
SPLIT_COUNT = 2
REFUTING_RATE = 0.1
ABLATIONS = {
    "none": {"PEAK_WEIGHT": permutation_test.PEAK_WEIGHT},
    "exchange bonus": {"MAX_EXCHANGE_RATIO": 0},
    "witness prior": {"UNIT_COUNT_WEIGHT": 0},
    "family prior": {"FAMILY_WEIGHT": 0},
    "peaks": {"PEAK_WEIGHT": 0},
    "doubling of q": {"FDR_INFLATION_FACTOR": 1},
}


@cache
def load_counts(name):
    if name == GREEK_WITH_AUTHORS:
        counts = load_counts("grc")
        authors = pl.read_csv(SHARED_DIRECTORY / "corpora/grc/metadata.tsv", separator="\t", quote_char=None)
        texts = counts.texts().select("file", TLG=pl.col("file").str.extract(r"tlg([^.]+)"))
        return counts.grouped(metadata=texts.join(authors, on="TLG").select("file", author="AUTHOR_STANDARD"))
    if name == "grc":
        return add_details(collodrift.count(write_corpus(iter_unpacked_files(name), Path(SCRATCH_DIRECTORY.name))))
    return add_details(collodrift.count(SHARED_DIRECTORY / "corpora" / name))


def track_strong_rows(corpus, **options):
    return collodrift.track(corpus, **options).changes.filter(evidence="strong")


def measure_shuffled():
    """Count the strong rows with the true periods, and with periods permuted among the authors."""
    for name in CORPUS_NAMES:
        counts = load_counts(name)
        rng = np.random.default_rng(SEED)
        false_counts = []
        for _ in range(SHUFFLE_COUNT):
            periods = [f"p{index + 1}" for index in permute_periods(counts, rng)]
            metadata = counts.texts().select("text", period=pl.Series(periods))
            false_counts.append(len(track_strong_rows(counts, metadata=metadata)))
        rows = track_strong_rows(counts)
        yield {
            "corpus": name,
            "strong": len(rows),
            "collocations": len(rows.filter(category="collocation")),
            "with_successor": len(rows.drop_nulls("replacement_score")),
            "shuffled_mean": float(np.mean(false_counts)),
            "shuffled_max": max(false_counts),
        }


def split_authors(counts, rng):
    """Return the counts of two halves, to which the authors of each period are dealt in random order."""
    texts = counts.texts()
    authors = identify_authors(texts["author"].to_list())
    authors = np.where(authors < 0, authors.max() + 1 + np.arange(len(authors)), authors)
    _, first_texts, author_index = np.unique(authors, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(first_texts)), counts.timeline.period_index[first_texts]))
    metadata = texts.select("file", half=pl.Series(np.argsort(order)[author_index] % 2))
    return [counts.grouped(metadata=metadata, where=f"half={half}") for half in (0, 1)]


def iter_refutations(tracked, other):
    """Yield whether `other` uses each strong lost or emerged pair of `tracked` where it should be absent."""
    tracked_sizes, other_sizes = (dict(half.totals().select("period", "words").rows()) for half in (tracked, other))
    other_pairs = other.pairs()
    periods = tracked.periods
    for row in track_strong_rows(tracked).filter(pl.col("type").str.contains("lost|emerged")).iter_rows(named=True):
        is_birth = row["type"] == "emerged"
        absent_periods = (
            periods[: periods.index(row["first_period"])]
            if is_birth
            else periods[periods.index(row["last_period"]) + 1 :]
        )
        rate = row["frequency"] / sum(size for period, size in tracked_sizes.items() if period not in absent_periods)
        uses = other_pairs.filter(pl.col("period").is_in(absent_periods), base=row["base"], collocate=row["collocate"])
        yield uses["frequency"].sum() >= REFUTING_RATE * rate * sum(other_sizes.get(name, 0) for name in absent_periods)


def measure_halves():
    rng = np.random.default_rng(SEED)
    for split in range(SPLIT_COUNT):
        refutations = []
        for name in ("es", "pt"):
            first, second = split_authors(load_counts(name), rng)
            refutations += [*iter_refutations(first, second), *iter_refutations(second, first)]
        yield {"split": split + 1, "lost_or_emerged": len(refutations), "refuted": sum(refutations)}


def score_planted(counts, planted):
    """Return the recall, the share of right successors among the found pairs, and the share of false strong rows."""
    result = collodrift.track(counts)
    strong_rows = result.changes.filter(evidence="strong")
    successors = result.replacements.filter(rank=1, role="successor").select(*KEYS, proposal="new_collocate")
    found = planted.truth.join(strong_rows, on=KEYS).join(successors, on=KEYS, how="left")
    changed = pl.concat([planted.truth.select(KEYS), planted.truth.select("base", collocate="new_collocate")])
    well_attested = planted.truth.join(result.changes, on=KEYS).filter(
        pl.col("frequency") >= 25, pl.col("witnesses") >= 10
    )
    return {
        "planted": len(planted.truth),
        "found": len(found),
        "right_successor": int(found["proposal"].eq_missing(found["new_collocate"]).sum()),
        "well_attested": len(well_attested),
        "well_attested_found": len(well_attested.filter(evidence="strong")),
        "strong": len(strong_rows),
        "false": len(strong_rows.join(changed, on=KEYS, how="anti")),
    }


@cache
def load_planted(name):
    with tempfile.TemporaryDirectory() as directory:
        rng = np.random.default_rng(SEED)
        planted = plant_replacements(load_counts(name), Path(directory), rng, invent_old_verb=True)
        return add_details(collodrift.count(directory, metadata=planted.metadata)), planted


def measure_planted():
    for name in CORPUS_NAMES:
        yield {"corpus": name, **score_planted(*load_planted(name))}


def measure_ablations():
    """Remove one part of the permutation test at a time."""
    for part, constants in ABLATIONS.items():
        with patch.multiple(permutation_test, **constants):
            scores = pl.DataFrame(score_planted(*load_planted(name)) for name in ("es", "pt")).sum()
            real_count = sum(len(track_strong_rows(load_counts(name))) for name in ("es", "pt"))
        yield {
            "removed": part,
            **scores.select("planted", "found", "strong", "false").row(0, named=True),
            "real": real_count,
        }


def measure_known_changes():
    known_changes = pl.read_csv(Path(__file__).with_name("labels") / "known_changes.tsv", separator="\t")
    for name in ("es", "pt"):
        first_rows = collodrift.track(load_counts(name)).replacements.filter(rank=1)
        rows = known_changes.filter(corpus=name).join(first_rows, on=KEYS, how="left")
        is_first = rows["new_collocate"] == rows["new_collocate_right"]
        yield {
            "corpus": name,
            "known": len(rows),
            "first": is_first.sum(),
            "as_successor": (is_first & (rows["role"] == "successor")).sum(),
            "other_first": (~is_first).sum(),
        }


SECTIONS = {
    "shuffled": measure_shuffled,
    "halves": measure_halves,
    "planted": measure_planted,
    "ablations": measure_ablations,
    "known": measure_known_changes,
}

if __name__ == "__main__":
    pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_formatting="ASCII_MARKDOWN", tbl_hide_column_data_types=True)
    for section in sys.argv[1:] or SECTIONS:
        print(section, pl.DataFrame(list(SECTIONS[section]())), flush=True)
