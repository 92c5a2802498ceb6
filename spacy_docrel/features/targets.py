"""Gold facts as arrays over candidate pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..annotation import Annotation
from .document import DocFeatures, overlapping


@dataclass
class Targets:
    labels: NDArray[np.bool_]  # (P, R)
    scores: NDArray[np.float32]  # (P, R) each listed fact's score
    evidence: NDArray[np.bool_]  # (P, S); a row of False means unknown
    complete: bool  # False if unlisted facts may hold


def make_targets(features: DocFeatures, gold: Annotation, labels: Sequence[str]) -> Targets:
    """Facts whose pair is no candidate, or whose label is not in `labels`, have no cell."""
    columns = {label: column for column, label in enumerate(labels)}
    numbers = {entity: number for number, entity in enumerate(gold.entities)}
    rows = np.full((len(gold.entities),) * 2, -1)
    rows[tuple(features.pairs.T)] = np.arange(len(features.pairs))
    targets = Targets(
        labels=np.zeros((len(features.pairs), len(labels)), dtype=bool),
        scores=np.zeros((len(features.pairs), len(labels)), dtype=np.float32),
        evidence=np.zeros((len(features.pairs), len(features.sentence_chars)), dtype=bool),
        complete=gold.complete,
    )
    places = []
    for fact in gold.relations:
        row = rows[numbers[fact.head], numbers[fact.tail]]
        if row >= 0 and fact.label in columns:
            targets.labels[row, columns[fact.label]] = True
            targets.scores[row, columns[fact.label]] = fact.score
            places += [(row, *place) for place in fact.evidence_offsets]
    listed = np.array(places, dtype=np.int64).reshape(-1, 3)
    sentences = overlapping(features.sentence_chars, listed[:, 1:])
    for row, (start, end) in zip(listed[:, 0].tolist(), sentences.tolist(), strict=True):
        targets.evidence[row, start:end] = True
    return targets
