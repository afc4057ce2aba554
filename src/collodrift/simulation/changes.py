"""Plant changes of every type in a synthetic language."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from collodrift.simulation.language import FIELD_COUNT, Pair, SyntheticLanguage
from collodrift.simulation.truth import PlantedChanges, TrueChange

NOUN_RANKS = np.arange(10, 800)  # the frequency ranks of the nouns that may change
RESIDUAL_SHARES = (0, 0, 0, 0.05, 0.125, 0.25)  # the share of its weight that a declining pair keeps
SCHEDULE_STRIDE = 5  # coprime to the length of the schedule, so that few changes already include several types


class ChangeInjector:
    """Modifies the pairs of a language in place.

    Each method in the schedule takes a noun's most frequent pair and the index of the first changed period.
    """

    def __init__(self, language: SyntheticLanguage) -> None:
        self._language = language
        self._rng = language.rng
        self._changes: dict[tuple[str | None, str], TrueChange] = {}
        self._pairs_by_topic: dict[int, list[Pair]] = defaultdict(list)
        for pair in sorted(language.pairs, key=lambda pair: -pair.weights[0]):
            self._pairs_by_topic[pair.topic].append(pair)

    def inject_changes(self, noun_count: int) -> PlantedChanges:
        """Plant a change in each of `noun_count` random nouns, and return the changes of all affected pairs."""
        schedule = [
            *[self._replace_with_field_verb] * 7,
            *[self._replace_support_verb] * 4,
            *[self._scale_topic] * 3,
            self._inject_decline,
            self._inject_emergence,
            self._inject_increase,
            self._inject_rise_and_fall,
            self._inject_collocate_loss,
            self._inject_base_loss,
            self._inject_loss_of_both,
            self._replace_with_single_verb,
            self._inject_respelling,
        ]
        probabilities = 1 / NOUN_RANKS / np.sum(1 / NOUN_RANKS)
        for step, topic in enumerate(self._rng.choice(NOUN_RANKS, noun_count, replace=False, p=probabilities)):
            change_index = int(self._rng.integers(1, self._language.period_count))
            inject_change = schedule[SCHEDULE_STRIDE * step % len(schedule)]
            inject_change(self._pairs_by_topic[topic][0], change_index)
        return self._changes

    def _replace_with_field_verb(self, pair: Pair, change_index: int) -> None:
        frequent_verbs = {sibling.verb for sibling in self._pairs_by_topic[pair.topic][:3]}
        field_verbs = self._language.verbs_by_field[pair.topic % FIELD_COUNT]
        verbs = [verb for verb in field_verbs if verb not in frequent_verbs]
        self._replace_verb(pair, change_index, verbs[self._rng.integers(len(verbs))], self._sample_residual_share())

    def _replace_support_verb(self, pair: Pair, change_index: int) -> None:
        """Replace the first support verb with the second. These changes form a family."""
        old_verb, new_verb = self._language.support_verbs[:2]
        self._assign_verb(pair, old_verb)
        self._replace_verb(pair, change_index, new_verb, self._sample_residual_share())

    def _scale_topic(self, pair: Pair, change_index: int) -> None:
        """Change the frequency of the noun, but not the shares of its verbs."""
        factor = self._rng.choice([1 / 6, 1 / 3, 3, 6])
        for sibling in self._pairs_by_topic[pair.topic]:
            sibling.weights[change_index:] *= factor
            self._record(sibling, TrueChange("increase" if factor > 1 else "decrease", change_index, cause="topic"))

    def _inject_decline(self, pair: Pair, change_index: int) -> None:
        residual_share = self._sample_residual_share()
        pair.weights[change_index:] *= residual_share
        self._record(pair, TrueChange("decrease" if residual_share else "combination_lost", change_index))

    def _inject_emergence(self, pair: Pair, change_index: int) -> None:
        pair.weights[:change_index] = 0
        self._record(pair, TrueChange("emerged", change_index))

    def _inject_increase(self, pair: Pair, change_index: int) -> None:
        pair.weights[:change_index] /= self._rng.choice([3, 8])
        self._record(pair, TrueChange("increase", change_index))

    def _inject_rise_and_fall(self, pair: Pair, change_index: int) -> None:
        """Requires three periods, and does nothing with fewer."""
        last_period = self._language.period_count - 1
        rise_index = min(change_index, last_period - 1)
        if rise_index > 0:
            pair.weights[:rise_index] /= 10
            pair.weights[min(rise_index + 2, last_period) :] /= 10
            self._record(pair, TrueChange("rise_fall", rise_index))

    def _inject_collocate_loss(self, pair: Pair, change_index: int) -> None:
        """Replace a verb that occurs only with this noun by a support verb."""
        pair.verb = self._language.create_word("verb")
        self._replace_verb(pair, change_index, self._language.support_verbs[2], 0, "collocate_lost", "support_verb")

    def _inject_base_loss(self, pair: Pair, change_index: int) -> None:
        self._replace_noun(pair, change_index, self._language.create_word("noun"))

    def _inject_loss_of_both(self, pair: Pair, change_index: int) -> None:
        pair.verb = self._language.create_word("verb")
        new_noun = self._language.create_word("noun")
        self._replace_noun(pair, change_index, new_noun, new_verb=self._language.create_word("verb"))

    def _inject_respelling(self, pair: Pair, change_index: int) -> None:
        noun = str(pair.noun)
        self._replace_noun(pair, change_index, f"{noun[:2]}h{noun[2:]}", old_type="respelled", new_type="respelled")

    def _replace_with_single_verb(self, pair: Pair, change_index: int) -> None:
        """Replace a support verb and its noun with a verb derived from the noun's stem."""
        self._assign_verb(pair, self._language.support_verbs[3])
        verb = str(pair.noun).removesuffix("ón").removesuffix("ura").rstrip("aeo") + "ar"
        self._transfer_weight(pair, change_index, 0, None, verb)
        self._record(pair, TrueChange("combination_lost", change_index, kind="verb", new_collocate=verb))

    def _sample_residual_share(self) -> float:
        return float(self._rng.choice(RESIDUAL_SHARES))

    def _assign_verb(self, pair: Pair, verb: str) -> None:
        """Set the verb of `pair`. If another pair of the noun has that verb, the two exchange verbs and syntax."""
        for sibling in self._pairs_by_topic[pair.topic]:
            if sibling.verb == verb:
                sibling.verb = pair.verb
                probabilities = sibling.feature_probabilities
                sibling.feature_probabilities = pair.feature_probabilities
                pair.feature_probabilities = probabilities
                break
        pair.verb = verb

    def _transfer_weight(
        self, pair: Pair, change_index: int, residual_share: float, noun: str | None, verb: str
    ) -> Pair:
        """Add a pair with the same contexts, which takes all but `residual_share` of the weight after the change."""
        new_pair = replace(pair, noun=noun, verb=verb, weights=pair.weights * (1 - residual_share))
        new_pair.weights[:change_index] = 0
        pair.weights -= new_pair.weights
        self._language.pairs.append(new_pair)
        return new_pair

    def _replace_verb(
        self,
        pair: Pair,
        change_index: int,
        verb: str,
        residual_share: float,
        loss_type: str = "combination_lost",
        kind: str = "collocate",
    ) -> None:
        is_attested = any(sibling.verb == verb for sibling in self._pairs_by_topic[pair.topic])
        new_pair = self._transfer_weight(pair, change_index, residual_share, pair.noun, verb)
        self._record(new_pair, TrueChange("increase" if is_attested else "emerged", change_index))
        change_type = "decrease" if residual_share else loss_type
        self._record(pair, TrueChange(change_type, change_index, kind=kind, new_base=pair.noun, new_collocate=verb))

    def _replace_noun(
        self,
        pair: Pair,
        change_index: int,
        new_noun: str,
        *,
        new_verb: str | None = None,
        old_type: str = "base_lost",
        new_type: str = "emerged",
    ) -> None:
        """Replace the noun in all its pairs. `new_verb` also replaces the verb of `pair` itself."""
        for old_pair in self._pairs_by_topic[pair.topic]:
            if new_verb and old_pair is pair:
                change = TrueChange("both_lost", change_index, "unclear", "both", new_noun, new_verb)
            else:
                change = TrueChange(old_type, change_index, "unclear", "base", new_noun, old_pair.verb)
            new_pair = self._transfer_weight(old_pair, change_index, 0, new_noun, str(change.new_collocate))
            self._record(new_pair, TrueChange(new_type, change_index, cause="unclear"))
            self._record(old_pair, change)

    def _record(self, pair: Pair, change: TrueChange) -> None:
        self._changes[pair.noun, pair.verb] = change
