"""From a Doc and its entities to arrays."""

from .document import DocFeatures, featurize, sentence_offsets
from .pieces import PieceSplitter, SplitDoc
from .targets import Targets, make_targets

__all__ = [
    "DocFeatures",
    "PieceSplitter",
    "SplitDoc",
    "Targets",
    "featurize",
    "make_targets",
    "sentence_offsets",
]
