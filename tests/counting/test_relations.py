"""The named relations in UD, their repair, and the co-occurrences of lemmas."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from corpora import get_frequencies, make_clauses, make_sentence, write_files

import collodrift
from collodrift.counting import sample_levels
from collodrift.counting.annotation import Syntax
from collodrift.counting.contexts import ContextCounts
from collodrift.counting.cooccurrences import count_cooccurrences
from collodrift.counting.relations import NAMED_RELATIONS
from collodrift.counting.rescan import add_details
from collodrift.counting.summary import summarize_counts
from collodrift.exceptions import OptionError

FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "data" / "format1"
HAVE_AS_COPULA = make_sentence("haber AUX 2 cop", "miedo NOUN 0 root")
HAVE_AS_AUXILIARY = make_sentence("rey NOUN 3 nsubj", "haber AUX 3 aux", "miedo NOUN 0 root")
TRUE_COPULA = make_sentence("ser AUX 2 cop", "miedo NOUN 0 root")
OBJECTS = make_clauses("haber miedo 2", "haber hijo 10", "ser miedo", "dar cuenta 3")


@pytest.fixture
def count_text(tmp_path):
    def count(text, *relations, **options):
        return collodrift.count(write_files(tmp_path, {"a.conllu": text}), relations=relations, pool=True, **options)

    return count


def get_tokens(counts, relation="verb-object"):
    return add_details(counts).get_pairs(relation).tokens


def test_a_transitive_verb_parsed_as_copula_or_auxiliary_is_repaired(count_text):
    counts = count_text(OBJECTS + HAVE_AS_COPULA + HAVE_AS_AUXILIARY * 2)
    assert get_frequencies(counts)["miedo", "haber"] == 5
    assert any(line.startswith("Repaired 3 verb-object pairs") for line in summarize_counts(counts))


def test_a_noun_parsed_as_the_compound_of_its_verb_is_repaired(count_text):
    counts = count_text(OBJECTS + make_sentence("dar VERB 0 root", "cuenta NOUN 1 compound"))
    assert get_frequencies(counts)["cuenta", "dar"] == 4


@pytest.mark.parametrize(
    "text",
    [
        TRUE_COPULA * 3,
        make_sentence("haber AUX 3 aux", "ser AUX 3 cop", "miedo NOUN 0 root"),
        make_sentence("haber AUX 3 cop", "en ADP 3 case", "miedo NOUN 0 root"),
        make_sentence("haber AUX 2 aux:pass", "miedo NOUN 0 root"),
        make_sentence("haber AUX 2 aux", "escrito NOUN 0 root"),
        make_sentence("haber AUX 2 aux", "_ NOUN 0 root"),
    ],
    ids=["copula", "perfect of a copula", "preposition", "passive", "never an object", "no lemma"],
)
def test_other_copulas_and_auxiliaries_are_not_repaired(count_text, text):
    expected = get_frequencies(count_text(OBJECTS))
    counts = count_text(OBJECTS + text, strict=True)
    assert get_frequencies(counts) == expected
    assert not any("Repaired" in line for line in summarize_counts(counts))


@pytest.mark.parametrize(("relation", "options"), [("verb-object", {"no_arc_repair": True}), ("VERB|AUX/obj/NOUN", {})])
def test_a_pattern_or_no_arc_repair_counts_the_arcs_alone(count_text, relation, options):
    assert get_frequencies(count_text(OBJECTS + HAVE_AS_COPULA, relation, **options))["miedo", "haber"] == 2


def test_candidates_alone_are_no_pairs(count_text):
    with pytest.raises(collodrift.CorpusError, match="no pair matches"):
        count_text(HAVE_AS_COPULA)


def test_a_repaired_token_is_in_corpus_order_and_has_the_subject_of_its_clause(count_text):
    counts = add_details(count_text(OBJECTS + HAVE_AS_AUXILIARY + OBJECTS))
    pairs = counts.get_pairs("verb-object")
    assert np.array_equal(np.bincount(pairs.tokens["pair"]), pairs.frequency)
    tokens = pairs.tokens[
        pairs.tokens["pair"] == pairs.find_pairs(*counts.vocabulary.find_ids(["miedo", "haber"])[:, None])
    ]
    assert (np.diff(tokens["address"]) > 0).all()
    assert counts.vocabulary.get_words(tokens["subject"]).to_list() == [None, None, "rey", None, None]
    assert (tokens[2]["base_position"], tokens[2]["collocate_position"]) == (2, 1)


@pytest.fixture
def split_corpus(tmp_path):
    """The evidence for the repairs is in another file than most candidates."""
    texts = {"1500.conllu": make_clauses("dar paz") + HAVE_AS_COPULA * 3, "1600.conllu": OBJECTS + HAVE_AS_COPULA}
    return write_files(tmp_path / "corpus", texts)


def test_repairs_do_not_depend_on_chunks_merging_or_saving(split_corpus, tmp_path):
    whole = collodrift.count(split_corpus)
    assert get_frequencies(whole)["miedo", "haber"] == 6
    first, second = map(collodrift.count, sorted(split_corpus.iterdir()))
    first.save(tmp_path / "first.counts")
    for counts in (
        collodrift.count(split_corpus, threads=3, chunk_size=16),
        second + first,
        collodrift.count([tmp_path / "first.counts", second]),
    ):
        assert counts.pairs().equals(whole.pairs())
        assert np.array_equal(get_tokens(counts)["address"], get_tokens(whole)["address"])


def test_a_selection_has_the_repairs_of_its_texts_alone(split_corpus):
    selection = collodrift.count(split_corpus).grouped(where="year=1500")
    assert get_frequencies(selection) == get_frequencies(collodrift.count(split_corpus / "1500.conllu"))


def test_selecting_a_relation_keeps_its_repairs(split_corpus):
    counts = collodrift.count(split_corpus, relations=["verb-object", "subject-verb"])
    assert get_frequencies(collodrift.count(counts, relations=["verb-object"]))["miedo", "haber"] == 6


def test_examples_include_repairs_when_the_tokens_are_a_sample(split_corpus, monkeypatch):
    monkeypatch.setattr(sample_levels, "MAX_TOKEN_COUNT", 4)
    assert len(collodrift.examples(split_corpus, "miedo", "haber", limit=None)) == 6


@pytest.mark.parametrize("options", [{}, {"window": 1}, {"lemma_map": {"miedo": "temor"}}])
def test_a_concordance_has_the_repairs_of_the_whole_corpus(split_corpus, options):
    concordance = collodrift.build_concordance(split_corpus, base="miedo", collocate="haber", **options)
    assert len(concordance) == 6


def test_annotations_leave_the_repairs_as_they_were(split_corpus, tmp_path):
    """Without the dropped tokens, no object arc would attest the pair."""
    tokens = collodrift.build_concordance(split_corpus, base="miedo", collocate="haber")
    edits = tokens[[0, 3, 4]].select("token_id", action=pl.lit("drop"))
    collodrift.count(split_corpus, annotations=edits).save(tmp_path / "edited.counts")
    counts = collodrift.count(tmp_path / "edited.counts")
    assert get_frequencies(counts)["miedo", "haber"] == 3
    assert len(collodrift.build_concordance(counts, base="miedo", collocate="haber")) == 3
    other_counts = collodrift.count(write_files(tmp_path / "other", {"1700.conllu": OBJECTS + HAVE_AS_COPULA}))
    assert get_frequencies(counts + other_counts)["miedo", "haber"] == 6


@pytest.mark.parametrize("options", [{"no_arc_repair": True}, {"scheme": "sud"}])
def test_counts_with_other_definitions_are_neither_merged_nor_reused(split_corpus, options):
    first, second = sorted(split_corpus.iterdir())
    with pytest.raises(OptionError, match=next(iter(options))):
        collodrift.count(first) + collodrift.count(second, **options)
    with pytest.raises(OptionError, match="count the corpus again"):
        collodrift.count(collodrift.count(first), **options)


def test_counts_of_format_1_merge_only_with_the_legacy_definitions(tmp_path):
    particle_verb = make_sentence("give VERB 0 root", "up ADP 1 compound:prt", "hope NOUN 1 obj")
    text = make_clauses("have fear 3") + make_sentence("have AUX 2 cop", "fear NOUN 0 root") + particle_verb
    corpus = write_files(tmp_path / "corpus", {"a.conllu": f"# year = 1500\n{text}"})
    collodrift.count(FORMAT_1_DIRECTORY / "corpus.counts").save(tmp_path / "resaved.counts")
    for path in (FORMAT_1_DIRECTORY / "corpus.counts", tmp_path / "resaved.counts"):
        old_counts = collodrift.count(path)
        with pytest.raises(OptionError, match=r"format 1.*scheme='legacy'"):
            old_counts + collodrift.count(corpus, relations=old_counts.relations)
    new_counts = collodrift.count(corpus, relations=old_counts.relations, scheme="legacy")
    assert get_frequencies(new_counts) == {("fear", "have"): 3, ("hope", "give"): 1}
    assert vars(old_counts.read_config) == vars(new_counts.read_config)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["give VERB 0 root", "hope NOUN 1 obj", "up ADP 1 compound:prt"], {("verb-object", "hope", "give up")}),
        (["war NOUN 2 nsubj", "break VERB 0 root", "out ADP 2 compound:prt"], {("subject-verb", "war", "break out")}),
        (
            ["put VERB 0 root", "up ADP 1 compound:prt", "with ADP 4 case", "noise NOUN 1 obl"],
            {("verb-oblique", "noise", "put up with")},
        ),
        (
            ["huir VERB 0 root", "a ADP 5 case", "causa NOUN 2 fixed", "de ADP 2 mwe", "peste NOUN 1 obl"],
            {("verb-oblique", "peste", "huir a causa de")},
        ),
        (["karar NOUN 2 compound:lvc", "ver VERB 0 root"], {("verb-object", "karar", "ver")}),
        (["hoz VERB 0 root", "döntés NOUN 1 dobj:lvc"], {("verb-object", "döntés", "hoz")}),
        (["law NOUN 2 nsubj:pass", "pass VERB 0 root", "year NOUN 2 obl"], {("verb-oblique", "year", "pass")}),
        (["law NOUN 2 nsubjpass", "pass VERB 0 root", "year NOUN 2 nmod"], {("verb-oblique", "year", "pass")}),
    ],
)
def test_the_named_relations_follow_the_subtypes(count_text, words, expected):
    counts = count_text(make_sentence(*words), *NAMED_RELATIONS, no_arc_repair=True)
    assert set(counts.pairs().select("relation", "base", "collocate").rows()) == expected
    pairs = counts.get_pairs(next(iter(expected))[0])
    assert counts.vocabulary.get_words(pairs.collocate_word).to_list() == [next(iter(expected))[2].split()[0]]


def test_a_pattern_has_no_particle_and_includes_passive_subjects(count_text):
    text = make_sentence("hope NOUN 2 nsubj:pass", "give VERB 0 root", "up ADP 2 compound:prt")
    assert get_frequencies(count_text(text, "VERB/nsubj/NOUN")) == {("hope", "give"): 1}


@pytest.mark.parametrize(
    ("adverb", "is_counted"),
    [
        ("gravemente ADV 1 advmod", True),
        ("graviter ADV 1 advmod gravius Degree=Cmp", True),
        ("não ADV 1 advmod", False),
        ("Na\u0303o ADV 1 advmod", False),
        ("muito ADV 1 advmod", False),
        ("bem ADV 1 advmod", False),
        ("nem-e ADV 1 advmod nem-e Polarity=Neg", False),
        ("tak ADV 1 advmod tak PronType=Dem,Ind", False),
        ("bardziej ADV 1 advmod bardziej Degree=Cmp", False),
        ("ikke ADV 1 neg", False),
        ("jen ADV 1 advmod:emph", False),
    ],
)
def test_negators_and_degree_words_are_no_collocates(count_text, adverb, is_counted):
    counts = count_text(make_sentence("ferido ADJ 0 root", adverb), "adjective-adverb", "ADJ/advmod/ADV")
    assert len(counts.get_pairs("adjective-adverb")) == is_counted
    assert len(counts.get_pairs("ADJ/advmod/ADV")) == 1


def test_an_adverb_of_manner_stays_with_a_verb_or_a_participle(count_text):
    text = make_sentence("falar VERB 0 root", "bem ADV 1 advmod")
    text += make_sentence("armado ADJ 0 root armado VerbForm=Part", "bem ADV 1 advmod")
    assert len(count_text(text, "verb-adverb", "adjective-adverb").pairs()) == 2


@pytest.mark.parametrize(
    ("verb_features", "dependents", "expected"),
    [
        ("_", ["él PRON 1 expl:pv"], Syntax.REFLEXIVE),
        ("_", ["se PRON 1 expl"], Syntax.REFLEXIVE),
        ("_", ["él PRON 1 obj se"], Syntax.REFLEXIVE),
        ("_", ["er PRON 1 iobj sich Case=Dat|Reflex=Yes"], Syntax.REFLEXIVE),
        ("_", ["él PRON 1 iobj le", "él PRON 1 expl:pv"], Syntax.REFLEXIVE | Syntax.DATIVE),
        ("Person=1", ["yo PRON 1 iobj me Case=Dat|Person=1"], Syntax.REFLEXIVE),
        ("_", ["yo PRON 1 iobj me Person=1", "haber AUX 1 aux he Person=1"], Syntax.REFLEXIVE),
        ("Person=3|Reflex=Yes", [], Syntax.REFLEXIVE),
        ("Person=3", ["yo PRON 1 iobj me Case=Dat|Person=1|Reflex=Yes"], Syntax.DATIVE),
        ("Person=1", ["yo PRON 1 iobj nos Number=Plur|Person=1"], Syntax.DATIVE),
        ("_", ["él PRON 1 expl:pass se Reflex=Yes"], 0),
        ("_", ["there PRON 1 expl"], 0),
        ("_", ["se PRON 1 obj sen PronType=Dem"], 0),
    ],
)
def test_a_reflexive_is_a_feature_of_the_token(count_text, verb_features, dependents, expected):
    counts = count_text(make_sentence(f"dar VERB 0 root dar {verb_features}", "cuenta NOUN 1 obj", *dependents))
    assert get_frequencies(counts) == {("cuenta", "dar"): 1}
    assert get_tokens(counts)["syntax"][0] & (Syntax.REFLEXIVE | Syntax.DATIVE) == expected


def test_cooccurrences_equal_a_plain_count(tmp_path):
    rng = random.Random(3)
    lemmas = [f"w{index}" for index in range(12)]
    texts = dict.fromkeys(("1500.conllu", "1600.conllu", "1700.conllu"), "")
    expected = Counter()
    for period, name in enumerate(texts):
        for _ in range(100):
            size = rng.randint(2, 9)
            words = [(rng.choice(lemmas), rng.choice(["NOUN", "VERB", "AUX", "ADV", "ADP"])) for _ in range(size)]
            heads = [rng.choice([head for head in range(size + 1) if head < index + 1]) for index in range(size)]
            labels = rng.choices(["obj", "cop", "fixed", "advmod"], k=size)
            texts[name] += make_sentence(
                *(" ".join((*word, str(head), label)) for word, head, label in zip(words, heads, labels, strict=True))
            )
            links = {(head - 1, index) for index, head in enumerate(heads) if head}
            for first, second in links | {(index - 1, index) for index in range(1, size)}:
                if "ADP" not in (words[first][1], words[second][1]):
                    expected[frozenset((words[first][0], words[second][0])), period] += 1
    counts = add_details(collodrift.count(write_files(tmp_path, texts), period_width=100))
    queries = [(first, second) for first in lemmas for second in [*lemmas, "absent"]]
    first_ids, second_ids = (counts.vocabulary.find_ids(list(words)) for words in zip(*queries, strict=True))
    assert count_cooccurrences(counts, first_ids, second_ids).tolist() == [
        [expected[frozenset(query), period] for period in range(3)] for query in queries
    ]
    assert count_cooccurrences(counts, first_ids[:0], second_ids[:0]).shape == (0, 3)


def test_adjacent_words_and_function_arcs_are_no_contexts(count_text):
    counts = add_details(
        count_text(make_sentence("haber AUX 2 aux", "dar VERB 0 root", "ya ADV 2 advmod", "paz NOUN 2 obj"))
    )
    assert ContextCounts.from_records(counts.details.contexts).counts.tolist() == [1, 1]
