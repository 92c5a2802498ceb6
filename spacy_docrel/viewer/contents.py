"""What the page's script is told about each document."""

from collections.abc import Callable, Mapping
from typing import Any

from spacy.tokens import Doc

from ..annotation import (
    DEFAULT_EXTENSION,
    Annotation,
    Entity,
    MentionSource,
    Offsets,
    Relation,
    get_doc_id,
    get_entities,
    get_relations,
    read_gold,
    unscored_pairs,
)
from ..scoring import MatchedDocument, pair_documents
from .reasoning import add_reasoning

type Fields = dict[str, Any]


def describe_documents(
    docs: list[Doc], gold: list[Doc] | None, component: Any, names: Mapping[str, str]
) -> list[Fields]:
    extension = component.extension if component else DEFAULT_EXTENSION
    found = [_annotation(doc, extension) for doc in docs]
    known: dict[int, Annotation] = {}
    if gold is not None:
        labelled = [read_gold(doc) for doc in gold]
        if component:
            labelled = [
                component.schema.normalized(a.renamed(component.label_names)) for a in labelled
            ]
        pairs = zip(pair_documents(labelled, found), labelled, strict=True)
        known = {id(ours): theirs.renamed(names) for ours, theirs in pairs if ours}
    described = []
    for annotation in found:
        fields = _describe(annotation.renamed(names), known.get(id(annotation)))
        fields["unscored"] = unscored_pairs(annotation.doc, extension)
        if component:
            add_reasoning(fields, annotation, component)
        described.append(fields)
    return described


def _annotation(doc: Doc, extension: str) -> Annotation:
    entities = get_entities(doc, extension)
    if not entities and MentionSource().is_annotated(doc):
        entities = MentionSource().entities(doc)
    return Annotation(doc, entities, get_relations(doc, extension))


def _describe(found: Annotation, gold: Annotation | None) -> Fields:
    rows = {entity: row for row, entity in enumerate(found.entities)}
    entities = [_entity(entity) for entity in found.entities]
    facts = [_fact(fact, rows[fact.head], rows[fact.tail]) for fact in found.relations]
    if gold is not None:
        # A fact is not shown as wrong only because its entity lacks a mention.
        matched = MatchedDocument(gold, found, relaxed=True)
        for fields, fact in zip(facts, matched.predicted_facts, strict=True):
            fields["status"] = "right" if fact in matched.gold else "wrong"
        move = _mover(gold.doc.text, found.doc.text)
        places = {argument: row for row, argument in enumerate(matched.predicted_arguments)}
        for fact, relation in dict(zip(matched.gold_facts, gold.relations, strict=True)).items():
            if fact in matched.predicted:
                continue
            for argument, entity in ((fact.head, relation.head), (fact.tail, relation.tail)):
                if argument not in places:
                    places[argument] = len(entities)
                    entities.append(_entity(entity, move))
            missed = _fact(relation, places[fact.head], places[fact.tail], move)
            facts.append(missed | {"status": "missed", "score": None})
    doc = found.doc
    return {
        "id": get_doc_id(doc),
        "text": doc.text,
        "entities": entities,
        "facts": facts,
        "compared": gold is not None,
    }


def _entity(entity: Entity, move: Callable[[Offsets], Offsets] = lambda at: at) -> Fields:
    mentions = list(map(move, entity.offsets))
    return {"name": entity.text, "type": entity.label, "kbId": entity.kb_id, "mentions": mentions}


def _fact(
    fact: Relation, head: int, tail: int, move: Callable[[Offsets], Offsets] = lambda at: at
) -> Fields:
    evidence = list(map(move, fact.evidence_offsets))
    return {
        "head": head,
        "tail": tail,
        "label": fact.label,
        "score": fact.score,
        "evidence": evidence,
    }


def _mover(text: str, other: str) -> Callable[[Offsets], Offsets]:
    """Maps offsets between two texts that differ only in whitespace."""
    if text == other:
        return lambda at: at
    ours, theirs = ([i for i, char in enumerate(t) if not char.isspace()] for t in (text, other))
    places = dict(zip(ours, theirs, strict=True))

    def move(at: Offsets) -> Offsets:
        inside = [places[char] for char in range(*at) if char in places] or [0]
        return inside[0], inside[-1] + 1

    return move
