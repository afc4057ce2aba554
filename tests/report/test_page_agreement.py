"""The sentences of each view agree with the geometry of its charts, and both with the tables of the run."""

import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import collodrift

VIEW_READER = Path(__file__).with_name("read_views.js").read_text(encoding="utf-8")
BATCH_SIZE = 500
PAIR_KEYS = ("relation", "base", "collocate")
FAMILY_KEYS = ("relation", "collocate", "new_collocate")
TYPE_PHRASES = {
    "emerged": "first appeared",
    "increase": "became more common",
    "decrease": "became rarer",
    "rise_fall": "and rarer again",
    "respelled": "spelling",
    "stable": "stayed",
    "undetermined": "no change",
}
RATE_DIRECTIONS = {"increase": [1], "decrease": [-1], "rise_fall": [1, -1]}


class Oracle:
    """The expected numbers, from the public tables of a result."""

    def __init__(self, result):
        self.result = result
        self.periods = list(result.counts.periods)
        self.word_counts = result.counts.totals()["words"].to_numpy()
        self.pair_counts = defaultdict(lambda: np.zeros(len(self.periods), int))
        for *key, period, frequency in result.counts.pairs().select(*PAIR_KEYS, "period", "frequency").iter_rows():
            self.pair_counts[tuple(key)][self.periods.index(period)] = frequency
        self.partners = defaultdict(dict)
        for (relation, base, collocate), counts in self.pair_counts.items():
            self.partners[relation, "base", base][collocate] = counts
            self.partners[relation, "collocate", collocate][base] = counts
        self.totals = {key: sum(partners.values()) for key, partners in self.partners.items()}
        self.changes = result.changes.rows_by_key(PAIR_KEYS, named=True, unique=True)
        self.members = result.family_members.rows_by_key(FAMILY_KEYS, named=True)

    def check_period(self, text, name):
        """Assert that `text` starts with the period: 17 is "the 17th century", and 1500-1549 has a dash."""
        assert re.match(rf"(the |period )?{re.escape(name)}(?!\d)", text.replace("–", "-")), (text, name)

    def check_pair(self, key, view):
        counts = self.pair_counts[key]
        base_totals = self.totals[key[0], "base", key[1]]
        assert np.allclose(view["rates"], 1e6 * counts / self.word_counts)
        assert np.allclose([share for _, share in view["shares"]], counts[counts > 0] / base_totals[counts > 0])
        attested_periods = [self.periods[index] for index in np.flatnonzero(counts)]
        sentences = f"{view['lead']} {view['course']}"
        for phrase, index in (
            ("first a[a-z]+ in ", 0),
            ("only in (?!spelling)", 0),
            ("last attested in |died out after ", -1),
        ):
            for match in re.finditer(phrase, sentences):
                self.check_period(sentences[match.end() :], attested_periods[index])
        change = self.changes.get(key)
        if change is None:
            assert "has no verdict" in view["lead"]
            return
        assert TYPE_PHRASES.get(change["type"], "died out") in view["lead"]
        if change["replacement"] in (None, "none"):
            assert "Its likely replacement" not in view["lead"]
        else:
            name = re.search(r"Its likely replacement is (.*)\.$", view["lead"])[1]
            assert sorted(name.split()) == sorted(change["replacement"].split())
        if change["change_period"]:
            self.check_steps(change, counts, base_totals, view)
        else:
            assert not view["changeXs"]

    def check_steps(self, change, counts, base_totals, view):
        cuts = [self.periods.index(name) for name in (change["change_period"], change["fall_period"]) if name]
        assert np.searchsorted(view["pointXs"], view["changeXs"]).tolist() == cuts
        if match := re.search("(?:more common|rarer|lemma) in ", view["lead"]):
            self.check_period(view["lead"][match.end() :], change["change_period"])
        frequencies, word_counts, totals = (
            np.add.reduceat(values, [0, *cuts]) for values in (counts, self.word_counts, base_totals)
        )
        rates = 1e6 * frequencies / word_counts
        assert np.allclose(view["levels"], rates)
        check_stated_values(re.search(r"rate(?:, however,)? (.*?) in a million", view["course"])[1], rates)
        if totals.all():
            share_text = re.search(r"share of .*? ((?:rose|fell|stayed) .*%)", view["course"])[1]
            check_stated_values(share_text, 100 * frequencies / totals)
        if self.result.run["settings"]["preset"] == "paper":
            return
        is_lost = change["type"].endswith("_lost")
        assert not is_lost or counts[-1] == 0
        if expected_directions := RATE_DIRECTIONS.get(change["type"]):
            is_confirmed = np.sign(np.diff(rates)).tolist() == expected_directions
            assert is_confirmed == ("however" not in view["course"])
            if "as a share of its base" in view["lead"]:
                assert change["type"] == "rise_fall" and not is_confirmed
                has_peak = totals.all() and np.sign(np.diff(frequencies / totals)).tolist() == expected_directions
                assert has_peak == ("for a typical witness" not in view["lead"])
                return
            assert is_confirmed == ("for a typical witness" not in view["lead"])
            if change["type"] != "rise_fall" or not is_confirmed:
                assert np.sign(change["effect"] or 0) in (0, expected_directions[0])
        is_opposed = (change["effect"] or 0) * (change["share_effect"] or 0) < 0
        share_verb = "rose" if (change["share_effect"] or 0) > 0 else "fell"
        assert is_opposed == (f"while its share of its base {share_verb}" in view["lead"])

    def check_word(self, word, view):
        keys = [(name, role, word) for name in self.result.counts.relations for role in ("base", "collocate")]
        sections = {section["heading"]: section for section in view["sections"]}
        assert len(sections) == sum(key in self.totals for key in keys)
        for key in filter(self.totals.__contains__, keys):
            section = sections[f"{key[0]}, as the {key[1]}"]
            partners = self.partners[key]
            assert parse_numbers(section["sentence"]) == [self.totals[key].sum(), len(partners)]
            for partner, *cells in section["rows"]:
                assert parse_numbers(" ".join(cells).replace("·", "0")) == partners[partner].tolist()
            assert sum(share for _, share in section["shares"]) == pytest.approx(np.count_nonzero(self.totals[key]))

    def check_family(self, key, view, pair_views):
        relation, old, new = key
        members = {member["base"]: member for member in self.members[key]}
        assert view["lead"].startswith(f"{len(members):,} base")
        assert sorted(view["bases"]) == sorted(members)
        assert view["switchXs"] == sorted(view["switchXs"])
        old_counts, new_counts = (
            sum(self.pair_counts[relation, base, word] for base in members) for word in (old, new)
        )
        totals = old_counts + new_counts
        assert np.allclose(view["points"], 100 * new_counts[totals > 0] / totals[totals > 0])
        for base, date in zip(view["bases"], view["dates"], strict=True):
            midpoint = members[base].get("midpoint")
            if midpoint is None:
                self.check_period(date, members[base]["switch_period"])
            else:
                assert parse_numbers(date)[0] == pytest.approx(abs(midpoint), abs=0.51)
            for collocate in (old, new):
                (sentence,) = (
                    text for text in pair_views[relation, base, collocate]["memberships"] if f" {old} → {new}:" in text
                )
                assert f"one of the {len(members):,} bases" in sentence
                assert date.split()[0] in sentence


def parse_numbers(text):
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def check_stated_values(text, values):
    """Assert that a text such as "rose from 1 to 5, then fell to 2" gives `values`, with a true verb for each step."""
    verbs = re.findall("rose|fell|stayed", text)
    stated_values = parse_numbers(text)
    if verbs[0] == "stayed":
        stated_values.insert(0, stated_values[0])
    assert np.allclose(stated_values, values, rtol=0.05, atol=0)
    for verb, (before, after) in zip(verbs, pairwise(values), strict=True):
        assert {"rose": after > before, "fell": after < before, "stayed": abs(after - before) <= 0.1 * before}[verb]


def iter_views(tab, view_name, field_names, keys):
    for start in range(0, len(keys), BATCH_SIZE):
        batch = keys[start : start + BATCH_SIZE]
        addresses = [{"view": view_name, **dict(zip(field_names, key, strict=True))} for key in batch]
        for key, view in zip(batch, json.loads(tab.evaluate(VIEW_READER, addresses)), strict=True):
            assert "invalidText" not in view, key
            yield key, view


def check_views(tab, result, sample_size=None):
    """Check every family, member and candidate, and all other pairs and words or a seeded sample of each."""
    oracle = Oracle(result)

    def sample_keys(keys):
        keys = sorted(keys)
        return [keys[index] for index in np.random.default_rng(0).permutation(len(keys))[:sample_size]]

    member_keys = {
        (relation, member["base"], collocate)
        for (relation, *collocates), members in oracle.members.items()
        for member in members
        for collocate in collocates
    }
    pair_views = {}
    pair_keys = sorted({*oracle.changes, *member_keys, *sample_keys(oracle.pair_counts)})
    for key, view in iter_views(tab, "pair", PAIR_KEYS, pair_keys):
        oracle.check_pair(key, view)
        if key in member_keys:
            pair_views[key] = view
    for key, view in iter_views(tab, "word", ["word"], sample_keys({key[2:] for key in oracle.totals})):
        oracle.check_word(key[0], view)
    for key, view in iter_views(tab, "family", FAMILY_KEYS, list(oracle.members)):
        oracle.check_family(key, view, pair_views)


@pytest.mark.parametrize("options", [{"period_width": 50}, {"period_width": 10}, {"preset": "paper"}])
def test_every_view_of_a_small_report_agrees(tab, dated_corpus, write_page, options):
    result = collodrift.track(dated_corpus, relations=["verb-object", "subject-verb"], **options)
    assert len(result.changes.filter(pl.col("change_period").is_not_null())) >= 6
    tab.goto(write_page(result))
    check_views(tab, result)


@pytest.mark.timeout(1200)
def test_every_verdict_and_family_of_a_real_report_agrees(tab, shared, write_page):
    result = collodrift.track(shared / "corpora/es")
    assert len(result.report().encode()) < 5e6
    tab.goto(write_page(result))
    assert tab.locator(".families strong").first.text_content() == "haber → tener"
    check_views(tab, result, sample_size=500)
