import pytest

from collodrift.normalization.languages import load_language
from collodrift.parsing.morphology import Morphology

PARADIGMS = {
    "es": {
        "dar": "dio damos dando",
        "decir": "dijo decimos",
        "tomar": "tomó tomo tomamos",
        "contar": "cuentan contamos",
        "ir": "vamos iremos",
        "cuenta": "cuentas",
        "año": "años",
        "mar": "mares",
        "regalo": "regalos",
        "regar": "rega regamos",
        "bueno": "buenas",
    },
    "pt": {"dar": "dê daria damos", "fazer": "faz farei fazemos", "dizer": "dizemos", "querer": "queremos", "quer": ""},
    "de": {"Haus": "Häuser", "gehen": "ging"},
}


def make_morphology(code):
    lemma_by_form = {form: lemma for lemma, forms in PARADIGMS[code].items() for form in (lemma, *forms.split())}
    return Morphology(load_language(code), lemma_by_form, dict.fromkeys(lemma_by_form, 1e-4))


@pytest.mark.parametrize(
    ("language", "word", "expected"),
    [
        ("es", "darle", "dar le"),
        ("es", "dándoselo", "dando se lo"),
        ("es", "Díjole", "dijo le"),
        ("es", "tomolo", "tomó lo"),
        ("es", "tomólo", "tomó lo"),
        ("es", "vámonos", "vamos nos"),
        ("es", "regalo", None),
        ("es", "Marte", None),
        ("pt", "dizer-se-lhe", "dizer se lhe"),
        ("pt", "fazê-lo", "fazer lo"),
        ("pt", "fá-lo", "faz lo"),
        ("pt", "far-lhe-ei", "farei lhe"),
        ("pt", "dá-la-ia", "daria la"),
        ("pt", "guarda-chuva", None),
        ("de", "darle", None),
    ],
)
def test_clitics_are_split_from_verbs_only(language, word, expected):
    analysis = make_morphology(language).split_clitics(word)
    assert (analysis and " ".join([analysis.verb, *analysis.clitics])) == expected


@pytest.mark.parametrize(
    ("language", "word", "tag", "model_lemma", "features", "expected"),
    [
        ("es", "darle", "VERB", "dar él", "", "dar"),
        ("es", "dijo", "VERB", "dijar", "", "decir"),
        ("es", "cuenta", "VERB", "cuenta", "", "contar"),
        ("es", "cuenta", "NOUN", "cuenta", "Number=Sing", "cuenta"),
        ("es", "tomo", "NOUN", "tomo", "Number=Sing", "tomo"),
        ("es", "años", "NOUN", "años", "", "año"),
        ("es", "buenas", "ADJ", "bue", "", "bueno"),
        ("es", "buenas", "VERB", "buenir", "", "bueno"),
        ("es", "xilotó", "VERB", "xilotar", "", "xilotar"),
        ("es", "Damos", "PROPN", "Damos", "", "Damos"),
        ("pt", "dê", "VERB", "dê", "", "dar"),
        ("pt", "quer", "VERB", "querer", "", "querer"),
        ("de", "Häuser", "NOUN", "Häus", "Number=Plur", "Haus"),
        ("de", "ging", "VERB", "", "", "gehen"),
    ],
)
def test_a_lemma_that_is_inflected_or_no_word_is_repaired(language, word, tag, model_lemma, features, expected):
    assert make_morphology(language).repair_lemma(word, tag, model_lemma, features) == expected
