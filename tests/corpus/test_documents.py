import pytest
from corpora import get_frequencies, make_clauses, write_files

import collodrift

TEXT = make_clauses("dar paso")


def get_rows(directory, content, *columns, **options):
    files = content if isinstance(content, dict) else {"a.conllu": content}
    return collodrift.count(write_files(directory, files), **options).texts().select(columns).rows()


@pytest.mark.parametrize("key", ["newdoc id", "newdoc_id", "doc_id"])
@pytest.mark.parametrize("chunk_size", [64, 1 << 17])
def test_a_document_id_before_every_sentence_is_one_text(tmp_path, key, chunk_size):
    content = "".join(f"# {key} = {name}\n{TEXT}" for name in "aaabbab")
    assert get_rows(tmp_path, content, "text", "sentences", chunk_size=chunk_size) == [("a", 4), ("b", 3)]


def test_each_newdoc_without_an_id_starts_a_text(tmp_path):
    assert get_rows(tmp_path, f"# newdoc\n{TEXT}{TEXT}# newdoc\n{TEXT}", "sentences") == [(2,), (1,)]


def test_a_document_that_is_spread_over_train_dev_and_test_is_one_text(tmp_path):
    content = f"# newdoc id = roland\n# year = 1100\n{TEXT}# newdoc id = graal\n# year = 1225\n{TEXT}"
    files = {f"xx-ud-{split}.conllu": content for split in ("train", "dev", "test")}
    assert get_rows(tmp_path, files, "text", "year", "sentences") == [("roland", 1100, 3), ("graal", 1225, 3)]


def test_a_serial_id_does_not_join_the_documents_of_different_works(tmp_path):
    files = {f"{name}.conllu": f"# newdoc id = ch1\n{TEXT}" for name in ("quijote", "celestina")}
    assert get_rows(tmp_path, files, "text") == [("celestina:ch1",), ("quijote:ch1",)]


def test_a_date_that_changes_within_a_file_starts_a_text(tmp_path):
    content = "".join(f"# year = {year}\n{TEXT}" for year in (1510, 1510, 1790, 1510))
    assert get_rows(tmp_path, content, "year", "sentences") == [(1510, 3), (1790, 1)]


@pytest.mark.parametrize("start", ["# author = Ana\n# newdoc id = a\n", "# newdoc id = a\n# author = Ana\n"])
def test_an_author_holds_until_another_is_given(tmp_path, start):
    content = f"{start}{TEXT}# newdoc id = b\n{TEXT}# newdoc id = c\n# author = Eva\n{TEXT}# newdoc id = d\n{TEXT}"
    assert get_rows(tmp_path, content, "author") == [("Ana",), ("Ana",), ("Eva",), ("Eva",)]


@pytest.mark.parametrize("key", ["Author", "authors", "autor", "speaker", "speaker_id", "meta::author", "dc:creator"])
def test_the_usual_names_of_the_author_field_are_recognized(tmp_path, key):
    assert get_rows(tmp_path, f"# {key} = Ana\n{TEXT}# {key} = Eva\n{TEXT}", "author") == [("Ana",), ("Eva",)]


def test_the_unit_field_divides_a_file_into_texts(tmp_path):
    content = "".join(f"# hand = {hand}\n{TEXT}" for hand in "ABA")
    assert get_rows(tmp_path, content, "hand", "sentences", unit="hand") == [("A", 2), ("B", 1)]


def test_the_fields_of_a_subcorpus_hold_for_its_documents_only(tmp_path):
    content = (
        f"# newsubcorpus id = letters\n# region = north\n# newdoc id = a\n{TEXT}# newdoc id = b\n{TEXT}"
        f"# newsubcorpus id = laws\n# newdoc id = c\n{TEXT}"
    )
    assert get_rows(tmp_path, content, "text", "region") == [("a", "north"), ("b", "north"), ("c", None)]


def test_a_date_holds_for_later_documents_only_if_it_precedes_newdoc(tmp_path):
    content = f"# newdoc id = a\n# year = 1500\n# title = Vida\n{TEXT}# newdoc id = b\n{TEXT}"
    assert get_rows(tmp_path, content, "year", "title", pool=True) == [(1500, "Vida"), (None, "Vida")]
    content = f"# year = 1500\n# newdoc id = a\n{TEXT}# newdoc id = b\n{TEXT}"
    assert get_rows(tmp_path, content, "year") == [(1500,), (1500,)]


@pytest.mark.parametrize("lemma", ["_", "<unk>", "<UNKNOWN>", "<unknown>", "--", "?"])
def test_a_pair_with_a_placeholder_lemma_is_left_out_and_reported(tmp_path, lemma):
    content = f"1\tdio\t{lemma}\tVERB\t_\t_\t0\troot\t_\t_\n2\tfe\tfe\tNOUN\t_\t_\t1\tobj\t_\t_\n\n{TEXT}"
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": content}))
    assert get_frequencies(counts) == {("paso", "dar"): 1}
    assert [(entry.kind, entry.line) for entry in counts.corpus.damage] == [("no_lemma", 1)]


@pytest.mark.parametrize("lemma", ["None", "NA", "UNK", "%", "&"])
def test_a_lemma_outside_the_list_of_placeholders_counts(tmp_path, lemma):
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": make_clauses(f"dar {lemma}")}))
    assert get_frequencies(counts) == {(lemma.lower(), "dar"): 1}


def test_lower_case_keeps_the_turkish_dotted_i_together(tmp_path):
    content = make_clauses("ver İzin", "ver izin", "ver I\u0307zin", "ver ızın")
    counts = collodrift.count(write_files(tmp_path, {"a.conllu": content}))
    assert get_frequencies(counts) == {("izin", "ver"): 3, ("ızın", "ver"): 1}
    assert len(collodrift.examples(tmp_path, "İzin", "ver")) == 3
