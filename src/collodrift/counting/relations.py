"""The relations whose pairs are counted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from collodrift.config import LEGACY_SCHEME, ReadConfig
from collodrift.corpus.schemes import WILDCARD, normalize_label
from collodrift.corpus.tagsets import normalize_tag
from collodrift.exceptions import OptionError

VERB_TAGS = frozenset({"VERB", "AUX"})  # parsers tag Old Spanish haber as AUX even where it has an object
CONTENT_TAGS = frozenset({"NOUN", "VERB", "AUX", "ADJ", "ADV"})
MAX_WINDOW = 50
MAX_RELATION_COUNT = 64
REPAIRED_RELATION = "verb-object"
# Observations may have one of these beside REPAIRED_RELATION; see counting/repair.py.
REPAIR_CANDIDATES = "verb-object candidates"
APPLIED_REPAIRS = "verb-object repairs"


@dataclass(frozen=True)
class Relation:
    """Arcs with one of `labels` between the given tags or, if `window` is set, words within that distance."""

    head_tags: frozenset[str]
    labels: frozenset[str]
    dependent_tags: frozenset[str]
    is_base_head: bool = False
    includes_conjuncts: bool = False  # the `conj` children of the dependent count too
    includes_preposition: bool = False  # the dependent's preposition is part of the collocate
    window: int = 0
    excluded_labels: frozenset[str] = frozenset()
    # A named relation is matched after the conversion to UD. Its collocate keeps particles and fixed prepositions.
    is_named: bool = False
    is_repair: bool = False  # also matches a dependent's copula or auxiliary as its head

    def has_label(self, label: str) -> bool:
        """Return whether a normalized label is one of the relation's, or a subtype of one."""
        return _matches_label(self.labels, label) and not _matches_label(self.excluded_labels, label)

    @property
    def includes_particle(self) -> bool:
        return self.is_named and self.collocate_tags <= VERB_TAGS

    @property
    def omits_function_adverbs(self) -> bool:
        return self.is_named and self.dependent_tags == {"ADV"}

    @property
    def base_tags(self) -> frozenset[str]:
        return self.head_tags if self.is_base_head else self.dependent_tags

    @property
    def collocate_tags(self) -> frozenset[str]:
        return self.dependent_tags if self.is_base_head else self.head_tags

    @property
    def is_verb_with_complement(self) -> bool:
        """Whether the collocate is a verb that governs the base, so that a single verb could express the pair."""
        has_subject = any("subj" in label for label in self.labels)
        return self.head_tags <= VERB_TAGS and not self.is_base_head and not has_subject

    @property
    def base_role(self) -> str | None:
        """The syntactic role of the base in terms of lexical functions; None where it varies."""
        if self.window or not (self.is_base_head or self.head_tags <= VERB_TAGS):
            return None
        if self.is_base_head:
            return "modified"
        return "object" if self.is_verb_with_complement else "subject"


def _matches_label(labels: frozenset[str], label: str) -> bool:
    return any(expected in (WILDCARD, label) or label.startswith(expected + ":") for expected in labels)


def _parse_tags(alternatives: str) -> frozenset[str]:
    return frozenset(map(normalize_tag, alternatives.split("|")))


def _make_relation(head_tags: str, labels: str, dependent_tags: str, excluded: str = "", **flags: bool) -> Relation:
    return Relation(
        _parse_tags(head_tags),
        frozenset(map(normalize_label, labels.split("|"))),
        _parse_tags(dependent_tags),
        window=0,
        excluded_labels=frozenset(excluded.split()),
        **flags,
    )


_make_named = partial(_make_relation, is_named=True)

NAMED_RELATIONS = {
    "verb-object": _make_named("VERB|AUX", "obj|compound:lvc", "NOUN", includes_conjuncts=True),
    "noun-adjective": _make_named("NOUN", "amod", "ADJ", is_base_head=True),
    "subject-verb": _make_named("VERB", "nsubj", "NOUN", "nsubj:pass"),
    # UD v1 labels the obliques of a verb nmod.
    "verb-oblique": _make_named("VERB", "obl|nmod", "NOUN", includes_preposition=True),
    "noun-noun": _make_named("NOUN", "nmod|compound", "NOUN", includes_preposition=True),
    "verb-adverb": _make_named("VERB", "advmod", "ADV", "advmod:neg advmod:emph", is_base_head=True),
    "adjective-adverb": _make_named("ADJ", "advmod", "ADV", "advmod:neg advmod:emph", is_base_head=True),
}
_CANDIDATE_RELATION = _make_named("VERB|AUX", "compound", "NOUN", "compound:lvc compound:prt", is_repair=True)


def parse_relation(name: str) -> Relation:
    """Resolve a named relation, a pattern such as `VERB/obj/NOUN`, or a window such as `window:5:VERB/NOUN`."""
    if name in NAMED_RELATIONS:
        return NAMED_RELATIONS[name]
    if match := re.fullmatch(r"window:(\d+)(?::([^/]+)/([^/]+))?", name):
        window = int(match[1])
        if not 1 <= window <= MAX_WINDOW:
            raise OptionError(f"the size of a window must be in [1, {MAX_WINDOW}]; got {window}")
        if match[2]:
            return Relation(_parse_tags(match[2]), frozenset(), _parse_tags(match[3]), window=window)
        return Relation(CONTENT_TAGS, frozenset(), CONTENT_TAGS, window=window)
    if match := re.fullmatch(r"([^/]+)/([^/]+)/([^/]+)(?:/(head|dependent))?", name):
        return _make_relation(match[1], match[2], match[3], is_base_head=match[4] == "head")
    raise OptionError(
        f"a relation must be one of {', '.join(NAMED_RELATIONS)}, a pattern such as VERB/obj/NOUN or "
        f"NOUN/amod/ADJ/head, or a window such as window:5; got {name!r}"
    )


def list_scanned_relations(config: ReadConfig) -> Sequence[str]:
    """Return the requested relations, then any candidates for repair."""
    is_repaired = REPAIRED_RELATION in config.relations and not config.no_arc_repair
    return (*config.relations, REPAIR_CANDIDATES) if is_repaired else config.relations


def resolve_relations(config: ReadConfig) -> list[Relation]:
    """Return the definitions of `list_scanned_relations(config)`."""
    relations = list(map(parse_relation, config.relations))
    if config.scheme == LEGACY_SCHEME:
        return [_get_legacy_relation(relation) if relation.is_named else relation for relation in relations]
    return [*relations, _CANDIDATE_RELATION] if REPAIR_CANDIDATES in list_scanned_relations(config) else relations


def _get_legacy_relation(relation: Relation) -> Relation:
    """Return a named relation as it was counted for saved counts of format 1."""
    return replace(relation, labels=relation.labels - {"compound:lvc"}, excluded_labels=frozenset(), is_named=False)
