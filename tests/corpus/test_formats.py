import csv
import gzip
import io
import itertools
import zipfile
from xml.sax.saxutils import escape

import conllu
import polars as pl
import pytest
from corpora import get_frequencies, make_random_corpus, write_files
from polars.testing import assert_frame_equal

import collodrift
from collodrift import CorpusError

RELATIONS = ["verb-object", "noun-adjective", "verb-oblique"]
CONLLU = make_random_corpus(5, 130).replace("\t#s\t#\t", '\t"\t<&,\t')
HEADER = ["doc_id", "year", "sentence_id", "token_id", "token", "lemma", "upos", "feats", "head_token_id", "dep_rel"]


def list_rows():
    rows = []
    fields = {}
    for sentence in conllu.parse(CONLLU, field_parsers={"feats": lambda cells, index: cells[index]}):
        fields |= sentence.metadata
        for word in sentence.filter(id=lambda number: isinstance(number, int)):
            cells = [word[name] for name in ("id", "form", "lemma", "upos", "feats", "head", "deprel")]
            rows.append([fields["newdoc id"], fields["year"], fields["sent_id"], *map(str, cells)])
    return rows


def format_sentences(format_word, start_text, start_sentence="", end_sentence="\n", end_text=""):
    lines = []
    for (name, year), text_rows in itertools.groupby(list_rows(), lambda row: row[:2]):
        lines.append(start_text.format(name, year))
        for _, rows in itertools.groupby(text_rows, lambda row: row[2]):
            lines += [start_sentence, *("\t".join(format_word(*row[3:])) + "\n" for row in rows), end_sentence]
        lines.append(end_text)
    return "".join(lines)


def format_vertical(format_word):
    return format_sentences(format_word, '<text id="{}" year="{}">\n', "<s>\n", "</s>\n", "</text>\n")


def format_conll_2009(is_gold):
    def format_word(number, form, *cells):
        pairs = [(cell, "1") if is_gold else ("_", cell) for cell in cells]
        return [number, form, *itertools.chain(*pairs), "_", "_"]

    return format_sentences(format_word, "# newdoc id = {}\n# year = {}\n")


def format_csv(header=HEADER, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows([header, *list_rows()])
    return text.getvalue()


def format_parquet():
    content = io.BytesIO()
    pl.DataFrame(list_rows(), HEADER, orient="row").write_parquet(content)
    return content.getvalue()


def format_korp():
    body = format_vertical(lambda number, form, *cells: map(escape, [form, number, *cells]))
    return f"<!-- #vrt positional-attributes: word ref lemma pos msd dephead deprel -->\n{body}"


def format_zip():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("texts/a.vrt.gz", gzip.compress(format_korp().encode()))
    return content.getvalue()


FORMATS = {
    "gold.conll09": (lambda: format_conll_2009(is_gold=True), ()),
    "predicted.txt": (lambda: format_conll_2009(is_gold=False), ()),
    "korp.vrt": (format_korp, ()),
    "korp.txt": (format_korp, ()),
    "korp.zip": (format_zip, ()),
    "named.vert": (lambda: format_vertical(lambda *cells: map(escape, cells)), "ID,FORM,LEMMA,UPOS,FEATS,HEAD,DEPREL"),
    "udpipe.csv": (format_csv, ()),
    "quoted.csv": (lambda: "\ufeffMy corpus\n\n" + format_csv(delimiter=";", quoting=csv.QUOTE_ALL), ()),
    "unquoted.tsv": (lambda: "".join("\t".join(row) + "\n" for row in [HEADER, *list_rows()]), ()),
    "renamed.tsv": (
        lambda: format_csv(list("abcdefghij"), delimiter="\t"),
        "DOC,YEAR,SENT,ID,FORM,LEMMA,UPOS,FEATS,HEAD,DEPREL",
    ),
    "header.conllu": (lambda: "ID\tFORM\tLEMMA\tUPOS\tXPOS\tFEATS\tHEAD\tDEPREL\tDEPS\tMISC\n" + CONLLU, ()),
    "words.parquet": (format_parquet, ()),
}


@pytest.fixture(scope="module")
def expected_counts(tmp_path_factory):
    return collodrift.count(write_files(tmp_path_factory.mktemp("conllu"), {"a.conllu": CONLLU}), relations=RELATIONS)


@pytest.mark.parametrize("name", FORMATS)
def test_the_same_sentences_give_the_same_counts_in_every_format(tmp_path, expected_counts, name):
    format_corpus, columns = FORMATS[name]
    path = write_files(tmp_path, {name: format_corpus()}) / name
    counts = collodrift.count(path, relations=RELATIONS, columns=columns, chunk_size=512)
    assert_frame_equal(counts.pairs(), expected_counts.pairs())
    assert_frame_equal(*(item.texts().select("text", "year", "words") for item in (counts, expected_counts)))
    assert counts.corpus.damage == []
    (base, collocate), frequency = get_frequencies(collodrift.count(path, columns=columns)).most_common(1)[0]
    assert len(collodrift.examples(path, base, collocate, columns=columns, relations="verb-object")) == frequency


@pytest.mark.parametrize("name", ["predicted.txt", "korp.vrt", "korp.txt", "korp.zip", "udpipe.csv"])
def test_a_directory_or_standard_input_may_have_any_format(run_cli, tmp_path, expected_counts, name):
    write_files(tmp_path, {name: FORMATS[name][0](), "metadata.csv": "id,genre\nd0,law\n"})
    assert_frame_equal(collodrift.count(tmp_path, relations=RELATIONS).pairs(), expected_counts.pairs())
    if not name.endswith(".zip"):
        assert run_cli("count", "-", stdin=(tmp_path / name).read_bytes()).stdout == run_cli("count", tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "doc_id\tid\tlemma\tupos\thead\tdeprel\nd\t1\tdar\tVERB\t0\troot\n\n\nd\t2\tfe\tNOUN\t1\tobj\n"),
        ("a.vrt", '<!-- positional-attributes: ref word lemma pos dephead deprel -->\n<text year="1500">\n<s>\n'),
    ],
)
def test_damage_is_located_in_the_original_file(tmp_path, name, content):
    if name.endswith(".vrt"):
        content += "1\tdio\tdar\tVERB\t0\troot\n2\tfe\tfe\tNOUN\t1\tobj\n3\tx\tx\tX\t9\tdep\n</s>\n"
    else:
        content += "d\t3\tx\tX\t9\tdep\n"
    counts = collodrift.count(write_files(tmp_path, {name: content}))
    assert [(entry.kind, entry.line) for entry in counts.corpus.damage] == [("bad_head", 6)]


def test_the_arcs_of_a_vertical_file_are_recognized_without_a_declaration(tmp_path):
    words = "1\ttiene\ttener\tVERB\t0\troot\n2\tmiedo\tmiedo\tNOUN\t1\tobj\n"
    counts = collodrift.count(write_files(tmp_path, {"a.vrt": f'<text year="1500">\n<s>\n{words}</s>\n</text>\n'}))
    assert (get_frequencies(counts), counts.periods) == ({("miedo", "tener"): 1}, ["1500"])


def test_a_vertical_file_without_heads_serves_only_window_relations(tmp_path):
    write_files(tmp_path, {"a.vrt": "<text>\n<s>\nTuvo\tVERB\ttener\nmiedo\tNOUN\tmiedo\n</s>\n</text>\n"})
    with pytest.raises(CorpusError, match=r"a\.vrt: a vertical \(VRT\) file without heads"):
        collodrift.count(tmp_path)
    assert get_frequencies(collodrift.count(tmp_path, relations="window:2:VERB/NOUN")) == {("miedo", "tener"): 1}


@pytest.mark.parametrize("first_numbers", [(0, 0), (0, 2), (1, 3), (1, 1)])
def test_words_may_be_numbered_from_0_or_through_the_document(tmp_path, first_numbers):
    lines = ["sent,text,id,word,lemma,pos,head,dep"]
    for index, (verb, number) in enumerate(zip(("haber", "tener"), first_numbers, strict=True)):
        lines.append(f"{index},{verb} fe,{number},{verb},{verb},VERB,{number},ROOT")
        lines.append(f"{index},{verb} fe,{number + 1},fe,fe,NOUN,{number},obj")
    counts = collodrift.count(write_files(tmp_path, {"a.csv": "\n".join(lines)}))
    assert get_frequencies(counts) == {("fe", "haber"): 1, ("fe", "tener"): 1}
    assert (len(counts.texts()), counts.corpus.damage) == (1, [])


def test_columns_of_words_do_not_divide_texts_and_columns_of_sentences_select_them(tmp_path):
    rows = [("old", 1, "haber", "VERB", 1, "ROOT"), ("old", 2, "fe", "NOUN", 1, "obj")]
    rows += [("new", 1, "tener", "VERB", 1, "ROOT"), ("new", 2, "fe", "NOUN", 1, "obj")]
    lines = [",".join(map(str, [*row, 1000 + 5 * index, 1004 + 5 * index])) for index, row in enumerate(rows)]
    write_files(tmp_path, {"a.csv": "\n".join(["layer,token_id,lemma,pos,head_token_id,dep_rel,start,end", *lines])})
    counts = collodrift.count(tmp_path)
    assert (counts.texts().select("year", "words").rows(), counts.corpus.damage) == ([(None, 4)], [])
    assert get_frequencies(collodrift.count(tmp_path, where="layer=new")) == {("fe", "tener"): 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("token_id,token,lemma,upos\n1,dio,dar,VERB\n", "a.csv: a table of words needs the column head"),
        ("id,lemma,upos,head,deprel\n1,oír,VERB,0,root\n".encode("latin-1"), "a.csv: not UTF-8.*encoding"),
    ],
)
def test_a_table_that_cannot_be_counted_is_rejected(tmp_path, content, message):
    with pytest.raises(CorpusError, match=message):
        collodrift.count(write_files(tmp_path, {"a.csv": content}) / "a.csv")
