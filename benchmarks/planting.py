"""Plant replacements in a real corpus whose periods are permuted, so that every other change is false."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from collodrift._scan import ADDRESS_OFFSET_BITS
from collodrift.concordance.sentences import find_tokens, get_tokens

RELATION = "verb-object"
MIN_PAIR_FREQUENCY = 25
MIN_TEXT_COUNT = 10
MIN_VERB_FREQUENCY = 30
SURVIVAL_RATES = (0, 0.03, 0.1)  # the share of the later tokens that keep the old verb


class PlantedCorpus(NamedTuple):
    metadata: pl.DataFrame  # the file, period and author of each text
    truth: pl.DataFrame  # base, collocate, new_collocate and survival_rate


def permute_periods(counts, rng):
    """Return a period index for each document. The texts of an author in one period move together."""
    texts = counts.texts()
    authors = texts["author"].fill_null(texts["text"]) if "author" in texts.columns else texts["text"]
    _, first_texts, unit_index = np.unique(
        (authors + texts["period"]).to_numpy(), return_index=True, return_inverse=True
    )
    return rng.permutation(counts.timeline.period_index[first_texts])[unit_index]


def plant_replacements(counts, directory, rng, *, invent_old_verb, pair_count=100):
    """Write the files of detailed `counts`, one text in each, with some pairs replaced near the middle of the span.

    With `invent_old_verb`, an invented verb gives way to the real one. Otherwise the real verb gives way to a random
    other verb. In neither case does the meaning of the verbs help.
    """
    pairs = counts.get_pairs(RELATION)
    get_words = counts.vocabulary.get_words
    period = permute_periods(counts, rng)
    text_counts = np.bincount(pairs.by_document.columns, minlength=len(pairs))
    pair_ids = rng.permutation(
        np.flatnonzero((pairs.frequency >= MIN_PAIR_FREQUENCY) & (text_counts >= MIN_TEXT_COUNT))
    )
    pair_ids = pair_ids[np.sort(np.unique(pairs.base[pair_ids], return_index=True)[1])][:pair_count]
    real_verbs = get_words(pairs.collocate[pair_ids]).to_list()
    if invent_old_verb:
        other_verbs = [
            "".join(rng.choice(list("bdfgklmnprstvz")) + rng.choice(list("aeiou")) for _ in range(4)) + "r"
            for _ in pair_ids
        ]
    else:
        common_verbs = np.flatnonzero(np.bincount(pairs.collocate, pairs.frequency) >= MIN_VERB_FREQUENCY)
        other_verbs = get_words(rng.choice(common_verbs, len(pair_ids))).to_list()
    word_shares = np.cumsum(np.bincount(period, counts.word_counts))[:-1] / counts.word_counts.sum()
    middle_cuts = 1 + np.argsort(np.abs(word_shares - 0.5))[: max(len(word_shares) // 3, 1)]
    cuts = rng.choice(middle_cuts, len(pair_ids))
    survival_rates = rng.choice(SURVIVAL_RATES, len(pair_ids))

    pair_index, token_ids = find_tokens(counts, RELATION, pair_ids)
    tokens = get_tokens(counts, RELATION, token_ids)
    has_old_verb = (period[tokens["document"]] < cuts[pair_index]) | (
        rng.random(len(tokens)) < survival_rates[pair_index]
    )
    is_edited = has_old_verb == invent_old_verb
    edits = zip(
        tokens["address"][is_edited].tolist(),
        tokens["collocate_position"][is_edited].tolist(),
        pair_index[is_edited].tolist(),
        strict=True,
    )
    file_names = _write_edited_files(
        counts, directory, {(address, position): other_verbs[index] for address, position, index in edits}
    )

    old_verbs, new_verbs = (other_verbs, real_verbs) if invent_old_verb else (real_verbs, other_verbs)
    truth = pl.DataFrame(
        {
            "base": get_words(pairs.base[pair_ids]),
            "collocate": old_verbs,
            "new_collocate": new_verbs,
            "survival_rate": survival_rates,
        }
    )
    metadata = pl.DataFrame(
        {
            "file": [file_names[document.source_index] for document in counts.corpus.documents],
            "period": [f"p{index + 1}" for index in period],
            "author": pl.Series(
                [document.get_field("author") for document in counts.corpus.documents], dtype=pl.String
            ),
        }
    )
    return PlantedCorpus(
        metadata.unique("file", maintain_order=True), truth.filter(pl.col("collocate") != pl.col("new_collocate"))
    )


def _write_edited_files(counts, directory, verb_by_location):
    directory.mkdir(exist_ok=True)
    file_names = []
    for source_index, source in enumerate(counts.corpus.sources):
        with source.open("utf-8") as file:
            content = file.read()
        edits = {}
        for (address, position), verb in verb_by_location.items():
            if address >> ADDRESS_OFFSET_BITS == source_index:
                pattern = re.compile(rb"(?m)^%d\t([^\t]*\t[^\t]*)" % (position + 1))
                edits[pattern.search(content, address & (1 << ADDRESS_OFFSET_BITS) - 1).span(1)] = (
                    f"{verb}\t{verb}".encode()
                )
        file_names.append(f"text{source_index}.conllu")
        with (directory / file_names[-1]).open("wb") as file:
            offset = 0
            for (start, stop), cells in sorted(edits.items()):
                file.write(content[offset:start] + cells)
                offset = stop
            file.write(content[offset:])
    return file_names
