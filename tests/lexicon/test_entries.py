import pandas as pd
import pytest

import collodrift
from collodrift.lexicon.entries import Entry, read_lexicon


def test_entries_are_normalized_and_merged_across_tables(tmp_path):
    path = tmp_path / "lexicon.csv"
    path.write_bytes("LEX_FUNC;KEYWORD;VALUE\nanti magn;Déšť;slabý [very]\n".encode("cp1250"))
    frame = pd.DataFrame({"lf": ["AntiMagn", "Custom"], "base": ["déšť", "x"], "collocate": ["slabý", "_y  z_"]})
    expected = [Entry("AntiMagn", "déšť", "slabý"), Entry("Custom", "x", "y z")]
    assert read_lexicon([path, frame], encoding="cp1250") == expected


def test_an_empty_cell_is_reported_with_its_line(tmp_path):
    path = tmp_path / "lexicon.csv"
    path.write_text("lf,base,collocate\nMagn,rain,heavy\nMagn,,deep\n")
    with pytest.raises(collodrift.TableError, match=r"lexicon.csv:3: the column base is empty"):
        read_lexicon([path], encoding="cp1252")
