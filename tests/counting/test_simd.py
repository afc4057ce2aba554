"""Compare the SIMD and the portable loops of the scanner with plain Python, natively and on emulated ARM."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from corpora import make_random_corpus

DRIVER_PATH = Path(__file__).with_name("simd_driver.c")
HEADER_DIRECTORY = Path(__file__).parents[2] / "ext/scan"
COMMANDS_BY_PLATFORM = {
    "native": (["cc"], []),
    "neon": (["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"]),
}
CHARACTER_PATTERN = rb"[\0-\x7f]|[\xc0-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xff][\x80-\xbf]{3}"
TRUNCATED_CHARACTER_PATTERN = rb"[\xf0-\xff][\x80-\xbf]{,2}|[\xe0-\xef][\x80-\xbf]?|[\xc0-\xdf]"


def make_texts():
    """Return a corpus, variants of it with other line lengths, and short texts with a fault at every offset."""
    rng = random.Random(0)
    corpus = make_random_corpus(5, 100).encode()
    texts = [
        corpus,
        corpus.replace(b"\n", b"\r\n").replace(b"\n\r\n", b"\n\n"),
        re.sub(rb"_\n", lambda _: "𝔞".encode() * rng.randrange(20) + rng.choice([b"\n", b"\t*\n"]), corpus),
        re.sub(rb"\t", lambda _: rng.choices([b"\t", b" ", b"\t\t", b"\t0"], [300, 1, 1, 1])[0], corpus),
        bytes(rng.choices(b"\n\t1", k=5000)) + b"\n",
    ]
    for offset in range(130):
        for sequence in (b"\x80", b"\xe9", b"\xe5\x90", b"\xf0\x9f\x98", b"\xf0\x9f\x98\x80", b"\xc3\xa9\xa9"):
            texts.append(bytes(rng.choices(b"a\t\n", k=offset)) + sequence + b"\n" * rng.randint(1, 70))
    return texts


def scan_with_python(text):
    """Yield the lines that simd_driver.c should print."""
    valid_size = re.match(rb"(?:%s)*+(?:%s)?" % (CHARACTER_PATTERN, TRUNCATED_CHARACTER_PATTERN), text).end()
    lines = text[:valid_size].split(b"\n")[:-1]
    yield b"text %d %d" % (len(lines), valid_size if valid_size < len(text) else -1)
    line_end = -1
    word_count = 0
    for line in lines:
        line_end += len(line) + 1
        cells = line.split(b"\t")
        if not line:
            word_count = 0
        elif len(cells) >= 10 and cells[0] == b"%d" % (word_count + 1) and re.fullmatch(rb"\d{1,4}", cells[6]):
            word_count += 1
            yield b"word %d %d %s" % (line_end, int(cells[6]), cells[7])


@pytest.mark.parametrize("platform", COMMANDS_BY_PLATFORM)
def test_simd_and_portable_loops_equal_plain_python(tmp_path, platform):
    compiler, emulator = COMMANDS_BY_PLATFORM[platform]
    for program in (compiler[0], *emulator):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    subprocess.run([*compiler, "-O3", "-I", HEADER_DIRECTORY, DRIVER_PATH, "-o", tmp_path / "driver"], check=True)
    texts = make_texts()
    driver_input = b"".join(len(text).to_bytes(4, "little") + text for text in texts)
    expected = [line for text in texts for line in scan_with_python(text)]
    for mode in ("simd", "portable"):
        output = subprocess.check_output([*emulator, tmp_path / "driver", mode], input=driver_input)
        assert output.split(b"\n")[:-1] == expected
