"""Read a gold standard from the multiword expressions that are annotated in a corpus, as in PARSEME's .cupt files."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import polars as pl

from collodrift._options import format_option
from collodrift.association.gold import PAIR_COLUMNS
from collodrift.config import CorpusConfig
from collodrift.corpus.discovery import Inputs
from collodrift.corpus.reader import Sentence, iter_sentences
from collodrift.corpus.schemes import WILDCARD
from collodrift.corpus.sources import Source
from collodrift.corpus.tagsets import normalize_tag
from collodrift.counting.counts import Counts
from collodrift.counting.loader import load_counts
from collodrift.counting.relations import Relation, parse_relation
from collodrift.exceptions import CorpusError
from collodrift.io.atomic import convert_write_errors
from collodrift.io.text import normalize_words

MWE_COLUMN = "PARSEME:MWE"
NO_EXPRESSION = "*"
UNSPECIFIED = "_"
NEGATIVE_CATEGORY = "notmwe"
CODE_PATTERN = re.compile(r"(?:^|;)(\d+)(?::([^;]*))?(?=$|;)")  # an expression's number, and its optional category
PAIR_KEYS = ["relation", *PAIR_COLUMNS]


class AnnotatedSentence(NamedTuple):
    """A sentence with the content of each word's annotation cell."""

    sentence: Sentence
    column_names: Sequence[str]
    codes: list[str]
    has_mwe_column: bool  # False if `codes` come from the last column instead

    @property
    def is_unspecified(self) -> bool:
        return self.has_mwe_column and set(self.codes) == {UNSPECIFIED}


class CorpusAnnotations(NamedTuple):
    """The gold standard of an annotated corpus."""

    gold_pairs: pl.DataFrame  # relation, base and collocate; a row for each occurrence
    incomplete_files: list[Source]  # the files that contain unannotated sentences


def read_annotations(counts: Counts) -> CorpusAnnotations:
    """Read the annotated pairs of each counted relation from the files of `counts`."""
    relations = {name: parse_relation(name) for name in counts.relations}
    rows = []
    incomplete_files = []
    for source in counts.corpus.sources:
        has_unspecified_sentence = has_asterisk = has_mixed_sentence = False
        for item in _iter_sentences(counts, source):
            has_unspecified_sentence |= item.is_unspecified
            has_asterisk |= NO_EXPRESSION in item.codes
            has_mixed_sentence |= UNSPECIFIED in item.codes and not item.is_unspecified
            for members in _group_expressions(item.codes):
                for name, relation in relations.items():
                    rows += [(name, *pair) for pair in _extract_pairs(item.sentence, members, relation)]
        # A file that has "_" beside its expressions, and no "*" at all, writes "_" for words outside an expression.
        if has_unspecified_sentence and (has_asterisk or not has_mixed_sentence):
            incomplete_files.append(source)
    if not rows:
        raise CorpusError(
            f"{counts.corpus.sources[0]}: no {' or '.join(relations)} pair is annotated in the column {MWE_COLUMN} "
            f"or in the last column; give the gold standard with {format_option('gold')}"
        )
    pairs = pl.DataFrame(rows, dict.fromkeys(PAIR_KEYS, pl.String), orient="row")
    words = [normalize_words(pairs[name], keep_case=counts.read_config.keep_case) for name in PAIR_COLUMNS]
    return CorpusAnnotations(
        pairs.with_columns(column.replace(counts.lemma_map or {}) for column in words), incomplete_files
    )


def find_unannotated_pairs(counts: Counts, annotations: CorpusAnnotations) -> pl.DataFrame:
    """Return the relation, base and collocate of the pairs that occur only in unannotated sentences."""
    if not annotations.incomplete_files:
        return annotations.gold_pairs.clear()
    with tempfile.TemporaryDirectory() as directory:
        with convert_write_errors(directory):
            for number, source in enumerate(counts.corpus.sources):
                _split_file(counts, source, Path(directory), number, source in annotations.incomplete_files)
        arguments = {name: getattr(counts.read_config, name) for name in ("relations", "keep_case", "use_forms")}
        config = CorpusConfig.from_arguments(arguments | {"pool": True, "lemma_map": counts.lemma_map or None})
        pairs = load_counts(directory, config, detailed=False).pairs(by="text")
    is_unannotated = pl.col("file").str.starts_with("unannotated").all().over(PAIR_KEYS)
    unannotated_pairs = pairs.filter(is_unannotated).select(PAIR_KEYS).unique()
    return unannotated_pairs.join(annotations.gold_pairs, on=PAIR_KEYS, how="anti")


def _iter_sentences(counts: Counts, source: Source) -> Iterator[AnnotatedSentence]:
    for sentence in iter_sentences(Inputs([source.refresh("its annotations")]), counts.read_config):
        column_names = sentence.layout.names
        words = sentence.words
        index = next((index for index, name in enumerate(column_names) if name.upper() == MWE_COLUMN), None)
        # Some corpora declare the column but omit it, and have their annotations in the last column instead.
        if index is None or all(len(cells) <= index for cells in words):
            yield AnnotatedSentence(sentence, column_names, [cells[-1].strip() for cells in words], False)
        else:
            codes = [cells[index].strip() if index < len(cells) else NO_EXPRESSION for cells in words]
            yield AnnotatedSentence(sentence, column_names, codes, True)


def _split_file(counts: Counts, source: Source, directory: Path, number: int, is_incomplete: bool) -> None:
    """Copy the annotated and the unannotated sentences of a file to two files in `directory`."""
    lines_by_prefix: dict[str, list[bytes]] = defaultdict(list)
    for item in _iter_sentences(counts, source):
        lines = lines_by_prefix["unannotated" if is_incomplete and item.is_unspecified else "annotated"]
        if not lines:
            lines.append(f"# global.columns = {' '.join(item.column_names)}".encode())
        lines += [item.sentence.word_lines]
    for prefix, lines in lines_by_prefix.items():
        (directory / f"{prefix}-{number}.conllu").write_bytes(b"\n".join([*lines, b""]))


def _group_expressions(codes: Sequence[str]) -> list[list[int]]:
    """Return the word indices of each expression, except for those of the category NotMWE."""
    members_by_number = defaultdict(list)
    negative_numbers = set()
    for word_index, code in enumerate(codes):
        for number, category in CODE_PATTERN.findall(code):
            members_by_number[number].append(word_index)
            if category.lower() == NEGATIVE_CATEGORY:
                negative_numbers.add(number)
    return [members for number, members in members_by_number.items() if number not in negative_numbers]


def _extract_pairs(sentence: Sentence, members: list[int], relation: Relation) -> Iterator[tuple[str, str]]:
    """Yield the base and collocate of an expression's arcs between the relation's tags.

    An expression without such an arc yields its two words with those tags, if they are unambiguous.
    """
    words = sentence.words
    layout = sentence.layout

    def has_tag(word_index: int, tags: frozenset[str]) -> bool:
        return WILDCARD in tags or normalize_tag(words[word_index][layout.tag]) in tags

    tag_matches = [
        (head, dependent)
        for head, dependent in permutations(members, 2)
        if has_tag(head, relation.head_tags) and has_tag(dependent, relation.dependent_tags)
    ]
    arcs = [
        (head, dependent) for head, dependent in tag_matches if words[dependent][layout.head].strip() == str(head + 1)
    ]
    for head, dependent in tag_matches if len(tag_matches) == 1 else arcs:
        base, collocate = (head, dependent) if relation.is_base_head else (dependent, head)
        yield words[base][layout.lemma], words[collocate][layout.lemma]
