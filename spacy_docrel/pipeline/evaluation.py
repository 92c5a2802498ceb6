"""The component's scores, under the keys that `spacy train` and `nlp.evaluate` show."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..annotation import Annotation
from ..features import make_targets
from ..ml import Loss, PairScores
from ..scoring import best_threshold, score_relations
from .decoding import decode

SCORE_WEIGHTS: dict[str, float | None] = {
    "rel_tuned_f": 1.0,
    "rel_tuned_threshold": None,
    "rel_p": None,
    "rel_r": None,
    "rel_f": None,
    "rel_per_label": None,
    "rel_e2e_p": None,
    "rel_e2e_r": None,
    "rel_e2e_f": 0.0,
}

# Nearly all candidates score under this, and tuning need not hold them.
_LOWEST_THRESHOLD = 0.005


def score_with_gold_entities(
    results: Iterable[tuple[Annotation, PairScores]],
    loss: Loss,
    labels: Sequence[str],
    threshold: float,
) -> dict[str, Any]:
    """The scores at `threshold`, and the F1 that the best threshold would give."""
    pairs, candidates, correct = [], [np.zeros(0)], [np.zeros(0, dtype=bool)]
    for gold, scores in results:
        fact_scores = loss.probabilities(scores)
        relations = decode(scores, fact_scores, gold.entities, labels, threshold)
        pairs.append((gold, Annotation(gold.doc, gold.entities, relations)))
        plausible = fact_scores >= _LOWEST_THRESHOLD
        candidates.append(fact_scores[plausible])
        correct.append(make_targets(scores.features, gold, labels).labels[plausible])
    metrics = score_relations(pairs)
    best = best_threshold(
        np.concatenate(candidates), np.concatenate(correct), metrics["counts"]["gold"]
    )
    return {
        "rel_tuned_f": best.f1 if best else 0.0,
        "rel_tuned_threshold": best.threshold if best else None,
        **_prf("rel_", metrics),
        "rel_per_label": {label: _prf("", row) for label, row in metrics["per_label"].items()},
    }


def score_end_to_end(pairs: Iterable[tuple[Annotation, Annotation]] | None) -> dict[str, Any]:
    """Strict scores for (gold, predicted) pairs. None if the pipeline finds no entities itself."""
    return _prf("rel_e2e_", {} if pairs is None else score_relations(pairs))


def _prf(prefix: str, metrics: dict[str, Any]) -> dict[str, float | None]:
    return {prefix + key[0]: metrics.get(key) for key in ("p", "r", "f1")}
