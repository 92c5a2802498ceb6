"""An encoder and an architecture, joined."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from .encoders import Encoder
from .inputs import PairOutput, Structure


class Architecture(nn.Module):
    """Made from (encoder, type_count, label_count). Maps structures and encodings to outputs."""

    output: nn.Linear
    """The last layer, with a row for each label."""
    prior_logit = -3.5
    """The log odds that a pair has any relation. If a model starts far from them, its first steps
    all push one way, and that flattens a pretrained encoder."""

    def untrained_logit(self) -> float:
        return self.prior_logit - math.log(self.output.out_features)


class Network(nn.Module):
    def __init__(self, encoder: Encoder, architecture: Architecture) -> None:
        super().__init__()
        self.encoder = encoder
        self.architecture = architecture
        nn.init.constant_(architecture.output.bias, architecture.untrained_logit())

    def forward(self, structures: Sequence[Structure], inputs: Sequence[Any]) -> list[PairOutput]:
        outputs = self.architecture(structures, self.encoder(inputs))
        return [PairOutput(o.logits.float(), o.evidence.float(), o.graph) for o in outputs]

    def set_dropout(self, rate: float) -> None:
        """Set the architecture's dropout. A transformer keeps the rate it was pretrained with."""
        for module in self.architecture.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate

    @torch.no_grad()
    def add_label(self) -> None:
        """Add an output that predicts nothing yet, and leave the others as they are."""
        layer = self.architecture.output
        layer.weight = nn.Parameter(nn.functional.pad(layer.weight, (0, 0, 0, 1)))
        layer.out_features += 1
        bias = nn.functional.pad(layer.bias, (0, 1), value=self.architecture.untrained_logit())
        layer.bias = nn.Parameter(bias)
