"""Select the device, the precision and the number of threads on which a model runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from collodrift._parallel import get_thread_count


def get_device() -> torch.device:
    """Return the accelerator if one is available, and otherwise the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_native_bfloat16(device: torch.device) -> bool:
    """Return whether `device` has bfloat16 instructions. Emulated bfloat16 is slower than float32."""
    if device.type == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


@contextmanager
def apply_thread_budget() -> Iterator[None]:
    """Limit torch's thread pool to the current thread budget within the block."""
    previous_count = torch.get_num_threads()
    torch.set_num_threads(min(previous_count, get_thread_count()))
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
