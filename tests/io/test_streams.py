import bz2
import gzip
import lzma

import pytest

from collodrift import CorpusError
from collodrift.io.streams import convert_read_errors, open_decompressed

CONTENT = bytes(range(256)) * 10_000
for_each_codec = pytest.mark.parametrize("compress", [lzma.compress, bz2.compress, gzip.compress])


def decompress(path, data):
    path.write_bytes(data)
    with convert_read_errors(path, CorpusError), open_decompressed(path) as stream:
        return stream.read()


@for_each_codec
@pytest.mark.parametrize("padding", [b"", bytes(8)])
def test_all_concatenated_streams_are_read(tmp_path, compress, padding):
    assert decompress(tmp_path / "a", 2 * (compress(CONTENT) + padding)) == 2 * CONTENT


@for_each_codec
@pytest.mark.parametrize("byte_index", [1, 12])
def test_a_damaged_second_stream_is_an_error(tmp_path, compress, byte_index):
    damaged_stream = bytearray(compress(CONTENT))
    damaged_stream[byte_index] ^= 0xFF
    with pytest.raises(CorpusError, match=r"damaged|truncated"):
        decompress(tmp_path / "a", compress(CONTENT) + damaged_stream)
