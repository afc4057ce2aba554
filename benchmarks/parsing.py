"""Time `collodrift parse` against a plain `nlp.pipe` script, as whole processes on the same texts.

Usage: python benchmarks/parsing.py CORPUS MODEL [WORDS_PER_FILE]

CORPUS is a directory of CoNLL-U files. The texts are the FORM column of the start of each, a sentence on each line.
"""

import os
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from collodrift.io.streams import open_decompressed

DEFAULT_WORDS_PER_FILE = 5_000
BASELINE_SCRIPT = """
import pathlib, sys, spacy
nlp = spacy.load(sys.argv[2], exclude=sys.argv[3:])
lines = (line for path in pathlib.Path(sys.argv[1]).rglob("*.txt") for line in path.read_text("utf-8").splitlines())
for doc in nlp.pipe(lines):
    pass
"""


def write_plain_texts(corpus: Path, directory: Path, max_word_count: int) -> int:
    """Write the start of each corpus file as plain text, and return the number of words."""
    total_count = 0
    for path in sorted(corpus.rglob("*.conllu*")):
        sentences = []
        word_count = 0
        with open_decompressed(path) as stream:
            rows = (line.decode().split("\t") for line in stream)
            for _, sentence_rows in groupby(rows, lambda row: len(row) > 1):
                if forms := [row[1] for row in sentence_rows if row[0].isdigit()]:
                    sentences.append(" ".join(forms) + "\n")
                    word_count += len(forms)
                if word_count >= max_word_count:
                    break
        (directory / f"{path.name.partition('.conllu')[0]}.txt").write_text("".join(sentences), encoding="utf-8")
        total_count += word_count
    return total_count


def time_python(name: str, *arguments: str | Path) -> float:
    """Run a Python process, and print and return its elapsed seconds."""
    start_times = os.times()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    _, _, user_seconds, system_seconds, seconds = (
        stop - start for stop, start in zip(os.times(), start_times, strict=True)
    )
    print(f"{name}: {seconds:.1f} s, and {user_seconds + system_seconds:.1f} s of CPU", flush=True)
    return seconds


def main() -> None:
    corpus, model, *limit = sys.argv[1:]
    with tempfile.TemporaryDirectory() as directory:
        texts = Path(directory, "texts")
        texts.mkdir()
        word_count = write_plain_texts(Path(corpus), texts, int(limit[0]) if limit else DEFAULT_WORDS_PER_FILE)
        print(f"{word_count:,} words")
        out = Path(directory, "corpus")
        parse_seconds = time_python("parse", "-m", "collodrift", "parse", texts, "--model", model, "--out", out)
        for name, excluded in (("nlp.pipe", []), ("nlp.pipe without NER", ["ner"])):
            seconds = time_python(name, "-c", BASELINE_SCRIPT, texts, model, *excluded)
            print(f"  parse is {seconds / parse_seconds:.2f} times as fast", flush=True)


if __name__ == "__main__":
    main()
