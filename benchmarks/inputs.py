"""Corpora of other sizes and shapes, derived from a real one.

python benchmarks/inputs.py CORPUS COPY_COUNT    writes the enlarged corpus to standard output
"""

import csv
import re
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"
MARKER_BYTES = [*range(1, 9), *range(14, 32)]
SUFFIX_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789"
RARE_LEMMA_SHARE = 0.9
GREEK_PERIOD_WIDTH = 200


def read_compressed(path):
    with xopen(path, "rb", threads=0) as file:
        return file.read()


def list_files(corpus):
    return sorted(corpus.glob("*/*.conllu"))


def write_corpus(files, directory):
    """Write (period, name, content) triples into period directories, and return `directory`."""
    for period, name, content in files:
        (directory / period).mkdir(parents=True, exist_ok=True)
        (directory / period / name).write_bytes(content)
    return directory


def iter_unpacked_files(name):
    """Yield the files of a shared corpus. The Greek one gets numbered periods, and the label `obj` for `OBJ`."""
    directory = SHARED_DIRECTORY / "corpora" / name
    if name != "grc":
        for path in sorted(directory.glob("*/*.zst")):
            yield path.parent.name, path.stem, read_compressed(path)
        return
    with (directory / "metadata.tsv").open(encoding="utf-8") as file:
        years = {row["TLG"]: int(row["STARTDATE"]) for row in csv.DictReader(file, delimiter="\t")}
    for path in sorted(directory.glob("*.zst")):
        period_index = (years[path.name.partition(".")[0]] - min(years.values())) // GREEK_PERIOD_WIDTH
        yield str(period_index + 1), f"tlg{path.stem}", read_compressed(path).replace(b"\tOBJ\t", b"\tobj\t")


def mark_rare_lemmas(paths):
    """Return each file's content with a marker byte after each rare word, and "COPY" after the author."""
    cells = pl.first().str.splitn("\t", 4).struct.rename_fields(["id", "form", "lemma", "rest"]).struct.unnest()
    frames = [pl.DataFrame([path.read_text(encoding="utf-8").split("\n")]).select(cells) for path in paths]
    lemmas = pl.concat(frame["lemma"] for frame in frames).drop_nulls().value_counts().sort("count", "lemma")["lemma"]
    rare_lemmas = lemmas.head(int(RARE_LEMMA_SHARE * len(lemmas))).shuffle(seed=0)
    markers = [chr(MARKER_BYTES[index % len(MARKER_BYTES)]) for index in range(len(rare_lemmas))]
    marker = pl.col("lemma").replace_strict(rare_lemmas, markers, default="")
    first_cell = pl.col("id").str.replace(r"^(# author = .*)", "${1} COPY").str.replace_all(",", "")
    line = pl.concat_str(
        first_cell, pl.col("form") + marker, pl.col("lemma") + marker, "rest", separator="\t", ignore_nulls=True
    )
    return [frame.select(line.str.join("\n")).item().encode() for frame in frames]


def iter_copies(corpus, copy_count):
    """Yield so many copies of each file, by other authors.

    Each copy respells some rare lemmas, so that the vocabulary grows as the square root of the size (Heaps' law).
    """
    paths = list_files(corpus)
    contents = mark_rare_lemmas(paths)
    growth = np.sqrt(np.arange(copy_count + 1).clip(1)) - 1
    spelling_bounds = (len(MARKER_BYTES) / RARE_LEMMA_SHARE * growth).round().astype(int)
    for copy_index, (start, stop) in enumerate(pairwise(spelling_bounds)):
        divisions = (divmod(index, len(MARKER_BYTES)) for index in range(start, stop))
        suffixes = {MARKER_BYTES[marker_index]: SUFFIX_BYTES[suffix_index] for suffix_index, marker_index in divisions}
        translation = bytes.maketrans(bytes(suffixes), bytes(suffixes.values()))
        deleted_bytes = bytes(set(MARKER_BYTES) - set(suffixes))
        for path, content in zip(paths, contents, strict=True):
            copy = content.translate(translation, deleted_bytes).replace(b" COPY\n", b" c%d\n" % copy_index, 1)
            yield path.parent.name, f"{path.stem}-{copy_index}.conllu", copy


def iter_small_files(corpus, sentence_count):
    """Yield the corpus without comments, in files of `sentence_count` sentences."""
    for path in list_files(corpus):
        sentences = re.sub(rb"(?m)^#.*\n", b"", path.read_bytes()).strip().split(b"\n\n")
        for start in range(0, len(sentences), sentence_count):
            content = b"\n\n".join(sentences[start : start + sentence_count]) + b"\n\n"
            yield path.parent.name, f"{path.stem}-{start}.conllu", content


def iter_yearly_files(corpus, year_count):
    """Yield the corpus in small files, which are dealt out to one directory for each year."""
    for index, (_, _, content) in enumerate(iter_small_files(corpus, 100)):
        yield str(1400 + index % year_count), f"text{index}.conllu", content


if __name__ == "__main__":
    sys.stdout.buffer.writelines(content for _, _, content in iter_copies(Path(sys.argv[1]), int(sys.argv[2])))
