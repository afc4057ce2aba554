import numpy as np
import polars as pl
import pytest

import collodrift
from collodrift.lexicon.entries import Entry
from collodrift.lf.inputs import LabeledData
from collodrift.lf.mentions import Mention
from collodrift.lf.splits import make_folds, remove_test_entries, split_groups


@pytest.mark.parametrize("seed", range(5))
def test_a_split_keeps_groups_together_and_follows_the_proportions(seed):
    groups = np.unique(np.random.default_rng(seed).integers(200, size=2000), return_inverse=True)[1]
    splits = split_groups(groups, [f"F{group % 3}" for group in groups], [0.5, 0.25, 0.25], seed)
    assert pl.DataFrame({"group": groups, "split": splits}).unique()["group"].is_unique().all()
    np.testing.assert_allclose(np.bincount(splits), [1000, 500, 500], atol=30)


def test_no_form_of_a_test_collocation_is_in_the_training_data():
    forms = ["took walks", "take a walk", "taking long walks", "heavy rain", "heavy rains", "lift a ban", "faint hope"]
    lexicon = [Entry("Oper1", "walk", "take"), Entry("Real1", "walks", "take"), Entry("Magn", "rain", "heavy")]
    data = LabeledData([Mention(form, form, "Magn") for form in forms], lexicon, ["en"])
    folds = {
        tuple(test_rows): remove_test_entries(training_data, [data.mentions[row] for row in test_rows])
        for test_rows, training_data in make_folds(data, 4, 0)
    }
    assert folds.keys() == {(0, 1, 2), (3, 4), (5,), (6,)}
    assert folds[0, 1, 2].lexicon == lexicon[2:]
    assert folds[0, 1, 2].mentions == data.mentions[3:]
    assert folds[3, 4].lexicon == lexicon[:2]
    with pytest.raises(collodrift.OptionError, match="folds must be at most 4 for this data; got 5"):
        make_folds(data, 5, 0)


@pytest.mark.parametrize(
    ("form", "base", "collocate"),
    [
        ("honored the pledge", "pledge", "honour"),
        ("took offence", "offense", "take"),
        ("won a medal", "medal", "win"),
        ("closely guarded", "guard", "closely"),
    ],
)
def test_other_spellings_and_ambiguous_forms_of_a_test_pair_are_removed(form, base, collocate):
    lexicon = [Entry("Real1", base, collocate), Entry("Magn", "rain", "heavy")]
    data = remove_test_entries(LabeledData([], lexicon, ["en"]), [Mention(form, form, "Real1")])
    assert data.lexicon == lexicon[1:]
