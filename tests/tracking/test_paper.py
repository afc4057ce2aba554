"""Section 4 of Garcia and García-Salido (2019), on a corpus in which each case occurs once."""

import numpy as np
import pytest
from corpora import make_clauses, make_sentence, write_files

import collodrift

STEADY_PHRASES = ["abrir porta 6", "dar passo 6", "dar conta 6", "dar volta 6", "dar ordem 6"]
PHRASES_BY_PERIOD = {
    "16": [
        *("obtundir acrimónia 4", "perdoar enfadamento 4", "arrenegar demónio 4", "tomar vingança 4", "deitar missa 4"),
        *("ler carta 2", "cantar hino 12", "beber vinho 4", "furtar bisalho", "ver rei 3"),
    ],
    "17": ["deitar missa 4", "ler carta 6", "cantar hino 6", "tomar banho 4", "furtar bisalho 4", "pagar dívida 30"],
    "18": [
        *(
            "abrandar aspereza 4",
            "perdoar enfado 4",
            "renegar demónio 4",
            "vingar 3",
            "dar vingança 5",
            "dizer missa 4",
        ),
        *("ler carta 14", "cantar hino 2", "beber vinho 4", "tomar banho 4", "deitar sal 4", "ver mar 3"),
    ],
}
# Each pair of words has a direction of its own, and this cosine.
COSINES = {
    ("obtundir", "abrandar"): 0.75,
    ("acrimónia", "aspereza"): 0.95,
    ("enfadamento", "enfado"): 0.92,
    ("arrenegar", "renegar"): 0.8,
    ("vingança", "vingar"): 0.85,
    ("deitar", "dizer"): 0.72,
    ("bisalho", "sal"): 0.5,
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    files = {
        f"corpus/{period}/a.conllu": make_clauses(*STEADY_PHRASES, *phrases)
        for period, phrases in PHRASES_BY_PERIOD.items()
    }
    files["corpus/18/a.conllu"] += make_sentence("rei NOUN 2 nsubj", "ir VERB 0 root")
    lines, axes = [], np.eye(2 * len(COSINES))
    for index, ((first, second), cosine) in enumerate(COSINES.items()):
        vectors = axes[2 * index], cosine * axes[2 * index] + np.sqrt(1 - cosine**2) * axes[2 * index + 1]
        lines += [" ".join([word, *map(str, vector)]) for word, vector in zip((first, second), vectors, strict=True)]
    return write_files(tmp_path_factory.mktemp("paper"), files | {"v.vec": "\n".join(lines)})


def run_paper_preset(directory, **options):
    return collodrift.track(directory / "corpus", **{"preset": "paper", "vectors": directory / "v.vec"} | options)


def get_changes(directory, **options):
    return {
        f"{row['collocate']} {row['base']}": row
        for row in run_paper_preset(directory, **options).changes.iter_rows(named=True)
    }


def get_replacements(directory, **options):
    return set(
        run_paper_preset(directory, **options)
        .replacements.select("collocate", "base", "kind", "new_collocate", "new_base")
        .rows()
    )


@pytest.mark.parametrize(
    ("pair", "number", "name", "first", "last", "change"),
    [
        ("obtundir acrimónia", 1, "both_lost", "16", "16", "17"),
        ("perdoar enfadamento", 2, "base_lost", "16", "16", "17"),
        ("arrenegar demónio", 3, "collocate_lost", "16", "16", "17"),
        ("deitar missa", 4, "combination_lost", "16", "17", "18"),
        ("ler carta", 5, "increase", "16", "18", None),
        ("cantar hino", 6, "decrease", "16", "18", None),
        ("abrir porta", 7, "stable", "16", "18", None),
        ("tomar banho", 7, "stable", "17", "18", None),
    ],
)
def test_each_of_the_seven_types_comes_out_with_its_time(directory, pair, number, name, first, last, change):
    row = get_changes(directory)[pair]
    assert [row[key] for key in ("paper_type", "type", "first_period", "last_period", "change_period")] == [
        number,
        name,
        first,
        last,
        change,
    ]


def test_a_pair_that_returns_after_a_gap_is_not_lost(directory):
    assert get_changes(directory)["beber vinho"]["paper_type"] >= 5


def test_a_noun_that_lives_on_in_another_relation_is_not_lost(directory):
    assert get_changes(directory)["ver rei"]["type"] == "combination_lost"


def test_each_kind_of_replacement_is_found(directory):
    assert get_replacements(directory) == {
        ("obtundir", "acrimónia", "both", "abrandar", "aspereza"),
        ("perdoar", "enfadamento", "base", "perdoar", "enfado"),
        ("arrenegar", "demónio", "collocate", "renegar", "demónio"),
        ("deitar", "missa", "collocate", "dizer", "missa"),
        ("tomar", "vingança", "verb", "vingar", None),
        ("tomar", "vingança", "support_verb", "dar", "vingança"),
    }


def test_the_two_thresholds_and_the_support_verbs_are_options(directory):
    def find_dropped_verbs(**options):
        return {new for _, _, _, new, _ in get_replacements(directory) - get_replacements(directory, **options)}

    assert find_dropped_verbs(base_similarity=0.93) == {"perdoar"}
    assert find_dropped_verbs(collocate_similarity=0.78) == {"abrandar", "dizer"}
    assert find_dropped_verbs(support_verbs="tomar") == {"dar"}


def test_without_a_model_a_single_verb_is_found_by_its_stem(directory):
    assert ("tomar", "vingança", "verb", "vingar", None) in get_replacements(directory, vectors=None)


def test_candidates_are_selected_by_score_ratio_rank_and_first_frequency(directory):
    assert set(get_changes(directory, threshold=70, ratio=100)) == {"pagar dívida", "ler carta"}
    assert set(get_changes(directory, threshold=1000, ratio=16)) == {"pagar dívida", "ler carta", "cantar hino"}
    assert set(get_changes(directory, top=1)) == {"cantar hino", "pagar dívida", "ler carta"}
    assert set(get_changes(directory)) - set(get_changes(directory, min_first_frequency=2)) == {"furtar bisalho"}


def test_the_threshold_for_log_likelihood_is_never_applied_to_another_measure(directory):
    with pytest.raises(collodrift.OptionError, match="threshold or top"):
        run_paper_preset(directory, measure="dice")
    assert "dar passo" not in get_changes(directory, measure="dice", threshold=0.9, ratio=100)
    assert set(get_changes(directory, measure=lambda tables: -tables.O11, threshold=-1, ratio=100)) == {
        "furtar bisalho"
    }


def test_the_dictionary_drops_unknown_words_unless_they_are_like_a_known_one(directory, tmp_path):
    words = {
        word
        for phrases in (STEADY_PHRASES, *PHRASES_BY_PERIOD.values())
        for phrase in phrases
        for word in phrase.split()
    }
    path = write_files(tmp_path, {"d.txt": "\n".join(words - {"enfadamento", "bisalho"})}) / "d.txt"
    assert set(get_changes(directory)) - set(get_changes(directory, dictionary=path)) == {"furtar bisalho"}
    assert "perdoar enfadamento" not in get_changes(directory, dictionary=path, known_similarity=0.95)
    assert "unknown_word" in get_changes(directory, dictionary=path, preset="evidence")["furtar bisalho"]["flags"]


def test_the_reference_corpus_keeps_pairs_and_words_alive_and_offers_replacements(directory, tmp_path):
    write_files(tmp_path, {"today.conllu": make_clauses("deitar missa 50", "obtundir dor", "dar rei")})
    rows = get_changes(directory, reference=tmp_path)
    assert [rows[pair]["type"] for pair in ("deitar missa", "obtundir acrimónia")] == ["decrease", "base_lost"]
    assert "obtundir dor" not in rows
    proposed = run_paper_preset(directory, reference=tmp_path).replacements.filter(base="rei")
    assert proposed.select("new_collocate", "note").rows() == [("dar", "reference_only")]


def test_replace_answers_for_a_pair_that_is_no_candidate(directory):
    rows = collodrift.replace(
        directory / "corpus", "missa", "deitar", preset="paper", vectors=directory / "v.vec", min_frequency=99
    )
    assert rows.select("rank", "new_collocate", "collocate_similarity").rows() == [(1, "dizer", 0.72)]
