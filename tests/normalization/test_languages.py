import pytest

from collodrift.normalization.languages import load_language


@pytest.mark.parametrize(
    ("language", "verb", "clitic", "expected"),
    [
        ("es", "dar", "le", "darle"),
        ("es", "dar", "selo", "dárselo"),
        ("es", "dijo", "le", "díjole"),
        ("es", "tomó", "lo", "tomolo"),
        ("es", "diciendo", "me", "diciéndome"),
        ("es", "cuida", "te", "cuídate"),
        ("es", "había", "se", "habíase"),
        ("es", "oír", "lo", "oírlo"),
        ("pt", "dizer", "-lhe", "dizer-lhe"),
        ("pt", "fazer", "-lo", "fazê-lo"),
    ],
)
def test_a_verb_with_a_clitic_is_spelled_by_the_modern_rules(language, verb, clitic, expected):
    assert load_language(language).attach_clitic(verb, clitic) == expected
