import functools
from types import SimpleNamespace

import conllu
import pandas as pd
import polars as pl
import pyconll
import pytest
from corpora import get_frequencies, make_clauses
from polars.testing import assert_frame_equal

import collodrift

RELATIONS = ["verb-object", "noun-adjective", "verb-oblique"]
COLUMNS = ("id", "form", "lemma", "upos", "head", "deprel")
MULTIWORD_SENTENCE = "1-2\tdalo\t_\t_\t_\t_\t_\t_\t_\t_\n" + make_clauses("dar paso")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The file of a small corpus, and the fields and sentences of each of its documents."""
    directory = tmp_path_factory.mktemp("adapters")
    collodrift.simulate(directory, sentences=1500, texts=8, periods=3, changes=0)
    documents = []
    for sentence in conllu.parse((directory / "corpus.conllu").read_text(encoding="utf-8")):
        if "newdoc id" in sentence.metadata:
            documents.append(({"id": sentence.metadata["newdoc id"], "year": int(sentence.metadata["year"])}, []))
        sentence.metadata = {}
        documents[-1][1].append(sentence)
    return directory / "corpus.conllu", documents


def import_stanza_reader():
    return pytest.importorskip("stanza.utils.conll").CoNLL


@functools.cache
def load_spacy_vocabulary():
    return pytest.importorskip("spacy").blank("xx").vocab


def make_spacy_doc(sentences, user_data=()):
    spacy = pytest.importorskip("spacy")
    words = [word for sentence in sentences for word in sentence]
    heads = [index + (word["head"] or word["id"]) - word["id"] for index, word in enumerate(words)]
    forms, lemmas, tags, labels = ([word[name] for word in words] for name in ("form", "lemma", "upos", "deprel"))
    annotations = {"lemmas": lemmas, "pos": tags, "heads": heads, "deps": labels}
    return spacy.tokens.Doc(load_spacy_vocabulary(), forms, user_data=dict(user_data), **annotations)


def make_stanza_document(sentences):
    return import_stanza_reader().conll2doc(input_str="".join(sentence.serialize() for sentence in sentences))


def make_stanza_frame(document):
    return pd.DataFrame([word for sentence in document.to_dict() for word in sentence])


def list_rows(documents):
    return [
        {"text": fields["id"], "year": fields["year"], "sentence": index, **{name: word[name] for name in COLUMNS}}
        for fields, sentences in documents
        for index, sentence in enumerate(sentences)
        for word in sentence
    ]


def assert_same_counts(path, items):
    expected_counts, counts = (collodrift.count(source, relations=RELATIONS) for source in (path, items))
    assert_frame_equal(counts.pairs(), expected_counts.pairs())
    assert_frame_equal(
        *(item.texts().select("text", "year", "sentences", "words") for item in (counts, expected_counts))
    )


FILE_READERS = {
    "pyconll": pyconll.iter_from_file,
    "conllu": lambda path: iter(conllu.parse(path.read_text(encoding="utf-8"))),
    "Stanza": lambda path: import_stanza_reader().conll2multi_docs(str(path)),
}
ITEM_CONVERTERS = {
    "conllu sentences": lambda sentences: sentences,
    "a spaCy document": lambda sentences: [make_spacy_doc(sentences)],
    "a spaCy document for each sentence": lambda sentences: [make_spacy_doc([sentence]) for sentence in sentences],
    "a Stanza document": lambda sentences: [make_stanza_document(sentences)],
    "Stanza sentences": lambda sentences: make_stanza_document(sentences).sentences,
    "a Stanza frame": lambda sentences: [make_stanza_frame(make_stanza_document(sentences))],
}
FRAME_CONVERTERS = {
    "Polars": pl.DataFrame,
    "Polars without ids": lambda rows: pl.DataFrame(rows).drop("id"),
    "Polars in slices": lambda rows: pl.DataFrame(rows).iter_slices(333),
    "pandas": lambda rows: pd.DataFrame(rows).astype({"head": float}).rename(columns=str.upper),
}


@pytest.mark.parametrize("library", FILE_READERS)
def test_a_file_read_by_another_library_gives_the_same_counts(corpus, library):
    assert_same_counts(corpus[0], FILE_READERS[library](corpus[0]))


@pytest.mark.parametrize("kind", ITEM_CONVERTERS)
def test_items_paired_with_their_fields_give_the_same_counts(corpus, kind):
    path, documents = corpus
    items = [(item, fields) for fields, sentences in documents for item in ITEM_CONVERTERS[kind](sentences)]
    assert_same_counts(path, iter(items))


@pytest.mark.parametrize("kind", FRAME_CONVERTERS)
def test_a_frame_gives_the_same_counts(corpus, kind):
    assert_same_counts(corpus[0], FRAME_CONVERTERS[kind](list_rows(corpus[1])))


def test_the_user_data_of_a_spacy_document_are_its_fields(corpus):
    assert_same_counts(corpus[0], [make_spacy_doc(sentences, fields) for fields, sentences in corpus[1]])


def test_the_fields_of_an_item_hold_for_all_its_documents():
    text = "".join(f"# newdoc id = d{year}\n# year = {year}\n{make_clauses('dar paso')}" for year in (1550, 1560, 1570))
    counts = collodrift.count((sentence, {"author": "Lope"}) for sentence in pyconll.iter_from_string(text))
    assert counts.texts().select("year", "author").rows() == [(1550, "Lope"), (1560, "Lope"), (1570, "Lope")]


@pytest.mark.parametrize("convert", [lambda document: document.sentences[0], make_stanza_frame])
def test_one_stanza_sentence_with_a_multiword_token_is_a_corpus(convert):
    counts = collodrift.count(convert(import_stanza_reader().conll2doc(input_str=MULTIWORD_SENTENCE)))
    assert (get_frequencies(counts), counts.corpus.damage) == ({("paso", "dar"): 1}, [])


def test_a_sentence_with_the_attributes_of_pyconll_4_is_read():
    """pyconll 4 needs Python 3.14, and cannot be installed beside pyconll 3."""
    words = [("1", "dio", "dar", "VERB", "0", "root"), ("2", "fe", "fe", "NOUN", "1", "obj")]
    other_columns = {"feats": {"Number": {"Sing"}}, "misc": {"Flag": None}}
    tokens = [SimpleNamespace(**dict(zip(COLUMNS, word, strict=True)), **other_columns) for word in words]
    counts = collodrift.count([SimpleNamespace(meta={"newdoc": None, "year": "1650"}, tokens=tokens)])
    assert (get_frequencies(counts), counts.periods) == ({("fe", "dar"): 1}, ["1650"])


def test_white_space_in_a_spacy_document_is_not_a_word():
    words = [("dar", "VERB", 0, "ROOT"), ("\n", "SPACE", 1, "dep"), ("paso", "NOUN", 1, "obj")]
    sentence = [dict(zip(COLUMNS, (number, word[0], *word), strict=True)) for number, word in enumerate(words, 1)]
    counts = collodrift.count(make_spacy_doc([sentence]))
    assert (counts.pairs()["base"].to_list(), counts.texts()["words"].to_list()) == (["paso"], [2])


@pytest.mark.parametrize(
    ("make_source", "message"),
    [
        (lambda: [pytest.importorskip("spacy").blank("xx")("no parse")], "no dependencies"),
        (lambda: pl.DataFrame({"lemma": ["a"]}), "needs the column upos"),
        (lambda: [3], "got int"),
    ],
)
def test_an_object_that_is_not_parsed_is_rejected(make_source, message):
    with pytest.raises(collodrift.CorpusError, match=message):
        collodrift.count(make_source())
