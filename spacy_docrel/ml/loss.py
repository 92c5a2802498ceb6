"""The registered losses."""

from dataclasses import dataclass, replace
from typing import ClassVar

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
from .joining import PairScores, Part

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
    labels_compete: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not 0 < self.listed_share <= 1:
            raise DocRelError(f"listed_share must be above 0, up to 1, not {self.listed_share}.")

    @torch.enable_grad()
    def __call__(self, scores: PairScores, targets: Targets) -> tuple[float, PairScores]:
        """The loss summed over a document's pairs, and its gradient."""
        logits = torch.tensor(scores.logits, requires_grad=True)
        evidence = [torch.tensor(part.evidence, requires_grad=True) for part in scores.parts]
        listed = torch.from_numpy(targets.labels)
        labels = torch.from_numpy(targets.scores) if self.soft_labels else listed
        seen = (
            logits
            if targets.complete
            else logits.where(listed, as_listed(logits, self.listed_share))
        )
        loss = self._label_term(seen, labels, scores.features)
        for part, rows, weights in zip(scores.parts, scores.rows, evidence, strict=True):
            if self.evidence_weight and weights.numel():
                divergence = evidence_loss(weights, _gold_evidence(part, rows, targets))
                loss = loss + self.evidence_weight * (divergence * labels[rows].amax(1)).sum()
        d_logits, *d_evidence = torch.autograd.grad(
            loss, [logits, *evidence], materialize_grads=True
        )
        d_parts = [
            part._replace(evidence=gradient.numpy())
            for part, gradient in zip(scores.parts, d_evidence, strict=True)
        ]
        return loss.item(), replace(scores, logits=d_logits.numpy(), parts=d_parts)

    def probabilities(self, scores: PairScores) -> np.ndarray:
        """(P, R), in the precision of `Relation.score`, so that thresholds cut both alike."""
        return torch.from_numpy(scores.logits).double().sigmoid().numpy()

    def _label_term(
        self, logits: torch.Tensor, labels: torch.Tensor, features: DocFeatures
    ) -> torch.Tensor:
        return self.label_loss(logits, labels).sum()


class SingleLabelLoss(Loss):
    """The labels of both directions compete, so two entities have one fact at most."""

    labels_compete = True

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


def _gold_evidence(part: Part, rows: np.ndarray, targets: Targets) -> torch.Tensor:
    """(Q, sentences) the gold evidence that lies in this part, whose `rows` ascend."""
    pairs, sentences = (targets.evidence - [0, part.segment.first_sentence]).T
    inside = np.isin(pairs, rows) & (sentences >= 0) & (sentences < part.evidence.shape[1])
    gold = np.zeros(part.evidence.shape, dtype=bool)
    gold[rows.searchsorted(pairs[inside]), sentences[inside]] = True
    return torch.from_numpy(gold)


def _both_directions(features: DocFeatures) -> np.ndarray:
    """(P / 2, 2) the rows of a pair and of its reverse."""
    ahead = np.flatnonzero(features.pairs[:, 0] < features.pairs[:, 1])
    return np.stack([ahead, features.reverse_rows()[ahead]], 1)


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
