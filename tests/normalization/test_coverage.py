import numpy as np

from collodrift.normalization.coverage import find_unknown_words


def test_the_language_is_detected_and_old_spellings_are_unknown():
    coverage = find_unknown_words(["hacer", "Miedo", "hombre", "cauallero", "ouo"], np.array([9, 5, 5, 3, 2]))
    assert coverage.language == "es"
    assert coverage.is_unknown.tolist() == [False, False, False, True, True]


def test_words_of_no_known_language_give_no_coverage():
    assert find_unknown_words(["zzkqw", "qqxj", "casa"], np.array([5, 5, 1])) is None
    assert find_unknown_words([], np.array([])) is None
