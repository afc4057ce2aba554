import pytest
from corpora import make_clauses, make_sentence, write_files

import collodrift

COPIED_TEXT = make_clauses(*(f"va n{number}x" for number in range(53)))


def write_corpus(directory, edit_text=lambda period, index, text: text):
    files = {}
    for period in range(4):
        for index in range(6):
            body = make_clauses(*(f"v{'abcdefghi'[n % 9]} n{(n * (index + 1) + 7 * period) % 53}x" for n in range(200)))
            author = f"Name{'abcd'[period] * 3}{'uvwxyz'[index] * 3}"
            files[f"p{period}/{index}.conllu"] = edit_text(period, index, f"# author = {author}\n{body}")
    return write_files(directory, files)


def set_authors(names):
    def edit_text(period, index, text):
        name = names.get((period, index))
        return f"# author = {name}\n" + text.partition("\n")[2] if name else text

    return edit_text


def list_concerns(directory, edit_text):
    return collodrift.check(write_corpus(directory, edit_text), relations="verb-object").concerns


def test_a_sound_corpus_is_described_without_concerns(tmp_path):
    checkup = collodrift.check(write_corpus(tmp_path), relations="verb-object")
    assert checkup.concerns == []
    assert checkup.periods.select("texts", "authors", "words", "verb-object").unique().rows() == [(6, 6, 2400, 1200)]
    assert checkup.tags.filter(period="p2").select("tag", "words").rows() == [("NOUN", 1200), ("VERB", 1200)]


@pytest.mark.parametrize(
    ("edit_text", "expected_concern"),
    [
        (set_authors({(1, index): "Lope" for index in range(6)}), "The period p1 has only one witness"),
        (set_authors({(0, 1): "Vega, L. de", (0, 2): "Lope de Vega"}), "two names"),
        (
            lambda period, index, text: text + make_sentence("_ X 0 root") * 20 if period == 2 else text,
            "in the period p2, 4.8% of the words",
        ),
        (lambda period, index, text: text.replace("\tn1", "\tñ1") if period == 3 else text, "no other period has"),
        (
            lambda period, index, text: text.replace("obj", "CD") if period == 3 else text,
            "p3 may follow another annotation scheme: of the labels, it alone has CD and lacks obj",
        ),
        (
            lambda period, index, text: text.replace("\tva\tV", "\tva1\tV") if period == 3 else text,
            "differ only by a digit: va and va1",
        ),
        (lambda period, index, text: COPIED_TEXT if index < 2 else text, "copies"),
    ],
)
def test_each_weakness_is_named(tmp_path, edit_text, expected_concern):
    assert expected_concern in " ".join(list_concerns(tmp_path, edit_text))


@pytest.mark.parametrize(
    "edit_text",
    [
        set_authors({(0, 1): "Alfonso X", (0, 2): "Alfonso XI", (0, 3): "Alfonso I"}),
        lambda period, index, text: text.replace("\tn1x\tN", "\t_\tN") if period == 2 and index < 2 else text,
    ],
)
def test_regnal_numbers_and_a_few_missing_lemmas_are_no_concern(tmp_path, edit_text):
    assert list_concerns(tmp_path, edit_text) == []


def test_damage_is_located_in_each_file_and_tracking_errors_are_only_reported(run_cli, tmp_path):
    bad_sentence = make_sentence("a X 0 root", "b X 9 dep")
    files = {"1600.conllu": bad_sentence * 2, "b.conllu": make_sentence("a X 0 root") + bad_sentence, "c.conllu": ""}
    damage = collodrift.check(write_files(tmp_path, files)).damage.filter(kind="bad_head")
    assert damage.select("line", "count").rows() == [(2, 2), (4, 1)]
    output = " ".join(run_cli("check", tmp_path).output.split())
    assert all(text in output for text in ("no date", "No pair matches", "a file without words"))
    assert "(--pool)" not in output


def test_the_ud_validators_valid_files_pass_and_the_others_are_accounted_for(shared):
    paths = sorted((shared / "format/ud-tools").glob("*/*.conllu"))
    assert len(paths) > 90
    for path in paths:
        try:
            checkup = collodrift.check(path)
        except collodrift.CorpusError as error:
            assert path.parent.name != "valid" and path.name in str(error)
            continue
        lines = path.read_bytes().decode().split("\n")
        word_count = sum(line.split("\t")[0].strip("\ufeff ").isdigit() for line in lines)
        if {"short_line", "misnumbered"}.isdisjoint(checkup.damage["kind"]):
            assert (checkup.periods["words"].sum() if len(checkup.periods) else 0) == word_count, path
