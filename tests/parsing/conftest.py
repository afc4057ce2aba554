import pytest

LEMMA_BY_VERB = {"tuvo": "tener", "hubo": "haber", "dio": "dar"}
NOUNS = ("miedo", "paso")


@pytest.fixture(scope="session")
def tiny_parser(tmp_path_factory):
    """The directory of a spaCy model that is trained on sentences of a subject, a verb and an object."""
    spacy = pytest.importorskip("spacy", reason="needs the extra [spacy]")
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("xx")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    ruler = nlp.add_pipe("attribute_ruler")

    def make_gold_doc(*clauses):
        words = [word for clause in clauses for word in (*clause, ".")]
        heads = [index - index % 4 + 1 for index in range(len(words))]
        return spacy.tokens.Doc(nlp.vocab, words, heads=heads, deps=["nsubj", "ROOT", "obj", "punct"] * len(clauses))

    clauses = [(name, verb, noun) for name in ("Ana", "Juan") for verb in LEMMA_BY_VERB for noun in NOUNS]
    docs = [*map(make_gold_doc, clauses), *map(make_gold_doc, clauses, clauses[::-1])]
    examples = [spacy.training.Example(nlp.make_doc(doc.text), doc) for doc in docs]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    for word in (*LEMMA_BY_VERB, *NOUNS):
        tag = "NOUN" if word in NOUNS else "VERB"
        ruler.add([[{"ORTH": word}]], {"LEMMA": LEMMA_BY_VERB.get(word, word), "POS": tag})
    directory = tmp_path_factory.mktemp("parser")
    nlp.to_disk(directory)
    return directory
