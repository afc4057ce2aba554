"""The candidates of every form from all sources, and their probabilities under the habits of one block of text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from collodrift._arrays import BoolArray, FloatArray, Int32Array, IntArray, expand_ranges, safe_divide
from collodrift.normalization._edit_search import MAX_EDIT_COUNT
from collodrift.normalization.candidates import Forms, Matches
from collodrift.normalization.channel import Channel
from collodrift.normalization.languages import Language
from collodrift.normalization.lexicon import Lexicon

ADAPTATION_ITERATION_COUNT = 4
ADAPTATION_PSEUDO_COUNT = 3.0
MODEL_PSEUDO_COUNT = 0.7  # the number of a form's training tokens that weigh as much as the model
EVIDENCE_PRIOR_RATIO = 20.0
SEED_SCHEMA = {"historical": pl.String, "modern": pl.String, "rate": pl.Float64}


@dataclass(frozen=True)
class Lattice:
    """A row for each candidate, grouped by form. The first candidate of a form is the form itself."""

    form_starts: IntArray  # ends with the row count
    words: pl.Series
    is_listed: BoolArray
    scores: FloatArray  # the prior times the channel probability
    edits: Int32Array  # padded with -1
    is_seed_word: BoolArray
    training_counts: IntArray
    is_evidence: BoolArray  # whether choosing the candidate shows that the text is in old spelling
    form_sizes: IntArray
    channel: Channel

    @classmethod
    def from_matches(
        cls, forms: Forms, matches: Matches, pairs: pl.DataFrame, lexicon: Lexicon, language: Language, channel: Channel
    ) -> Self:
        """Merge the matches of the search with the forms themselves, the seed words and the training `pairs`."""
        form_table = pl.DataFrame({"form": np.arange(len(forms.strings)), "historical": forms.strings})
        seeds = pl.DataFrame(language.words, SEED_SCHEMA, orient="row")
        seeds = seeds.with_columns(prior=lexicon.estimate_phrases(seeds["modern"]), is_seed_word=True)
        searched = {
            "form": matches.form_indices.astype(np.int64),
            "modern": matches.get_strings(lexicon, language),
            "prior": matches.priors,
            "rate": matches.channel_probabilities,
            "match": np.arange(len(matches.priors)),
        }
        sources = [
            form_table.select("form", modern="historical", prior=forms.keep_probabilities, rate=1.0, is_own=True),
            pl.DataFrame(searched),
            form_table.join(seeds, "historical"),
            form_table.join(pairs, "historical"),
        ]
        rows = (
            pl.concat(sources, how="diagonal")
            .with_columns(score=(pl.col("prior") * pl.col("rate")).fill_null(0.0))
            .sort("score", descending=True, maintain_order=True)
            .group_by("form", "modern")
            .agg(
                pl.col("score", "prior", "match", "is_seed_word").first(), pl.col("count").sum(), pl.col("is_own").any()
            )
            .sort("form", ~pl.col("is_own"), "modern")
        )
        rows = rows.with_columns(lexicon.look_up(rows["modern"]).select("probability", "is_listed"))
        # A name is only changed to a dictionary word, since its capital may be the writer's habit.
        is_proposed = pl.col("match").is_not_null() & ~pl.col("is_own") & (pl.col("count") == 0)
        rows = rows.filter(~(is_proposed & forms.is_name[rows["form"].to_numpy()]) | pl.col("is_listed"))
        form_indices = rows["form"].to_numpy()
        is_rare = (
            pl.max_horizontal("prior", "probability") > EVIDENCE_PRIOR_RATIO * forms.keep_probabilities[form_indices]
        )
        is_always_changed = (pl.col("count") > 0) & (pl.col("count").first().over("form") == 0)
        no_edits = np.full((1, MAX_EDIT_COUNT), -1, np.int32)
        return cls(
            np.searchsorted(form_indices, np.arange(len(form_table) + 1)),
            rows["modern"],
            rows["is_listed"].to_numpy(),
            rows["score"].to_numpy(),
            np.vstack([matches.edits, no_edits])[rows["match"].fill_null(-1).to_numpy()],
            rows["is_seed_word"].fill_null(False).to_numpy(),
            rows["count"].to_numpy(),
            rows.select((is_rare | is_always_changed) & ~pl.col("is_own")).to_series().to_numpy(),
            forms.encoded.lengths + 1,
            channel,
        )

    def compute_posteriors(self, form_indices: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
        """Adapt the rates of the edits to a block that has these forms, by EM.

        Returns a row for each of their candidates in three arrays: the index into `form_indices`, the row of the
        lattice, and the posterior probability.
        """
        groups, rows = expand_ranges(self.form_starts[form_indices], self.form_starts[form_indices + 1])
        event_rows, slots = np.nonzero(self.edits[rows] >= 0)
        event_edits = self.edits[rows[event_rows], slots]
        expected_counts = self.channel.counts_per_symbol * self.form_sizes[form_indices].sum()
        scores = self.scores[rows]
        for _ in range(ADAPTATION_ITERATION_COUNT):
            posteriors = _normalize_groups(scores, groups)
            counts = np.bincount(event_edits, posteriors[event_rows], len(expected_counts))
            overall_factor = min((counts.sum() + 1) / (expected_counts.sum() + 1), 1.0)
            factors = (counts + ADAPTATION_PSEUDO_COUNT * overall_factor) / (expected_counts + ADAPTATION_PSEUDO_COUNT)
            log_factors = np.log(np.minimum(factors, 1 / self.channel.rates))
            scores = self.scores[rows] * np.exp(np.bincount(event_rows, log_factors[event_edits], len(rows)))
            scores[self.is_seed_word[rows]] *= overall_factor
        model_counts = MODEL_PSEUDO_COUNT * _normalize_groups(scores, groups)
        return groups, rows, _normalize_groups(self.training_counts[rows] + model_counts, groups)


def _normalize_groups(values: FloatArray, groups: IntArray) -> FloatArray:
    return safe_divide(values, np.bincount(groups, values)[groups])
