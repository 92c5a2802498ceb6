"""Gold facts as arrays over candidate pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..annotation import Annotation, Offsets
from .document import DocFeatures, Ints, as_ranges, overlapping


@dataclass
class Targets:
    labels: NDArray[np.bool_]  # (P, R)
    scores: NDArray[np.float32]  # (P, R) each listed fact's score
    evidence: Ints  # (n, 2) a pair's row and a sentence; a pair that has none is unknown
    complete: bool  # False if unlisted facts may hold


def make_targets(features: DocFeatures, gold: Annotation, labels: Sequence[str]) -> Targets:
    """Facts whose pair is no candidate, or whose label is not in `labels`, have no cell."""
    columns = {label: column for column, label in enumerate(labels)}
    numbers = {entity: number for number, entity in enumerate(gold.entities)}
    cells = features.pairs @ [len(numbers), 1]
    listed = np.zeros((len(cells), len(labels)), dtype=bool)
    scores = np.zeros(listed.shape, dtype=np.float32)
    rows: list[int] = []
    places: list[Offsets] = []
    for fact in gold.relations:
        cell = numbers[fact.head] * len(numbers) + numbers[fact.tail]
        row = int(cells.searchsorted(cell))
        if row < len(cells) and cells[row] == cell and fact.label in columns:
            listed[row, columns[fact.label]] = True
            scores[row, columns[fact.label]] = fact.score
            places += fact.evidence_offsets
            rows += [row] * len(fact.evidence_offsets)
    ranges = overlapping(features.sentence_chars, as_ranges(places)).tolist()
    evidence = [(row, n) for row, run in zip(rows, ranges, strict=True) for n in range(*run)]
    return Targets(listed, scores, as_ranges(evidence), gold.complete)
