"""The dependency label schemes, each as a table of rules by which ext/scan/conversion.pxi converts it to UD v2.

A conversion has two steps. `function_heads` finds the function words that govern a content word, which then takes
their position in the tree. `arcs` gives each content word its UD label. In both, the first matching rule applies.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from collodrift.corpus.tagsets import Feature

WILDCARD = "*"
NO_FEATURES = Feature(0)
NOMINAL = "NOUN PROPN PRON NUM"
VERBAL = "VERB AUX"
UD_V1_LABELS = {
    "dobj": "obj",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "neg": "advmod:neg",
    "mwe": "fixed",
    "name": "flat",
}


class Rule(NamedTuple):
    """Conditions on a word and its head. A string lists alternatives; for labels, those of `list_label_names`."""

    labels: str
    result: str  # the UD label of the head in `function_heads`, and of the word in `arcs` and for "fixed"
    tags: str = WILDCARD
    features: Feature = NO_FEATURES
    head_labels: str = WILDCARD
    head_tags: str = WILDCARD
    head_features: Feature = NO_FEATURES
    has_head_label: bool = False  # the word must have the same label as its head
    is_inferred: bool = False  # `no_arc_repair` disables the rule


class Scheme(NamedTuple):
    labels: str  # the inventory by which a sentence is recognized
    function_heads: tuple[Rule, ...] = ()
    arcs: tuple[Rule, ...] = ()
    bridges: str = ""  # the labels of function words whose dependent bears the label of the whole phrase
    is_typical: Callable[[str], bool] = lambda _label: False  # a spelling that breaks a tie between schemes


def _make_subject_rules(labels: str) -> tuple[Rule, ...]:
    return (
        Rule(labels, "csubj", VERBAL),
        Rule(labels, "nsubj", head_features=Feature.PASSIVE | Feature.DEPONENT),
        Rule(labels, "nsubj:pass", head_features=Feature.PASSIVE),
        Rule(labels, "nsubj"),
    )


def _make_modifier_rules(labels: str) -> tuple[Rule, ...]:
    """Return the rules for labels that UD divides by the parts of speech."""
    return (
        *(
            Rule(labels, "acl", VERBAL, features, head_tags=NOMINAL)
            for features in (Feature.HAS_SUBORDINATOR, Feature.INFINITIVE, Feature.PARTICIPLE)
        ),
        Rule(labels, "acl:relcl", VERBAL, head_tags=NOMINAL),
        Rule(labels, "advcl", VERBAL),
        Rule(labels, "advcl", features=Feature.HAS_SUBORDINATOR),
        Rule(labels, "nmod", features=Feature.HAS_PREPOSITION, head_tags=NOMINAL),
        Rule(labels, "obl", features=Feature.HAS_PREPOSITION),
        Rule(labels, "advmod", "ADV PART"),
        Rule(labels, "nummod", "NUM"),
        Rule(labels, "det", "DET PRON", head_tags=NOMINAL),
        Rule(labels, "det", "DET"),
        Rule(labels, "amod", "ADJ", head_tags=NOMINAL),
        Rule(labels, "advcl", "ADJ"),
        Rule(labels, "nmod", head_tags=NOMINAL),
        Rule(labels, "obl"),
    )


UD = Scheme(
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse dislocated expl "
    "fixed flat foreign goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct remnant reparandum "
    f"root vocative xcomp {' '.join(UD_V1_LABELS)}"
)

SUD = Scheme(
    "appos cc clf comp compound conj det discourse dislocated flat goeswith list mod orphan parataxis punct "
    "reparandum root subj udep unk vocative",
    function_heads=(
        Rule("comp:aux@pass", "aux:pass"),
        Rule("comp:aux", "aux"),
        Rule("comp:pred", "cop", head_tags="AUX"),
        Rule("@fixed", "fixed"),
        Rule("unk", "fixed", head_tags="ADP SCONJ"),
        Rule("unk", "fixed", head_labels="unk"),
        Rule("comp", "mark", VERBAL, head_tags="ADP"),
        Rule("comp", "case", head_tags="ADP"),
        Rule("comp", "mark", head_tags="SCONJ PART"),
    ),
    arcs=(
        Rule("subj@pass", "nsubj:pass"),
        *_make_subject_rules("subj"),
        Rule("comp@pass comp:obj@pass", "expl:pass", "PRON"),
        Rule("@expl", "expl"),
        Rule("mod@neg mod@emph", "advmod:emph"),
        Rule("@relcl", "acl:relcl"),
        Rule("compound@prt", "compound:prt"),
        Rule("compound@lvc", "compound:lvc"),
        Rule("comp:pred", "xcomp"),
        Rule("comp", "ccomp", VERBAL, head_tags=VERBAL),
        Rule("comp:obj", "obj", head_tags=VERBAL),
        Rule("comp", "obl", features=Feature.HAS_PREPOSITION, head_tags=VERBAL),
        Rule("comp", "iobj", NOMINAL, head_tags=VERBAL),
        *_make_modifier_rules("comp mod udep"),
        Rule("conj:appos", "appos"),
        Rule("conj:dicto", "reparandum"),
        Rule("conj", "conj"),
    ),
)

# spaCy's English models, and the basic Stanford dependencies from which these labels derive.
CLEARNLP = Scheme(
    "acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp compound conj cop csubj csubjpass dative "
    "dep det dobj expl intj iobj mark meta mwe neg nmod nn nounmod npadvmod npmod nsubj nsubjpass nummod oprd "
    "parataxis pcomp pobj poss preconj predet prep prt punct quantmod rcmod relcl root tmod xcomp",
    function_heads=(
        Rule("pobj", "case"),
        Rule("pcomp", "fixed", "ADP"),
        Rule("pcomp", "mark"),
        Rule("prep", "case", head_labels="prep"),
        Rule("attr acomp", "cop", head_tags="AUX"),
    ),
    arcs=(
        Rule("agent", "obl:agent"),
        Rule("dative", "obl", features=Feature.HAS_PREPOSITION),
        Rule("dative", "iobj"),
        Rule("prt", "compound:prt"),
        Rule("poss", "nmod:poss"),
        Rule("nn", "compound"),
        Rule("predet", "det"),
        Rule("relcl rcmod", "acl:relcl"),
        Rule("acomp attr oprd", "xcomp"),
        *_make_modifier_rules("prep nounmod npadvmod npmod tmod"),
    ),
    is_typical=lambda label: label == "ROOT",
)

# spaCy's German models, and the TIGER treebank as in CoNLL-2009.
TIGER = Scheme(
    "-- ac adc ag ams app avc cc cd cj cm cp cvc da dep dh dm ep ju mnr mo ng nk nmc oa oa2 oc og op par pd pg ph pm "
    "pnc punct rc re root rs sb sbp sp svp uc vo",
    function_heads=(
        Rule("nk", "case", "NOUN PROPN PRON", head_tags="ADP"),
        Rule("ac", "fixed", head_tags="ADP"),
        Rule("cj", "cc", head_labels="cd"),
        Rule("oc", "aux", VERBAL, Feature.INFINITIVE, head_tags="AUX"),
        Rule("oc", "aux:pass", VERBAL, head_tags="AUX", head_features=Feature.PASSIVE_AUXILIARY),
        Rule("oc", "aux", VERBAL, head_tags="AUX"),
        Rule("pd", "cop", head_tags="AUX"),
    ),
    arcs=(
        *_make_subject_rules("sb"),
        Rule("oa oa2", "obj"),
        Rule("da", "iobj"),
        Rule("sbp", "obl:agent"),
        Rule("svp", "compound:prt"),
        Rule("ng", "advmod:neg"),
        Rule("cd ju", "cc", "CCONJ"),
        Rule("cd cj", "conj"),
        Rule("oc", "acl", head_tags=NOMINAL),
        Rule("oc", "ccomp"),
        Rule("rc", "acl:relcl"),
        Rule("pd", "xcomp"),
        Rule("ep", "expl"),
        Rule("cm cp pm", "mark"),
        Rule("app", "appos"),
        Rule("pnc", "flat"),
        Rule("--", "punct"),
        Rule("cc", "advcl"),  # a comparative complement
        *_make_modifier_rules("ag ams cvc mnr mo nk og op pg"),
    ),
)

# In PROIEL's CoNLL export, a label such as obj(9)pred leads through the empty node 9. Its name here is "elided".
PROIEL = Scheme(
    "adnom adv ag apos arg atr aux comp elided expl narg nonsub obj obl parpred part per pred rel sub voc xadv xobj",
    function_heads=(
        Rule(WILDCARD, "cc", head_tags="CCONJ", has_head_label=True),
        Rule("obl", "case", head_tags="ADP"),
        Rule("aux", "fixed", "ADP", head_tags="ADP"),
        Rule("pred", "mark", head_tags="SCONJ"),
        Rule("xobj", "cop", head_tags=VERBAL, head_features=Feature.COPULA),
    ),
    arcs=(
        *_make_subject_rules("sub"),
        Rule("obj", "ccomp", VERBAL),
        Rule("obj", "obj"),
        Rule("ag", "obl:agent"),
        Rule("obl", "obl", features=Feature.HAS_PREPOSITION, head_tags=VERBAL),
        Rule("obl", "iobj", features=Feature.DATIVE, head_tags=VERBAL),
        *_make_modifier_rules("adnom adv arg atr narg nonsub obl part per"),
        Rule("comp", "ccomp"),
        Rule("xobj", "xcomp"),
        Rule("xadv", "advcl"),
        Rule("apos rel", "acl:relcl", VERBAL),
        Rule("apos", "appos"),
        Rule("aux", "det", "DET"),
        Rule("aux", "expl", "PRON"),
        Rule("aux", "aux", VERBAL),
        Rule("aux", "cc", "CCONJ"),
        Rule("aux", "advmod:emph"),
    ),
)

# The Prague Dependency Treebank's analytical layer, and the Greek and Latin treebanks that follow it.
_PRAGUE_FUNCTIONS = "adv atr atv atvv exd obj ocomp pnom pred sb sbj"
PRAGUE = Scheme(
    f"{_PRAGUE_FUNCTIONS} apos auxc auxg auxk auxo auxp auxr auxt auxv auxx auxy auxz co coord",
    bridges="apos auxc auxp coord",
    function_heads=(
        Rule("_co _m", "cc", head_labels="coord"),
        Rule("_ap _m", "punct", head_labels="apos"),
        Rule(_PRAGUE_FUNCTIONS, "case", head_labels="auxp"),
        Rule("auxp mwe", "fixed", head_labels="auxp"),
        Rule(_PRAGUE_FUNCTIONS, "mark", head_labels="auxc"),
        Rule("pnom", "cop", head_tags=VERBAL, head_features=Feature.COPULA),
    ),
    arcs=(
        *_make_subject_rules("sb sbj"),
        Rule("obj", "ccomp", VERBAL),
        Rule("obj", "ccomp", features=Feature.HAS_SUBORDINATOR),
        Rule("obj", "obl", features=Feature.HAS_PREPOSITION),
        Rule("obj", "iobj", features=Feature.DATIVE),
        Rule("obj", "obj"),
        *_make_modifier_rules("adv atr"),
        Rule("atv atvv ocomp pnom", "xcomp"),
        Rule("apos", "appos"),
        Rule("co", "conj", is_inferred=True),  # GLAUx attaches a conjunct without a conjunction to the previous one
        Rule("auxt", "expl:pv"),
        Rule("auxr", "expl:pass"),
        Rule("auxv", "aux"),
        Rule("auxz", "advmod:emph"),
        Rule("auxp", "case"),
        Rule("auxc", "mark"),
        Rule("auxy coord", "cc"),
        Rule("auxg auxk auxx", "punct"),
    ),
    is_typical=lambda label: not label.islower(),
)

# A sentence has the scheme that knows most of its labels, and the earliest of these in a tie.
SCHEMES = {"ud": UD, "sud": SUD, "clearnlp": CLEARNLP, "tiger": TIGER, "proiel": PROIEL, "prague": PRAGUE}
_UD_LABELS = frozenset(UD.labels.split())
_OTHER_LABELS = frozenset(label for scheme in SCHEMES.values() for label in scheme.labels.split()) - _UD_LABELS


def normalize_label(label: str) -> str:
    """Return a dependency label in lower case, with a label of UD v1 under its v2 name."""
    label = label.strip().lower()
    head, separator, subtype = label.partition(":")
    return UD_V1_LABELS.get(head, head) + separator + subtype


def list_label_names(label: str) -> set[str]:
    """Return the names by which rules refer to a label: OBJ_CO is "obj" and "_co"; subj@pass is "subj" and "@pass"."""
    label = label.strip().lower()
    if "(" in label:
        path = set(re.split(r"\(\d+\)", label))  # the labels are all equal if the empty node is a conjunction
        return {WILDCARD, *(path if len(path) == 1 else ["elided"])}
    surface, _, deep_feature = label.partition("@")
    function, *suffixes = surface.split("_")
    names = {WILDCARD, label, function, function.partition(":")[0], *(f"_{suffix}" for suffix in suffixes)}
    return names | {f"@{deep_feature}"} if deep_feature else names


def has_name(alternatives: str, names: set[str]) -> bool:
    """Return whether any of the space-separated `alternatives` is in `names`."""
    return not names.isdisjoint(alternatives.split())


def suggests_other_scheme(label: str) -> bool:
    """Return whether a sentence with this label may be in a scheme other than UD. ClearNLP shares dobj with UD v1."""
    return label == "dobj" or not _OTHER_LABELS.isdisjoint(list_label_names(label))


def score_label(label: str, scheme: Scheme) -> int:
    """Return the evidence that a label gives for a scheme."""
    return 2 + scheme.is_typical(label) if has_name(scheme.labels, list_label_names(label)) else 0


def list_ud_labels(label: str) -> set[str]:
    """Return the UD labels that a word with this label may get, in any scheme."""
    ud_labels = {normalize_label(label)}
    names = list_label_names(label)
    for scheme in SCHEMES.values():
        if has_name(scheme.labels, names):
            ud_labels.update(rule.result for rule in scheme.arcs if has_name(rule.labels, names))
    return ud_labels
