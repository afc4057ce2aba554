import bz2
import gzip
import lzma
import random
import subprocess
import sys
import unicodedata
from collections import Counter

import polars as pl
import pyconll
import pytest
from corpora import count_with_pyconll, get_frequencies, make_clauses, make_random_corpus, make_sentence, write_files
from count_oracle import assert_same_observations, count_arcs, count_neighbors, iter_arcs, parse_sentences
from xopen import xopen, zstd

import collodrift
from collodrift._scan import Scanner, SentenceHandler
from collodrift.corpus.comments import classify_key
from collodrift.counting.annotation import TagClass
from collodrift.counting.rescan import add_details

PATTERN = "VERB/obj/NOUN"
CLEAN_TEXT = (
    "# sent_id = 1\n"
    + make_sentence("haber AUX 0 root ovo", "gran ADJ 3 amod", "miedo NOUN 1 obj", "vergüenza NOUN 3 conj")
    + make_clauses("tener razón 2")
)
CLEAN_FREQUENCIES = {("miedo", "haber"): 1, ("vergüenza", "haber"): 1, ("razón", "tener"): 2}
# The UD validator's files whose faults affect counting. Those of all others are in columns that are not read.
VALIDATOR_DAMAGE = {
    "duplicate-id": {"no_blank_line": 1},
    "empty-head": {"bad_head": 1},
    "id-starting-from-2": {"misnumbered": 1},
    "invalid-head": {"bad_head": 1},
    "invalid-line": {"misnumbered": 1},
    "invalid-range-format": {"misnumbered": 1},
    "invalid-word-interval": {"misnumbered": 1},
    "nan-id": {"misnumbered": 1},
    "nonsequential-id": {"misnumbered": 1},
    "self-cycle-head": {"bad_head": 1},
    "tanl-broken": {"misnumbered": 1},
    "word-id-sequence": {"misnumbered": 1},
    "word-id-sequence-2": {"misnumbered": 1, "no_blank_line": 1, "bad_head": 1},
    "empty-file": {"no_text": 1},
}


def count_content(directory, content, name="a.conllu", **options):
    return collodrift.count(write_files(directory, {name: content}) / name, **options)


def select_columns(text, column_indices):
    rows = (line.split("\t") for line in text.split("\n"))
    return "\n".join("\t".join(row[index] for index in column_indices) if len(row) == 10 else row[0] for row in rows)


def get_damage_counts(counts):
    return {entry.kind: entry.occurrence_count for entry in counts.corpus.damage}


def make_damaged_corpus(seed):
    rng = random.Random(seed)
    lines = make_random_corpus(seed, 600).split("\n")
    for index in rng.sample(range(20, len(lines)), 14):
        line = lines[index]
        cells = line.split("\t")
        bad_head = "\t".join([*cells[:6], rng.choice(["_", "999", "-1"]), *cells[7:]])
        lines[index] = rng.choice([line.replace("\t", " ", 1), "", "# note", "7" + line, line[:9], bad_head])
    return "\n".join(lines).replace("\n\n# sent_id = s1", "\n# sent_id = s1")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("threads", "chunk_size"), [(1, 1 << 22), (1, 1), (2, 977), (5, 2048), (3, 40_000)])
def test_counts_equal_the_oracle_for_any_threads_and_chunk_size(tmp_path, seed, threads, chunk_size):
    text = make_random_corpus(seed)
    expected = count_arcs(parse_sentences(text)[0], "VERB", "obj", "NOUN")
    counts = count_content(tmp_path, text, relations=PATTERN, threads=threads, chunk_size=chunk_size)
    assert get_frequencies(counts) == get_frequencies(add_details(counts)) == expected
    assert counts.texts()["text"].to_list() == [f"d{index}" for index in range(0, 300, 40)]
    assert counts.totals()["sentences"].sum() == 300


def test_window_counts_equal_the_oracle(tmp_path):
    text = make_random_corpus(3)
    counts = count_content(tmp_path, text, relations="window:4:ADJ/NOUN")
    assert get_frequencies(counts) == count_neighbors(parse_sentences(text)[0], 4, "ADJ", "NOUN")


def test_lemmas_tags_labels_and_contexts_equal_the_oracle(tmp_path):
    text = make_random_corpus(4)
    sentences, _ = parse_sentences(text)
    words = [word for sentence in sentences for word in sentence]
    counts = add_details(count_content(tmp_path, text, relations=PATTERN))
    details = counts.details
    strings = counts.vocabulary.words.to_list()
    noun_counts = details.lemmas.column_sums.reshape(len(strings), -1)[:, TagClass.NOUN]
    expected_nouns = Counter(word.lemma for word in words if word.tag == "NOUN")
    assert Counter(dict(zip(strings, noun_counts.tolist(), strict=True))) == expected_nouns
    for named_counts, field in ((details.tags, "tag"), (details.labels, "label")):
        actual = dict(zip(named_counts.names, named_counts.by_document.column_sums, strict=True))
        assert actual == Counter(getattr(word, field) for word in words)
    expected_contexts = Counter(
        (head.lemma, dependent.lemma)
        for head, dependent in iter_arcs(sentences)
        if dependent.label != "case" and {head.tag, dependent.tag}.isdisjoint({"ADP", "PUNCT"})
    )
    context_ids = [
        ids for block in details.contexts for ids in block[block["slot"] > 0][["head", "dependent"]].tolist()
    ]
    assert Counter((strings[head], strings[dependent]) for head, dependent in context_ids) == expected_contexts


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_file_gives_the_oracles_pairs_and_damage(tmp_path, seed):
    text = make_damaged_corpus(seed)
    sentences, damage_counts = parse_sentences(text)
    counts = count_content(tmp_path, text, relations=PATTERN, pool=True)
    assert get_frequencies(counts) == count_arcs(sentences, "VERB", "obj", "NOUN")
    assert get_damage_counts(counts) == damage_counts


@pytest.mark.parametrize("seed", range(6))
def test_observations_of_a_damaged_file_do_not_depend_on_threads_or_chunks(tmp_path, seed):
    expected = add_details(count_content(tmp_path, make_damaged_corpus(seed), pool=True, threads=1))
    for options in ({"threads": 4, "chunk_size": 700}, {"threads": 2, "chunk_size": 9000}):
        counts = collodrift.count(tmp_path, pool=True, **options)
        counts = add_details(counts, collodrift.config.ExecutionConfig(**options))
        assert counts.corpus == expected.corpus
        assert_same_observations(counts, expected)


def test_the_interner_numbers_strings_in_order_of_first_appearance():
    rng = random.Random(1)
    strings = [bytes(rng.choices(b"ab\0", k=rng.randrange(30))) for _ in range(30_000)]
    scanner = Scanner(SentenceHandler(), classify_key, labels=strings)
    assert scanner.export_labels().split(b"\n")[:-1] == list(dict.fromkeys(strings))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN_TEXT,
        CLEAN_TEXT.replace("\n\n1", "\n\n\ufeff1"),
        CLEAN_TEXT.replace("\n", "\r\n"),
        CLEAN_TEXT.rstrip("\n"),
        CLEAN_TEXT.replace("\n\n", "\n\n\n\n"),
        CLEAN_TEXT.replace("\n\n", "\n \t \n"),
        CLEAN_TEXT.replace("\t_\n", "\t_ \t\n"),
        CLEAN_TEXT.replace("\n3\t", "\n# a = b = c\twith a tab\n#\n3\t"),
        CLEAN_TEXT.replace("1\tovo", "1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_\n1\tovo"),
        CLEAN_TEXT.replace("\n3\t", "\n2.1\tx\tx\tNOUN\t_\t_\t_\t_\t1:obj\t_\n3\t"),
        CLEAN_TEXT.replace("\tobj\t", "\tdobj\t"),
        CLEAN_TEXT.replace("\tobj\t", "\tOBJ:lvc\t").replace("NOUN", "noun"),
        CLEAN_TEXT.replace("miedo", "MIEDO"),
        CLEAN_TEXT.replace("\t_\t_\n", '\t"\t=|=\n'),
        unicodedata.normalize("NFD", CLEAN_TEXT),
        "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n" + CLEAN_TEXT,
        "# global.columns = ID LEMMA UPOS DEPREL HEAD\n"
        + select_columns(CLEAN_TEXT, [0, 2, 3, 7, 6]).replace("\n", "\r\n"),
        "# global.columns = UPOS ID DEPREL HEAD LEMMA\n"
        + select_columns(CLEAN_TEXT, [3, 0, 7, 6, 2]).replace("\n", "\r\n"),
        select_columns(CLEAN_TEXT, range(8)),
    ],
    ids=lambda _content: "",
)
def test_common_format_variants_count_like_clean_conllu(tmp_path, content):
    counts = count_content(tmp_path, content)
    assert get_frequencies(counts) == get_frequencies(add_details(counts)) == CLEAN_FREQUENCIES
    assert not counts.corpus.damage
    assert collodrift.examples(counts, "miedo", "haber")["sentence"][0].lower().endswith("[[miedo]] vergüenza")


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [(".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress), (".zst", zstd.compress)],
)
def test_compressed_files_are_read_and_damaged_ones_refused(tmp_path, suffix, compress):
    text = make_random_corpus(1)
    compressed = compress(text.encode())
    counts = count_content(tmp_path, compressed, f"á b.conllu{suffix}", relations=PATTERN, chunk_size=5000, threads=3)
    assert_same_observations(counts, count_content(tmp_path, text, relations=PATTERN))
    with pytest.raises(collodrift.CorpusError, match=rf"cut\.conllu{suffix}: .*truncated"):
        count_content(tmp_path, compressed[: len(compressed) // 2], f"cut.conllu{suffix}")
    with pytest.raises(collodrift.CorpusError, match=rf"bad\.conllu{suffix}"):
        count_content(tmp_path, compressed[:40] + bytes(50) + compressed[90:], f"bad.conllu{suffix}")


def test_options_set_the_columns_the_encoding_and_the_case(tmp_path):
    counts = count_content(tmp_path, select_columns(CLEAN_TEXT, [0, 2, 3, 6, 7]), columns="id,lemma,upos,head,deprel")
    assert get_frequencies(counts) == CLEAN_FREQUENCIES
    for encoding in ("latin-1", "utf-16"):
        counts = count_content(tmp_path, CLEAN_TEXT.encode(encoding), encoding=encoding)
        assert get_frequencies(counts) == CLEAN_FREQUENCIES
    assert get_frequencies(count_content(tmp_path, make_clauses("Ver Casa"), keep_case=True)) == {("Casa", "Ver"): 1}
    assert ("miedo", "ovo") in get_frequencies(count_content(tmp_path, CLEAN_TEXT, use_forms=True))


@pytest.mark.parametrize(
    ("sentence", "kind", "line", "pair_count"),
    [
        (make_sentence("ver VERB 0 root", "_ NOUN 1 obj casa"), "no_lemma", 2, 0),
        (make_sentence("<unknown> VERB 0 root", "casa NOUN 1 obj"), "no_lemma", 1, 0),
        (make_sentence("ver VERB 0 root", "casa NOUN _ obj"), "bad_head", 2, 0),
        (make_sentence("ver VERB 0 root", "casa NOUN 3 obj"), "bad_head", 2, 0),
        (make_sentence("ver VERB 0 root", "casa NOUN 2 obj"), "bad_head", 2, 0),
        (make_clauses("ver casa").replace("obj\t_", "obj _"), "short_line", 2, 0),
        (make_clauses("ver casa").replace("2\t", "3\t"), "misnumbered", 2, 0),
        (make_clauses("ver casa")[:-1], "no_blank_line", 2, 1),
    ],
    ids=lambda value: "" if "\t" in str(value) else None,
)
def test_damage_is_skipped_and_reported_or_stops_a_strict_run(tmp_path, sentence, kind, line, pair_count):
    text = make_clauses("dar paso 2000") + sentence + make_clauses("dar paso")
    line_number = 6000 + line
    counts = count_content(tmp_path, text, chunk_size=1000)
    assert get_frequencies(counts) == +Counter({("paso", "dar"): 2001, ("casa", "ver"): pair_count})
    assert [(entry.kind, entry.occurrence_count, entry.line) for entry in counts.corpus.damage] == [
        (kind, 1, line_number)
    ]
    with pytest.raises(collodrift.CorpusError, match=rf"a\.conllu:{line_number}: "):
        count_content(tmp_path, text, strict=True, chunk_size=1000)


def test_cycles_and_several_roots_are_counted(tmp_path):
    cycle = make_sentence("ver VERB 2 acl", "casa NOUN 1 obj")
    two_roots = make_sentence("ver VERB 0 root", "casa NOUN 1 obj", "ir VERB 0 root")
    assert get_frequencies(count_content(tmp_path, cycle + two_roots)) == {("casa", "ver"): 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_clauses("dar paso 3000").encode() + CLEAN_TEXT.encode("latin-1"), r":9005: not UTF-8.*encoding="),
        (CLEAN_TEXT.encode("utf-16"), "encoding='utf-16'"),
        (CLEAN_TEXT.encode("utf-16-le"), "encoding='utf-16'"),
        (CLEAN_TEXT.replace("\t", "  "), r":2: 1 column, expected 10; are some tabs spaces"),
        (CLEAN_TEXT.replace("\n", "\r"), "carriage return"),
        ("En un lugar de la Mancha\n", "plain text"),
        ("<TEI>\n</TEI>\n", "XML"),
        (bytes(range(256)) * 9, "binary"),
        (CLEAN_TEXT + "1\t" + "x" * (1 << 20) + "\n", ":13: a line longer than the limit of 1 MiB"),
        (make_sentence(*["x NOUN 0 root"] * 100_001), ":100001: a sentence longer than the limit of 100,000 words"),
        (CLEAN_TEXT + "1\tver\n\n" * 11, r":13: .*11 of the file's 14 sentences"),
        (make_sentence("_ VERB 0 root ve", "_ NOUN 1 obj casas"), "no lemmas.*use_forms=True"),
        (make_sentence("see V1 0 top", "house N1 1 arg2"), "the labels arg2 top and the tags N1 V1"),
        (make_sentence("ver VERB _ _", "casa NOUN _ _"), "no heads"),
        ("# only a comment\n", "no words"),
        (CLEAN_TEXT + "# global.columns = ID LEMMA FORM UPOS XPOS FEATS HEAD DEPREL\n" + CLEAN_TEXT, "columns change"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\t" not in value else "",
)
def test_unreadable_input_is_an_error_with_its_location_and_cause(tmp_path, content, message):
    with pytest.raises(collodrift.CorpusError, match=message):
        count_content(tmp_path, content, chunk_size=4096)


def test_the_first_error_in_corpus_order_is_reported(tmp_path):
    write_files(tmp_path, {"a.conllu": make_clauses("dar paso 20000").encode() + b"\xff\n", "b.conllu": "plain text\n"})
    with pytest.raises(collodrift.CorpusError, match=r"a\.conllu:60001"):
        collodrift.count(tmp_path, threads=4, chunk_size=2000)


def test_a_directory_counts_each_corpus_file_once_and_nothing_else(tmp_path):
    ignored_names = [".DS_Store", "._a.conllu", ".ipynb_checkpoints/a.conllu", "a.conllu.bak", "a.conllu"]
    write_files(tmp_path, dict.fromkeys(ignored_names, CLEAN_TEXT))
    write_files(tmp_path, {"a.conllu.gz": gzip.compress(CLEAN_TEXT.encode()), "README": "Hi", "e.conllu": ""})
    (tmp_path / "0link.conllu").symlink_to(tmp_path / "a.conllu")
    (tmp_path / "loop").symlink_to(tmp_path)
    counts = collodrift.count([tmp_path, tmp_path / "a.conllu"])
    assert get_frequencies(counts) == CLEAN_FREQUENCIES
    assert counts.texts()["text"].to_list() == ["a"]
    assert get_damage_counts(counts) == {"no_text": 1}
    assert len(counts.corpus.skipped_files) == 3


def test_other_suffixes_are_read_if_a_directory_has_no_conllu(tmp_path):
    write_files(tmp_path, {"a.txt": CLEAN_TEXT, "notes.txt": "Hello"})
    assert get_frequencies(collodrift.count(tmp_path)) == CLEAN_FREQUENCIES


def test_pyconll_sentences_count_like_their_file():
    text = make_random_corpus(2)
    counts = collodrift.count(pyconll.iter_from_string(text), relations=PATTERN)
    assert get_frequencies(counts) == count_arcs(parse_sentences(text)[0], "VERB", "obj", "NOUN")
    assert counts.texts()["year"].to_list() == list(range(1500, 1800, 40))


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("pt", (103, 311_361, 5_692_095, 211_268, 226_222, 159_639)),
        ("es", (89, 211_725, 5_585_597, 199_228, 224_424, 151_380)),
        ("icepahc", (61, 40_848, 984_888, 23_198, 27_206, 27_765)),
    ],
)
def test_real_corpora_have_their_published_totals(shared, name, totals):
    counts = collodrift.count(
        shared / "corpora" / name, relations=[PATTERN, "verb-object", "NOUN/amod/ADJ"], no_arc_repair=True
    )
    assert counts.totals().select(pl.exclude("period")).sum().row(0) == totals


@pytest.mark.parametrize(
    "pattern", ["corpora/es/13/12[05]*", "corpora/pt/17/165[01]*", "corpora/icepahc/121*", "reference/pt-b*"]
)
def test_real_files_count_as_with_pyconll(shared, pattern):
    paths = sorted(shared.glob(pattern))
    expected = Counter()
    for path in paths:
        with xopen(path, threads=0) as stream:
            expected += count_with_pyconll(stream.read())
    for options in ({"threads": 1}, {"threads": 3, "chunk_size": 50_000}):
        assert get_frequencies(collodrift.count(paths, pool=True, no_arc_repair=True, **options)) == expected


def test_each_file_of_the_ud_validator_has_its_stated_damage(shared, tmp_path):
    clean_path = write_files(tmp_path, {"clean.conllu": make_sentence("a X 0 root", "b X 1 test")}) / "clean.conllu"
    paths = list((shared / "format/ud-tools").rglob("*.conllu"))
    assert VALIDATOR_DAMAGE.keys() <= {path.stem for path in paths}
    for path in paths:
        options = {"relations": "X/test/X", "pool": True}
        counts = add_details(collodrift.count([path, clean_path], **options))
        damage_counts = get_damage_counts(counts)
        damage_counts.pop("no_arcs", None)  # many files have only a sentence of one word
        assert damage_counts == VALIDATOR_DAMAGE.get(path.stem, {}), path
        if path.stem in VALIDATOR_DAMAGE:
            with pytest.raises(collodrift.CorpusError, match=path.name):
                collodrift.count([path, clean_path], strict=True, **options)


@pytest.mark.parametrize("number", [101, 1001])
def test_word_numbers_of_several_digits_are_validated(tmp_path, number):
    sentence = make_sentence(*(f"w X {head} dep" for head in range(1020)))
    text = sentence * 3 + sentence.replace(f"\n{number}\t", f"\n{number + 1}\t")
    counts = count_content(tmp_path, text, relations="X/dep/X")
    assert get_damage_counts(counts) == {"misnumbered": 1}
    assert get_frequencies(counts) == {("w", "w"): 3 * 1019}


def test_a_sentence_over_the_byte_limit_is_refused(tmp_path):
    with pytest.raises(collodrift.CorpusError, match=r"a\.conllu:1: no sentence ends within the limit of 64 MiB"):
        count_content(tmp_path, make_sentence(*[f"{'w' * 500_000} X 1 dep"] * 70))


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space with setrlimit")
def test_a_line_of_200_mib_is_refused_within_1_gib_of_address_space(tmp_path):
    with (tmp_path / "a.conllu").open("wb") as file:
        file.write(b"1\t")
        file.writelines([b"a" * (1 << 20)] * 200)
    code = "import resource as r; r.setrlimit(r.RLIMIT_AS, (1 << 30, 1 << 30)); import collodrift.__main__"
    process = subprocess.run([sys.executable, "-c", code, "count", file.name], capture_output=True, text=True)
    (tmp_path / "a.conllu").unlink()
    assert "a.conllu:1: a line longer than the limit of 1 MiB" in process.stderr
