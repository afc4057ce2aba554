"""A corpus in which tener replaces haber along known curves."""

import math
import random

import polars as pl
from corpora import make_sentence, write_files

MIDPOINTS = {"miedo": 1600, "temor": 1600, "pena": 1600, "gana": 1400}  # for an average determiner
EMOTIONS = list(MIDPOINTS)
SLOPE = 1.5
DETERMINER_EFFECT = 1.0
DETERMINER_SHARE = 0.3


def write_example_corpus(directory):
    """Write a text every ten years, two by each author. Returns a frame with a row for each token."""
    rng = random.Random(3)
    author_effects = [rng.gauss(0, 0.5) for _ in range(100)]
    rows = []
    texts = {}
    for year in range(1200, 1900, 10):
        author = year // 20
        text = f"# year = {year}\n# author = Author {author}\n# genre = {rng.choice(['letter', 'novel', 'novel'])}\n"
        for base in rng.choices([*EMOTIONS, "casa"], k=rng.choice([15, 30, 90])):
            has_determiner = rng.random() < DETERMINER_SHARE
            logit = SLOPE * (year - MIDPOINTS.get(base, 1300)) / 100 + author_effects[author]
            logit += DETERMINER_EFFECT * (has_determiner - DETERMINER_SHARE)
            collocate = "tener" if rng.random() < 1 / (1 + math.exp(-logit)) else "haber"
            if rng.random() < (year - 1200) / 3000:
                collocate = "sentir"
            determiner = ["el DET 2 det"] if has_determiner else []
            text += make_sentence(f"{collocate} VERB 0 root", f"{base} NOUN 1 obj", *determiner)
            rows.append((year, author, base, collocate, has_determiner))
        texts[f"{year}.conllu"] = text
    write_files(directory, texts)
    return pl.DataFrame(rows, ["year", "author", "base", "collocate", "has_determiner"], orient="row")
