import pytest
from corpora import make_clauses, make_sentence, write_files

import collodrift

HEADER = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE"


def annotate(sentence, *cells):
    """Append a cell to each word of a sentence."""
    return "".join(f"{line}\t{cell}\n" for line, cell in zip(sentence.strip().split("\n"), cells, strict=True)) + "\n"


def annotate_clause(phrase, *cells):
    return annotate(make_clauses(phrase), *cells)


def get_gold_labels(directory, files, **options):
    evaluation = collodrift.evaluate(write_files(directory, files), "frequency", resamples=20, pool=True, **options)
    return dict(evaluation.candidates.select("base", "gold").rows())


def test_an_expression_without_an_arc_is_a_gold_pair_but_not_a_candidate(tmp_path):
    text = f"{HEADER}\n" + annotate_clause("dar paso", "1:LVC.full", "1") + 2 * annotate_clause("ver casa", "*", "*")
    text += annotate(make_sentence("decisión NOUN 0 root", "tomar VERB 1 acl"), "2:LVC.full;3", "2")
    measures = collodrift.evaluate(write_files(tmp_path, {"a.cupt": text}), "frequency").measures
    assert measures.select("average_precision", "gold", "gold_never_candidates").rows() == [(50, 1, 1)]


@pytest.mark.parametrize("header", [f"{HEADER} X:EVENT\n", f"\ufeff{HEADER.lower()} x\n", f"{HEADER} X\n\n", None])
def test_the_declared_column_is_read_if_it_is_not_the_last(tmp_path, header):
    text = annotate_clause("dar paso", "1:LVC.full\t*", "1\t*") + annotate_clause("ver casa", "*\t1:Act", "*\t1")
    options = {} if header else {"columns": [*HEADER.split()[3:], "X"]}
    assert get_gold_labels(tmp_path, {"a.cupt": (header or "") + text}, **options) == {"paso": True, "casa": False}


def test_the_category_not_mwe_is_not_gold(tmp_path):
    text = f"{HEADER}\n" + annotate_clause("ver casa", "1:NotMWE", "1")
    text += annotate_clause("dar paso fe", "1:NotMWE;2:LVC.full", "2", "1")
    assert get_gold_labels(tmp_path, {"a.cupt": text}) == {"casa": False, "paso": True, "fe": False}


def test_pairs_that_occur_only_in_unannotated_sentences_are_not_candidates(tmp_path):
    annotated = annotate_clause("dar paso", "1:LVC.full", "1") + annotate_clause("ver casa", "1:NotMWE", "1")
    unannotated = "".join(annotate_clause(phrase, "_", "_") for phrase in ("dar paso", "ver casa", "hacer cara"))
    expected = {"paso": True, "casa": False}
    assert get_gold_labels(tmp_path / "1", {"a.cupt": f"{HEADER}\n{annotated}{unannotated}"}) == expected
    files = {"train.cupt": f"{HEADER}\n{annotated}", "blind.cupt": f"{HEADER}\n{unannotated}"}
    assert get_gold_labels(tmp_path / "2", files) == expected
    with pytest.raises(collodrift.CorpusError, match="no verb-object pair is annotated"):
        collodrift.evaluate(tmp_path / "2/blind.cupt")


def test_a_file_may_write_an_underscore_for_words_outside_expressions(tmp_path):
    text = (
        f"{HEADER}\n" + annotate_clause("dar paso fe", "1:LVC.full", "1", "_") + annotate_clause("ver casa", "_", "_")
    )
    assert get_gold_labels(tmp_path, {"a.cupt": text}) == {"paso": True, "fe": False, "casa": False}


@pytest.mark.parametrize("header", [f"{HEADER}\n", ""])
def test_the_last_column_is_read_if_the_rows_have_no_mwe_column(tmp_path, header):
    text = annotate(make_clauses("dar paso").replace("\t_\n", "\n"), "1:obj__Oper1", "1") + make_clauses("ver casa")
    assert get_gold_labels(tmp_path, {"a.conllu": header + text}) == {"paso": True, "casa": False}
