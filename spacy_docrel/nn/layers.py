"""Small parts that several architectures use."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from .hardware import has_onednn
from .inputs import Structure

FEATURE_WIDTH = 20
_FARTHEST_BUCKET = 9


class LSTM(nn.LSTM):
    """Keeps to float32 on a CPU that emulates bf16 products, which has no such LSTM."""

    def forward(self, inputs: Tensor) -> Any:  # type: ignore[override]
        if not inputs.is_cpu or has_onednn(inputs.device, torch.bfloat16):
            return super().forward(inputs)
        with torch.autocast("cpu", enabled=False):
            return super().forward(inputs.to(next(self.parameters())))


class BiLSTM(nn.Module):
    """A bidirectional LSTM on which padding has no effect.

    Each row is reversed within its own length for the backward pass. Packed sequences would do
    the same, but lose the CPU's fused kernel.
    """

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.ahead = LSTM(input_width, width // 2, batch_first=True)
        self.behind = LSTM(input_width, width // 2, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """(rows, steps, input_width) and (rows, steps) to (rows, steps, width)."""
        rows, steps = mask.shape
        mirror = (mask.sum(1, keepdim=True) - 1 - torch.arange(steps, device=mask.device)) % steps
        mirror = (mirror + steps * torch.arange(rows, device=mask.device)[:, None]).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view(rows, steps, -1)

        return torch.cat([self.ahead(inputs)[0], reverse(self.behind(reverse(inputs))[0])], -1)

    def over(self, sequences: Sequence[Tensor]) -> list[Tensor]:
        """Run on sequences (steps, input_width) of any lengths, in one batch."""
        padded = pad_sequence(list(sequences), batch_first=True)
        ones = [torch.ones(len(s), dtype=torch.bool, device=s.device) for s in sequences]
        states = self(padded, pad_sequence(ones, batch_first=True))
        return [row[: len(sequence)] for row, sequence in zip(states, sequences, strict=True)]


class AttentionPooling(nn.Module):
    """Σ_t softmax_t(u · tanh(W h_t + b) + log prior_t) h_t."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False)
        )

    def forward(self, states: Tensor, log_prior: Tensor | float) -> tuple[Tensor, Tensor]:
        """(rows, steps, width) to the pooled (rows, width) and the log weights (rows, steps)."""
        log_weights = (self.score(states).squeeze(-1).float() + log_prior).log_softmax(-1)
        return (log_weights.exp().to(states.dtype)[..., None] * states).sum(1), log_weights


class ByteDropout(nn.Dropout):
    """Draws a random byte a value. On a CPU, torch's own draw takes a twentieth of a step."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(256 * self.p)
        if not (self.training and input.is_cpu and 0 < dropped < 256):
            return super().forward(input)
        draws = torch.empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: input.numel()].view(input.shape) >= dropped
        return input * kept.to(input.dtype) * (256 / (256 - dropped))


class TypeTable(nn.Embedding):
    """`parts` neighbouring rows for each entity type. It can grow, for fine-tuning."""

    def __init__(
        self, type_count: int, width: int, parts: int = 1, padding_idx: int | None = None
    ) -> None:
        super().__init__(parts * type_count, width, padding_idx)
        self.parts = parts

    @torch.no_grad()
    def add_type(self) -> None:
        """The new type starts as the mean of those that entities have, which follow type 0."""
        mean = self.weight.unflatten(0, (-1, self.parts))[1:].mean(0)
        self.weight = nn.Parameter(torch.cat([self.weight, mean]))
        self.num_embeddings += self.parts


class EntityFeatures(nn.Module):
    """Each token's entity type and entity id, 2 * FEATURE_WIDTH wide."""

    frequencies: Tensor

    def __init__(self, type_count: int) -> None:
        super().__init__()
        self.types = TypeTable(type_count, FEATURE_WIDTH)
        # A table of ids would end somewhere; waves of the id do not.
        self.ids = nn.Linear(FEATURE_WIDTH, FEATURE_WIDTH, bias=False)
        self.register_buffer("frequencies", 2 * 0.6 ** torch.arange(FEATURE_WIDTH // 2))
        nn.init.normal_(self.types.weight, std=0.3)

    def forward(self, structure: Structure) -> Tensor:
        ranks = structure.token_entities[:, None]
        angles = ranks * self.frequencies
        waves = torch.cat([angles.sin(), angles.cos()], -1) * (ranks > 0)
        return torch.cat([self.types(structure.token_types), self.ids(waves)], -1)


class DistanceEmbedding(nn.Embedding):
    """Embeds a signed distance δ by its bucket, sign(δ) · min(9, ⌊log2 |δ|⌋ + 1)."""

    def __init__(self) -> None:
        super().__init__(2 * _FARTHEST_BUCKET + 1, FEATURE_WIDTH)
        nn.init.normal_(self.weight, std=0.3)

    def forward(self, distances: Tensor) -> Tensor:
        powers = 2 ** torch.arange(_FARTHEST_BUCKET, device=distances.device)
        buckets = distances.sign() * torch.bucketize(distances.abs(), powers, right=True)
        return super().forward(buckets + _FARTHEST_BUCKET)
