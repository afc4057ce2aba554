import subprocess
import sys

import conllu
import pandas as pd
import pytest
from corpora import get_frequencies, write_files

import collodrift
from collodrift.parsing import pipeline

PLAIN = "Ana tuvo\nmiedo . Juan hubo miedo .\n\nAna dio paso .\n"
OLD_SPELLING = "Ana touo miedo . Juan ouo miedo .\n\nAna dio passo .\n"
VERTICAL = '<?xml version="1.0"?>\n<text id="carta" year="1580">\n'
VERTICAL += "<s>\nAna\tNP\tana\ntuvo\tV\ttenér\nmiedo\tN\t<unknown>\n.\tF\t.\n</s>\n</text>\n"
HEADLESS = "# sent_id = 1\n# year = 1620\n1-2\tAnahubo\t_\t_\t_\t_\t_\t_\t_\t_\n" + "".join(
    f"{number}\t{form}\t{lemma}\t_\t_\t_\t_\t_\t_\t_\n"
    for number, (form, lemma) in enumerate([("Ana", "ana"), ("hubo", "haver"), ("paso", "passo"), (".", ".")], 1)
)
TEI = """<TEI><teiHeader><profileDesc><creation><date when="1611"/></creation></profileDesc></teiHeader><text><s>
<tok>Ana</tok> <tok nform="hubo">uvo</tok> <tok>miedo</tok><tok>.</tok></s></text></TEI>"""


def read_sentences(path):
    return conllu.parse(path.read_text(encoding="utf-8"))


def test_every_format_becomes_one_dated_corpus_and_keeps_its_lemmas(run_cli, tiny_parser, tmp_path):
    files = {
        "a/1750_novela.txt": "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "b.vrt": VERTICAL,
        "c.conllu": HEADLESS,
        "d.xml": TEI,
        "settings.xml": "<settings/>",
        "README.txt": "no text",
    }
    texts = write_files(tmp_path / "texts", files)
    assert "4 of 4 files" in run_cli("parse", texts, "--model", tiny_parser, "--out", tmp_path / "corpus").output
    counts = collodrift.count(tmp_path / "corpus", period_width=100, strict=True)
    assert counts.texts().select("text", "year", "sentences", "words").rows() == [
        ("1750_novela", 1750, 3, 12),
        ("carta", 1580, 1, 4),
        ("c", 1620, 1, 4),
        ("d", 1611, 1, 4),
    ]
    single_pairs = {("miedo", "tener"), ("paso", "dar"), ("miedo", "tenér"), ("passo", "haver")}
    assert get_frequencies(counts) == dict.fromkeys(single_pairs, 1) | {("miedo", "haber"): 2}
    assert collodrift.examples(counts, "passo", "haver")["sentence"].to_list() == ["[[Anahubo]] [[paso]] ."]


def test_sentences_get_ids_and_keep_given_ones(tiny_parser, tmp_path):
    texts = write_files(tmp_path / "texts", {"16/mi obra.txt": PLAIN, "c.conllu": HEADLESS})
    collodrift.parse(texts, tiny_parser, tmp_path)
    sentences = read_sentences(tmp_path / "16/mi obra.conllu")
    assert [sentence.metadata["sent_id"] for sentence in sentences] == [f"16-mi-obra-{number}" for number in (1, 2, 3)]
    assert sentences[0].metadata["text"] == "Ana tuvo miedo ."
    assert read_sentences(tmp_path / "c.conllu")[0].metadata["sent_id"] == "1"


def test_old_spelling_is_parsed_as_modern_and_quoted_as_written(run_cli, tiny_parser, tmp_path):
    texts = write_files(tmp_path / "texts", {"1300.txt": OLD_SPELLING, "1900.txt": PLAIN})
    output = run_cli("parse", texts, "--model", tiny_parser, "--language", "es", "--out", tmp_path / "corpus").output
    assert "Normalized the spelling of 3 words in 1 file" in output
    counts = collodrift.count(tmp_path / "corpus", period_width=100, strict=True)
    assert get_frequencies(counts) == {("miedo", "tener"): 2, ("miedo", "haber"): 2, ("paso", "dar"): 2}
    assert "Juan [[ouo]] [[miedo]] ." in collodrift.examples(counts, "miedo", "haber")["sentence"]
    old, modern = (read_sentences(tmp_path / f"corpus/{year}.conllu")[0] for year in (1300, 1900))
    assert old[1]["misc"] == {"Norm": "tuvo"}
    assert (old.metadata["spelling"], modern.metadata["spelling"]) == ("normalized", "modern")
    assert float(old.metadata["unknown_word_rate"]) == 0


def test_keep_spelling_records_the_unknown_words_and_obeys_only_the_spelling_table(tiny_parser, tmp_path):
    texts = write_files(tmp_path / "texts", {"a.txt": OLD_SPELLING})
    options = {"language": "es", "keep_spelling": True, "spelling_table": {"passo": "paso"}}
    files = collodrift.parse(texts, tiny_parser, tmp_path, **options)
    assert files.select("spelling", "normalized").row(0) == ("original", 1)
    rate = read_sentences(tmp_path / "a.conllu")[0].metadata["unknown_word_rate"]
    assert float(rate) == pytest.approx(2 / 6, abs=1e-4)


def test_a_token_of_several_words_becomes_a_multiword_token(tiny_parser, tmp_path):
    texts = write_files(tmp_path / "texts", {"a.txt": "Ana diole paso .\n\nJuan tuvomiedo .\n\nAna dio pa so .\n"})
    table = {"tuvomiedo": "tuvo miedo", "pa so": "paso"}
    collodrift.parse(texts, tiny_parser, tmp_path / "corpus", language="es", spelling_table=table)
    first = read_sentences(tmp_path / "corpus/a.conllu")[0]
    assert [token["form"] for token in first[:4]] == ["Ana", "diole", "dio", "le"]
    assert (first[2]["lemma"], first[3]["head"], first[3]["deprel"]) == ("dar", 2, "iobj")
    counts = collodrift.count(tmp_path / "corpus", pool=True, strict=True)
    assert collodrift.examples(counts, "miedo", "tener")["sentence"].to_list() == ["Juan [[tuvomiedo]] ."]
    assert "Ana [[dio]] [[pa so]] ." in collodrift.examples(counts, "paso", "dar")["sentence"]


def test_a_date_of_the_text_replaces_that_of_the_file_name(tiny_parser, tmp_path):
    texts = write_files(tmp_path / "texts", {"2020_export.xml": TEI})
    collodrift.parse(texts, tiny_parser, tmp_path / "corpus")
    assert collodrift.count(tmp_path / "corpus", pool=True).texts()["year"].to_list() == [1611]


def test_a_second_run_parses_only_what_changed(tiny_parser, tmp_path):
    texts = write_files(tmp_path / "texts", {"a.txt": PLAIN, "b.txt": PLAIN, "c.txt": PLAIN, "empty.txt": ""})
    out = texts / "corpus"
    collodrift.parse(texts, tiny_parser, out)
    (out / "b.conllu").unlink()
    assert collodrift.parse(texts, tiny_parser, out)["status"].to_list() == ["kept", "parsed", "kept", "kept"]
    write_files(texts, {"c.txt": PLAIN * 2, "dates.csv": "file,year,author\nb.txt,c. 1600,Čech\n".encode("cp1250")})
    metadata = [texts / "dates.csv", pd.DataFrame({"file": ["b"], "genre": ["letter"]})]
    files = collodrift.parse(texts, tiny_parser, out, metadata=metadata, table_encoding="cp1250")
    assert files["status"].to_list() == ["kept", "parsed", "parsed", "kept"]
    fields = read_sentences(out / "b.conllu")[0].metadata
    assert (fields["year"], fields["author"], fields["genre"]) == ("c. 1600", "Čech", "letter")


def test_an_unreadable_file_stops_the_run_before_anything_is_parsed(tiny_parser, tmp_path):
    texts = write_files(tmp_path / "texts", {"a.txt": PLAIN, "b.txt": "Ana tuvo señal .".encode("latin-1")})
    with pytest.raises(collodrift.CorpusError, match=r"b\.txt: not UTF-8.*encoding='latin-1'"):
        collodrift.parse(texts, tiny_parser, tmp_path / "corpus")
    assert not (tmp_path / "corpus").exists()


def test_processes_change_no_output_and_need_no_main_guard(tiny_parser, tmp_path, monkeypatch):
    texts = write_files(tmp_path / "texts", {"a.txt": (PLAIN + "\n") * 40, "b.vrt": VERTICAL})
    collodrift.parse(texts, tiny_parser, tmp_path / "serial", processes=1)
    script = tmp_path / "script.py"
    script.write_text(
        f"import collodrift, {pipeline.__name__} as pipeline\npipeline.CHARACTERS_PER_BATCH = 100\n"
        f"collodrift.parse({str(texts)!r}, {str(tiny_parser)!r}, {str(tmp_path / 'parallel')!r}, processes=2)\n"
    )
    subprocess.run([sys.executable, script], check=True)
    for name in ("a.conllu", "b.conllu"):
        assert (tmp_path / "parallel" / name).read_bytes() == (tmp_path / "serial" / name).read_bytes()


def test_a_file_that_parse_did_not_write_is_not_overwritten(run_cli, tmp_path):
    write_files(tmp_path, {"in/a.txt": PLAIN, "out/a.conllu": HEADLESS})
    result = run_cli("parse", tmp_path / "in", "--model", "unused", "--out", tmp_path / "out", status=1)
    assert "not from `collodrift parse`" in result.output
    assert (tmp_path / "out/a.conllu").read_text() == HEADLESS


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "no such spaCy model"),
        ((), "no dependency parser"),
        (("ARG1",), "must include the object"),
        (("obj",), "tags"),
    ],
)
def test_an_unusable_model_is_refused(labels, message, tmp_path):
    spacy = pytest.importorskip("spacy", reason="needs the extra [spacy]")
    nlp = spacy.blank("xx")
    if labels:
        nlp.add_pipe("parser").add_label(labels[0])
        nlp.initialize()
    if labels is not None:
        nlp.to_disk(tmp_path / "model")
    with pytest.raises(collodrift.ModelError, match=message):
        collodrift.parse(write_files(tmp_path / "texts", {"a.txt": PLAIN}), tmp_path / "model", tmp_path / "corpus")
    assert not (tmp_path / "corpus").exists()


def test_the_spanish_model_finds_the_pairs_of_a_medieval_sentence(tmp_path):
    pytest.importorskip("es_core_news_md", reason="needs spaCy's Spanish model")
    text = "El cauallero touo grand miedo & pidiole merçed.\n\nEl rrey quiso fazerle vna pregunta.\n"
    collodrift.parse(write_files(tmp_path / "texts", {"a.txt": text}), "es_core_news_md", tmp_path / "corpus")
    counts = collodrift.count(tmp_path / "corpus", pool=True, strict=True)
    assert set(get_frequencies(counts)) == {("miedo", "tener"), ("merced", "pedir"), ("pregunta", "hacer")}
