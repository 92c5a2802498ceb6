"""From a model's scores to relations."""

from collections.abc import Sequence

import numpy as np

from ..annotation import Entity, Relation
from ..ml import PairScores

# A sentence is evidence if it weighs at least this share of the heaviest.
_EVIDENCE_SHARE = 0.4


def decode(
    scores: PairScores,
    fact_scores: np.ndarray,
    entities: Sequence[Entity],
    labels: Sequence[str],
    threshold: float,
) -> tuple[Relation, ...]:
    """The facts whose `fact_scores` (P, R) reach the threshold, in the order of their entities."""
    features = scores.features
    relations = []
    for row, column in np.argwhere(fact_scores >= threshold).tolist():
        head, tail = features.pairs[row]
        relations.append(
            Relation(
                entities[head],
                entities[tail],
                labels[column],
                score=fact_scores[row, column],
                evidence=features.sentence_chars[_evidence(scores.evidence[row])].tolist(),
            )
        )
    return tuple(relations)


def _evidence(log_weights: np.ndarray) -> np.ndarray:
    ranked = np.argsort(-log_weights, kind="stable")
    floor = log_weights.max(initial=-np.inf) + np.log(_EVIDENCE_SHARE)
    return ranked[log_weights[ranked] >= floor]
