"""The component's scores, under the keys that `spacy train` and `nlp.evaluate` show."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..annotation import Annotation
from ..features import make_targets
from ..ml import PairScores
from ..scoring import best_threshold, calibrate, fit_calibration, precision_table, score_relations
from .decisions import LEAST_TUNED, Decider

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

# A document's raw scores, which of them are right, and its number of gold facts.
type _Candidates = tuple[np.ndarray, np.ndarray, int]


def score_with_gold_entities(
    results: Iterable[tuple[Annotation, PairScores]], decider: Decider
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The scores at the threshold in use and at the best one, and what tuning here gives."""
    pairs = []
    candidates: dict[bool, list[_Candidates]] = {True: [], False: []}
    for gold, scores in results:
        raw = decider.raw_scores(scores, gold.entities)
        relations = decider.relations(scores, gold.entities, raw)
        pairs.append((gold, Annotation(gold.doc, gold.entities, relations)))
        plausible = raw >= LEAST_TUNED
        correct = make_targets(scores.features, gold, decider.inventory.labels).labels
        count = len({(fact.head, fact.tail, fact.label) for fact in gold.relations})
        candidates[gold.complete].append((raw[plausible], correct[plausible], count))
    # Incompletely labelled documents give only estimates, and are used if there are no others.
    share = 1.0 if candidates[True] else decider.loss.listed_share
    best_f1, tuned = _tune(candidates[True] or candidates[False], share)
    metrics = score_relations(pairs)
    return {
        "rel_tuned_f": best_f1,
        "rel_tuned_threshold": tuned.get("tuned_threshold"),
        **_prf("rel_", metrics),
        "rel_per_label": {label: _prf("", row) for label, row in metrics["per_label"].items()},
    }, tuned


def _tune(documents: Sequence[_Candidates], listed_share: float) -> tuple[float, dict[str, Any]]:
    if not any(correct.any() for _, correct, _ in documents):
        return 0.0, {}
    raws, hits, counts = zip(*documents, strict=True)
    raw, correct = np.concatenate(raws), np.concatenate(hits)
    curve = fit_calibration(raw, correct, listed_share)
    # One wrong candidate below all others, so that no threshold lies on a score.
    scores, correct = calibrate(np.append(raw, LEAST_TUNED), curve), np.append(correct, False)
    best = best_threshold(scores, correct, sum(counts), listed_share)
    assert best is not None
    return best.f1, {
        "tuned_threshold": best.threshold,
        "calibration": curve,
        "precision_thresholds": precision_table(scores, correct, listed_share),
    }


def score_end_to_end(pairs: Iterable[tuple[Annotation, Annotation]] | None) -> dict[str, Any]:
    """Strict scores for (gold, predicted) pairs. None if the pipeline finds no entities itself."""
    return _prf("rel_e2e_", {} if pairs is None else score_relations(pairs))


def _prf(prefix: str, metrics: dict[str, Any]) -> dict[str, float | None]:
    return {prefix + key[0]: metrics.get(key) for key in ("p", "r", "f1")}
