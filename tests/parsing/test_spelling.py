import polars as pl
from corpora import write_files

OLD_TEXT = "E dixo el cauallero:\r\n\r\n  «Non auia  miedo de Zorqui nin de zzkqw».\r\n"
MODERN_TEXT = "El caballero dijo que no tenía miedo, e hizo lo que quiso.\n"


def read_decisions(directory):
    return pl.read_csv(directory / "spelling.tsv", separator="\t")


def test_plain_text_keeps_its_layout_and_tokenized_text_gets_modern_forms(run_cli, tmp_path):
    files = {"13/a.txt": OLD_TEXT, "b.txt": MODERN_TEXT, "c.vrt": "<s>\nfizo\tV\n</s>\n"}
    out = tmp_path / "out"
    result = run_cli("normalize", write_files(tmp_path / "texts", files), "--language", "es", "--out", out)
    assert "7 words in 2 files" in result.output
    expected_text = "Y dijo el caballero:\n\n  «No había  miedo de Zorqui ni de zzkqw».\n"
    assert (out / "13/a.txt").read_text(encoding="utf-8") == expected_text
    assert (out / "b.txt").read_text(encoding="utf-8") == MODERN_TEXT
    assert (out / "c.conllu").read_text(encoding="utf-8") == "1\tfizo\t_\t_\tV\t_\t_\t_\t_\tNorm=hizo\n\n"
    decisions = read_decisions(out)
    assert decisions.filter(historical="e")["modern"].to_list() == ["e", "y"]
    assert decisions.filter(source="unknown")["historical"].to_list() == ["zorqui", "zzkqw"]
    assert decisions.filter(historical="cauallero")["confidence"].item() > 0.9


def test_corrected_decisions_are_applied_and_never_overwritten(run_cli, tmp_path):
    texts = write_files(tmp_path / "texts", {"a.txt": OLD_TEXT, "b.txt": MODERN_TEXT})
    out = tmp_path / "out"
    command = ["normalize", texts, "--language", "es", "--out", out]
    run_cli(*command)
    first_text = (out / "a.txt").read_text(encoding="utf-8")
    corrected = (out / "spelling.tsv").read_text(encoding="utf-8").replace("había", "tenía")
    write_files(out, {"spelling.tsv": corrected})
    assert "has been edited" in run_cli(*command).output
    run_cli(*command, "--spelling-table", out / "spelling.tsv")
    assert (out / "a.txt").read_text(encoding="utf-8") == first_text.replace("había", "tenía")
    assert (out / "b.txt").read_text(encoding="utf-8") == MODERN_TEXT
    assert (out / "spelling.tsv").read_text(encoding="utf-8") == corrected


def test_the_users_files_are_not_overwritten(run_cli, tmp_path):
    write_files(tmp_path, {"texts/a.txt": OLD_TEXT, "out/a.txt": "mine"})
    command = ["normalize", tmp_path / "texts", "--language", "es", "--out"]
    assert "not from `collodrift normalize`" in run_cli(*command, tmp_path / "out", status=1).output
    assert "is also an input" in run_cli(*command, tmp_path / "texts", status=1).output
    assert (tmp_path / "out/a.txt").read_text() == "mine"
