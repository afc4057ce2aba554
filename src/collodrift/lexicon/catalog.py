"""The 16 lexical functions of Espinosa-Anke, Codina-Filbà and Wanner (2021), after Igor Mel'čuk."""

import re
from typing import NamedTuple


class LexicalFunction(NamedTuple):
    """A function's name, a gloss in which "it" is the base, and an English collocation."""

    name: str
    gloss: str
    example: str


# In the order of the label numbers in the paper's data files.
FUNCTIONS = (
    LexicalFunction("IncepOper1", "begin to do or have it; its doer is the subject", "acquire a habit"),
    LexicalFunction("Real2", "get what it is meant to bring; its receiver is the subject", "follow advice"),
    LexicalFunction("Caus1Func0", "bring it about, as its own doer", "hatch a plot"),
    LexicalFunction("Oper2", "undergo it; its receiver is the subject", "come under attack"),
    LexicalFunction("LiquFunc0", "put an end to it", "lift a ban"),
    LexicalFunction("Oper1", "do or have it; its doer is the subject", "take a walk"),
    LexicalFunction("AntiMagn", "slight, weak, little", "faint smell"),
    LexicalFunction(
        "AntiReal2", "fail to get or do what it is meant for; its receiver is the subject", "ignore a warning"
    ),
    LexicalFunction("CausFunc0", "cause it to exist", "spark a debate"),
    LexicalFunction("IncepPredPlus", "it grows", "prices soar"),
    LexicalFunction("AntiBon", "bad, in the speaker's eyes", "shabby treatment"),
    LexicalFunction("Real1", "do what it is meant for; its doer is the subject", "keep a promise"),
    LexicalFunction("AntiVer", "not as it should be", "false hope"),
    LexicalFunction("Bon", "good, in the speaker's eyes", "glowing review"),
    LexicalFunction("Ver", "as it should be", "fair trial"),
    LexicalFunction("Magn", "intense, much, very", "heavy rain"),
)
FREE_LABEL = "none"  # the label of a free combination
_SLOT_PATTERNS = {
    "modified": "Magn|Bon|Ver|Pos|Epit",
    "subject": "Func|Fact|Pred|Son|Degrad|Excess",
    "object": "Oper|Labor|Real|Labreal|Caus|Liqu|Perm|Manif",
}
_CANONICAL_NAMES = {function.name.casefold(): function.name for function in FUNCTIONS}


def normalize_function_name(name: str) -> str:
    """Return the canonical spelling of one of the 16 functions, ignoring case and spacing. Other names are kept."""
    return _CANONICAL_NAMES.get(re.sub(r"[\s_]", "", name).casefold(), name)


def get_slot(function_name: str) -> str | None:
    """Return the base's syntactic slot: "object", "subject" or "modified", or None for an unknown function."""
    for slot, pattern in _SLOT_PATTERNS.items():
        if re.match(f"(Anti|Incep|Cont|Fin|Non)*({pattern})", function_name):
            return slot
    return None


def is_verbal(function_name: str) -> bool | None:
    """Return whether a function's collocates are verbs rather than modifiers, or None for an unknown function."""
    slot = get_slot(function_name)
    return None if slot is None else slot != "modified"
