"""From a Doc and its entities to arrays."""

from .document import DocFeatures, featurize, sentence_offsets
from .parses import has_parse, read_parse
from .pieces import TAG_SIZES, Markers, PieceSplitter, SplitDoc
from .segments import Segment, Segmenter, count_pairs, is_long, mention_pairs, sections, whole_text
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
    "count_pairs",
    "featurize",
    "has_parse",
    "is_long",
    "make_targets",
    "mention_pairs",
    "read_parse",
    "sections",
    "sentence_offsets",
    "whole_text",
]
