"""Choosing the decision threshold."""

from typing import NamedTuple

import numpy as np

from .counts import Counts


class BestThreshold(NamedTuple):
    threshold: float
    p: float
    r: float
    f1: float


def best_threshold(
    scores: np.ndarray, correct: np.ndarray, gold_count: int, listed_share: float = 1.0
) -> BestThreshold | None:
    """The threshold with the best micro F1 when facts with `score >= threshold` are kept.

    `scores` and `correct` have one item a candidate fact; `gold_count` includes gold facts that
    are no candidate. The threshold lies midway to the next lower score, or on the lowest score
    if all are kept. Of equally good thresholds the highest wins. None if nothing is correct.
    If the gold has only `listed_share` of the true facts, the figures are estimates for them all.
    """
    scores, correct = np.ravel(scores), np.ravel(correct).astype(bool)
    if not correct.any():
        return None
    # The best cut is always just below a correct score, and there are few of those.
    hits = np.sort(scores[correct])
    cuts = np.unique(hits)[::-1]
    ranked = np.sort(scores)
    dropped = np.searchsorted(ranked, cuts)
    kept, kept_hits = len(ranked) - dropped, len(hits) - np.searchsorted(hits, cuts)
    kept = np.maximum(kept * listed_share, kept_hits)
    best = int(np.argmax(kept_hits / (kept + gold_count)))
    threshold = just_below(cuts[best], ranked)
    counts = Counts(gold_count, round(kept[best]), int(kept_hits[best]))
    return BestThreshold(float(threshold), counts.p, counts.r, counts.f1)


def just_below(scores: np.ndarray, ranked: np.ndarray) -> np.ndarray:
    """Midway to the next lower of the rising `ranked`, where other rounding moves nothing over."""
    lower = ranked[np.maximum(np.searchsorted(ranked, scores) - 1, 0)]
    middle = (scores + lower) / 2
    # In the scores' own precision, the middle of two neighbours can round to the lower.
    return np.where(middle > lower, middle, scores)
