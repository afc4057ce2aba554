"""Translate part-of-speech tags and morphological features to those of UD v2."""

import enum
import re

UNIVERSAL_TAGS = (
    *("NOUN", "PROPN", "PRON", "VERB", "AUX", "ADJ", "ADV", "ADP", "DET"),
    *("NUM", "PART", "CCONJ", "SCONJ", "INTJ", "PUNCT", "SYM", "X"),
)
# For each UD tag: the letters of Perseus, Prague and PROIEL, then the tags of PROIEL, the Penn Treebank and STTS.
_OTHER_TAGS = {
    "NOUN": "N  NB  NN NNS",
    "PROPN": "NE  NNP NNPS",
    "PRON": "P  PC PD PI PK PP PR PS PT PX  PRP PRP$ WP EX  PPER PRF PIS PDS PRELS PWS",
    "VERB": "V  V-  VB VBD VBG VBN VBP VBZ  VVFIN VVIMP VVINF VVIZU VVPP",
    "AUX": "MD  VAFIN VAIMP VAINF VAPP VMFIN VMINF VMPP",
    "ADJ": "A  A-  JJ JJR JJS  ADJA ADJD",
    "ADV": "D  DF DQ DU  RB RBR RBS WRB",
    "ADP": "R  R-  IN RP  APPR APPRART APPO APZR PTKVZ",
    "DET": "L S  S-  DT PDT WDT  ART PDAT PIAT PPOSAT",
    "NUM": "M  MA MO  CD  CARD",
    "PART": "T  TO POS  PTKNEG PTKZU",
    "CCONJ": "C J  C-  CC  KON",
    "SCONJ": "G  G-  KOUS KOUI",
    "INTJ": "I E  I-  UH  ITJ",
    "PUNCT": "U Z  . , :  $. $, $(",
}
_UNIVERSAL_TAG_BY_NAME = {name: tag for tag, names in _OTHER_TAGS.items() for name in names.split()}
_POSITIONAL_TAG_PATTERN = re.compile(r"(?=.*-)[A-Za-z]\S{8,14}")  # n-s---mn- or NNFS1-----A----


class Feature(enum.IntFlag):
    """A property of a word. The members are mirrored in ext/scan/annotation.pxi."""

    # From the FEATS column.
    DEFINITE = enum.auto()
    PLURAL = enum.auto()
    DATIVE = enum.auto()
    REFLEXIVE = enum.auto()
    FIRST_PERSON = enum.auto()
    SECOND_PERSON = enum.auto()
    THIRD_PERSON = enum.auto()
    PARTICIPLE = enum.auto()
    INFINITIVE = enum.auto()
    PASSIVE = enum.auto()
    DEMONSTRATIVE = enum.auto()
    GRAMMATICAL = enum.auto()  # negative or pronominal
    GRADED = enum.auto()  # comparative or superlative
    # From the lemma; see counting/function_words.py.
    COPULA = enum.auto()
    PASSIVE_AUXILIARY = enum.auto()
    REFLEXIVE_PRONOUN = enum.auto()
    FUNCTION_ADVERB = enum.auto()
    DEGREE_ADVERB = enum.auto()  # only with an adjective that is no participle
    DEPONENT = enum.auto()
    # From the function word that governs the word in its label scheme.
    HAS_PREPOSITION = enum.auto()
    HAS_SUBORDINATOR = enum.auto()


# UD's names, then PROIEL's. A name without a value stands for any value.
FEATURE_NAMES = {
    Feature.DEFINITE: "Definite=Def",
    Feature.PLURAL: "Number=Plur NUMBp",
    Feature.DATIVE: "Case=Dat CASEd",
    Feature.REFLEXIVE: "Reflex=Yes",
    Feature.FIRST_PERSON: "Person=1 PERS1",
    Feature.SECOND_PERSON: "Person=2 PERS2",
    Feature.THIRD_PERSON: "Person=3 PERS3",
    Feature.PARTICIPLE: "VerbForm=Part MOODp",
    Feature.INFINITIVE: "VerbForm=Inf MOODn",
    Feature.PASSIVE: "Voice=Pass VOICp",
    Feature.DEMONSTRATIVE: "PronType=Dem",
    Feature.GRAMMATICAL: "Polarity=Neg Negative=Neg PronType",
    Feature.GRADED: "Degree=Cmp Degree=Sup",
}


def normalize_tag(tag: str) -> str:
    """Return a part-of-speech tag in upper case, with UD v1's CONJ under its v2 name."""
    tag = tag.strip().upper()
    return "CCONJ" if tag == "CONJ" else tag


def translate_tag(tag: str) -> str:
    """Return the UD tag for a tag of any known tag set; otherwise the normalized tag."""
    tag = tag.strip()
    if _POSITIONAL_TAG_PATTERN.fullmatch(tag):
        tag = tag[0]
    if tag == "t":  # a participle in Perseus, whereas Prague's T is a particle
        return "VERB"
    tag = normalize_tag(tag)
    return _UNIVERSAL_TAG_BY_NAME.get(tag, tag)
