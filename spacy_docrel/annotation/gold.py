"""A document's entities and relations as one value, and reading it from a labelled Doc."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from spacy.tokens import Doc

from ..errors import DocRelError
from .grouping import MentionSource
from .objects import Entity, Relation
from .storage import (
    get_doc_id,
    get_entities,
    get_relations,
    has_given_entities,
    has_relations,
    is_complete,
)


@dataclass(frozen=True)
class Annotation:
    """What a corpus or a system says about `doc`. Every argument is one of `entities`."""

    doc: Doc
    entities: tuple[Entity, ...]
    relations: tuple[Relation, ...]
    complete: bool = True
    unscored_pairs: int = 0

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same facts, with each label that is a key of `names` replaced by its value."""
        relations = tuple(
            Relation.from_record(self.doc, {**fact, "label": names[fact.label]})
            if fact.label in names
            else fact
            for fact in self.relations
        )
        return replace(self, relations=relations)


def read_gold(doc: Doc, source: MentionSource = MentionSource()) -> Annotation:  # noqa: B008
    """The labels on a Doc.

    Without given entities, mentions are grouped as in prediction, around the facts' arguments.
    """
    if not has_relations(doc):
        raise DocRelError(
            f"The document {describe(doc)} has no relation records. Write the corpus with "
            "`docrel convert`, or set doc._.relations (to [] where none hold) and save with "
            "DocBin(store_user_data=True). The corpus reader's max_length, gold_preproc and "
            "augmenter drop the records too: leave them off."
        )
    relations = get_relations(doc)
    if has_given_entities(doc):
        return Annotation(doc, get_entities(doc), relations, is_complete(doc))
    seeds = get_entities(doc)
    entities = source.group(doc, seeds)
    holders: dict[tuple[int, int], list[Entity]] = {}
    for entity in entities:
        for offsets in entity.offsets:
            holders.setdefault(offsets, []).append(entity)

    def grown(seed: Entity) -> Entity:
        return max(
            holders[seed.offsets[0]],
            key=lambda entity: (entity.kb_id == seed.kb_id, entity.label == seed.label),
        )

    return Annotation(
        doc,
        entities,
        tuple(
            Relation.from_record(doc, {**fact, "head": grown(fact.head), "tail": grown(fact.tail)})
            for fact in relations
        ),
        is_complete(doc),
    )


def describe(doc: Doc) -> str:
    """A name for the Doc in a message: its id, or else its first words."""
    return repr(get_doc_id(doc) or f"{doc[:8].text}…")
