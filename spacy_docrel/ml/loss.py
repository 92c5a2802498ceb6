"""The registered losses."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from spacy.util import registry

from ..errors import DocRelError
from ..features import DocFeatures, Targets
from ..nn.losses import (
    LabelLoss,
    adaptive_threshold,
    as_listed,
    binary_cross_entropy,
    cross_entropy,
    evidence_loss,
    with_threshold,
)
from .model import PairScores

NO_CANDIDATE = -1.0
"""A score below any threshold, 0 included."""


@dataclass(frozen=True)
class Loss:
    """How logits are trained, and so how they are read: here each label on its own."""

    label_loss: LabelLoss
    evidence_weight: float
    listed_share: float
    """The share of the true facts that an incompletely labelled document lists."""
    soft_labels: bool = False
    """Whether a listed fact counts as true only with the probability that is its score."""

    def __post_init__(self) -> None:
        if not 0 < self.listed_share <= 1:
            raise DocRelError(f"listed_share must be above 0, up to 1, not {self.listed_share}.")

    @torch.enable_grad()
    def __call__(self, scores: PairScores, targets: Targets) -> tuple[float, PairScores]:
        """The loss summed over a document's pairs, and its gradient."""
        logits = torch.tensor(scores.logits, requires_grad=True)
        evidence = torch.tensor(scores.evidence, requires_grad=True)
        listed = torch.from_numpy(targets.labels)
        labels = torch.from_numpy(targets.scores) if self.soft_labels else listed
        seen = (
            logits
            if targets.complete
            else logits.where(listed, as_listed(logits, self.listed_share))
        )
        loss = self._label_term(seen, labels, scores.features)
        if self.evidence_weight and evidence.numel():
            divergence = evidence_loss(evidence, torch.from_numpy(targets.evidence))
            loss = loss + self.evidence_weight * (divergence * labels.amax(1)).sum()
        d_logits, d_evidence = torch.autograd.grad(loss, [logits, evidence], materialize_grads=True)
        return loss.item(), replace(scores, logits=d_logits.numpy(), evidence=d_evidence.numpy())

    def probabilities(self, scores: PairScores) -> np.ndarray:
        """(P, R), in the precision of `Relation.score`, so that thresholds cut both alike."""
        return torch.from_numpy(scores.logits).double().sigmoid().numpy()

    def _label_term(
        self, logits: torch.Tensor, labels: torch.Tensor, features: DocFeatures
    ) -> torch.Tensor:
        return self.label_loss(logits, labels).sum()


class SingleLabelLoss(Loss):
    """The labels of both directions compete, so two entities have one fact at most."""

    def probabilities(self, scores: PairScores) -> np.ndarray:
        rows = _both_directions(scores.features)
        logits = torch.from_numpy(scores.logits)[rows].flatten(1).double()
        best = with_threshold(logits).softmax(1)[:, :-1].max(1)
        directions, labels = np.divmod(best.indices.numpy(), scores.logits.shape[1])
        probabilities = np.full(scores.logits.shape, NO_CANDIDATE)
        probabilities[rows[np.arange(len(rows)), directions], labels] = best.values.numpy()
        return probabilities

    def _label_term(
        self, logits: torch.Tensor, labels: torch.Tensor, features: DocFeatures
    ) -> torch.Tensor:
        rows = _both_directions(features)
        return self.label_loss(logits[rows].flatten(1), labels[rows].flatten(1)).sum()


def _both_directions(features: DocFeatures) -> np.ndarray:
    """(P / 2, 2) the rows of a pair and of its reverse."""
    return features.couples()[1].argsort(kind="stable").reshape(-1, 2)


@registry.losses("docrel.AdaptiveThreshold.v1")
def build_adaptive_threshold(evidence_weight: float = 0.1, listed_share: float = 0.5) -> Loss:
    return Loss(adaptive_threshold, float(evidence_weight), float(listed_share))


@registry.losses("docrel.BinaryCrossEntropy.v1")
def build_binary_cross_entropy(
    evidence_weight: float = 0.1, listed_share: float = 0.5, soft_labels: bool = False
) -> Loss:
    return Loss(binary_cross_entropy, float(evidence_weight), float(listed_share), soft_labels)


@registry.losses("docrel.SingleLabel.v1")
def build_single_label(evidence_weight: float = 0.1, listed_share: float = 0.5) -> Loss:
    return SingleLabelLoss(cross_entropy, float(evidence_weight), float(listed_share))
