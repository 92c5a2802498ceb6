"""The component. Importing this registers everything that a config can name."""

from . import factories, parsing, training
from .extractor import RelationExtractor

__all__ = ["RelationExtractor", "factories", "parsing", "training"]
