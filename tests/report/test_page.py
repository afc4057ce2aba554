"""The data of the page. These tests need no browser."""

import base64
import gzip
import json
import logging
import re
import shutil

import numpy as np
import pytest
from corpora import make_clauses, write_files

import collodrift
from collodrift.counting import sample_levels
from collodrift.report.page.encoding import encode_deltas, encode_integers
from collodrift.report.page.time_axis import build_time_axis


def read_content(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html, re.DOTALL)[1])


def decode_leb128(encoded):
    values = []
    digits = []
    for byte in base64.b64decode(json.loads(encoded)):
        digits.append(byte % 128)
        if byte < 128:
            values.append(sum(digit * 128**position for position, digit in enumerate(digits)))
            digits = []
    return values


@pytest.mark.parametrize("values", [[], [0], [127, 128, 255, 256, 16_383, 16_384, 0, 2**21, 2**28, 2**32 - 1]])
def test_integers_are_encoded_as_leb128(values):
    assert decode_leb128(encode_integers(np.array(values, np.int64))) == values


def test_deltas_keep_their_sign_in_the_lowest_bit():
    assert decode_leb128(encode_deltas(np.array([3, 3, 2, 100_002, 0]))) == [6, 0, 1, 200_000, 200_003]


@pytest.mark.parametrize(
    ("names", "options", "expected"),
    [
        (["1503_a", "1534_b"], {"period_width": 10}, ("years", [1500, 1530], [1510, 1540])),
        (["1503_a", "1734_b"], {"period_breaks": [1600, 1700]}, ("years", [1503, 1700], [1600, 1735])),
        (["15/1450_a", "17/1700_b"], {}, ("centuries", [1400, 1600], [1500, 1700])),
        (["XV/1450_a", "XVI/1550_b"], {}, ("centuries", [1400, 1500], [1500, 1600])),
        (["15/a", "17/b"], {}, ("names", [0, 1], [1, 2])),
        (["1/1450_a", "2/1700_b"], {}, ("names", [0, 1], [1, 2])),
    ],
)
def test_periods_are_years_or_centuries_only_where_the_dates_say_so(tmp_path, names, options, expected):
    corpus = write_files(tmp_path, {f"{name}.conllu": make_clauses("tener fe") for name in names})
    assert build_time_axis(collodrift.count(corpus, **options)) == expected


def test_the_page_holds_no_path(tmp_path):
    damaged_text = make_clauses("haber fe 30") + "1\tshort line\n\n"
    directories = ["private-project/corpus", "secret-share"]
    for directory in directories:
        files = {"1500_a.conllu": damaged_text, "1700_b.conllu": make_clauses("tener fe 30"), "notes.txt": ""}
        write_files(tmp_path / directory, files)
    html = collodrift.track([tmp_path / directory for directory in directories]).report()
    content = read_content(html)
    assert len(content["about"]["damage"]) == 1
    assert len(content["texts"]["name"]) == 4
    assert not re.search(f"private-project|secret-share|{tmp_path.name}", html)


def test_a_page_without_sentences_is_announced(dated_corpus, tmp_path, caplog):
    corpus = shutil.copytree(dated_corpus, tmp_path / "corpus")
    collodrift.count(corpus).save(tmp_path / "saved.counts")
    assert read_content(collodrift.track(tmp_path / "saved.counts").report())["examples"]["sentence"]
    shutil.rmtree(corpus)
    with caplog.at_level(logging.WARNING, "collodrift.notes"):
        assert "examples" not in read_content(collodrift.track(tmp_path / "saved.counts").report())
    assert "the report has no example sentences" in caplog.text


def test_a_large_compressed_corpus_is_quoted_from_its_sample_without_reading_the_files(
    dated_corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr(sample_levels, "MAX_SENTENCE_WORD_COUNT", 3000)
    files = {f"{path.name}.gz": gzip.compress(path.read_bytes()) for path in dated_corpus.iterdir()}
    corpus = write_files(tmp_path / "corpus", files)
    result = collodrift.track(corpus)
    assert result.counts.details.sentence_level > 0
    shutil.rmtree(corpus)
    assert read_content(result.report())["examples"]["sentence"]


def test_the_page_does_not_depend_on_the_thread_count(dated_corpus):
    assert collodrift.track(dated_corpus, threads=1).report() == collodrift.track(dated_corpus, threads=4).report()
