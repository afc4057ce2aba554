import pytest

from collodrift.lexicon.entries import Entry
from collodrift.lf.alignment import Aligner


@pytest.mark.parametrize(
    ("collocation", "base", "collocate"),
    [
        ("took a long stroll", "stroll", "take"),
        ("prices soared", "price", "soar"),
        ("heavy snow", "snow", "heavy"),
        ("price the take", "take", "price"),
        ("heavy as a stone", "heavy", "as a stone"),
    ],
)
def test_a_lexicon_distinguishes_the_base_from_the_collocate(collocation, base, collocate):
    lexicon = [Entry("Oper1", "walk", "take"), Entry("Magn", "price", "heavy"), Entry("IncepPredPlus", "cost", "soar")]
    assert Aligner(lexicon, "en").align(collocation).pair == (base, collocate)
