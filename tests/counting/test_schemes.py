"""The same sentences in every label scheme."""

import random
import unicodedata
from collections import Counter

import numpy as np
import pytest
from corpora import get_frequencies, make_sentence, write_files

import collodrift
from collodrift.config import LEGACY_SCHEME, SCHEME_NAMES
from collodrift.corpus.schemes import SCHEMES
from collodrift.corpus.sources import Source
from collodrift.corpus.tagsets import translate_tag
from collodrift.counting.annotation import Syntax
from collodrift.counting.relations import NAMED_RELATIONS
from collodrift.counting.rescan import add_details
from collodrift.validation.annotation_changes import find_missing_names

# Each entry has the words as lemma/TAG/features, the pairs, and then each scheme's arcs as head:label.
SENTENCES = {
    "object": (
        "the/DET/Definite=Def king/NOUN wage/VERB long/ADJ war/NOUN/Number=Plur fiercely/ADV",
        ["subject-verb king wage", "verb-object war wage", "noun-adjective war long", "verb-adverb wage fiercely"],
        {
            "ud": "2:det 3:nsubj 0:root 5:amod 3:obj 3:advmod",
            "sud": "2:det 3:subj 0:root 5:mod 3:comp:obj@lvc 3:mod",
            "clearnlp": "2:det 3:nsubj 0:ROOT 5:amod 3:dobj 3:advmod",
            "tiger": "2:nk 3:sb 0:ROOT 5:nk 3:oa 3:mo",
            "prague": "2:ATR 3:SBJ 0:PRED 5:ATR 3:OBJ 3:ADV",
            "proiel": "2:aux 3:sub 0:pred 5:atr 3:obj 3:adv",
        },
    ),
    "prepositions": (
        "put/VERB life/NOUN of/ADP child/NOUN in/ADP great/ADJ danger/NOUN",
        [
            "verb-object life put",
            "noun-noun child life of",
            "verb-oblique danger put in",
            "noun-adjective danger great",
        ],
        {
            "ud": "0:root 1:obj 4:case 2:nmod 7:case 7:amod 1:obl",
            "sud": "0:root 1:comp:obj 2:udep 3:comp:obj 1:comp:obl 7:mod 5:comp:obj",
            "clearnlp": "0:ROOT 1:dobj 2:prep 3:pobj 1:prep 7:amod 5:pobj",
            "tiger": "0:ROOT 1:oa 2:pg 3:nk 1:cvc 5:nk 5:nk",
            "prague": "0:Pred 1:Obj 2:AuxP 3:Atr 1:AuxP 7:Atr 5:Obj",
            "proiel": "0:pred 1:obj 2:atr 3:obl 1:obl 7:atr 5:obl",
        },
    ),
    "coordinated objects": (
        "buy/VERB bread/NOUN wine/NOUN and/CCONJ oil/NOUN",
        ["verb-object bread buy", "verb-object wine buy", "verb-object oil buy"],
        {
            "ud": "0:root 1:obj 2:conj 5:cc 2:conj",
            "sud": "0:root 1:comp:obj 2:conj:coord 5:cc 3:conj:coord",
            "clearnlp": "0:ROOT 1:dobj 2:conj 3:cc 3:conj",
            "tiger": "0:ROOT 1:oa 2:cj 3:cd 4:cj",
            "prague": "0:PRED 4:OBJ_CO 4:OBJ_CO 1:COORD 4:OBJ_CO",
            "proiel": "0:pred 4:obj 4:obj 1:obj 4:obj",
        },
    ),
    "coordinated prepositional phrases": (
        "live/VERB in/ADP town/NOUN and/CCONJ in/ADP wood/NOUN",
        ["verb-oblique town live in"],
        {
            "ud": "0:root 3:case 1:obl 6:cc 6:case 3:conj",
            "sud": "0:root 1:udep 2:comp:obj 5:cc 2:conj 5:comp:obj",
            "clearnlp": "0:ROOT 1:prep 2:pobj 2:cc 2:conj 5:pobj",
            "tiger": "0:ROOT 1:mo 2:nk 2:cd 4:cj 5:nk",
            "prague": "0:PRED 4:AuxP 2:ADV_CO 1:COORD 4:AuxP 5:ADV_CO",
            "proiel": "0:pred 4:adv 2:obl 1:adv 4:adv 5:obl",
        },
    ),
    "coordination under a preposition": (
        "fight/VERB with/ADP sword/NOUN and/CCONJ spear/NOUN",
        ["verb-oblique sword fight with"],
        {
            "ud": "0:root 3:case 1:obl 5:cc 3:conj",
            "sud": "0:root 1:mod 2:comp:obj 5:cc 3:conj",
            "clearnlp": "0:ROOT 1:prep 2:pobj 3:cc 3:conj",
            "tiger": "0:ROOT 1:mo 2:nk 3:cd 4:cj",
            "prague": "0:PRED 1:AuxP 4:OBJ_CO 2:COORD 4:OBJ_CO",
            "proiel": "0:pred 1:adv 4:obl 2:obl 4:obl",
        },
    ),
    "shared dependents": (
        "monk/NOUN bread/NOUN and/CCONJ wine/NOUN buy/VERB and/CCONJ sell/VERB",
        ["subject-verb monk buy", "verb-object bread buy", "verb-object wine buy"],
        {
            "ud": "5:nsubj 5:obj 4:cc 2:conj 0:root 7:cc 5:conj",
            "prague": "6:SBJ 3:OBJ_CO 6:COORD 3:OBJ_CO 6:PRED_CO 0:COORD 6:PRED_CO",
            "proiel": "6:sub 3:obj 6:obj 3:obj 6:pred 0:pred 6:pred",
        },
    ),
    "auxiliary": (
        "king/NOUN have/AUX give/VERB/VerbForm=Part he/PRON/Case=Dat order/NOUN",
        ["subject-verb king give", "verb-object order give"],
        {
            "ud": "3:nsubj 3:aux 0:root 3:iobj 3:obj",
            "sud": "2:subj 0:root 2:comp:aux@tense 3:comp:obl 3:comp:obj",
            "clearnlp": "3:nsubj 3:aux 0:ROOT 3:dative 3:dobj",
            "tiger": "2:sb 0:ROOT 2:oc 3:da 3:oa",
            "prague": "3:Sb 3:AuxV 0:Pred 3:Obj 3:Obj",
            "proiel": "3:sub 3:aux 0:pred 3:obl 3:obj",
        },
    ),
    "passive": (
        "law/NOUN werden/AUX pass/VERB/VerbForm=Part|Voice=Pass by/ADP senate/NOUN",
        ["verb-oblique senate pass by"],
        {
            "ud": "3:nsubj:pass 3:aux:pass 0:root 5:case 3:obl:agent",
            "sud": "2:subj@pass 0:root 2:comp:aux@pass 3:comp:obl@agent 4:comp:obj",
            "clearnlp": "3:nsubjpass 3:auxpass 0:ROOT 3:agent 4:pobj",
            "tiger": "2:sb 0:ROOT 2:oc 3:sbp 4:nk",
            "prague": "3:SBJ 3:AuxV 0:PRED 3:AuxP 4:OBJ",
            "proiel": "3:sub 3:aux 0:pred 3:ag 4:obl",
        },
    ),
    "deponent": (
        "miles/NOUN morior/VERB/Voice=Pass",
        ["subject-verb miles morior"],
        {"ud": "2:nsubj 0:root", "prague": "2:SBJ 0:PRED", "proiel": "2:sub 0:pred"},
    ),
    "copula": (
        "soldier/NOUN sum/AUX not/ADV gravely/ADV ill/ADJ",
        ["adjective-adverb ill gravely"],
        {
            "ud": "5:nsubj 5:cop 5:advmod 5:advmod 0:root",
            "sud": "2:subj 0:root 2:mod 5:mod 2:comp:pred",
            "clearnlp": "2:nsubj 0:ROOT 2:neg 5:advmod 2:acomp",
            "tiger": "2:sb 0:ROOT 2:ng 5:mo 2:pd",
            "prague": "2:SBJ 0:PRED 2:AuxZ 5:ADV 2:PNOM",
            "proiel": "2:sub 0:pred 2:aux 5:adv 2:xobj",
        },
    ),
    "oblique of a copula": (
        "sum/AUX good/ADJ king/NOUN in/ADP war/NOUN",
        ["noun-adjective king good"],
        {
            "ud": "3:cop 3:amod 0:root 5:case 3:obl",
            "sud": "0:root 3:mod 1:comp:pred 1:udep 4:comp:obj",
            "clearnlp": "0:ROOT 3:amod 1:attr 1:prep 4:pobj",
            "tiger": "0:ROOT 3:nk 1:pd 1:mo 4:nk",
            "prague": "0:PRED 3:ATR 1:PNOM 1:AuxP 4:ADV",
            "proiel": "0:pred 3:atr 1:xobj 1:adv 4:obl",
        },
    ),
    "copular clause as an object": (
        "say/VERB sum/AUX good/ADJ king/NOUN",
        ["noun-adjective king good"],
        {
            "ud": "0:root 4:cop 4:amod 1:ccomp",
            "sud": "0:root 1:comp:obj 4:mod 2:comp:pred",
            "prague": "0:PRED 1:OBJ 4:ATR 2:PNOM",
            "proiel": "0:pred 1:comp 4:atr 2:xobj",
        },
    ),
    "reflexive in a subordinate clause": (
        "say/VERB that/SCONJ se/PRON give/VERB trouble/NOUN",
        ["verb-object trouble give"],
        {
            "ud": "0:root 4:mark 4:expl:pv 1:ccomp 4:obj",
            "sud": "0:root 1:comp:obj 4:comp@expl 2:comp:obj 4:comp:obj",
            "tiger": "0:ROOT 4:cp 4:da 1:oc 4:oa",
            "prague": "0:Pred 1:AuxC 4:AuxT 2:Obj 4:Obj",
            "proiel": "0:pred 1:comp 4:aux 2:pred 4:obj",
        },
    ),
    "particle": (
        "give/VERB up/ADP hope/NOUN",
        ["verb-object hope give up"],
        {
            "ud": "0:root 1:compound:prt 1:obj",
            "sud": "0:root 1:compound@prt 1:comp:obj",
            "clearnlp": "0:ROOT 1:prt 1:dobj",
            "tiger": "0:ROOT 1:svp 1:oa",
        },
    ),
    "fixed preposition": (
        "die/VERB because/ADP of/ADP grief/NOUN",
        ["verb-oblique grief die because of"],
        {
            "ud": "0:root 4:case 2:fixed 1:obl",
            "sud": "0:root 1:udep 2:unk@fixed 2:comp:obj",
            "clearnlp": "0:ROOT 1:prep 2:pcomp 2:pobj",
            "tiger": "0:ROOT 1:mo 2:ac 2:nk",
            "prague": "0:PRED 1:AuxP 2:MWE 2:ADV",
            "proiel": "0:pred 1:adv 2:aux 2:obl",
        },
    ),
    "fixed preposition whose second word governs": (
        "die/VERB because/ADP of/ADP grief/NOUN",
        ["verb-oblique grief die because of"],
        {"ud": "0:root 4:case 2:fixed 1:obl", "clearnlp": "0:ROOT 1:prep 2:pcomp 3:pobj"},
    ),
    "chain of fixed words": (
        "fuir/VERB à/ADP cause/NOUN de/ADP peste/NOUN",
        ["verb-oblique peste fuir à cause de"],
        {"ud": "0:root 5:case 2:fixed 2:fixed 1:obl", "sud": "0:root 1:mod 2:unk@fixed 3:unk@fixed 2:comp:obj"},
    ),
    "apposition": (
        "call/VERB king/NOUN ,/PUNCT father/NOUN",
        ["verb-object king call"],
        {"ud": "0:root 1:obj 4:punct 2:appos", "prague": "0:PRED 3:OBJ_AP 1:APOS 3:OBJ_AP"},
    ),
}
CASES = [(name, scheme) for name, (_, _, arcs) in SENTENCES.items() for scheme in arcs]


def make_text(name, scheme):
    words, _, arcs = SENTENCES[name]
    lines = []
    for word, arc in zip(words.split(), arcs[scheme].split(), strict=True):
        lemma, tag, features = (*word.split("/"), "_")[:3]
        lines.append(f"{lemma} {tag} {arc.replace(':', ' ', 1)} {lemma} {features}")
    return make_sentence(*lines)


@pytest.fixture
def count_text(tmp_path):
    def count(text, *relations, **options):
        corpus = write_files(tmp_path, {"a.conllu": text})
        return add_details(collodrift.count(corpus, relations=relations or list(NAMED_RELATIONS), pool=True, **options))

    return count


def list_pairs(counts):
    rows = counts.pairs().select("relation", "base", "collocate", "frequency").rows()
    return sorted(" ".join(words) for *words, frequency in rows for _ in range(frequency))


def describe_tokens(counts):
    descriptions = []
    for relation in counts.relations:
        tokens = counts.get_pairs(relation).tokens
        fields = ("preposition", "determiner", "modifier", "complement", "subject", "oblique", "governor")
        neighbors = {name: counts.vocabulary.get_words(tokens[name]).to_list() for name in fields}
        descriptions.append((relation, list(map(Syntax, tokens["syntax"].tolist())), neighbors))
    return descriptions


def test_the_option_names_every_scheme():
    assert set(SCHEME_NAMES) == {*SCHEMES, LEGACY_SCHEME}


@pytest.mark.parametrize(("name", "scheme"), CASES)
def test_a_sentence_has_the_same_pairs_and_features_in_every_scheme(count_text, name, scheme):
    expected_tokens = describe_tokens(count_text(make_text(name, "ud")))
    for option in (None, scheme):
        counts = count_text(make_text(name, scheme), scheme=option)
        assert list_pairs(counts) == sorted(SENTENCES[name][1])
        assert describe_tokens(counts) == expected_tokens


def test_schemes_may_be_mixed_in_a_file(count_text):
    counts = count_text("".join(make_text(*case) for case in CASES), threads=2, chunk_size=64)
    assert list_pairs(counts) == sorted(pair for name, _ in CASES for pair in SENTENCES[name][1])


def test_a_preposition_that_is_headed_by_its_last_word_keeps_its_order(count_text):
    text = make_sentence("zemřít V 0 Pred", "v R 3 AuxP", "průběh N 1 AuxP", "válka N 3 Adv")
    assert list_pairs(count_text(text)) == ["verb-oblique válka zemřít v průběh"]


def test_a_named_scheme_overrides_the_labels(count_text):
    chain = make_sentence("buy VERB 0 root", "bread NOUN 1 dobj", "wine NOUN 2 conj", "oil NOUN 3 conj")
    assert len(count_text(chain).pairs()) == 2
    assert len(count_text(chain, scheme="clearnlp").pairs()) == 3
    assert list_pairs(
        count_text(make_text("prepositions", "clearnlp"), "verb-object", "verb-oblique", scheme="ud")
    ) == ["verb-object life put"]


def test_a_pattern_matches_the_arcs_as_they_are_written(count_text):
    counts = count_text(make_text("prepositions", "clearnlp"), "ADP/pobj/NOUN", "VERB/obl/NOUN", "verb-oblique")
    assert list_pairs(counts) == ["ADP/pobj/NOUN child of", "ADP/pobj/NOUN danger in", "verb-oblique danger put in"]


def test_no_arc_repair_infers_no_shared_dependents_or_asyndetic_conjuncts(count_text):
    text = make_sentence("do v 0 PRED", "terra n 1 OBJ", "casa n 2 CO")
    text += make_sentence("vinum n 3 OBJ", "emo v 3 PRED_CO", "et c 0 COORD", "bibo v 3 PRED_CO")
    assert set(get_frequencies(count_text(text))) == {("terra", "do"), ("casa", "do"), ("vinum", "emo")}
    assert set(get_frequencies(count_text(text, no_arc_repair=True))) == {("terra", "do")}


def test_proiel_is_read_with_its_own_tags_features_and_empty_nodes(count_text):
    text = make_sentence(
        "urbs N 2 sub urbs NUMBs",
        "capio V 0 pred capitur PERS3|VOICp",
        "ager N 5 obj(9)obj agros NUMBp|CASEa",
        "vicus N 5 obj(9)obj",
        "vasto V 2 adv",
        "silva N 5 obj(8)adv",
    )
    counts = count_text(text)
    assert list_pairs(counts) == ["verb-object ager vasto", "verb-object vicus vasto"]
    assert (counts.get_pairs("verb-object").tokens["syntax"] & Syntax.PLURAL > 0).tolist() == [True, False]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["NOUN", "noun ", "n", "Nb", "NNS", "n-s---mn-", "NNFS1-----A----"], "NOUN"),
        (["v", "t", "V-", "VBD", "VVFIN", "v3spia---"], "VERB"),
        (["CONJ", "c", "C-", "KON"], "CCONJ"),
        (["subst"], "SUBST"),
    ],
)
def test_tags_of_other_tag_sets_are_translated(tags, expected):
    assert set(map(translate_tag, tags)) == {expected}


def test_integer_arrays_are_converted_too():
    counts = collodrift.count_arrays(
        [0, 1, 2],
        [0, 1, 2],
        [0, 1, 2],
        [0, 1, 2],
        [0, 0, 0],
        lemmas=["put", "in", "danger"],
        tags=["VERB", "ADP", "NOUN"],
        labels=["ROOT", "prep", "pobj"],
        relations=["verb-oblique"],
        pool=True,
    )
    assert list_pairs(counts) == ["verb-oblique danger put in"]


@pytest.mark.parametrize("scheme", list(SCHEMES))
def test_random_arcs_with_cycles_give_valid_tokens(count_text, scheme):
    rng = random.Random(scheme)
    rules = SCHEMES[scheme].function_heads + SCHEMES[scheme].arcs
    labels = [*SCHEMES[scheme].labels.split(), "obj_co", "obj_ap", *(rule.labels.split()[0] for rule in rules)]
    text = ""
    for size in [rng.randint(2, 12) for _ in range(2000)] + [3000]:
        tags = rng.choices(["NOUN", "VERB", "AUX", "ADP", "CCONJ", "ADJ", "ADV"], k=size)
        text += make_sentence(*(f"sum {tag} {rng.randint(0, size)} {rng.choice(labels)}" for tag in tags))
    counts = count_text(text, scheme=scheme)
    tokens = np.concatenate([counts.get_pairs(relation).tokens for relation in counts.relations])
    assert len(tokens) > 50
    assert (tokens["base_position"] != tokens["collocate_position"]).all()
    assert min(tokens["base_position"].min(), tokens["collocate_position"].min()) >= 0


def test_a_change_of_scheme_is_no_missing_label(tmp_path):
    prague = make_text("object", "prague").replace("NOUN", "n").replace("VERB", "v")
    texts = {"1500.conllu": prague * 50, "1600.conllu": make_text("object", "tiger") * 50}
    texts["1700.conllu"] = make_text("object", "ud") * 50
    texts["1800.conllu"] = make_text("object", "ud").replace("obj", "dep") * 50
    counts = collodrift.count(write_files(tmp_path, texts), relations=["verb-object", "subject-verb"], period_width=100)
    missing_names = [(name.description, name.is_lacking.tolist()) for name in find_missing_names(add_details(counts))]
    assert missing_names == [("the label obj", [False, False, False, True])]


def count_prague_objects(text):
    """Count each NOUN that is the OBJ of a VERB, or an OBJ_CO whose chain of COORD heads ends at one."""
    frequencies = Counter()
    for block in text.split("\n\n"):
        rows = {row[0]: row for row in (line.split("\t") for line in block.splitlines()) if len(row) == 10}
        for row in rows.values():
            if row[3] != "NOUN" or row[7] not in ("OBJ", "OBJ_CO"):
                continue
            head = rows.get(row[6])
            while row[7] == "OBJ_CO" and head and head[7].startswith("COORD"):
                head = rows.get(head[6])
            if head and head[3] == "VERB" and "_" not in (row[2], head[2]):
                frequencies[row[2], head[2]] += 1
    return frequencies


def test_greek_objects_equal_a_plain_reader(shared):
    paths = sorted((shared / "corpora/grc").glob("*.zst"))[::40]
    expected = Counter()
    for path in paths:
        with Source(str(path)).open("utf-8") as file:
            for words, frequency in count_prague_objects(file.read().decode()).items():
                expected[tuple(unicodedata.normalize("NFC", word.lower()) for word in words)] += frequency
    assert get_frequencies(collodrift.count(paths, pool=True, no_arc_repair=True)) == expected
