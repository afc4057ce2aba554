"""Fuzz the Python readers: archives, tables of words, CoNLL-2009, vertical files, metadata, dates and name patterns.

python fuzz/formats.py -max_total_time=600     needs pip install atheris, and an installed collodrift

Any input must give a result or a `CollodriftError`. Other exceptions end the run, and their input is saved.
"""

import contextlib
import io
import logging
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["collodrift"], enable_loader_override=False):
    import collodrift
    from collodrift.corpus import dates, formats, metadata, name_patterns, vertical, word_tables  # noqa: F401
    from collodrift.io import archives

CONLLU = (
    b"# newdoc id = a_1650\n# created = c. 1640-60\n# sent_id = 1650.a,1\n"
    b"1\tdio\tdar\tVERB\t_\t_\t0\troot\t_\t_\n2\tfe\tfe\tNOUN\t_\t_\t1\tobj\t_\t_\n3\t\n\t\n\tX\t_\t_\t2\tdep\t_\t_\n\n"
)
CONLL_2009 = b"1\tdio\t_\tdar\t_\tVERB\t_\t_\t_\t0\t_\troot\t_\t_\n2\tfe\t_\tfe\t_\tNOUN\t_\t_\t_\t1\t_\tobj\t_\t_\n\n"
TABLE = b'doc_id,year,sentence_id,id,lemma,upos,head,deprel\na,1650,1,1,dar,VERB,0,root\na,1650,1,2,"fe",NOUN,1.0,obj\n'
VERTICAL = (
    b'<!-- positional-attributes: word ref lemma pos dephead deprel -->\n<text year="1650">\n<s>\n'
    b"dio\t1\tdar\tVERB\t0\troot\n<g/>\n&amp;\t2\tfe\tNOUN\t1\tobj\n</s>\n</text>\n"
)
METADATA = b'sep=;\nTexts\nfile;Start date;End date;autor\n"a.xml";430-420 BC;16c;Ana\n'


def make_zip():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("1600/a.conll09", CONLL_2009)
    return content.getvalue()


def make_tar():
    content = io.BytesIO()
    entry = tarfile.TarInfo("1600/a.csv")
    entry.size = len(TABLE)
    with tarfile.open(fileobj=content, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(TABLE))
    return content.getvalue()[:2048]


# The first byte of an input selects one of these files, and the other bytes are its content.
SEEDS = [
    ("a.conllu", CONLLU),
    ("a.conll09", CONLL_2009),
    ("a.csv", TABLE),
    ("a.vrt", VERTICAL),
    ("a.zip", make_zip()),
    ("a.tar", make_tar()),
    ("metadata.csv", METADATA),
]


def check_input(directory, data):
    if not data:
        return
    name = SEEDS[data[0] % len(SEEDS)][0]
    path = directory / name
    path.write_bytes(data[1:])
    archives._unpack.cache_clear()  # successive inputs may have the same size and time
    date = dates.parse_date(data[1:30].decode(errors="replace"))
    assert date is None or date.first <= date.last
    with contextlib.suppress(collodrift.CollodriftError):
        if name == "metadata.csv":
            counts = collodrift.count(directory / "valid/a.conll09", metadata=path, threads=1)
        else:
            counts = collodrift.count(path, name_pattern="{year}.{title}" if data[0] >= 128 else None, threads=1)
        assert counts.texts()["words"].min() > 0
        assert all(1 <= entry.line <= len(data) for entry in counts.corpus.damage)


def main():
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for subdirectory in ("seeds", "valid"):
            (directory / subdirectory).mkdir()
        (directory / "valid/a.conll09").write_bytes(CONLL_2009)
        for index, (_, content) in enumerate(SEEDS):
            (directory / f"seeds/{index}").write_bytes(bytes([index]) + content)
        arguments = [*sys.argv, "-max_len=4096", "-timeout=60", str(directory / "seeds")]
        atheris.Setup(arguments, lambda data: check_input(directory, data))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
