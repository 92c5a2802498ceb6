"""From a model's scores to relations."""

from collections.abc import Sequence

import numpy as np

from ..annotation import Entity, Relation
from ..features import DocFeatures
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
        weights = scores.evidence[row]
        sentences = _heaviest(weights) if len(weights) else _closest(features, head, tail)
        relations.append(
            Relation(
                entities[head],
                entities[tail],
                labels[column],
                score=fact_scores[row, column],
                evidence=features.sentence_chars[sentences].tolist(),
            )
        )
    return tuple(relations)


def _heaviest(log_weights: np.ndarray) -> np.ndarray:
    ranked = np.argsort(-log_weights, kind="stable")
    floor = log_weights.max() + np.log(_EVIDENCE_SHARE)
    return ranked[log_weights[ranked] >= floor]


def _closest(features: DocFeatures, head: int, tail: int) -> np.ndarray:
    """For a model that weighs none: the sentences that name both, or else the nearest two."""
    sentences = features.mention_sentences()
    first, second = (sentences[slice(*features.entity_mentions[side])] for side in (head, tail))
    gaps = np.abs(first[:, None] - second)
    if gaps.min() == 0:
        return np.intersect1d(first, second)
    rows = np.unravel_index(gaps.argmin(), gaps.shape)
    return np.array([second[rows[1]], first[rows[0]]])
