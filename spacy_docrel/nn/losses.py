"""Losses, each from logits (P, R) and boolean labels (P, R) to one value a row."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

type LabelLoss = Callable[[Tensor, Tensor], Tensor]


def binary_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")
    return losses.sum(1)


def adaptive_threshold(logits: Tensor, labels: Tensor) -> Tensor:
    """ATL (Zhou et al., AAAI 2021): gold labels rank above a threshold class, the others below.

    A softmax ignores shifts, so that class's logit is fixed at 0 with no loss of power.
    """
    above = with_threshold(logits.masked_fill(~labels, -torch.inf)).logsumexp(1, keepdim=True)
    below = with_threshold(logits.masked_fill(labels, -torch.inf)).logsumexp(1)
    return ((above - logits) * labels).sum(1) + below


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """One softmax over the labels and "none", whose logit is 0. Several gold labels share it."""
    target = torch.cat([labels, ~labels.any(1, keepdim=True)], 1).to(logits.dtype)
    target = target / target.sum(1, keepdim=True)
    return functional.cross_entropy(with_threshold(logits), target, reduction="none")


def as_listed(logits: Tensor, share: float) -> Tensor:
    """The log odds that a fact is listed, if this share of true ones is (Elkan and Noto, 2008)."""
    return math.log(share) - torch.logaddexp(-logits, logits.new_tensor(1 - share).log())


def evidence_loss(log_weights: Tensor, evidence: Tensor) -> Tensor:
    """KL divergence from an even spread over the gold sentences (P, S). Zero if none is listed."""
    target = evidence / evidence.sum(1, keepdim=True).clamp(min=1)
    return functional.kl_div(log_weights, target, reduction="none").sum(1)


def with_threshold(logits: Tensor) -> Tensor:
    return functional.pad(logits, (0, 1))
