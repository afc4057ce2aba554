"""Tune the C library's memory allocator for a command."""

import sys
from collections.abc import Mapping

# The parameters of glibc's malloc.h
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
M_ARENA_MAX = -8
# Threads reuse each other's freed arrays, and large ones return to the system, which lowers peak memory.
DEFAULT_SETTINGS = {M_ARENA_MAX: 1, M_MMAP_THRESHOLD: 8 << 20, M_TRIM_THRESHOLD: 16 << 20}
# A model's freed activations stay in the heap. Mapping them for each layer causes millions of page faults.
MODEL_SETTINGS = {M_MMAP_THRESHOLD: 32 << 20, M_TRIM_THRESHOLD: 512 << 20}


def configure_malloc(settings: Mapping[int, int]) -> None:
    """Apply `settings` if the C library has `mallopt`."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for parameter, value in settings.items():
            mallopt(parameter, value)
