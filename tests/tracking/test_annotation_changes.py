"""A change of annotation must not pass for a change of the language."""

import pytest
from corpora import make_clauses, make_sentence, write_files
from periodic_corpora import get_replacement_means, get_rows, write_corpus, write_two_periods

import collodrift


def rewrite_files(paths, old, new):
    for path in paths:
        path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path, get_replacement_means, text_count=6)


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("\tNOUN\t", "\tNC\t", "the tag NOUN"), ("\tobj\t", "\tcd\t", "the label obj")]
)
def test_a_period_with_another_scheme_is_refused(corpus, old, new, cause):
    rewrite_files(corpus.glob("p2/*"), old, new)
    with pytest.raises(collodrift.CorpusError, match=f"period p2 follows another annotation scheme.*{cause}"):
        collodrift.track(corpus)
    assert len(collodrift.track(corpus, where="period!=p2").changes)


def test_a_period_with_another_lemmatizer_is_refused(corpus):
    for index in range(60):
        rewrite_files(corpus.glob("p[34]/*"), f"\tn{index}\tNOUN", f"\tn{index}-nom\tNOUN")
    with pytest.raises(collodrift.CorpusError, match="lemmatization changes at the period p3"):
        collodrift.track(corpus)


def test_a_word_with_a_homograph_digit_in_one_period_is_flagged_and_not_strong(tmp_path):
    early, late = (
        [make_sentence(f"{lemma} VERB 0 root {form}", "conte NOUN 1 obj")]
        for lemma, form in (("dire", "dist"), ("dire1", "dit"))
    )
    rows = get_rows(collodrift.track(write_two_periods(tmp_path, early, late)), "evidence", "flags")
    for pair in ("dire conte", "dire1 conte"):
        assert rows[pair][0] == "weak"
        assert "lemmatization" in rows[pair][1]


def test_a_text_without_arcs_is_reported_and_is_no_witness(corpus):
    write_files(corpus, {"p1/raw.conllu": make_sentence("dar VERB _ _", "fe NOUN _ _") * 50})
    result = collodrift.track(corpus)
    assert result.run["periods"][0]["witnesses"] == 6
    assert "Left out 1 text without any dependency arc, first raw" in result.summary()


def test_a_period_without_pairs_is_refused(corpus):
    write_files(corpus, {"p5/a.conllu": make_clauses("dormir 20")})
    with pytest.raises(collodrift.CorpusError, match="period p5 has no verb-object pairs"):
        collodrift.track(corpus)
