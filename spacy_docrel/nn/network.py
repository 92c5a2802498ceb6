"""An encoder and an architecture, joined."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from .encoders import Encoder
from .inputs import Encoded
from .layers import TypeTable
from .linear import Linear, adopt_linear_layers


class Architecture(nn.Module):
    """Made from (encoder, type_count, label_count). Maps structures and encodings to outputs."""

    output: nn.Linear
    """The last layer, with a row for each label."""
    prior_logit = -3.5
    """The log odds that a pair has any relation. If a model starts far from them, its first steps
    all push one way, and that flattens a pretrained encoder."""

    def forward(self, structures: Sequence[Any], encodings: Sequence[Encoded]) -> list[Any]:
        """By default one document at a time, so that nothing ever holds padding."""
        return [self.score(*document) for document in zip(structures, encodings, strict=True)]

    def score(self, structure: Any, encoded: Encoded, /) -> Any:
        raise NotImplementedError

    def untrained_logit(self) -> float:
        return self.prior_logit - math.log(self.output.out_features)

    def hidden_matrices(self) -> list[torch.Tensor]:
        layers = (module for module in self.modules() if isinstance(module, nn.Linear))
        return [layer.weight for layer in layers if layer is not self.output]


class Network(nn.Module):
    def __init__(self, encoder: Encoder, architecture: Architecture) -> None:
        super().__init__()
        self.encoder = encoder
        self.architecture = architecture
        nn.init.constant_(architecture.output.bias, architecture.untrained_logit())
        adopt_linear_layers(self)

    def forward(self, structures: Sequence[Any], inputs: Sequence[Any]) -> list[Any]:
        return self.architecture(structures, self.encoder(inputs))

    def set_dropout(self, rate: float) -> None:
        """Set the architecture's dropout. A transformer keeps the rate it was pretrained with."""
        for module in self.architecture.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate

    def set_int8(self, enabled: bool) -> None:
        """Only the encoder, which has most of the work and is far from the scores, is rounded."""
        for module in self.encoder.modules():
            if isinstance(module, Linear):
                module.int8 = enabled

    @torch.no_grad()
    def select_labels(self, rows: Sequence[int | None]) -> None:
        """Keep these outputs, in this order. Each None is a new one that predicts nothing yet."""
        layer = self.architecture.output
        index = [layer.out_features if row is None else row for row in rows]
        layer.out_features = len(rows)
        bias = nn.functional.pad(layer.bias, (0, 1), value=self.architecture.untrained_logit())
        layer.weight = nn.Parameter(nn.functional.pad(layer.weight, (0, 0, 0, 1))[index])
        layer.bias = nn.Parameter(bias[index])

    def add_type(self) -> None:
        for module in self.modules():
            if isinstance(module, TypeTable):
                module.add_type()
