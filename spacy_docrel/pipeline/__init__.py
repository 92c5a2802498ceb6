"""The component. Importing this registers everything that a config can name."""

from . import factories, parsing, training
from .bases import STARTER, load_pipeline
from .extractor import RelationExtractor
from .finder import EntityFinder

__all__ = [
    "STARTER",
    "EntityFinder",
    "RelationExtractor",
    "factories",
    "load_pipeline",
    "parsing",
    "training",
]
