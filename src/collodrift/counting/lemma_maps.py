"""Read and apply tables that count one lemma as another."""

from collections.abc import Mapping

import polars as pl

from collodrift._arrays import Int32Array
from collodrift._typing import LemmaMap
from collodrift.io.table_reader import read_list
from collodrift.io.text import normalize_name, normalize_words

SOURCE_HEADERS = ("from", "old", "lemma", "variant", "source", "original", "old_lemma")
TARGET_HEADERS = ("to", "new", "target", "new_lemma")


def read_lemma_map(source: LemmaMap, *, keep_case: bool, encoding: str) -> dict[str, str]:
    """Return each listed lemma with the lemma at the end of its chain."""
    if isinstance(source, Mapping) and all(isinstance(value, str) for value in source.values()):
        source = pl.DataFrame(
            {"from": list(source), "to": list(source.values())}, dict.fromkeys(("from", "to"), pl.String)
        )
    table, header = read_list(source, 2, (*SOURCE_HEADERS, *TARGET_HEADERS), encoding=encoding)  # type: ignore[arg-type]
    columns = ("2", "1") if header and normalize_name(header[0] or "") in TARGET_HEADERS else ("1", "2")
    sources, targets = (normalize_words(table.get_strings(column), keep_case=keep_case) for column in columns)
    entries = pl.DataFrame({"source": sources, "target": targets})
    is_conflict = entries.select(pl.col("target") != pl.col("target").first().over("source")).to_series()
    table.raise_if_any(is_conflict, lambda row: f"{sources[row]!r} was given another lemma above")
    direct_map = {lemma: target for lemma, target in entries.iter_rows() if lemma != target}
    lemma_map = dict(zip(sources, targets, strict=True))
    for lemma, target in direct_map.items():
        visited = {lemma}
        while target in direct_map:
            if target in visited:
                table.raise_if_any(sources == lemma, lambda row: f"{sources[row]!r} is mapped in a cycle")
            visited.add(target)
            target = direct_map[target]
        lemma_map[lemma] = target
    return lemma_map


def compose_maps(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Return the map that has the effect of `first` and then `second`."""
    composed = dict(second) | {lemma: second.get(target, target) for lemma, target in first.items()}
    return {lemma: target for lemma, target in composed.items() if lemma != target}


def map_phrases(words: pl.Series, phrases: tuple[Int32Array, Int32Array], lemma_map: Mapping[str, str]) -> pl.Series:
    """Apply the map to `words`. `phrases` gives those that start with another word, whose parts are mapped singly."""
    phrase_ids, first_word_ids = phrases
    mapped_phrases = []
    for phrase, first_word in zip(words.gather(phrase_ids), words.gather(first_word_ids), strict=True):
        parts = [first_word, *phrase.removeprefix(first_word).split()]
        mapped_phrases.append(" ".join(lemma_map.get(part, part) for part in parts))
    mapped_words = words.replace(dict(lemma_map))
    return mapped_words.scatter(phrase_ids, mapped_phrases) if mapped_phrases else mapped_words
