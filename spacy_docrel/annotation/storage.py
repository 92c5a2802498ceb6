"""How a Doc keeps its entities and relations. No other module knows the layout.

Each record is plain data in `doc.user_data` under `("._.", name, position, None)`, the key that
spaCy gives a token's extension. `Doc.from_docs` and `Span.as_doc` move such keys with the text,
so a Doc may hold several records of a name, each with offsets relative to its key's position.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from spacy.tokens import Doc

from ..errors import DocRelError
from .objects import Entity, Relation

FORMAT_VERSION = 1
DEFAULT_EXTENSION = "relations"

_ID = "docrel/id"
_GIVEN_ENTITIES = "docrel/entities"
_RELATIONS = "docrel/relations/"

type _Stored = Mapping[str, Any]


def register_extension(name: str = DEFAULT_EXTENSION) -> bool:
    """Offer the relations as `doc._.<name>`. False if another package has taken the name."""
    if not Doc.has_extension(name):
        Doc.set_extension(
            name, getter=partial(get_relations, name=name), setter=partial(set_relations, name=name)
        )
    getter = Doc.get_extension(name)[2]
    return getattr(getter, "func", None) is get_relations


def get_doc_id(doc: Doc) -> str | None:
    """The id that the document had in its file. A Doc joined from several has the first's."""
    return next((record["id"] for _, record in _read(doc, _ID)), None)


def set_doc_id(doc: Doc, doc_id: str) -> None:
    _write(doc, _ID, id=doc_id)


def set_entities(doc: Doc, entities: Iterable[Entity] | None) -> None:
    """Fix the Doc's entities: components then use these, in this order, and group no mentions.

    None removes them.
    """
    if entities is None:
        _remove(doc, _GIVEN_ENTITIES)
    else:
        _write(doc, _GIVEN_ENTITIES, entities=_dump_entities(doc, entities))


def has_given_entities(doc: Doc) -> bool:
    return bool(_read(doc, _GIVEN_ENTITIES))


def get_given_entities(doc: Doc) -> tuple[Entity, ...] | None:
    """The entities from `set_entities`, or None if there was no such call."""
    records = _read(doc, _GIVEN_ENTITIES)
    return _load_all_entities(doc, records) if records else None


def get_entities(doc: Doc, name: str = DEFAULT_EXTENSION) -> tuple[Entity, ...]:
    """The Doc's entities, also those that are in no relation."""
    return _load_all_entities(doc, _read(doc, _RELATIONS + name) or _read(doc, _GIVEN_ENTITIES))


def has_relations(doc: Doc, name: str = DEFAULT_EXTENSION) -> bool:
    """Whether relations were ever set, which tells "none hold" from "never annotated"."""
    return bool(_read(doc, _RELATIONS + name))


def is_complete(doc: Doc, name: str = DEFAULT_EXTENSION) -> bool:
    """False if the relations were set as only some of those that hold."""
    return all(record.get("complete", True) for _, record in _read(doc, _RELATIONS + name))


def unscored_pairs(doc: Doc, name: str = DEFAULT_EXTENSION) -> int:
    """How many ordered pairs of entities lay too far apart for the component to score them."""
    return sum(record.get("unscored_pairs", 0) for _, record in _read(doc, _RELATIONS + name))


def set_relations(
    doc: Doc,
    relations: Iterable[Relation | _Stored] | None,
    name: str = DEFAULT_EXTENSION,
    *,
    entities: Iterable[Entity] | None = None,
    complete: bool = True,
    unscored_pairs: int = 0,
) -> None:
    """Replace the Doc's relations. None marks it as never annotated.

    `entities` are all those that the relations were chosen among; by default, the Doc's own.
    `complete=False` says that more facts may hold than these.
    """
    if relations is None:
        _remove(doc, _RELATIONS + name)
        return
    facts = [fact if isinstance(fact, Relation) else _from_json(doc, fact) for fact in relations]
    if entities is None:
        entities = get_given_entities(doc) or get_entities(doc, name)
    table = list(entities)
    rows = {entity: row for row, entity in enumerate(table)}

    def row_of(entity: Entity) -> int:
        if entity not in rows:
            rows[entity] = len(table)
            table.append(entity)
        return rows[entity]

    stored = [{**fact, "head": row_of(fact.head), "tail": row_of(fact.tail)} for fact in facts]
    records = _dump_entities(doc, table)
    notes = {"complete": bool(complete), "unscored_pairs": int(unscored_pairs)}
    _write(doc, _RELATIONS + name, entities=records, relations=stored, **notes)


def get_relations(doc: Doc, name: str = DEFAULT_EXTENSION) -> tuple[Relation, ...]:
    """The Doc's relations. Those with an argument whose text is no longer there are left out."""
    text = doc.text
    relations = []
    for shift, record in _read(doc, _RELATIONS + name):
        entities = [_load_entity(doc, text, shift, stored) for stored in record["entities"]]
        for stored in record["relations"]:
            head, tail = entities[stored["head"]], entities[stored["tail"]]
            if head is None or tail is None:
                continue
            places = [(at["start"] + shift, at["end"] + shift) for at in stored["evidence"]]
            evidence = [(start, end) for start, end in places if start >= 0 and end <= len(text)]
            relations.append(
                Relation(head, tail, stored["label"], score=stored["score"], evidence=evidence)
            )
    return tuple(relations)


def _from_json(doc: Doc, record: _Stored) -> Relation:
    """Read back what `Doc.to_json` wrote."""
    try:
        head, tail = (
            Entity.from_offsets(
                doc,
                [(at["start"], at["end"]) for at in side["mentions"]],
                label=side["label"],
                kb_id=side["kb_id"],
                text=side["text"],
            )
            for side in (record["head"], record["tail"])
        )
        evidence = [(at["start"], at["end"]) for at in record["evidence"]]
        return Relation(head, tail, record["label"], score=record["score"], evidence=evidence)
    except (KeyError, TypeError) as error:
        raise DocRelError(
            f"Expected a spacy_docrel.Relation, or one written by Doc.to_json, not {record!r}."
        ) from error


def _dump_entities(doc: Doc, entities: Iterable[Entity]) -> list[dict[str, Any]]:
    text = doc.text
    records = []
    for entity in entities:
        if any(text[at["start"] : at["end"]] != at["text"] for at in entity["mentions"]):
            raise DocRelError(f"{entity!r} belongs to another text. Make it from this Doc's Spans.")
        records.append(dict(entity))
    return records


def _load_entity(doc: Doc, text: str, shift: int, stored: _Stored) -> Entity | None:
    mentions = [
        {"start": at["start"] + shift, "end": at["end"] + shift, "text": at["text"]}
        for at in stored["mentions"]
        if at["start"] + shift >= 0 and text.startswith(at["text"], at["start"] + shift)
    ]
    return Entity.from_record(doc, {**stored, "mentions": mentions}) if mentions else None


def _load_all_entities(doc: Doc, records: list[tuple[int, _Stored]]) -> tuple[Entity, ...]:
    text = doc.text
    entities = (
        _load_entity(doc, text, shift, stored)
        for shift, record in records
        for stored in record["entities"]
    )
    return tuple(entity for entity in entities if entity is not None)


def _keys(doc: Doc, name: str) -> list[Any]:
    return [key for key in doc.user_data if isinstance(key, tuple) and key[:2] == ("._.", name)]


def _read(doc: Doc, name: str) -> list[tuple[int, _Stored]]:
    """The records of this name with their positions, in text order."""
    records = [(key[2], doc.user_data[key]) for key in sorted(_keys(doc, name))]
    for _, record in records:
        if record["version"] > FORMAT_VERSION:
            raise DocRelError(
                f"This Doc's relations are in format {record['version']}, and this release reads "
                f"up to {FORMAT_VERSION}. Upgrade spacy-docrel."
            )
    return records


def _remove(doc: Doc, name: str) -> None:
    for key in _keys(doc, name):
        del doc.user_data[key]


def _write(doc: Doc, name: str, **fields: Any) -> None:
    _remove(doc, name)
    key: Any = ("._.", name, 0, None)
    doc.user_data[key] = {"version": FORMAT_VERSION, **fields}
