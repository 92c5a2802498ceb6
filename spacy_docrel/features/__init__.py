"""From a Doc and its entities to arrays."""

from .document import DocFeatures, featurize, sentence_offsets
from .parses import has_parse, read_parse
from .pieces import TAG_SIZES, Markers, PieceSplitter, SplitDoc
from .segments import Segment, Segmenter, mention_pairs, whole_document, whole_text
from .targets import Targets, make_targets

__all__ = [
    "TAG_SIZES",
    "DocFeatures",
    "Markers",
    "PieceSplitter",
    "Segment",
    "Segmenter",
    "SplitDoc",
    "Targets",
    "featurize",
    "has_parse",
    "make_targets",
    "mention_pairs",
    "read_parse",
    "sentence_offsets",
    "whole_document",
    "whole_text",
]
