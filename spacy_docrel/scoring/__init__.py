"""Metrics for relations. No torch."""

from .metrics import TrainFact, collect_train_facts, score_relations
from .threshold import BestThreshold, best_threshold

__all__ = ["BestThreshold", "TrainFact", "best_threshold", "collect_train_facts", "score_relations"]
