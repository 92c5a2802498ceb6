"""Muon (Jordan et al., 2024): momentum whose singular values are all brought near 1."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
# Five rounds of this polynomial take any singular value that is not tiny to about 0.7 to 1.2.
_ROUNDS, _A, _B, _C = 5, 3.4445, -4.7750, 2.0315


def orthogonalized(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix / matrix.norm().clamp(min=1e-12)).to(dtype)
    wide = wide.T.contiguous() if is_tall else wide
    for _ in range(_ROUNDS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), wide, beta=_A)
    return wide.T if is_tall else wide


class Muon:
    """torch's own always computes in bf16, which CPUs without those instructions emulate slowly."""

    def __init__(self, matrices: Iterable[Tensor], dtype: torch.dtype) -> None:
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}
        self._dtype = dtype

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        for matrix, momentum in self._momenta.items():
            if matrix.grad is not None:
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                update = orthogonalized(matrix.grad.lerp(momentum, _MOMENTUM), self._dtype)
                # The size of a typical AdamW step (Liu et al., 2025), so that rates carry over.
                size = 0.2 * max(matrix.shape) ** 0.5
                matrix.mul_(1 - rate * decay).add_(update, alpha=-rate * size)
