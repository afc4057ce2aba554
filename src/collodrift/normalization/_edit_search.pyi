"""Words are runs of symbols in a buffer, each with a 0 before and after it. A cost is a negative log probability.

Edit `SYMBOL_COUNT * h + m` writes the modern symbol `m` as the historical symbol `h`, where 0 is the empty string.
Edit 0 omits the space between two words. The multi-character edits follow, sorted by their historical side.
"""

from collodrift._arrays import Array, Float32Array, Int32Array, IntArray

SYMBOL_COUNT: int
MAX_EDIT_LENGTH: int
MAX_WORD_LENGTH: int
MAX_EDIT_COUNT: int
MAY_PRECEDE_WORD: int
MAY_PRECEDE_CLITIC: int

class Trie:
    def __init__(
        self, symbols: Array, starts: IntArray, word_costs: Float32Array, word_flags: Array, clitic_count: int
    ) -> None:
        """Index distinct sorted words, which are followed by `clitic_count` distinct sorted clitics."""

class EditCosts:
    def __init__(self, left_costs: Float32Array, right_costs: Float32Array, historical: Array, modern: Array) -> None:
        """The cost of an edit is `max(0, left_costs[symbol before, edit] + right_costs[symbol after, edit])`.

        The context symbols are those of the historical word. `historical` and `modern` hold the symbols of each edit,
        packed into uint32 with the first symbol in the lowest byte.
        """

def search_trie(
    trie: Trie,
    costs: EditCosts,
    symbols: Array,
    starts: IntArray,
    bounds: Float32Array,
    max_channel_costs: Float32Array,
    beam: float,
    capacity: int,
    max_visit_count: int,
) -> tuple[Int32Array, Float32Array, Int32Array, Int32Array]:
    """Find up to `capacity` candidates for each query, with a total cost below its bound and within `beam` of the best.

    The search for a query stops after `max_visit_count` nodes.

    Returns a row for each candidate in four arrays: the indices of the query, the word and the second word or -1; the
    cost of the edits; the edits, padded with -1; and their positions in the query.
    """

def align_words(
    costs: EditCosts, symbols: Array, historical_starts: IntArray, modern_starts: IntArray
) -> tuple[Float32Array, Int32Array, Int32Array]:
    """Return the cost, the edits and the positions of each pair's cheapest alignment.

    The cost is infinite, and there are no edits, if that alignment has more than `MAX_EDIT_COUNT` edits.
    """
