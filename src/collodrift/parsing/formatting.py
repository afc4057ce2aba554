"""Write the model's tree over the parser words as CoNLL-U over the source tokens."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

from collodrift.corpus.vertical import UNIVERSAL_TAGS, add_misc_item
from collodrift.parsing.segments import (
    DEPREL,
    DEPS,
    FEATS,
    FORM,
    HEAD,
    ID,
    LEMMA,
    MISC,
    UPOS,
    XPOS,
    Row,
    format_sentence,
    set_norm,
)

ACCUSATIVE_CLITIC = re.compile(r"l?[oa]s?|nas?|no")


class Analysis(NamedTuple):
    """The morphological cells of a word."""

    lemma: str
    tag: str
    features: str


class Expansion(NamedTuple):
    """The parser words of a token."""

    words: tuple[str, ...]
    clitics: tuple[str, ...] = ()  # if there are any, the last of `words` is their verb
    is_lower_case: bool = False
    is_unknown: bool = False

    @property
    def row_count(self) -> int:
        """The number of words that the token has in CoNLL-U."""
        return 1 + len(self.clitics) if self.clitics else len(self.words)


class Tokens(NamedTuple):
    """The source tokens of a segment."""

    forms: list[str]
    moderns: list[str]
    has_space: list[bool]


class _Word(NamedTuple):
    form: str
    analysis: Analysis
    head: int
    label: str

    def format(self, word_id: int, misc: str = "_") -> str:
        lemma, tag, features = self.analysis
        return f"{word_id}\t{self.form}\t{lemma}\t{tag}\t_\t{features}\t{self.head}\t{self.label}\t_\t{misc}\n"


@dataclass(frozen=True)
class Parse:
    """A parsed segment. `analyses`, `heads` and `labels` have an item for each parser word."""

    tokens: Tokens
    expansions: list[Expansion]
    first_words: list[int]  # of each token, and the word count
    analyses: list[Analysis]
    heads: list[int]  # a root is its own head
    labels: list[str]
    sentence_starts: list[int]

    def join_fragments(self, *, is_one_sentence: bool) -> Self:
        """Remove the sentence boundaries inside a token, or all of them, and leave each sentence one root.

        spaCy occasionally starts a sentence at a word where that was forbidden.
        """
        starts = [0] if is_one_sentence else sorted({0, *self.sentence_starts}.intersection(self.first_words))
        heads = self.heads.copy()
        labels = self.labels.copy()
        for start, stop in pairwise([*starts, len(heads)]):
            first_root, *other_roots = (word for word in range(start, stop) if heads[word] == word)
            for word in other_roots:
                heads[word] = first_root
                labels[word] = "dep"
        return replace(self, heads=heads, labels=labels, sentence_starts=starts)

    def format_paragraph(self) -> list[str]:
        """Return the sentences of plain text. A token of several words is a multiword token with its own spelling."""
        first_tokens = {bisect_right(self.first_words, word) - 1 for word in self.sentence_starts}
        id_by_word: list[int] = []
        sentences = []
        for start, stop in pairwise(sorted({0, *first_tokens, len(self.expansions)})):
            next_id = 1
            for expansion in self.expansions[start:stop]:
                if expansion.clitics:
                    id_by_word += [next_id] * len(expansion.words)
                else:
                    id_by_word += range(next_id, next_id + len(expansion.words))
                next_id += expansion.row_count
            spaces = (" " if has_space else "" for has_space in self.tokens.has_space[start:stop])
            text = "".join(map(str.__add__, self.tokens.forms[start:stop], spaces)).rstrip()
            lines = (self._format_token(token, id_by_word) for token in range(start, stop))
            sentences.append(f"# text = {text}\n{''.join(lines)}\n")
        return sentences

    def fill_sentence(self, rows: list[Row]) -> str:
        """Return a tokenized sentence with the model's arcs, and with its analyses in the empty cells."""
        id_by_word = [word_id for word_id, expansion in enumerate(self.expansions, 1) for _ in expansion.words]
        rows = [row.copy() for row in rows]
        for token, row in enumerate(row for row in rows if "-" not in row[ID]):
            word = self._merge_words(token, id_by_word)
            row[HEAD] = str(word.head)
            row[DEPREL] = word.label
            row[DEPS] = "_"
            if row[UPOS] != "_" and row[UPOS].upper() not in UNIVERSAL_TAGS:
                row[XPOS] = row[UPOS] if row[XPOS] == "_" else row[XPOS]
                row[UPOS] = "_"
            for column, value in zip((LEMMA, UPOS, FEATS), word.analysis, strict=True):
                if row[column] == "_":
                    row[column] = value
            if self.tokens.moderns[token] != row[FORM]:
                row[MISC] = set_norm(row[MISC], self.tokens.moderns[token])
        return format_sentence(rows)

    def _format_token(self, token: int, id_by_word: Sequence[int]) -> str:
        form = self.tokens.forms[token]
        modern = self.tokens.moderns[token]
        misc = "_" if modern == form else add_misc_item("_", f"Norm={modern}")
        if not self.tokens.has_space[token]:
            misc = add_misc_item(misc, "SpaceAfter=No")
        expansion = self.expansions[token]
        first_word = self.first_words[token]
        first_id = id_by_word[first_word]
        if expansion.clitics:
            words = [self._merge_words(token, id_by_word), *_iter_clitics(expansion.clitics, first_id)]
        elif len(expansion.words) > 1:
            words = [self._get_word(word, part, id_by_word) for word, part in enumerate(expansion.words, first_word)]
        else:
            return self._get_word(first_word, form, id_by_word).format(first_id, misc)
        range_line = f"{first_id}-{first_id + len(words) - 1}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n"
        return range_line + "".join(word.format(word_id) for word_id, word in enumerate(words, first_id))

    def _get_word(self, word: int, form: str, id_by_word: Sequence[int]) -> _Word:
        if self.heads[word] == word:
            return _Word(form, self.analyses[word], 0, "root")
        return _Word(form, self.analyses[word], id_by_word[self.heads[word]], self.labels[word])

    def _merge_words(self, token: int, id_by_word: Sequence[int]) -> _Word:
        """Give a token the arc of its word that is nearest to the root, which cannot create a cycle."""
        words = range(self.first_words[token], self.first_words[token + 1])
        top_word = words[0] if len(words) == 1 else min(reversed(words), key=self._get_depth)
        merged = self._get_word(top_word, self.expansions[token].words[-1], id_by_word)
        return merged._replace(analysis=self.analyses[words[-1]]) if self.expansions[token].clitics else merged

    def _get_depth(self, word: int) -> int:
        depth = 0
        while self.heads[word] != word:
            word = self.heads[word]
            depth += 1
        return depth


def _iter_clitics(clitics: Sequence[str], verb_id: int) -> Iterator[_Word]:
    for clitic in clitics:
        if clitic == "se" and not ACCUSATIVE_CLITIC.fullmatch(clitics[-1]):
            yield _Word(clitic, Analysis(clitic, "PRON", "PronType=Prs|Reflex=Yes"), verb_id, "expl:pv")
        else:
            label = "obj" if ACCUSATIVE_CLITIC.fullmatch(clitic) else "iobj"
            yield _Word(clitic, Analysis(clitic, "PRON", "PronType=Prs"), verb_id, label)
