from collodrift._arrays import Array, Int32Array, IntArray

def count_flags(flags: Array, token_starts: IntArray) -> Int32Array:
    """Return pairs × 16: how many tokens of each pair have each bit of the uint16 `flags`."""

def find_typical_tokens(
    flags: Array,
    flag_mask: int,
    base_forms: Int32Array,
    collocate_forms: Int32Array,
    prepositions: Int32Array,
    determiners: Int32Array,
    has_inner_words: bool,
    starts: IntArray,
    stops: IntArray,
) -> IntArray:
    """Return the first token of each range that maximizes the product of three frequencies in that range, or -1.

    They are those of its two forms and of its construction: whether it has a flag of `flag_mask` and, with
    `has_inner_words`, its preposition and determiner.
    """
