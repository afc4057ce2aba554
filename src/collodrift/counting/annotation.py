"""The meaning of a corpus's tags, labels and features. The enums are mirrored in ext/scan/."""

import enum
from collections.abc import Iterable

from collodrift.config import LEGACY_SCHEME, ReadConfig
from collodrift.corpus import schemes
from collodrift.corpus.columns import PLACEHOLDER_LEMMAS
from collodrift.corpus.schemes import SCHEMES, WILDCARD, Rule, has_name, normalize_label
from collodrift.corpus.tagsets import FEATURE_NAMES, UNIVERSAL_TAGS, Feature, normalize_tag, translate_tag
from collodrift.counting.function_words import DEPONENT_ENDINGS, list_lemma_features
from collodrift.counting.relations import MAX_RELATION_COUNT, resolve_relations
from collodrift.exceptions import OptionError


class TagClass(enum.IntEnum):
    """Coarse parts of speech. Those below NAME are content words, including the unknown tags of OTHER."""

    OTHER, NOUN, VERB, ADJECTIVE, ADVERB, NAME, PRONOUN, FUNCTION = range(8)


class Role(enum.IntEnum):
    """The function of a child."""

    PREPOSITION, DETERMINER, MODIFIER, COMPLEMENT, CLAUSE, SUBJECT, OBLIQUE, PARTICLE, AUXILIARY = range(9)
    PRONOUN, SECOND_PRONOUN = range(9, 11)


class LabelFlag(enum.IntFlag):
    """What the scanner tests a label for."""

    CONJUNCT = enum.auto()
    CLITIC = enum.auto()  # a pronoun with this label has the role PRONOUN or SECOND_PRONOUN
    INDIRECT = enum.auto()
    REFLEXIVE = enum.auto()
    PARTICLE = enum.auto()
    FIXED = enum.auto()
    COPULA = enum.auto()  # a verb with this label may be a candidate for repair
    BLOCKS_REPAIR = enum.auto()  # a noun with such a child, other than its verb, is no candidate
    OBJECT = enum.auto()
    COORDINATOR = enum.auto()
    OTHER_SCHEME = enum.auto()  # the sentence may have to be converted to UD


class Syntax(enum.IntFlag):
    """The construction in which a pair occurs. The first seven flags describe the base."""

    DETERMINER = enum.auto()
    DEFINITE = enum.auto()
    PLURAL = enum.auto()
    PREPOSITION = enum.auto()
    MODIFIER = enum.auto()
    COMPLEMENT = enum.auto()
    CLAUSE = enum.auto()
    DATIVE = enum.auto()
    REFLEXIVE = enum.auto()
    OBLIQUE = enum.auto()
    SUBJECT = enum.auto()
    AFTER_BASE = enum.auto()  # the collocate follows the base
    AGREES = enum.auto()  # the collocate is in the third person and in the base's number, as with a subject
    PARTICIPLE = enum.auto()
    CAPITAL = enum.auto()  # the base is capitalized
    CONJUNCT = enum.auto()  # the base is coordinated with the word that the collocate governs


TAG_CLASSES = {
    "NOUN": TagClass.NOUN,
    "VERB": TagClass.VERB,
    "AUX": TagClass.VERB,
    "ADJ": TagClass.ADJECTIVE,
    "ADV": TagClass.ADVERB,
    "PROPN": TagClass.NAME,
    "PRON": TagClass.PRONOUN,
} | dict.fromkeys(("ADP", "CCONJ", "DET", "INTJ", "NUM", "PART", "PUNCT", "SCONJ", "SYM", "X"), TagClass.FUNCTION)
# In the next two tables, an entry for a subtype overrides that of its label.
LABEL_ROLES = {
    "case": Role.PREPOSITION,
    "det": Role.DETERMINER,
    "amod": Role.MODIFIER,
    "nmod": Role.COMPLEMENT,
    "acl": Role.CLAUSE,
    "acl:relcl": -1,
    "ccomp": Role.CLAUSE,
    "xcomp": Role.CLAUSE,
    "nsubj": Role.SUBJECT,
    "nsubj:pass": -1,
    "obl": Role.OBLIQUE,
    "iobj": Role.OBLIQUE,
    "compound:prt": Role.PARTICLE,
    "aux": Role.AUXILIARY,
}
LABEL_FLAGS = {
    "conj": LabelFlag.CONJUNCT,
    "obj": LabelFlag.CLITIC | LabelFlag.OBJECT,
    "iobj": LabelFlag.CLITIC | LabelFlag.INDIRECT,
    "expl": LabelFlag.CLITIC,
    "expl:pv": LabelFlag.CLITIC | LabelFlag.REFLEXIVE,
    "expl:pass": 0,
    "expl:impers": 0,
    "compound:prt": LabelFlag.PARTICLE,
    "fixed": LabelFlag.FIXED,
    "cop": LabelFlag.COPULA | LabelFlag.BLOCKS_REPAIR,
    "aux": LabelFlag.COPULA | LabelFlag.BLOCKS_REPAIR,
    "aux:pass": LabelFlag.BLOCKS_REPAIR,
    "case": LabelFlag.BLOCKS_REPAIR,
    "cc": LabelFlag.COORDINATOR,
}
# What a content word acquires from the function word that governed it, by the UD label of the latter.
FUNCTION_HEAD_FEATURES = {
    "case": Feature.HAS_PREPOSITION,
    "mark": Feature.HAS_SUBORDINATOR,
    "aux:pass": Feature.PASSIVE,
}
# The labels of the arcs that are recorded as contexts. A slot is an index here plus one.
CONTEXT_SLOTS = (
    "obj",
    "nsubj",
    "obl",
    "iobj",
    "nmod",
    "amod",
    "advmod",
    "conj",
    "xcomp",
    "ccomp",
    "advcl",
    "acl",
    "other",
)
FUNCTION_LABELS = frozenset({"aux", "case", "cc", "cop", "det", "fixed", "flat", "mark", "punct", "root"})
# These placeholders count as lemmas where they are also the word's form.
PLACEHOLDER_PUNCTUATION = ("--", "?", "??", "???")


def get_tag_class(tag: str) -> TagClass:
    return TAG_CLASSES.get(translate_tag(tag), TagClass.OTHER)


def get_context_slot(label: str) -> int:
    """Return the slot of a normalized label, or 0 for an arc that says nothing about meaning."""
    label = label.partition(":")[0]
    if label in FUNCTION_LABELS:
        return 0
    return CONTEXT_SLOTS.index(label if label in CONTEXT_SLOTS else "other") + 1


class Annotation:
    """Tells the scanner's `Matcher` what each tag and label means for a set of relations."""

    deponent_endings = tuple(ending.encode() for ending in DEPONENT_ENDINGS)
    placeholders = tuple(lemma.encode() for lemma in PLACEHOLDER_LEMMAS)
    punctuation = tuple(lemma.encode() for lemma in PLACEHOLDER_PUNCTUATION)
    # Seeding the usual names avoids callbacks, each of which has to wait for the GIL.
    common_tags = tuple(tag.encode() for tag in TAG_CLASSES)
    common_labels = tuple(label.encode() for label in sorted({*CONTEXT_SLOTS, *FUNCTION_LABELS, *LABEL_FLAGS}))

    def __init__(self, config: ReadConfig) -> None:
        self.relations = resolve_relations(config)
        if len(self.relations) > MAX_RELATION_COUNT:
            limit = MAX_RELATION_COUNT - self.relations[-1].is_repair
            raise OptionError(f"at most {limit} relations can be counted; got {len(config.relations)}")
        self.translate_tag = normalize_tag if config.scheme == LEGACY_SCHEME else translate_tag
        self.feature_names = {name.encode(): flag for flag, names in FEATURE_NAMES.items() for name in names.split()}
        self.infers_arcs = not config.no_arc_repair
        # The index of the scheme of every sentence, or -1 to recognize each sentence's.
        self.scheme_index = -1 if config.scheme is None else list(SCHEMES).index(_get_scheme_name(config.scheme))
        with_adverbs = any(relation.omits_function_adverbs for relation in self.relations)
        self.lemma_features = list_lemma_features(with_adverbs=with_adverbs)

    def describe_tag(self, tag: str) -> tuple[int, int, int, int]:
        """Return the masks of the relations that accept the tag as head and as dependent, its class and its bit."""
        universal_tag = self.translate_tag(tag)
        tags = {WILDCARD, normalize_tag(tag), universal_tag}
        head_mask = _pack_bits(not tags.isdisjoint(relation.head_tags) for relation in self.relations)
        dependent_mask = _pack_bits(not tags.isdisjoint(relation.dependent_tags) for relation in self.relations)
        tag_bit = 1 << UNIVERSAL_TAGS.index(universal_tag if universal_tag in UNIVERSAL_TAGS else "X")
        return head_mask, dependent_mask, TAG_CLASSES.get(universal_tag, TagClass.OTHER), tag_bit

    def describe_label(self, label: str) -> tuple[int, int, int, int, bool]:
        """Return the mask of the label's relations, its role, slot and flags, and whether it may end a pair's arc."""
        ud_label = normalize_label(label)
        base_label = ud_label.partition(":")[0]
        relation_mask = _pack_bits(relation.has_label(ud_label) for relation in self.relations)
        role = LABEL_ROLES.get(ud_label, LABEL_ROLES.get(base_label, -1))
        flags = LABEL_FLAGS.get(ud_label, LABEL_FLAGS.get(base_label, 0))
        if self.scheme_index < 0 and schemes.suggests_other_scheme(label):
            flags |= LabelFlag.OTHER_SCHEME
        is_candidate = relation_mask > 0 or any(
            (relation.includes_conjuncts and flags & LabelFlag.CONJUNCT)
            or (relation.is_repair and flags & LabelFlag.COPULA)
            for relation in self.relations
        )
        return relation_mask, role, get_context_slot(ud_label), flags, is_candidate

    def describe_schemes(self) -> list[tuple[int, list[dict[str, int | bytes]]]]:
        """Return each scheme's number of rules for function heads, and all its rules in the scanner's terms."""
        return [
            (len(scheme.function_heads), list(map(_encode_rule, scheme.function_heads + scheme.arcs)))
            for scheme in SCHEMES.values()
        ]

    def describe_label_in_schemes(self, label: str) -> list[tuple[int, int, int, bool]]:
        """Return for each scheme the masks of the rules that accept the label on a word and on its head, the label's
        evidence for the scheme, and whether it is a bridge."""
        names = schemes.list_label_names(label)
        descriptions = []
        for scheme in SCHEMES.values():
            rules = scheme.function_heads + scheme.arcs
            is_enabled = _pack_bits(self.infers_arcs or not rule.is_inferred for rule in rules)
            word_mask = _pack_bits(has_name(rule.labels, names) for rule in rules) & is_enabled
            head_mask = _pack_bits(has_name(rule.head_labels, names) for rule in rules)
            is_bridge = has_name(scheme.bridges, names)
            descriptions.append((word_mask, head_mask, schemes.score_label(label, scheme), is_bridge))
        return descriptions


def _get_scheme_name(option_value: str) -> str:
    return "ud" if option_value == LEGACY_SCHEME else option_value


def _encode_rule(rule: Rule) -> dict[str, int | bytes]:
    def encode_tags(alternatives: str) -> int:
        return _pack_bits(has_name(alternatives, {WILDCARD, tag}) for tag in UNIVERSAL_TAGS)

    return {
        "tags": encode_tags(rule.tags),
        "head_tags": encode_tags(rule.head_tags),
        "features": rule.features,
        "head_features": rule.head_features,
        "has_head_label": rule.has_head_label,
        "acquired_features": FUNCTION_HEAD_FEATURES.get(rule.result, 0),
        "result": rule.result.encode(),
        # Punctuation governs an apposition; under any other function word, further dependents are conjuncts.
        "sibling_result": b"appos" if rule.result == "punct" else b"conj",
    }


def _pack_bits(flags: Iterable[bool]) -> int:
    return sum(flag << index for index, flag in enumerate(flags))
