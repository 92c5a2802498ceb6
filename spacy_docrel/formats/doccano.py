"""doccano's JSONL for sequence labelling, with or without relations."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import Field

from .base import Entry, Format, Reading
from .json_values import has_foreign_key, json_records
from .linked_spans import LinkedSpans
from .schema import DocumentRecord, Index, Name, Part, Tag


class _Span(Part):
    id: str
    start_offset: Index
    end_offset: Index
    label: Tag


class _Relation(Part):
    from_id: str
    to_id: str
    type: Name


class _Example(Part):
    text: str
    entities: list[Any] = Field(default_factory=list)
    relations: list[Any] | None = None


def read(reading: Reading) -> Iterator[Entry]:
    for place, parse in json_records(reading.path, reading.stream):
        with reading.record(place):
            yield place, _to_record(_Example.model_validate(parse()), place, reading)


def _to_record(example: _Example, place: str, reading: Reading) -> DocumentRecord:
    found = LinkedSpans(example.text, reading)
    for index, value in enumerate(example.entities):
        with reading.record(f"{place}, entities[{index}]"):
            span = _Span.model_validate(value)
            found.add_span(
                span.id, {"start": span.start_offset, "end": span.end_offset}, span.label
            )
    for index, value in enumerate(example.relations or ()):
        with reading.record(f"{place}, relations[{index}]"):
            fact = _Relation.model_validate(value)
            found.add_link(fact.from_id, fact.to_id, {"label": fact.type})
    return found.to_record(example.model_extra or {}, has_relations=example.relations is not None)


FORMAT = Format("doccano", (), read, recognises=partial(has_foreign_key, key="start_offset"))
