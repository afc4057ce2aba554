"""Measure the word accuracy of `normalize_spelling`, and how much modern text it changes.

Usage: python benchmarks/normalization.py [SHARED_DIRECTORY]
"""

import sys
import unicodedata
from pathlib import Path

import polars as pl

from collodrift import normalize_spelling
from collodrift.io.streams import open_decompressed
from collodrift.io.terminal import format_rows

DATA_SETS = {"es": "es-post-scriptum", "pt": "pt-post-scriptum", "de": "de-ridges"}
TREEBANKS = {"es": "es-ancora-gsd", "pt": "pt-bosque", "en": "en-ewt"}
TRAINING_SIZES = (0, 1_000, 50_000)


def read_pairs(path: Path, max_count: int | None = None) -> tuple[list[str], list[str]]:
    """Return the historical and the modern tokens, without the pairs of which one side is empty or punctuation."""
    lines = unicodedata.normalize("NFC", path.read_text(encoding="utf-8")).split("\n")
    rows = [line.split("\t") for line in lines]
    pairs = [row for row in rows if len(row) == 2 and all(any(map(str.isalnum, cell)) for cell in row)][:max_count]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def measure_accuracy(outputs: list[str], expected: list[str]) -> float:
    """Return the percentage of equal words, ignoring case."""
    return (
        100 * sum(left.lower() == right.lower() for left, right in zip(outputs, expected, strict=True)) / len(outputs)
    )


def main() -> None:
    shared = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2] / "shared"
    rows: list[list[object]] = [["language", "unchanged", *(f"{size:,} pairs" for size in TRAINING_SIZES)]]
    for language, name in DATA_SETS.items():
        historical, modern = read_pairs(shared / f"gold/normalization/{name}.dev.tsv")
        rows.append([language, measure_accuracy(historical, modern)])
        for size in TRAINING_SIZES:
            columns = read_pairs(shared / f"gold/normalization/{name}.train.tsv", size)
            train = pl.DataFrame(columns, ["historical", "modern"], orient="col") if size else None
            rows[-1].append(measure_accuracy(normalize_spelling(historical, language=language, train=train), modern))
    print(format_rows(rows), end="\n\n")

    rows = [["modern text", "words", "% unchanged"]]
    for language, name in TREEBANKS.items():
        with open_decompressed(shared / f"reference/{name}.conllu.zst") as stream:
            cells = (line.decode().split("\t") for line in stream)
            tokens = [row[1] for row in cells if row[0].isdigit()]
        words = [
            pair
            for pair in zip(normalize_spelling(tokens, language=language), tokens, strict=True)
            if pair[1].isalpha()
        ]
        rows.append([name, len(words), 100 * sum(output == token for output, token in words) / len(words)])
    print(format_rows(rows))


if __name__ == "__main__":
    main()
