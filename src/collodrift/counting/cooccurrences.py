"""Count how often two lemmas occur together, whatever the parser made of them."""

import numpy as np

from collodrift._arrays import Array, IntArray, pack_keys
from collodrift._scan import count_word_pairs
from collodrift.counting.data import CountData
from collodrift.counting.records import CONTEXT_DTYPE


def count_cooccurrences(counts: CountData, first_ids: Array, second_ids: Array) -> IntArray:
    """Count the occurrences of pairs of lemmas that are joined by any arc, in either direction, or are adjacent.

    Both words must be tagged as content words. The result includes the pair's own arcs, but not those that a relation
    infers from a coordination. It is an estimate if the contexts are a sample, and 0 for saved counts of format 1.

    Parameters
    ----------
    counts
        Detailed counts.
    first_ids, second_ids
        Ids in `counts.vocabulary`, such as `base` and `collocate_word`. A pair with an id of -1 never occurs.

    Returns
    -------
    numpy.ndarray
        The counts, of shape (len(first_ids), period_count).
    """
    details = counts.details
    keys = pack_keys(np.maximum(first_ids, second_ids), np.minimum(first_ids, second_ids))
    unique_keys, key_index = np.unique(keys, return_inverse=True)
    period_index = counts.timeline.period_index.astype(np.int32)
    totals = np.zeros((len(unique_keys), len(counts.periods)), np.int64)
    blocks = [block.view(np.int32).reshape(len(block), CONTEXT_DTYPE.itemsize // 4) for block in details.contexts]
    count_word_pairs(blocks, unique_keys, period_index, totals)
    return totals[key_index] << details.context_level
