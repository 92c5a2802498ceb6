"""Matrix products that suit oneDNN, which runs them on a CPU.

It compiles a kernel for every new shape, which takes longer than most products and stays in
memory, and it rearranges a weight on every call unless that was done ahead.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .hardware import has_onednn

# Without VNNI instructions, two products of a byte and a weight must add up within 16 bits.
_LARGEST_WEIGHT = 63
_ZERO_POINT = 128
# Below this many multiplications, plain float32 is as fast and compiles nothing.
_SMALL_PRODUCT = 1 << 21
_TYPICAL_ROWS = 256


def padded_size(size: int) -> int:
    """The next of few sizes: multiples of 4 up to 32, and then eight for each doubling."""
    return size + -size % max(4, 1 << max(0, (size - 1).bit_length() - 4))


def plain_product(left: Tensor, right: Tensor) -> Tensor:
    """For small matrices whose shapes seldom repeat: float32, for which nothing is compiled."""
    with torch.autocast(left.device.type, enabled=False):
        return left.float() @ right.float()


def rounded(values: Tensor) -> Tensor:
    """In the precision of the products, so that what is copied before one is copied small."""
    return values.to(_product_dtype(values))


def _product_dtype(values: Tensor) -> torch.dtype:
    kind = values.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else values.dtype


class _Packed(NamedTuple):
    source: tuple[Any, ...]  # changes whenever the weights or the precision do
    weight: Tensor
    bias: Tensor | None
    scales: Tensor | None  # (out_features,) of an 8-bit weight


class Linear(nn.Linear):
    """On a CPU it pads its rows to few sizes and, to predict, keeps its weight packed."""

    int8 = False
    """Whether to predict with 8-bit integers, scaled for each input row and each output."""
    pads = True
    """False suits a layer whose rows come in few sizes anyway."""
    _packed: _Packed | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_packed": None}

    def forward(self, input: Tensor, gelu: bool = False) -> Tensor:
        """With `gelu`, that follows the product, in the same pass where it can."""
        dtype, weight = _product_dtype(input), self.weight
        activate: Callable[[Tensor], Tensor] = functional.gelu if gelu else lambda values: values
        if not has_onednn(input.device, dtype) or weight.dtype != torch.float32:
            return activate(super().forward(input))
        rows = input.flatten(0, -2) if input.ndim > 1 else input[None]
        count = rows.shape[0]
        if count * weight.numel() < _SMALL_PRODUCT:
            with torch.autocast("cpu", enabled=False):
                return activate(super().forward(input.float()))
        rows = rows.to(dtype)
        if extra := self.pads * (padded_size(count) - count):
            rows = torch.cat([rows, rows.new_zeros(extra, self.in_features)])
        if torch.is_grad_enabled():
            result = activate(super().forward(rows))
        elif self.int8:
            result = activate(self._int8_product(rows))
        else:
            _, packed, bias, _ = self._pack(dtype)
            after: tuple[str, list, str] = ("gelu", [], "none") if gelu else ("none", [], "")
            result = torch.ops.mkldnn._linear_pointwise(rows, packed, bias, *after)
        result = result[:count] if extra else result
        return result if input.ndim == 2 else result.view(*input.shape[:-1], self.out_features)

    def _int8_product(self, rows: Tensor) -> Tensor:
        _, weight, bias, scales = self._pack(torch.int8)
        assert scales is not None
        steps = rows.abs().amax(1, keepdim=True).clamp_(min=1e-20).div_(127)
        bytes_ = torch.addcdiv(torch.tensor(_ZERO_POINT + 0.5), rows, steps).to(torch.uint8)
        zeros = torch.zeros(len(scales), dtype=torch.int64)
        result = torch.ops.onednn.qlinear_pointwise(
            bytes_,
            1.0,
            _ZERO_POINT,
            weight,
            scales,
            zeros,
            None,
            1.0,
            0,
            rows.dtype,
            "none",
            [],
            "",
        )
        return (
            result.mul_(steps) if bias is None else torch.addcmul(bias, result, steps, out=result)
        )

    def _pack(self, dtype: torch.dtype) -> _Packed:
        parameters = filter(torch.is_tensor, self._parameters.values())
        source = (dtype, *((p.data_ptr(), p._version) for p in parameters))
        if self._packed is None or self._packed.source != source:
            weight = self.weight.detach()
            if dtype == torch.int8:
                scales = weight.abs().amax(1).clamp(min=1e-20) / _LARGEST_WEIGHT
                rounded = (weight / scales[:, None]).round_().to(dtype)
                packed = torch.ops.onednn.qlinear_prepack(rounded, None)
                self._packed = _Packed(source, packed, self.bias, scales)
            else:
                packed = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), _TYPICAL_ROWS)
                bias = None if self.bias is None else self.bias.to(dtype)
                self._packed = _Packed(source, packed, bias, None)
        return self._packed


class PairLinear(Linear):
    """For a row a pair. The number of entities takes few values."""

    pads = False


def adopt_linear_layers(module: nn.Module) -> None:
    """Make every plain linear layer in the module a `Linear`, with the same weights."""
    for layer in module.modules():
        if type(layer) is nn.Linear:
            layer.__class__ = Linear
