from corpora import make_clauses, write_files

import collodrift


def test_check_names_the_period_whose_lemmas_are_in_old_spelling(tmp_path):
    modern = make_clauses("tener miedo 100", "hacer trabajo 100", "decir verdad 100", "querer mujer 100")
    old = make_clauses("ouo miedo 100", "fazer trabaio 100", "dezir verdat 100", "querer muger 100")
    checkup = collodrift.check(write_files(tmp_path, {"1300/a.conllu": old, "1900/b.conllu": modern * 3}))
    assert checkup.periods.select("unknown_lemma_%", "pairs_per_1000").rows() == [(75, 500), (0, 500)]
    assert [concern[:28] for concern in checkup.concerns if "old spelling" in concern] == [
        "In the period 1300, 75% of t"
    ]


def test_a_language_without_a_word_list_has_no_unknown_lemmas(tmp_path):
    checkup = collodrift.check(write_files(tmp_path, {"a.conllu": make_clauses("qwzx vbnk 400")}))
    assert "unknown_lemma_%" not in checkup.periods.columns
