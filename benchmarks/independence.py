"""Count the strong rows of real corpora whose texts are split into anonymous chapters, or copied.

python benchmarks/independence.py CORPUS_DIRECTORY [FIRST_SEED]
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

import collodrift

PERMUTATION_COUNT = 4
# The number of chapters of each text, and the share of the chapters that are copied.
VARIANTS = ((3, 0), (10, 0), (40, 0), (400, 0), (1, 0.5))


def write_chapters(corpus, texts, directory, chapter_count, copy_share, rng):
    """Write the chapters under opaque names and without comments. Returns each file's index into `texts`."""
    text_indices = {}
    for text_index, name in enumerate(texts["file"]):
        with xopen(corpus / name, "rb", threads=0) as file:
            sentences = re.sub(rb"\n#[^\n]*", b"", b"\n" + file.read()).strip().split(b"\n\n")
        step = -(-len(sentences) // chapter_count)
        for start in range(0, len(sentences), step):
            for _ in range(1 + 2 * (rng.random() < copy_share)):
                file_name = f"x{rng.integers(1 << 60):x}.conllu"
                (directory / file_name).write_bytes(b"\n\n".join(sentences[start : start + step]) + b"\n\n")
                text_indices[file_name] = text_index
    return text_indices


def count_strong_rows(counts, text_indices, periods):
    metadata = pl.DataFrame({"file": list(text_indices), "period": periods[list(text_indices.values())]})
    result = collodrift.track(counts, metadata=metadata)
    return result.run["relations"]["verb-object"]["strong"], len(result.units)


def main(corpus, seed):
    texts = collodrift.count(corpus).texts()
    periods = texts["period"].to_numpy().astype(str)
    rng = np.random.default_rng(seed)
    for chapter_count, copy_share in VARIANTS:
        with tempfile.TemporaryDirectory() as directory:
            text_indices = write_chapters(corpus, texts, Path(directory), chapter_count, copy_share, rng)
            collodrift.count(directory).save(Path(directory, "all.counts"))
            counts = collodrift.count(Path(directory, "all.counts"))
            true_count, unit_count = count_strong_rows(counts, text_indices, periods)
            false_counts = [
                count_strong_rows(counts, text_indices, rng.permutation(periods))[0] for _ in range(PERMUTATION_COUNT)
            ]
        print(
            f"{corpus.name}: {chapter_count} chapters, {copy_share:.0%} copied: {len(text_indices):,} files, "
            f"{unit_count} units, {true_count:,} strong rows; with permuted dates {false_counts}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
