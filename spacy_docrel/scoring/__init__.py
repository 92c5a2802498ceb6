"""Metrics for relations. No torch."""

from .calibration import UNCALIBRATED, calibrate, fit_calibration, precision_table
from .matching import MatchedDocument, letters
from .metrics import TrainFact, collect_train_facts, score_relations
from .pairing import pair_documents
from .threshold import BestThreshold, best_threshold

__all__ = [
    "UNCALIBRATED",
    "BestThreshold",
    "MatchedDocument",
    "TrainFact",
    "best_threshold",
    "calibrate",
    "collect_train_facts",
    "fit_calibration",
    "letters",
    "pair_documents",
    "precision_table",
    "score_relations",
]
