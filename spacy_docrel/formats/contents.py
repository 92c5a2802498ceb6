"""What a writer needs to know about a Doc."""

from typing import NamedTuple

from spacy.tokens import Doc

from ..annotation import (
    Entity,
    MentionSource,
    Offsets,
    Relation,
    get_entities,
    get_given_entities,
    get_relations,
    has_relations,
    read_sentences,
)


class Contents(NamedTuple):
    """None is "never annotated". Each relation comes with the positions of its head and tail."""

    sentences: list[Offsets] | None
    entities: tuple[Entity, ...] | None
    relations: list[tuple[int, int, Relation]] | None


def read_contents(doc: Doc, extension: str) -> Contents:
    if not has_relations(doc, extension):
        has_entities = len(doc) and MentionSource().is_annotated(doc)
        found = MentionSource().entities(doc) if has_entities else get_given_entities(doc)
        return Contents(read_sentences(doc), found, None)
    entities = get_entities(doc, extension)
    rows = {entity: row for row, entity in enumerate(entities)}
    relations = [(rows[fact.head], rows[fact.tail], fact) for fact in get_relations(doc, extension)]
    return Contents(read_sentences(doc), entities, relations)
