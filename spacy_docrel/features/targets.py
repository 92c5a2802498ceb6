"""Gold facts as arrays over candidate pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..annotation import Annotation
from .document import DocFeatures, as_ranges, overlapping


@dataclass
class Targets:
    labels: NDArray[np.bool_]  # (P, R)
    evidence: NDArray[np.bool_]  # (P, S); a row of False means unknown


def make_targets(features: DocFeatures, gold: Annotation, labels: Sequence[str]) -> Targets:
    """Facts whose pair is no candidate, or whose label is not in `labels`, have no cell."""
    columns = {label: column for column, label in enumerate(labels)}
    numbers = {entity: number for number, entity in enumerate(gold.entities)}
    rows = np.full((len(gold.entities),) * 2, -1)
    rows[tuple(features.pairs.T)] = np.arange(len(features.pairs))
    targets = Targets(
        labels=np.zeros((len(features.pairs), len(labels)), dtype=bool),
        evidence=np.zeros((len(features.pairs), len(features.sentence_chars)), dtype=bool),
    )
    for fact in gold.relations:
        row = rows[numbers[fact.head], numbers[fact.tail]]
        if row >= 0 and fact.label in columns:
            targets.labels[row, columns[fact.label]] = True
            for start, end in overlapping(
                features.sentence_chars, as_ranges(fact.evidence_offsets)
            ):
                targets.evidence[row, start:end] = True
    return targets
