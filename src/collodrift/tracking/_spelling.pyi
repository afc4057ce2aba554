from collodrift._arrays import Array, IntArray

MAX_EDIT_COUNT: int

def find_similar_words(letters: Array, starts: IntArray, queries: IntArray, max_distance: float) -> IntArray:
    """Return rows of a query, another word and their Levenshtein distance, in order of the other word.

    Word i has the uint32 code points `letters[starts[i]:starts[i + 1]]`. The distance is at most MAX_EDIT_COUNT, and at
    most `max_distance` times the length of the longer word.
    """
