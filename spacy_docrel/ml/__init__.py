"""Where Thinc meets torch. Importing this registers the architectures, losses and optimizer."""

from . import architectures, encoders, optimizer
from .finder import FinderModel, Mentions
from .joining import PairScores, Part, Sieve
from .loss import NO_CANDIDATE, Loss
from .model import RelationModel, SegmentedDoc
from .shim import shim_of
from .wrapping import UNKNOWN_TYPE, add_type, select_labels

__all__ = [
    "NO_CANDIDATE",
    "UNKNOWN_TYPE",
    "FinderModel",
    "Loss",
    "Mentions",
    "PairScores",
    "Part",
    "RelationModel",
    "SegmentedDoc",
    "Sieve",
    "add_type",
    "architectures",
    "encoders",
    "optimizer",
    "select_labels",
    "shim_of",
]
