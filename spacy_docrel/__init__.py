"""Document-level relation extraction for spaCy."""

from .annotation import (
    Entity,
    Relation,
    get_entities,
    get_relations,
    has_relations,
    register_extension,
    set_entities,
    set_relations,
)
from .errors import DocRelError

register_extension()

__all__ = [
    "DocRelError",
    "Entity",
    "Relation",
    "get_entities",
    "get_relations",
    "has_relations",
    "set_entities",
    "set_relations",
]
