"""The registered losses."""

from dataclasses import dataclass, replace

import torch
from spacy.util import registry

from ..features import Targets
from ..nn.losses import LabelLoss, adaptive_threshold, binary_cross_entropy, evidence_loss
from .model import PairScores


@dataclass(frozen=True)
class Loss:
    label_loss: LabelLoss
    evidence_weight: float

    @torch.enable_grad()
    def __call__(self, scores: PairScores, targets: Targets) -> tuple[float, PairScores]:
        """The loss summed over a document's pairs, and its gradient."""
        logits = torch.tensor(scores.logits, requires_grad=True)
        evidence = torch.tensor(scores.evidence, requires_grad=True)
        loss = self.label_loss(logits, torch.from_numpy(targets.labels)).sum()
        if self.evidence_weight and evidence.numel():
            divergence = evidence_loss(evidence, torch.from_numpy(targets.evidence))
            loss = loss + self.evidence_weight * divergence.sum()
        d_logits, d_evidence = torch.autograd.grad(loss, [logits, evidence], materialize_grads=True)
        return loss.item(), replace(scores, logits=d_logits.numpy(), evidence=d_evidence.numpy())


@registry.losses("docrel.AdaptiveThreshold.v1")
def build_adaptive_threshold(evidence_weight: float = 0.5) -> Loss:
    return Loss(adaptive_threshold, float(evidence_weight))


@registry.losses("docrel.BinaryCrossEntropy.v1")
def build_binary_cross_entropy(evidence_weight: float = 0.5) -> Loss:
    return Loss(binary_cross_entropy, float(evidence_weight))
