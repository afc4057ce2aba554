"""A plain-Python reader and counter that shares no code with the scanner, and a comparison of two `Counts`."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np

from collodrift.concordance.sentences import get_sentences
from collodrift.counting.annotation import TagClass
from collodrift.counting.records import CONTEXT_DTYPE, FORM_FIELDS, NEIGHBOR_FIELDS, concatenate_records
from collodrift.counting.rescan import add_details

WORD_FIELDS = ("head", "dependent", *FORM_FIELDS, *NEIGHBOR_FIELDS)


class Word(NamedTuple):
    lemma: str
    tag: str
    head: int
    label: str


def parse_sentences(text):
    """Return the undamaged sentences of ten-column CoNLL-U, and the number of occurrences of each kind of damage."""
    sentences = []
    damage = Counter()
    for rows in split_sentences(text, damage):
        bad_rows = [row for number, row in enumerate(rows, 1) if len(row) < 10 or parse_integer(row[0]) != number]
        if bad_rows:
            damage["short_line" if len(bad_rows[0]) < 10 else "misnumbered"] += 1
            continue
        sentences.append([])
        for number, row in enumerate(rows, 1):
            head = parse_integer(row[6])
            if head is None or head == number or head > len(rows):
                damage["bad_head"] += 1
                head = 0
            sentences[-1].append(Word(unicodedata.normalize("NFC", row[2].strip().lower()), row[3], head, row[7]))
    return sentences, damage


def split_sentences(text, damage):
    rows = []
    for line in [*text.split("\n"), ""]:
        if line.startswith("#") or re.match(r"\d+[-.]\d", line):
            continue
        cells = line.split("\t")
        restarts_numbering = bool(rows) and parse_integer(cells[0]) == 1
        if restarts_numbering:
            damage["no_blank_line"] += 1
        if rows and (restarts_numbering or not line.strip()):
            yield rows
            rows = []
        if line.strip():
            rows.append(cells)


def parse_integer(cell):
    return int(cell) if re.fullmatch(r" *\d{1,9} *", cell) else None


def iter_arcs(sentences):
    """Yield the head and the dependent of each arc."""
    for words in sentences:
        yield from ((words[word.head - 1], word) for word in words if word.head)


def count_arcs(sentences, head_tag, label, dependent_tag):
    """Count the (dependent, head) lemmas of a pattern."""
    return Counter(
        (dependent.lemma, head.lemma)
        for head, dependent in iter_arcs(sentences)
        if (head.tag, dependent.label.split(":")[0], dependent.tag) == (head_tag, label, dependent_tag)
    )


def count_neighbors(sentences, window, collocate_tag, base_tag):
    """Count the (base, collocate) lemmas at a distance of at most `window` words."""
    frequencies = Counter()
    for words in sentences:
        for index, base in enumerate(words):
            for collocate in words[max(index - window, 0) : index] + words[index + 1 : index + window + 1]:
                if (base.tag, collocate.tag) == (base_tag, collocate_tag):
                    frequencies[base.lemma, collocate.lemma] += 1
    return frequencies


def export_observations(counts, *, with_sentences=True):
    """Return every array of the detailed counts by name, with words as strings and unordered records sorted."""
    counts = add_details(counts)
    details = counts.details
    words = np.array([*counts.vocabulary.words, None])
    contexts = concatenate_records(details.contexts, CONTEXT_DTYPE)
    record_arrays = {"context": np.sort(contexts)}
    arrays = {"annotation names": [*details.tags.names, *details.labels.names]}
    word_ids, tag_classes = divmod(details.lemmas.columns, len(TagClass))
    arrays["lemmas"] = [*details.lemmas.row_starts, *words[word_ids], *tag_classes, *details.lemmas.counts]
    matrices = {"tags": details.tags.by_document, "labels": details.labels.by_document}
    if with_sentences:
        arrays["sentences"] = get_sentences(counts, counts.get_pairs(counts.relations[0]).tokens)
    for relation in counts.relations:
        pairs = counts.get_pairs(relation)
        matrices[relation] = pairs.by_document
        record_arrays[f"{relation} token"] = pairs.tokens
        arrays[f"{relation} pairs"] = words[np.array([pairs.base, pairs.collocate, pairs.collocate_word])]
    for name, records in record_arrays.items():
        for field in records.dtype.names:
            arrays[f"{name} {field}"] = words[records[field]] if field in WORD_FIELDS else records[field]
    for name, matrix in matrices.items():
        arrays[f"{name} matrix"] = np.concatenate([matrix.row_starts, matrix.columns, matrix.counts])
    return arrays


def assert_same_observations(actual, expected, *, with_sentences=True):
    actual_arrays = export_observations(actual, with_sentences=with_sentences)
    expected_arrays = export_observations(expected, with_sentences=with_sentences)
    assert actual_arrays.keys() == expected_arrays.keys()
    for name, array in expected_arrays.items():
        if isinstance(array, list):
            assert actual_arrays[name] == array, name
        else:
            np.testing.assert_array_equal(actual_arrays[name], array, name)
