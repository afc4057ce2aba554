"""The default classifier: an ensemble of kernel ridge regressions on frozen encoders."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from collodrift._arrays import Float32Array, FloatArray, IntArray, make_slices
from collodrift._options import format_option
from collodrift.embeddings.phrases import Phrase
from collodrift.exceptions import ModelError
from collodrift.lexicon.entries import Pair
from collodrift.lf.instances import Instance
from collodrift.lf.kernel_ridge import KernelRidge, SpanProjection
from collodrift.lf.lm.features import EncoderCache, EncoderSpec

MAX_TRAINING_POINTS = 20_000  # the kernel matrix needs quadratic memory
MAX_CALIBRATION_PAIRS = 2000
CLASS_WEIGHT_EXPONENT = -0.15  # applied to class sizes; favors rare functions, as a macro-average does
RIDGE_PENALTY = 0.03
MODEL_LABELED_RIDGE_PENALTY = 0.3  # the conventions of the user's own labels take precedence
LEMMA_WEIGHT = 0.5
CONTEXT_WEIGHT = 0.33
MIN_WINDOW_COUNT = 200
MAX_WINDOW_COUNT = 5000
MAX_WINDOWS_PER_PAIR = 6
EMBEDDING_BATCH_SIZE = 8192
MIN_PROBE_COSINE = 0.7


class Member(NamedTuple):
    """One regression of the ensemble, with the features that it reads."""

    spec: EncoderSpec
    projection: SpanProjection
    regression: KernelRidge

    def predict(self, phrases: Sequence[Phrase], encoder_cache: EncoderCache) -> Float32Array:
        """Return the class scores of each phrase."""
        phrase_ids = {phrase: phrase_id for phrase_id, phrase in enumerate(dict.fromkeys(phrases))}
        distinct_phrases = list(phrase_ids)
        scores = np.empty((len(distinct_phrases), len(self.regression.prior)), np.float32)
        for rows in make_slices(len(distinct_phrases), EMBEDDING_BATCH_SIZE):
            vectors = encoder_cache.embed(self.spec, distinct_phrases[rows], store=False)
            scores[rows] = self.regression.predict(self.projection.transform(vectors))
        return scores[[phrase_ids[phrase] for phrase in phrases]]


@dataclass(frozen=True)
class Ensemble:
    """Averages the scores of its members, and converts them to probabilities.

    Attributes
    ----------
    members
        The regressions on lemmas and surface forms.
    context_member
        The regression on sentence windows, if the training data had enough sentences.
    class_weights
        A factor for the score of each class.
    exponent
        The power that calibrates the scores as probabilities.
    probe_pair
        The first training pair, whose embedding reveals whether an encoder has changed.
    lemma_weight
        The weight of an instance's lemmas against its surface form. The surface form is free of lemmatization errors,
        and suffices if the training data had sentences.
    pools_rows
        Whether all the instances of a pair get one prediction.
    """

    members: Sequence[Member]
    context_member: Member | None
    class_weights: Float32Array
    exponent: float
    probe_pair: Pair
    lemma_weight: float
    pools_rows: bool

    @classmethod
    def fit(
        cls,
        instances: Sequence[Instance],
        labels: IntArray,
        specs: Sequence[EncoderSpec],
        encoder_cache: EncoderCache,
        seed: int,
    ) -> "Ensemble":
        """Fit a member for each of `specs`. `labels` are class indices."""
        windows, window_labels = _sample_windows(instances, labels, seed)
        instances, labels = _deduplicate_instances(instances, labels)
        if len(instances) > MAX_TRAINING_POINTS:
            raise ModelError(
                f"the default preset trains on at most {MAX_TRAINING_POINTS:,} distinct pairs and surface forms; "
                f"got {len(instances):,}. Give fewer, or use {format_option('preset', 'paper')}"
            )
        one_hot = np.eye(labels.max() + 1, dtype=np.float32)
        groups = _sample_calibration_groups(instances, seed)
        is_model_labeled = [instance.is_model_labeled for instance in instances]
        penalties = np.where(is_model_labeled, MODEL_LABELED_RIDGE_PENALTY, RIDGE_PENALTY)
        members = []
        held_out_scores = []
        for spec in specs:
            vectors = encoder_cache.embed(spec, [instance.make_surface_phrase(spec.template) for instance in instances])
            projection = SpanProjection.fit(vectors)
            points = projection.transform(vectors)
            regression, scores = KernelRidge.fit_and_validate(points, one_hot[labels], penalties, groups)
            members.append(Member(spec, projection, regression))
            held_out_scores.append(scores)
        context_member = None
        if len(windows) >= MIN_WINDOW_COUNT:
            targets = one_hot[np.append(labels, window_labels)]
            penalties = np.append(penalties, np.full(len(windows), RIDGE_PENALTY))
            context_member = _fit_context_member(members[0], windows, targets, penalties, encoder_cache)
        class_weights = (np.bincount(labels).clip(1) ** CLASS_WEIGHT_EXPONENT).astype(np.float32)
        exponent = _fit_exponent(np.mean(held_out_scores, axis=0) * class_weights, labels[groups >= 0])
        lemma_weight = 0 if context_member else LEMMA_WEIGHT
        return cls(members, context_member, class_weights, exponent, instances[0].pair, lemma_weight, pools_rows=True)

    def predict_probabilities(self, instances: Sequence[Instance], encoder_cache: EncoderCache) -> Float32Array:
        """Return probabilities of shape (instance_count, class_count)."""
        rows_by_key: dict[Pair | int, list[int]] = defaultdict(list)
        for row, instance in enumerate(instances):
            rows_by_key[instance.pair if self.pools_rows else row].append(row)
        groups = list(rows_by_key.values())
        scores = np.mean([self._score_forms(member, instances, encoder_cache) for member in self.members], axis=0)
        for rows in groups:
            scores[rows] = scores[rows].mean(axis=0)
        if self.context_member:
            windows_by_group = [_select_windows([instances[row] for row in rows]) for rows in groups]
            window_scores = self.context_member.predict(list(chain(*windows_by_group)), encoder_cache)
            boundaries = np.cumsum(list(map(len, windows_by_group)))[:-1]
            for rows, group_scores in zip(groups, np.split(window_scores, boundaries), strict=True):
                if len(group_scores):
                    scores[rows] += CONTEXT_WEIGHT * (group_scores.mean(axis=0) - scores[rows])
        return _convert_to_probabilities(scores * self.class_weights, self.exponent)

    def _score_forms(self, member: Member, instances: Sequence[Instance], encoder_cache: EncoderCache) -> Float32Array:
        """Return the weighted mean of the scores of each instance's surface form and of its lemmas."""
        self._check_encoder(member, encoder_cache)
        template = member.spec.template
        phrases = [instance.make_surface_phrase(template) for instance in instances]
        if not self.lemma_weight:
            return member.predict(phrases, encoder_cache)
        phrases += [template.fill(instance.pair) for instance in instances]
        surface_scores, lemma_scores = np.split(member.predict(phrases, encoder_cache), 2)
        return surface_scores + self.lemma_weight * (lemma_scores - surface_scores)

    def _check_encoder(self, member: Member, encoder_cache: EncoderCache) -> None:
        vectors = encoder_cache.embed(member.spec, [member.spec.template.fill(self.probe_pair)])
        if vectors.shape[1:] == member.projection.mean.shape:
            (point,) = member.projection.transform(vectors)
            if point @ member.regression.points[0] >= MIN_PROBE_COSINE * (point @ point):
                return
        raise ModelError(f"{member.spec.name} is no longer the model that this classifier was trained with")


def _fit_context_member(
    member: Member, windows: Sequence[Phrase], targets: Float32Array, penalties: FloatArray, encoder_cache: EncoderCache
) -> Member:
    """Fit a regression on the points of `member` followed by `windows`."""
    vectors = encoder_cache.embed(member.spec, windows)
    # After separate standardization, windows and isolated pairs have similar distributions.
    projection = replace(SpanProjection.fit(vectors), axes=member.projection.axes)
    points = np.vstack([member.regression.points, projection.transform(vectors)])
    return Member(member.spec, projection, KernelRidge.fit(points, targets, penalties))


def _sample_calibration_groups(instances: Sequence[Instance], seed: int) -> IntArray:
    """Return an id for each instance's pair, which is negative outside a random sample of `MAX_CALIBRATION_PAIRS`."""
    pairs, pair_ids = np.unique(["\t".join(instance.pair) for instance in instances], return_inverse=True)
    return MAX_CALIBRATION_PAIRS - 1 - np.random.default_rng(seed).permutation(len(pairs))[pair_ids]


def _sample_windows(instances: Sequence[Instance], labels: IntArray, seed: int) -> tuple[list[Phrase], IntArray]:
    """Return random sentence windows, spread evenly over the pairs, and their labels."""
    window_counts = Counter[Pair]()
    candidates = []
    for row in np.random.default_rng(seed).permutation(len(instances)).tolist():
        pair = instances[row].pair
        if window_counts[pair] < MAX_WINDOWS_PER_PAIR and (window := instances[row].extract_window()):
            candidates.append((window_counts[pair], row, window))
            window_counts[pair] += 1
    sample = sorted(candidates, key=lambda candidate: candidate[0])[:MAX_WINDOW_COUNT]
    return [window for _, _, window in sample], labels[[row for _, row, _ in sample]]


def _select_windows(instances: Sequence[Instance]) -> list[Phrase]:
    """Return at most `MAX_WINDOWS_PER_PAIR` distinct windows, independently of the order of `instances`."""
    windows = sorted(filter(None, set(map(Instance.extract_window, instances))))
    return windows[:: max(math.ceil(len(windows) / MAX_WINDOWS_PER_PAIR), 1)]


def _deduplicate_instances(instances: Sequence[Instance], labels: IntArray) -> tuple[list[Instance], IntArray]:
    """Return each labeled pair once as lemmas, and once in its most frequent surface form if that differs."""
    surface_counts: dict[tuple[Pair, int], Counter[Phrase]] = defaultdict(Counter)
    user_labeled_keys = set()
    for instance, label in zip(instances, labels.tolist(), strict=True):
        if not instance.is_model_labeled:
            user_labeled_keys.add((instance.pair, label))
        surface_counts[instance.pair, label].update([instance.surface] if instance.surface else [])
    examples = []
    for (pair, label), counts in sorted(surface_counts.items()):
        examples.append((Instance(pair, is_model_labeled=(pair, label) not in user_labeled_keys), label))
        for surface, _ in counts.most_common(1):
            if surface.text != f"{pair.collocate} {pair.base}":
                examples.append((Instance(pair, surface), label))
    return [instance for instance, _ in examples], np.array([label for _, label in examples])


def _fit_exponent(scores: Float32Array, labels: IntArray) -> float:
    def compute_log_loss(exponent: float) -> float:
        probabilities = _convert_to_probabilities(scores, exponent)[np.arange(len(labels)), labels]
        return float(-np.log(probabilities + 1e-3).mean())

    return float(minimize_scalar(compute_log_loss, bounds=(0.5, 8)).x)


def _convert_to_probabilities(scores: Float32Array, exponent: float) -> Float32Array:
    powers = (scores / scores.max(axis=1, keepdims=True).clip(1e-6)).clip(1e-3) ** exponent
    return powers / powers.sum(axis=1, keepdims=True)
