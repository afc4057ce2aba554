"""Compose the stages for one relation: select, test, locate, classify and replace."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from collodrift._arrays import Array, BoolArray, IntArray
from collodrift._parallel import run_parallel
from collodrift.exceptions import CorpusError
from collodrift.tracking.candidates import Selection, select_candidates
from collodrift.tracking.categories import Categories, assign_categories, compute_category_features
from collodrift.tracking.change_points import ChangePoints, estimate_change_points
from collodrift.tracking.classification import ChangeType, Classification, apply_paper_rule, classify_changes, is_lost
from collodrift.tracking.evidence import CAPPED_Q, Evidence, assess_evidence
from collodrift.tracking.families import find_families
from collodrift.tracking.frequencies import PairFrequencies, compute_pair_frequencies
from collodrift.tracking.functions import PairFunctions, assign_functions
from collodrift.tracking.inputs import TrackingInputs
from collodrift.tracking.other_parses import OtherParses, find_other_parses
from collodrift.tracking.parser_errors import flag_lemmatization_changes, flag_parser_errors
from collodrift.tracking.permutation_test import STRONG_Q, WEAK_Q
from collodrift.tracking.replacements.in_context import rerank_in_context
from collodrift.tracking.replacements.proposals import SUCCESSOR, Declines, SearchSpace
from collodrift.tracking.replacements.search import (
    Reranker,
    filter_weak_declines,
    find_replacements,
    find_replacements_by_cosine,
)
from collodrift.tracking.similarity import Embeddings, build_word_spaces, flag_unknown_words
from collodrift.tracking.spelling import find_standard_pairs, flag_respellings
from collodrift.tracking.unit_counts import UnitCounts, count_by_block, count_by_unit
from collodrift.tracking.usage import PairUsage, compute_usage
from collodrift.validation.annotation_changes import LemmaAssignments, describe_lemmatizer_change


@dataclass(frozen=True, eq=False)
class Measurements:
    """The results of the stages that need no word vectors. The arrays of the later fields are over `pairs`."""

    selection: Selection
    usage: PairUsage
    functions: PairFunctions
    by_unit: UnitCounts
    pairs: IntArray
    evidence: Evidence
    change_points: ChangePoints
    parser_errors: dict[str, BoolArray]
    has_other_lemmas: BoolArray
    other_parses: OtherParses

    @property
    def is_artifact(self) -> BoolArray:
        is_reparsed = self.other_parses.explain_change & (self.evidence.q <= WEAK_Q)
        return np.logical_or.reduce([*self.parser_errors.values(), self.has_other_lemmas, is_reparsed])


@dataclass(frozen=True, eq=False)
class Findings:
    """The changes of one relation, in word and pair ids. The arrays are over `measurements.pairs`."""

    measurements: Measurements
    space: SearchSpace
    is_listed: BoolArray
    classification: Classification
    flags: dict[str, BoolArray]
    is_searched: BoolArray
    replacements: pl.DataFrame

    @property
    def successors(self) -> pl.DataFrame:
        return self.replacements.filter(role=SUCCESSOR)


def measure_relation(inputs: TrackingInputs, relation: str, only_pair: int | None = None) -> Measurements:
    """Measure the candidates of a relation, or `only_pair` whether or not it is one."""
    config = inputs.config
    frequencies = compute_pair_frequencies(inputs.words, relation)
    by_unit = count_by_unit(frequencies, inputs.units)
    by_block = count_by_block(frequencies, inputs.units)
    text_count = np.maximum(frequencies.text_count, by_block.unit_count) if by_block else frequencies.text_count
    selection = select_candidates(frequencies, text_count, inputs.candidate_filter)
    pairs = np.flatnonzero(selection.is_candidate) if only_pair is None else np.array([only_pair])
    by_genre = count_by_unit(frequencies, inputs.genre_units) if inputs.genre_units is not None else None
    min_text_count = 2 if config.preset == "paper" else 1
    evidence, change_points, assignments, usage, functions = run_parallel(
        partial(
            assess_evidence,
            pairs,
            selection,
            by_unit,
            config,
            by_block=by_block,
            by_genre=by_genre,
            min_text_count=min_text_count,
        ),
        partial(estimate_change_points, by_block or by_unit, pairs),
        partial(_check_lemmatization, inputs, frequencies),
        partial(compute_usage, frequencies),
        partial(
            assign_functions,
            frequencies,
            inputs.candidate_filter.lexicon,
            config.support_verbs,
            use_table=not config.no_functions,
        ),
    )
    has_other_lemmas, other_parses, parser_errors = run_parallel(
        partial(flag_lemmatization_changes, frequencies, pairs, change_points, assignments),
        partial(find_other_parses, inputs.counts, frequencies, pairs, change_points),
        partial(flag_parser_errors, usage, pairs),
    )
    evidence = replace(evidence, q=np.where(has_other_lemmas, np.maximum(evidence.q, CAPPED_Q), evidence.q))
    return Measurements(
        selection,
        usage,
        functions,
        by_unit,
        pairs,
        evidence,
        change_points,
        parser_errors,
        has_other_lemmas,
        other_parses,
    )


def build_search_space(inputs: TrackingInputs, measurements: Measurements, embeddings: Embeddings) -> SearchSpace:
    frequencies = measurements.usage.frequencies
    bases, collocates = build_word_spaces(frequencies, embeddings.words, inputs.config)
    standard_pairs = find_standard_pairs(frequencies, bases, collocates, measurements.functions.priors.masks)
    return SearchSpace(
        frequencies,
        measurements.selection,
        measurements.usage,
        measurements.functions,
        bases,
        collocates,
        embeddings.contexts,
        standard_pairs,
    )


def interpret_by_evidence(
    inputs: TrackingInputs, measurements: Measurements, space: SearchSpace, *, search_all: bool = False
) -> Findings:
    """Type the changes by their evidence, and search for the replacements of the declines.

    With `search_all`, a decline is searched whatever its evidence.
    """
    pairs = measurements.pairs
    change_points = measurements.change_points
    is_respelled = flag_respellings(space.frequencies, space.standard_pairs, pairs, change_points)
    q = measurements.evidence.q
    is_changed = q <= WEAK_Q
    classification = _classify(measurements, is_respelled)
    is_falling = change_points.is_peak | ~(change_points.is_rising | change_points.is_rate_rising)
    is_searched = is_falling & (search_all | is_changed & (is_respelled | ~measurements.is_artifact))
    declines = Declines(pairs, *change_points.last_step).select(is_searched)
    replacements = find_replacements(
        space, declines, is_respelled[is_searched], inputs.config, _make_reranker(inputs, space)
    )
    replacements = filter_weak_declines(replacements, pairs[is_changed & (q > STRONG_Q)], inputs.config.min_score)
    flags = _collect_flags(inputs, measurements, space, is_respelled & is_changed, classification)
    return Findings(measurements, space, np.ones(len(pairs), bool), classification, flags, is_searched, replacements)


def interpret_by_paper(
    inputs: TrackingInputs, measurements: Measurements, space: SearchSpace, *, search_all: bool = False
) -> Findings:
    """Follow Garcia and García-Salido (2019): drop unknown words, type by rule, and search lost pairs by cosine."""
    frequencies = space.frequencies
    pairs = measurements.pairs
    change_points = measurements.change_points
    is_respelled = flag_respellings(frequencies, space.standard_pairs, pairs, change_points)
    classification = _classify(measurements, is_respelled)
    classification = apply_paper_rule(frequencies, pairs, classification)
    is_searched = is_lost(classification.type)
    is_respelled &= (measurements.evidence.q <= WEAK_Q) | is_searched
    flags = _collect_flags(inputs, measurements, space, is_respelled, classification)
    stop_period = frequencies.last_period[pairs].astype(np.int64) + 1
    has_ended = stop_period < frequencies.period_count
    start_index, change_index = change_points.last_step
    declines = Declines(pairs, np.where(has_ended, 0, start_index), np.where(has_ended, stop_period, change_index))
    is_listed = ~flags["unknown_word"]
    is_searched = (
        has_ended | change_points.is_peak | ~change_points.is_rising if search_all else is_searched & is_listed
    )
    replacements = find_replacements_by_cosine(
        space, declines.select(is_searched), inputs.config, _make_reranker(inputs, space)
    )
    return Findings(measurements, space, is_listed, classification, flags, is_searched, replacements)


INTERPRETERS = {"evidence": interpret_by_evidence, "paper": interpret_by_paper}


def find_relation_families(findings: Findings) -> pl.DataFrame:
    """Group the first successors of the changed pairs."""
    successors = findings.successors.filter(rank=1)
    rows = np.searchsorted(findings.measurements.pairs, successors["pair"].to_numpy())
    classification = findings.classification
    decline_index = np.maximum(classification.change_index, classification.fall_index)[rows]
    is_changed = findings.measurements.evidence.q[rows] <= WEAK_Q
    return find_families(findings.space.frequencies, successors.filter(is_changed), decline_index[is_changed])


def describe_for_categories(findings: Findings) -> dict[str, Array]:
    measurements = findings.measurements
    successors = findings.successors.filter(pl.col("note").ne_missing("spelling"))
    return compute_category_features(
        findings.space, measurements.pairs, measurements.change_points, measurements.evidence, successors
    )


def categorize_findings(findings: Findings) -> Categories:
    measurements = findings.measurements
    return assign_categories(
        findings.space.frequencies.relation,
        describe_for_categories(findings),
        measurements.change_points,
        measurements.evidence.q <= WEAK_Q,
        measurements.is_artifact | findings.flags["spelling"],
    )


def _check_lemmatization(inputs: TrackingInputs, frequencies: PairFrequencies) -> list[LemmaAssignments]:
    assignments = []
    for role, forms in frequencies.forms.items():
        assignments.append(LemmaAssignments.from_forms(forms, frequencies.words.vocabulary))
        if message := describe_lemmatizer_change(inputs.counts, frequencies.name, role, assignments[-1]):
            raise CorpusError(message)
    return assignments


def _classify(measurements: Measurements, is_respelled: BoolArray) -> Classification:
    return classify_changes(
        measurements.by_unit,
        measurements.pairs,
        measurements.change_points,
        measurements.evidence,
        is_respelled,
        measurements.other_parses,
    )


def _make_reranker(inputs: TrackingInputs, space: SearchSpace) -> Reranker | None:
    model = inputs.config.model
    return partial(rerank_in_context, inputs.counts, space.usage, model=model) if model else None


def _collect_flags(
    inputs: TrackingInputs,
    measurements: Measurements,
    space: SearchSpace,
    is_respelled: BoolArray,
    classification: Classification,
) -> dict[str, BoolArray]:
    evidence = measurements.evidence
    change_points = measurements.change_points
    dictionary = inputs.candidate_filter.word_lists.get("dictionary")
    is_step = (evidence.q <= WEAK_Q) & ~change_points.is_peak & (classification.type != ChangeType.RESPELLED)
    return measurements.parser_errors | {
        "unknown_word": flag_unknown_words(
            space.frequencies, measurements.pairs, dictionary, space.bases, inputs.config
        ),
        "spelling": is_respelled,
        "single_witness": evidence.rests_on_blocks,
        "lemmatization": measurements.has_other_lemmas,
        "other_parse": measurements.other_parses.explain_change & (evidence.q <= WEAK_Q),
        "genre": evidence.is_explained_by_genre,
        "share_rises": is_step & (change_points.rate.size < 0) & (change_points.share.size > 0),
        "share_falls": is_step & (change_points.rate.size > 0) & (change_points.share.size < 0),
    }
