"""A network's weights as bytes, exact or rounded."""

import zlib
from collections.abc import Mapping
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

# Steps in one root mean square of a row. Compressed, a weight then takes under six bits.
_STEPS = 14
_SCALE = ".scale"


def dump_weights(state: Mapping[str, Tensor], rounded: bool) -> dict[str, Any]:
    # Copies, since cuDNN keeps an LSTM's weights in one buffer, which safetensors refuses.
    tensors = {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}
    if not rounded:
        return {"weights": safetensors.torch.save(tensors)}
    for name, tensor in list(tensors.items()):
        if tensor.ndim == 2:
            typical = tensor.square().mean(1, keepdim=True).sqrt()
            scale = torch.maximum(typical / _STEPS, tensor.abs().amax(1, keepdim=True) / 127)
            tensors[name] = (tensor / scale.clamp(min=1e-30)).round().to(torch.int8)
            tensors[name + _SCALE] = scale
    # The values do not repeat, and looking for repeats would only make the result larger.
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    packed = packer.compress(safetensors.torch.save(tensors)) + packer.flush()
    return {"weights": packed, "rounded": True}


def load_weights(saved: Mapping[str, Any]) -> dict[str, Tensor]:
    if not saved.get("rounded"):
        return safetensors.torch.load(saved["weights"])
    tensors = safetensors.torch.load(zlib.decompress(saved["weights"]))
    for name in [name for name, tensor in tensors.items() if tensor.dtype == torch.int8]:
        tensors[name] = tensors[name].float().mul_(tensors.pop(name + _SCALE))
    return tensors
