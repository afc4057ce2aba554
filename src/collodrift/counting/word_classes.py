"""Count the members of a class of words as one base or collocate."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from collodrift._options import format_option, is_frame
from collodrift._typing import TableLike
from collodrift.config import GroupingConfig
from collodrift.counting.annotation import TagClass
from collodrift.counting.data import CountData
from collodrift.counting.word_patterns import WordPattern
from collodrift.exceptions import OptionError, TableError
from collodrift.io.table_reader import read_list
from collodrift.io.text import normalize_name, normalize_words
from collodrift.io.word_lists import HEADER_NAMES, is_word_list_file, make_no_match_error, split_entries

CLASS_HEADERS = ("class", "category", "group")
WordClasses = Mapping[str, WordPattern]


def read_word_classes(config: GroupingConfig, *, keep_case: bool, encoding: str) -> dict[str, WordPattern]:
    """Return the members of each class of `classes` and `word_class`, by the normalized name of the class."""
    entries = [entry for source in config.classes for entry in _read_class_table(source, encoding)]
    for definition in config.word_class:
        name, _, members = definition.partition("=")
        if not name.strip() or not members.strip() or is_word_list_file(members):
            raise OptionError(
                f"{format_option('word_class', flag='class')} must be a name with words or patterns, as in "
                f"fear=miedo,temor, and {format_option('classes')} takes a file; got {definition!r}"
            )
        entries += [(member, name) for member in split_entries(members) if member.strip()]
    members_by_class = defaultdict(list)
    if entries:
        names = normalize_words(pl.Series([name for _, name in entries]), keep_case=keep_case)
        for (member, _), name in zip(entries, names, strict=True):
            members_by_class[name].append(member)
    return {
        name: WordPattern.from_entries(members, f"the class {name!r}", keep_case=keep_case)
        for name, members in members_by_class.items()
    }


def make_class_map(counts: CountData, classes: WordClasses) -> dict[str, str]:
    """Return the lemma map that pools the classes. A pattern needs detailed counts, which know every lemma."""
    lemmas = _list_lemmas(counts)
    lemma_set = set(lemmas)
    reserved_names = set(_list_pair_words(counts)).difference((counts.lemma_map or {}).values())
    class_map: dict[str, str] = {}
    for name, pattern in classes.items():
        if name in reserved_names and not pattern.match_word(name):
            raise OptionError(
                f"the class {name!r} is named like a base or collocate; rename it, or list that word in it"
            )
        for member in sorted(pattern.literals.union(lemmas.filter(pattern.match_words(lemmas)))):
            if class_map.setdefault(member, name) != name:
                raise OptionError(
                    f"{member!r} is in the classes {class_map[member]!r} and {name!r}; a word can be in only one"
                )
    if lemma_set.isdisjoint(class_map) and lemma_set.isdisjoint(classes):
        raise make_no_match_error("the word classes", list(class_map))
    return class_map


def _read_class_table(source: TableLike, encoding: str) -> list[tuple[str, str]]:
    """Return (member, class) entries. The class of a list of words is the name of its file."""
    table, header = read_list(source, 1, (*HEADER_NAMES, *CLASS_HEADERS), encoding=encoding)
    if table.cells.width == 1:
        if is_frame(source):
            raise TableError(f"{table.name}: expected the columns word and class")
        return [(member, Path(table.name).stem) for member in table.cells["1"].drop_nulls()]
    columns = ("2", "1") if header and normalize_name(header[0] or "") in CLASS_HEADERS else ("1", "2")
    return list(zip(*map(table.get_strings, columns), strict=True))


def _list_lemmas(counts: CountData) -> pl.Series:
    """Return the vocabulary without its forms and phrases."""
    if counts.is_detailed:
        frequencies = counts.details.lemmas.column_sums.reshape(-1, len(TagClass)).sum(axis=1)
        return counts.vocabulary.words.filter(frequencies > 0)
    return _list_pair_words(counts)


def _list_pair_words(counts: CountData) -> pl.Series:
    relations = counts.observations.relations.values()
    word_ids = np.concatenate([ids for pairs in relations for ids in (pairs.base, pairs.collocate_word)])
    return counts.vocabulary.get_words(np.unique(word_ids))
