"""Which of a device's instructions torch's matrix products can use."""

import os
from functools import cache

import torch

# oneDNN's names for the x86 instruction sets that lack bf16.
_WITHOUT_BFLOAT16 = {"SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX512_CORE", "AVX512_CORE_VNNI"}


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    found = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    is_allowed = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() not in _WITHOUT_BFLOAT16
    return is_allowed and bool(found.get("avx512_bf16") or found.get("amx_bf16"))


@cache
def has_onednn(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether oneDNN has x86 kernels for this type. They take packed and 8-bit weights."""
    is_x86 = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))
    if not (is_x86 and torch.backends.mkldnn.is_available()):
        return False
    return dtype != torch.bfloat16 or torch.ops.mkldnn._is_mkldnn_bf16_supported()
