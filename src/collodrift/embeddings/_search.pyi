import numpy as np
from numpy.typing import ArrayLike, NDArray

HAS_QUANTIZED_KERNEL: bool
QUERY_TILE_SIZE: int
VECTOR_TILE_SIZE: int

def update_top_k(
    cosines: NDArray[np.float32], first_row: int, top_cosines: NDArray[np.float32], top_rows: NDArray[np.int64]
) -> None:
    """Merge a block of cosines, whose first column is the vector `first_row`, into each query's sorted top k.

    Among equal cosines the lower row comes first. NaN is ignored.
    """

def quantize_rows(
    vectors: NDArray[np.float32], rows: NDArray[np.int64], scales: NDArray[np.float32], tile_size: int
) -> NDArray[np.int32]:
    """Quantize `vectors[rows] * scales[rows]` to int16, packed in pairs. The shape is (tiles, pairs, tile_size)."""

def update_top_k_quantized(
    queries: NDArray[np.int32],
    tiles: NDArray[np.int32],
    rows: NDArray[np.int64],
    top_cosines: NDArray[np.float32],
    top_rows: NDArray[np.int64],
) -> None:
    """Compute cosines with an error of about 1e-5, and merge them as `update_top_k` does.

    `rows` identifies the vectors in `tiles`. The number of queries must be a multiple of `QUERY_TILE_SIZE`.
    """

def sum_weighted_rows(
    matrix: NDArray[np.float32], source_rows: ArrayLike, weights: ArrayLike, target_rows: ArrayLike, target_count: int
) -> NDArray[np.float32]:
    """Compute `coo_array((weights, (target_rows, source_rows))) @ matrix` with `target_count` rows.

    SciPy's product takes four times as long.
    """
