"""Dynamic 8-bit quantization of linear layers on x86 processors.

The public `torch.ao.quantization` is deprecated, and scales a batch as a whole, so that a row's result would depend on
its batch. This module calls the oneDNN operators instead. They are private, so they are tested before use.
"""

import platform
from functools import cache
from typing import Any

import torch

from collodrift._logging import notes_logger

MIN_QUANTIZED_WIDTH = 256  # narrower layers are no faster in integers
ZERO_POINT = 128


class QuantizedLinear(torch.nn.Module):
    """A linear layer with int8 weights, and uint8 inputs that are scaled per token."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        # Without VNNI, pairs of products are summed in 16 bits, which full-range weights would overflow.
        max_level = 127 if torch.cpu.get_capabilities().get("avx512_vnni") else 63
        weight = linear.weight.detach().to(torch.float32, copy=True)
        self._scales = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_min_(1e-12) / max_level
        levels = weight.div_(self._scales[:, None]).round_().to(torch.int8)
        self._packed_weight = torch.ops.onednn.qlinear_prepack(levels, None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach().float().clone()
        self.weight = torch.empty(0)  # some models read its dtype

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min_(1e-12) / 127
        # Casting through int16 is much faster than casting float32 to uint8 directly.
        levels = torch.addcmul(torch.tensor(ZERO_POINT + 0.5), rows, 1 / scales).to(torch.int16).to(torch.uint8)
        weight = self._packed_weight, self._scales, self._zero_points
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, ZERO_POINT, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, products, scales, out=products).view(*inputs.shape[:-1], -1)


def quantize_model(model: Any) -> Any:
    """Quantize the linear layers of `model` in place where that is supported, except for its head. Returns `model`."""
    if model.device.type == "cpu" and is_quantization_supported():
        for parent in list(model.base_model.modules()):
            for name, child in parent.named_children():
                if type(child) is torch.nn.Linear and min(child.weight.shape) >= MIN_QUANTIZED_WIDTH:
                    setattr(parent, name, QuantizedLinear(child))
    return model


@cache
def is_quantization_supported() -> bool:
    """Return whether the processor is x86 and `QuantizedLinear` reproduces a float32 layer in this version of torch."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    values = torch.randn((2, 32, 32), generator=torch.Generator().manual_seed(0))
    linear = torch.nn.utils.skip_init(torch.nn.Linear, 32, 32, bias=False)
    linear.weight = torch.nn.Parameter(values[0], requires_grad=False)
    try:
        expected = linear(values[1])
        is_accurate = bool((QuantizedLinear(linear)(values[1]) - expected).norm() < 0.05 * expected.norm())
    except (AttributeError, RuntimeError, TypeError):
        is_accurate = False
    if not is_accurate:
        notes_logger.warning(f"the 8-bit operators of torch {torch.__version__} are unusable; running in float32")
    return is_accurate
