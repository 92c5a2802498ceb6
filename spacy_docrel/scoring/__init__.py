"""Metrics for relations. No torch."""

from .matching import letters
from .metrics import TrainFact, collect_train_facts, score_relations
from .pairing import pair_documents
from .threshold import BestThreshold, best_threshold

__all__ = [
    "BestThreshold",
    "TrainFact",
    "best_threshold",
    "collect_train_facts",
    "letters",
    "pair_documents",
    "score_relations",
]
