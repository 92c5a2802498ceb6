"""Document-level relation extraction for spaCy."""

from collections.abc import Iterable, Mapping
from typing import Any

import spacy
from spacy.language import Language

from .annotation import (
    Entity,
    Relation,
    get_entities,
    get_relations,
    has_relations,
    is_complete,
    register_extension,
    set_entities,
    set_relations,
    unscored_pairs,
)
from .errors import DocRelError
from .formats import to_networkx
from .viewer import render

register_extension()


def load(*, exclude: Iterable[str] = (), config: Mapping[str, Any] | None = None) -> Language:
    """The starter pipeline, which ships in the package. The options are those of `spacy.load`."""
    # Imported late, so that reading a corpus does not load the networks.
    from .pipeline.bases import STARTER_PATH

    return spacy.load(STARTER_PATH, exclude=list(exclude), config=dict(config or {}))


__all__ = [
    "DocRelError",
    "Entity",
    "Relation",
    "get_entities",
    "get_relations",
    "has_relations",
    "is_complete",
    "load",
    "render",
    "set_entities",
    "set_relations",
    "to_networkx",
    "unscored_pairs",
]
