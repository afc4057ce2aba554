"""Compact JSON for the page's data. decoding.js reverses each function."""

import base64
import json
from collections.abc import Container, Iterable, Mapping

import numpy as np
import polars as pl

from collodrift._arrays import Array
from collodrift._matrix import SparseCountMatrix


def encode_integers(values: Array) -> str:
    """Encode non-negative integers below 2^32 as a base64 string of LEB128: seven bits in each byte."""
    remaining: Array = values.astype(np.uint32)
    lengths = np.ones(len(values), np.uint8)
    for shift in range(7, int(remaining.max(initial=0)).bit_length(), 7):
        lengths += remaining >= 1 << shift
    offsets = np.cumsum(lengths, dtype=np.int64) - lengths
    output = np.empty(lengths.sum(dtype=np.int64), np.uint8)
    while len(remaining):
        output[offsets] = remaining.astype(np.uint8)
        continued = np.flatnonzero(remaining > 0x7F)
        output[offsets[continued]] |= 0x80
        remaining = remaining[continued] >> 7
        offsets = offsets[continued] + 1
    return f'"{base64.b64encode(output.data).decode()}"'


def encode_deltas(values: Array) -> str:
    """Encode mostly increasing integers by their differences, with the sign in the lowest bit."""
    deltas: Array = np.diff(values.astype(np.int32), prepend=np.int32(0))
    return encode_integers((deltas << 1) ^ (deltas >> 31))


def encode_matrices(matrices: Iterable[SparseCountMatrix]) -> str:
    """Encode the rows of several matrices as one matrix."""
    parts = [(matrix.row_lengths, matrix.columns, matrix.counts) for matrix in matrices]
    arrays = (encode_integers(np.concatenate(pieces)) for pieces in zip(*parts, strict=True))
    return join_object(dict(zip(("lengths", "columns", "counts"), arrays, strict=True)))


def encode_frame(frame: pl.DataFrame, categorical: Container[str] = ()) -> str:
    """Encode a frame by column. A `categorical` column becomes its distinct values and a code for each row."""
    columns = {}
    for column in frame:
        if column.name in categorical:
            levels = column.cast(pl.String).drop_nulls().unique(maintain_order=True)
            codes = pl.col(column.name).cast(pl.String).cast(pl.Enum(levels)).to_physical()
            columns[column.name] = pl.struct(levels=pl.lit(levels).implode(), codes=codes.implode())
        else:
            columns[column.name] = pl.col(column.name).implode()
    return frame.select(**columns).write_json()[1:-1]


def encode_value(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def join_object(members: Mapping[str, str]) -> str:
    """Build a JSON object from values that are already encoded."""
    parts = [part for name, value in members.items() for part in (",", f'"{name}":', value)]
    return "".join(["{", *parts[1:], "}"])  # copies each large value only once


def join_array(items: Iterable[str]) -> str:
    """Build a JSON array from values that are already encoded."""
    return "[" + ",".join(items) + "]"
