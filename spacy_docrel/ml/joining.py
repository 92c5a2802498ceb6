"""One output for a document, from those of its segments."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..features import DocFeatures, Segment
from ..features.document import Ints


class Part(NamedTuple):
    """A segment's output for Q of its pairs, which are all of them in training."""

    segment: Segment
    pairs: Ints  # (Q, 2) in the segment's numbers
    logits: np.ndarray  # (Q, R)
    evidence: np.ndarray  # (Q, sentences) log weights; (Q, 0) if the model weighs none
    graph: Any  # as in `PairOutput`


@dataclass
class PairScores:
    """One document's output, or the gradient of a loss with respect to it."""

    features: DocFeatures  # its `pairs` are those of the parts
    logits: np.ndarray  # (P, R) the highest that any part gave
    parts: list[Part]
    rows: list[Ints]  # for each part (Q,), its pairs' rows in `logits`


type Sieve = Callable[[Ints, np.ndarray], np.ndarray]
"""From pairs (P, 2) in the document's numbers and their logits, to those (P,) that may be facts."""


def without_unlikely(part: Part, sieve: Sieve | None) -> Part:
    """Keeps the pairs that pass the sieve in either direction."""
    if sieve is None:
        return part
    likely = sieve(part.segment.entities[part.pairs], part.logits)
    kept = likely | likely[part.segment.features.reverse_rows()]
    return Part(part.segment, part.pairs[kept], part.logits[kept], part.evidence[kept], None)


def join(features: DocFeatures, parts: list[Part], label_count: int) -> PairScores:
    count = max(1, len(features.entity_types))
    cells = [part.segment.entities[part.pairs] @ [count, 1] for part in parts]
    distinct = np.unique(np.concatenate([np.zeros(0, np.int64), *cells]))
    rows = [distinct.searchsorted(own) for own in cells]
    logits = np.full((len(distinct), label_count), -np.inf, "f")
    for part, own in zip(parts, rows, strict=True):
        logits[own] = np.maximum(logits[own], part.logits)
    pairs = np.stack(np.divmod(distinct, count), 1)
    return PairScores(replace(features, pairs=pairs), logits, parts, rows)


def split_gradient(scores: PairScores, d_logits: np.ndarray) -> list[np.ndarray]:
    """Each logit's gradient goes to the part that gave it."""
    return [
        d_logits[rows] * (part.logits >= scores.logits[rows])
        for part, rows in zip(scores.parts, scores.rows, strict=True)
    ]
