"""Turning a model's scores into probabilities, and a wanted precision into a threshold."""

import numpy as np

from .threshold import just_below

# A dozen facts of one kind cannot fix a curve, so it is drawn toward leaving scores as they are.
_PRIOR_WEIGHT = 1.0
_EDGE = 1e-15
_LEAST_WEIGHTS = np.array([0.05, 0.05, -np.inf])

type Curve = list[float]
"""The weights of log p, of -log(1 - p) and of 1 in the calibrated log odds."""
UNCALIBRATED: Curve = [1.0, 1.0, 0.0]


def calibrate(scores: np.ndarray, curve: Curve) -> np.ndarray:
    """Beta calibration (Kull et al., AISTATS 2017), which keeps the scores' order."""
    return _sigmoid(_terms(scores) @ curve)


def fit_calibration(scores: np.ndarray, correct: np.ndarray, listed: float) -> Curve:
    """The likeliest curve. `listed` is the share of the true facts that the gold has."""
    terms, curve = _terms(scores), np.array(UNCALIBRATED)
    for _ in range(200):
        chances = _sigmoid(terms @ curve)
        # How likely each candidate is to be true, given what the gold says.
        truth = np.where(correct, 1, chances * (1 - listed) / (1 - chances * listed + _EDGE))
        gradient = terms.T @ (truth - chances) - _PRIOR_WEIGHT * (curve - UNCALIBRATED)
        curvature = (terms.T * chances * (1 - chances)) @ terms + _PRIOR_WEIGHT * np.eye(3)
        # A weight that presses on its bound stays there, and the others are fitted around it.
        free, step = (curve > _LEAST_WEIGHTS) | (gradient > 0), np.zeros(3)
        step[free] = np.linalg.solve(curvature[free][:, free], gradient[free])
        curve += step / max(1.0, 4 * np.abs(step).max())
        curve = curve.clip(min=_LEAST_WEIGHTS)
        if np.abs(step).max() < 1e-6:
            break
    return curve.tolist()


def precision_table(scores: np.ndarray, correct: np.ndarray, listed: float) -> list[list[float]]:
    """Rising [precision, threshold] rows, each keeping the most facts for a whole percentage."""
    order = np.argsort(-scores, kind="stable")
    # One more wrong fact is assumed, so that three right ones do not promise 100%.
    ranked, precisions = scores[order], correct[order].cumsum() / (np.arange(len(order)) + 2)
    precisions /= listed
    # A threshold cannot part equal scores.
    precisions[:-1][ranked[:-1] == ranked[1:]] = 0
    best_below = np.maximum.accumulate(precisions[::-1])
    targets = np.arange(1, 101) / 100
    places = np.searchsorted(best_below, targets)
    reached = places < len(ranked)
    thresholds = just_below(ranked[::-1][places[reached]], ranked[::-1])
    return np.stack([targets[reached], thresholds], 1).tolist()


def _terms(scores: np.ndarray) -> np.ndarray:
    scores = scores.clip(1e-300, 1 - _EDGE)
    return np.stack([np.log(scores), -np.log1p(-scores), np.ones_like(scores)], -1)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
