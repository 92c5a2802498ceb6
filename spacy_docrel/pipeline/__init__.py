"""The component. Importing this registers everything that a config can name."""

from . import factories, parsing, training
from .bases import STARTER, load_pipeline
from .extractor import RelationExtractor
from .finder import EntityFinder
from .reading import UnscoredPairsWarning

__all__ = [
    "STARTER",
    "EntityFinder",
    "RelationExtractor",
    "UnscoredPairsWarning",
    "factories",
    "load_pipeline",
    "parsing",
    "training",
]
