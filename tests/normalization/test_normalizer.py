import random
import unicodedata

import pandas as pd
import pytest
from corpora import write_files

from collodrift import OptionError, TableError, normalize_spelling

MODERN_SPANISH = "El rey tomo y mando , mas no sabia nada . La niña salió de la casa después de comer y cogió el tren ."
WORD_LIST = ["bala", "tosa", "mura"]


def make_language(seed):
    """Return the words of an invented language, and a text of them."""
    rng = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aeiou"]
    words = sorted({"".join(rng.choices(syllables, k=rng.randint(3, 4))) for _ in range(1500)})
    return words, rng.choices(words, k=3000)


def measure_accuracy(outputs, expected):
    return sum(map(str.__eq__, outputs, expected)) / len(expected)


@pytest.mark.parametrize(
    ("language", "historical", "modern"),
    [
        (
            "es",
            "DIXO que auia vna Muger & fizole merçed dela uilla",
            "DIJO que había una Mujer y hízole merced de la villa",
        ),
        ("pt-PT", "Elle naõ fassa hũa couza , e dizeilhe q venha", "Ele não faça uma coisa , e dizei-lhe que venha"),
        ("en", "He lou'd the kyng vnto his deathe", "He loved the king unto his death"),
    ],
)
def test_seed_rules_normalize_a_short_text_and_keep_its_case(language, historical, modern):
    assert " ".join(normalize_spelling(historical.split(), language=language)) == modern


def test_names_punctuation_and_unknown_words_are_left_alone():
    others = ["Çifarqui", "y", "Ximenes", "", "1.200", "=", "a\nb", "\0", "名詞", "x" * 100, "zzkqw", "e\u0301l"]
    assert normalize_spelling(["dixo", *others], language="es") == ["dijo", *others]
    assert normalize_spelling([], language="es") == []


def test_decomposed_tokens_and_attached_punctuation_are_normalized():
    tokens = [unicodedata.normalize("NFD", "cabeça"), "«dixo»,"]
    assert normalize_spelling(iter(tokens), language="es") == ["cabeza", "«dijo»,"]


def test_modern_text_is_unchanged_even_with_a_typo():
    tokens = [*MODERN_SPANISH.split() * 10, "tanbién"]
    assert normalize_spelling(tokens, language="es") == tokens


def test_em_learns_a_spelling_habit_of_a_language_without_rules():
    words, text = make_language(seed=0)
    historical = [word.replace("k", "c").replace("i", "y") for word in text]
    assert measure_accuracy(historical, text) < 0.5
    assert measure_accuracy(normalize_spelling(historical, language="xx", word_list=words), text) > 0.95
    assert normalize_spelling(text, language="xx", word_list=words) == text


def test_training_pairs_teach_edits_that_em_cannot_find_and_apply_to_new_words():
    words, text = make_language(seed=1)
    historical = [word.replace("f", "qwh") for word in text]
    training_words = sorted(set(words) - set(text))
    train = pd.DataFrame({"old": [word.replace("f", "qwh") for word in training_words], "new": training_words})
    assert measure_accuracy(normalize_spelling(historical, language="xx", word_list=words), text) < 0.85
    assert measure_accuracy(normalize_spelling(historical, language="xx", word_list=words, train=train), text) > 0.98


def test_the_neighbors_decide_between_trained_spellings(tmp_path):
    rows = "bala\tbala\nz\ttosa\n\n" * 200 + "mura\tmura\nz\tbala\n\t,\n" * 200 + "qq\tmura\n"
    train = write_files(tmp_path, {"train.tsv": rows}) / "train.tsv"
    outputs = normalize_spelling(["bala", "z", "mura", "z", "qq"], language="xx", word_list=WORD_LIST, train=train)
    assert outputs == ["bala", "tosa", "mura", "bala", "mura"]


def test_the_spelling_table_overrides_the_model_in_any_text():
    table = {"dixo": "dixo", "auia": "tenía", "v. m.": "vuestra merced", "Rey": "Rei", "tren": "coche"}
    tokens = ["Dixo", "Auia", "V. m.", "Rey", "rey", "fazer"]
    expected = ["Dixo", "Tenía", "Vuestra merced", "Rei", "rey", "hacer"]
    assert normalize_spelling(tokens, language="es", spelling_table=table) == expected
    modern_outputs = normalize_spelling(MODERN_SPANISH.split(), language="es", spelling_table=table)
    assert " ".join(modern_outputs) == MODERN_SPANISH.replace("tren", "coche")


def test_the_header_of_a_table_gives_the_order_of_its_columns(tmp_path):
    table = write_files(tmp_path, {"table.csv": "Modern;count;Historical\ntosa;3;zz\n"}) / "table.csv"
    assert normalize_spelling(["zz", "tosa"], language="xx", word_list=WORD_LIST, spelling_table=table) == ["tosa"] * 2


@pytest.mark.parametrize(
    ("tokens", "options", "error", "message"),
    [
        ("a text", {}, OptionError, "must be a list of strings"),
        (["a", None], {}, OptionError, r"tokens\[1\]=None"),
        (["a"], {"language": "Spanish"}, OptionError, "ISO 639"),
        (["a"], {"word_list": None}, OptionError, "no built-in word list"),
        (["a"], {"word_list": []}, TableError, "at least one word"),
        (["a"], {"word_list": ["1", "2"]}, TableError, "at least one word"),
        (["a"], {"train": pd.DataFrame({"word": ["a"], "count": [1]})}, TableError, "its modern spelling"),
        (["a"], {"spelling_table": {"a": "b", "c": ""}}, TableError, "row 1 .*one is empty"),
    ],
)
def test_invalid_arguments_are_refused(tokens, options, error, message):
    with pytest.raises(error, match=message):
        normalize_spelling(tokens, **{"language": "xx", "word_list": WORD_LIST, **options})


@pytest.mark.parametrize(("language", "min_accuracy"), [("es", 0.87), ("pt", 0.83)])
def test_real_letters_are_normalized_without_training(shared, language, min_accuracy):
    lines = (shared / f"gold/normalization/{language}-post-scriptum.train.tsv").read_text(encoding="utf-8").split("\n")
    pairs = [line.lower().split("\t") for line in lines[:15_000] if line.replace("\t", "", 1).isalpha()]
    historical, modern = zip(*filter(all, pairs), strict=True)
    assert measure_accuracy(normalize_spelling(historical, language=language), modern) > min_accuracy
