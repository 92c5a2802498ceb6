"""Entities and relations, how a Doc stores them, and how mentions become entities."""

from .aliases import name_key
from .gold import Annotation, describe, read_gold
from .grouping import COREF_PREFIX, MentionSource
from .objects import Entity, Offsets, Relation, covering_span
from .schema import Schema, SchemaSource, read_label_names, read_schema
from .spans import read_sentences
from .storage import (
    DEFAULT_EXTENSION,
    get_doc_id,
    get_entities,
    get_given_entities,
    get_relations,
    has_given_entities,
    has_relations,
    is_complete,
    register_extension,
    set_doc_id,
    set_entities,
    set_relations,
    unscored_pairs,
)
from .types import NO_KB_ID, UNTYPED, common_type

__all__ = [
    "COREF_PREFIX",
    "DEFAULT_EXTENSION",
    "NO_KB_ID",
    "UNTYPED",
    "Annotation",
    "Entity",
    "MentionSource",
    "Offsets",
    "Relation",
    "Schema",
    "SchemaSource",
    "common_type",
    "covering_span",
    "describe",
    "get_doc_id",
    "get_entities",
    "get_given_entities",
    "get_relations",
    "has_given_entities",
    "has_relations",
    "is_complete",
    "name_key",
    "read_gold",
    "read_label_names",
    "read_schema",
    "read_sentences",
    "register_extension",
    "set_doc_id",
    "set_entities",
    "set_relations",
    "unscored_pairs",
]
