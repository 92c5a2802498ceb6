"""From a model's scores to relations."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..annotation import Entity, Relation
from ..features import DocFeatures
from ..ml import PairScores, Part

# A sentence is evidence if it weighs at least this share of the heaviest.
_LEAST_WEIGHT = math.log(0.4)

type Fact = tuple[int, int, float]
"""The row of its pair, the column of its label, and its score."""


def decode(
    scores: PairScores, facts: Iterable[Fact], entities: Sequence[Entity], labels: Sequence[str]
) -> tuple[Relation, ...]:
    facts = list(facts)
    wanted = np.zeros(len(scores.logits), dtype=bool)
    wanted[[row for row, _, _ in facts]] = True
    sources = defaultdict(list)
    for part, rows in zip(scores.parts, scores.rows, strict=True):
        for place in np.flatnonzero(wanted[rows]).tolist():
            sources[int(rows[place])].append((part, place))
    sentences = scores.features.sentence_chars.tolist()
    relations = []
    for row, column, score in facts:
        head, tail = scores.features.pairs[row].tolist()
        evidence = [sentences[number] for number in _evidence(sources[row], column)]
        relations.append(
            Relation(entities[head], entities[tail], labels[column], score=score, evidence=evidence)
        )
    return tuple(relations)


def _evidence(sources: Sequence[tuple[Part, int]], column: int) -> list[int]:
    """Best first. A part's best sentence weighs as much as the odds that it gives the fact."""
    odds = [float(part.logits[place, column]) for part, place in sources]
    least = max(odds) + _LEAST_WEIGHT
    ranked = []
    for (part, place), own in zip(sources, odds, strict=True):
        if own >= least:
            weights = dict(enumerate(part.evidence[place].tolist()))
            weights = weights or dict.fromkeys(
                _closest(part.segment.features, *part.pairs[place]), 0
            )
            shift, first = own - max(weights.values()), part.segment.first_sentence
            ranked += [(w + shift, first + n) for n, w in weights.items() if w + shift >= least]
    return list(dict.fromkeys(number for _, number in sorted(ranked, key=lambda row: -row[0])))


def _closest(features: DocFeatures, head: int, tail: int) -> list[int]:
    """For a model that weighs none: the sentences that name both, or else the nearest two."""
    sentences = features.mention_sentences
    first, second = (sentences[slice(*features.entity_mentions[side])] for side in (head, tail))
    gaps = np.abs(first[:, None] - second)
    if gaps.min() == 0:
        return np.intersect1d(first, second).tolist()
    rows = np.unravel_index(gaps.argmin(), gaps.shape)
    return [int(second[rows[1]]), int(first[rows[0]])]
