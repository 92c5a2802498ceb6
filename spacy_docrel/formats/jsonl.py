"""Our JSONL: one document a line, with character offsets."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from spacy.tokens import Doc

from ..annotation import Entity, Offsets, Relation, get_doc_id, is_complete, unscored_pairs
from .base import Entry, Format, Reading
from .contents import read_contents
from .extras import Extras
from .json_values import dump_json, json_records, starts_like_json
from .schema import DocumentRecord


def read(reading: Reading) -> Iterator[Entry]:
    for place, parse in json_records(reading.path, reading.stream):
        with reading.record(place):
            yield place, DocumentRecord.model_validate(parse())


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    for doc in docs:
        stream.write(dump_json(to_record(doc, extension)) + b"\n")
        stream.flush()


def to_record(doc: Doc, extension: str) -> dict[str, Any]:
    contents, extras = read_contents(doc, extension), Extras.load(doc)

    def spans(owner: Entity | Relation | None, places: Iterable[Offsets]) -> list[dict[str, Any]]:
        return [{"start": at[0], "end": at[1], **extras.get(owner, at)} for at in places]

    record: dict[str, Any] = {"text": doc.text}
    if (doc_id := get_doc_id(doc)) is not None:
        record = {"id": doc_id, **record}
    if contents.sentences is not None:
        record["sentences"] = spans(None, contents.sentences)
    if contents.entities is not None:
        record["entities"] = [
            {
                "text": entity.text,
                "label": entity.label,
                "kb_id": entity.kb_id,
                "mentions": spans(entity, entity.offsets),
                **extras.get(entity),
            }
            for entity in contents.entities
        ]
    if contents.relations is not None:
        record["relations"] = [
            {
                "head": head,
                "tail": tail,
                "label": relation.label,
                "score": relation.score,
                "evidence": spans(relation, relation.evidence_offsets),
                **extras.get(relation),
            }
            for head, tail, relation in contents.relations
        ]
    if not is_complete(doc, extension):
        record["all_relations_listed"] = False
    if unscored := unscored_pairs(doc, extension):
        record["unscored_pairs"] = unscored
    return {**record, **extras.get(None)}


FORMAT = Format("jsonl", (".jsonl", ".ndjson", ".json"), read, write, starts_like_json)
