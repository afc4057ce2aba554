"""What in a corpus would weaken a study of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from collodrift._arrays import FloatArray, safe_divide
from collodrift._options import format_option
from collodrift.corpus.columns import PLACEHOLDER_LEMMAS
from collodrift.counting.annotation import TagClass
from collodrift.counting.data import CountData
from collodrift.counting.frames import make_text_names
from collodrift.counting.observations import NamedCounts
from collodrift.io.terminal import MAX_LISTED_ITEMS, format_list
from collodrift.sampling.authors import identify_authors, make_author_key
from collodrift.sampling.clustering import find_copies
from collodrift.sampling.units import RECOMMENDED_UNIT_COUNT, SamplingUnits
from collodrift.validation.annotation_changes import find_homograph_groups

MIN_PERIOD_WORDS = 500  # for a period's shares to be meaningful
COMMON_RATE = 0.01
ABSENT_RATE = 0.0005
MAX_DOMINANT_SHARE = 0.6
MAX_NAME_BLOCK_SIZE = 200  # of authors whose names share a prefix


def measure_lemma_coverage(counts: CountData) -> dict[str, FloatArray]:
    """Return the percentage of each period's words without a lemma, and with a lemma that no other period has."""
    period_count = len(counts.periods)
    by_period = counts.details.lemmas.sum_rows(counts.timeline.period_index, period_count)
    period = by_period.get_cell_rows()
    word, tag_class = np.divmod(by_period.columns, len(TagClass))
    is_missing = np.isin(word, counts.vocabulary.find_ids(PLACEHOLDER_LEMMAS))
    word_periods = by_period.map_columns(np.arange(by_period.column_count) // len(TagClass), len(counts.vocabulary))
    is_exclusive = (
        (np.bincount(word_periods.columns)[word] == 1) & (tag_class < TagClass.NAME) & ~is_missing & (period_count > 1)
    )
    return {
        name: 100 * np.bincount(period, by_period.counts * mask, period_count) / by_period.row_sums
        for name, mask in (("no_lemma_%", is_missing), ("own_lemma_%", is_exclusive))
    }


def list_concerns(counts: CountData, units: SamplingUnits, coverage: dict[str, FloatArray]) -> list[str]:
    concerns = [*_check_relations(counts), *_check_authors(counts), *_check_copies(counts), *_check_homographs(counts)]
    if len(counts.periods) > 1:
        concerns += [*_check_units(counts, units), *list_annotation_concerns(counts, coverage)]
    return concerns


def list_annotation_concerns(counts: CountData, coverage: dict[str, FloatArray] | None = None) -> Iterator[str]:
    """Yield the signs that some period was annotated differently. The messages contain no path."""
    word_counts = np.bincount(counts.timeline.period_index, counts.word_counts)
    large_periods = np.flatnonzero(word_counts >= MIN_PERIOD_WORDS)
    if len(large_periods) < 2:
        return
    names = [counts.periods[index] for index in large_periods.tolist()]
    if coverage:
        yield from _check_jumps(names, coverage["no_lemma_%"][large_periods], 1, "have no lemma")
        description = "have a lemma that no other period has; its spelling or lemmatiser may differ"
        yield from _check_jumps(names, coverage["own_lemma_%"][large_periods], 4, description)
    for kind, named_counts in (("tags", counts.details.tags), ("labels", counts.details.labels)):
        yield from _check_scheme(counts, kind, named_counts, large_periods)


def _check_relations(counts: CountData) -> Iterator[str]:
    empty_relations = [name for name in counts.relations if not len(counts.get_pairs(name))]
    if len(empty_relations) == len(counts.relations) and any(
        entry.kind == "no_lemma" for entry in counts.corpus.damage
    ):
        yield f"No pair matches, since the corpus has no lemmas; {format_option('use_forms', True)} counts its forms."
    elif empty_relations:
        yield (
            f"No pair matches {format_list(empty_relations)}. "
            "A pattern of the corpus's own tags and labels is a relation too."
        )


def _check_units(counts: CountData, units: SamplingUnits) -> Iterator[str]:
    if names := [counts.periods[index] for index in np.flatnonzero(units.count_by_period == 1).tolist()]:
        yield f"The period {format_list(names)} has only one witness: one writer's habits may pass for a change."
    sizes = np.bincount(units.unit_index, counts.word_counts)
    shares = sizes / np.bincount(units.period, sizes)[units.period]
    is_dominant = (shares > MAX_DOMINANT_SHARE) & (units.count_by_period[units.period] > 1)
    if names := [counts.periods[index] for index in units.period[is_dominant].tolist()]:
        yield f"One witness has most of the words of the period {format_list(names)}, and so decides its rates."
    if units.balanced_count < RECOMMENDED_UNIT_COUNT:
        yield (
            f"No cut has more witnesses than {units.balanced_count} on its smaller side, "
            f"and about {RECOMMENDED_UNIT_COUNT} are needed."
        )


def _check_authors(counts: CountData) -> Iterator[str]:
    names = [document.get_field("author") or "" for document in counts.corpus.documents]
    name_by_author = {
        author: name for author, name in zip(identify_authors(names).tolist(), names, strict=True) if author >= 0
    }
    blocks = defaultdict(set)
    for name in name_by_author.values():
        for word in make_author_key(name):
            blocks[word[:4]].add(name)
    name_pairs = {
        pair
        for block in blocks.values()
        if len(block) <= MAX_NAME_BLOCK_SIZE
        for pair in combinations(sorted(block), 2)
    }
    if aliases := [
        f"“{first}” and “{second}”" for first, second in sorted(name_pairs) if _may_be_same_author(first, second)
    ]:
        yield f"One author may stand under two names, and so count as two witnesses: {format_list(aliases, '; ')}."


def _may_be_same_author(first_name: str, second_name: str) -> bool:
    """Each word of the shorter name must be in the longer, possibly as its initial or with one letter wrong."""
    from rapidfuzz.distance import OSA

    def is_variant(first: str, second: str) -> bool:
        short, long = sorted((first, second), key=len)
        is_numeral = len(long) > 1 and set(long) <= set("ivx")  # Alfonso X is not Alfonso XI
        if is_numeral or not (first + second).isalpha():
            return first == second
        return long.startswith(short) if len(short) == 1 else OSA.distance(short, long) <= (len(short) > 4)

    shorter, longer = sorted((make_author_key(first_name), make_author_key(second_name)), key=len)
    return all(any(is_variant(word, candidate) for candidate in longer - (shorter - {word})) for word in shorter)


def _check_copies(counts: CountData) -> Iterator[str]:
    originals = find_copies(counts.details.lemmas)
    if copies := np.flatnonzero(originals != np.arange(len(originals))).tolist():
        names = make_text_names(counts.corpus, use_paths=True)
        pairs = [f"{names[int(originals[index])]} = {names[index]}" for index in copies]
        yield f"Some texts are copies, and count as one witness: {format_list(pairs)}."


def _check_homographs(counts: CountData) -> Iterator[str]:
    lemmas = np.flatnonzero(
        counts.details.lemmas.column_sums.reshape(-1, len(TagClass))[:, : TagClass.NAME].any(axis=1)
    )
    if groups := [
        " and ".join(counts.vocabulary.get_words(np.array(group)))
        for group in find_homograph_groups(counts.vocabulary, lemmas)
    ]:
        yield (
            f"Some lemmas differ only by a digit: {format_list(groups, '; ')}. Where the periods use them differently, "
            f"their pairs are flagged and never strong; {format_option('lemma_map')} can unify them."
        )


def _check_jumps(names: Sequence[str], percentages: FloatArray, min_excess: float, description: str) -> Iterator[str]:
    for index in np.argsort(-percentages)[:3].tolist():
        median = float(np.median(np.delete(percentages, index)))
        if percentages[index] > max(2 * median, median + min_excess):
            yield (
                f"A jump in unknown lemmas: in the period {names[index]}, {percentages[index]:.1f}% of the words, "
                f"against {median:.1f}% elsewhere, {description}."
            )


def _check_scheme(counts: CountData, kind: str, named_counts: NamedCounts, periods: np.ndarray) -> Iterator[str]:
    """Find names that are common in one period and absent from most others, or the reverse. Subtypes are ignored."""
    names, column_map = np.unique([name.partition(":")[0] for name in named_counts.names], return_inverse=True)
    by_period = named_counts.by_document.sum_rows(
        counts.timeline.period_index, len(counts.periods), column_map, len(names)
    )
    rates = safe_divide(by_period.to_dense(periods), by_period.row_sums[periods, None])
    is_relevant = rates.max(axis=0, initial=0) >= COMMON_RATE
    names = names[is_relevant]
    rates = rates[:, is_relevant]
    messages = []
    for row in range(len(periods) if (rates < ABSENT_RATE).any() else 0):
        median_rates = np.median(np.delete(rates, row, axis=0), axis=0)
        differences = {
            "alone has": names[(rates[row] >= COMMON_RATE) & (median_rates < ABSENT_RATE)],
            "lacks": names[(median_rates >= 2 * COMMON_RATE) & (rates[row] < ABSENT_RATE)],
        }
        if parts := [f"{verb} {format_list(items.tolist())}" for verb, items in differences.items() if len(items)]:
            period = counts.periods[periods[row]]
            messages.append(
                f"The period {period} may follow another annotation scheme: of the {kind}, it {' and '.join(parts)}."
            )
    yield from messages[:MAX_LISTED_ITEMS]
