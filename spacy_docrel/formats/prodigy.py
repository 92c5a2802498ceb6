"""Prodigy's tasks, as its `rel.manual` recipe reads and exports them."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, BinaryIO

from pydantic import Field
from spacy.tokens import Doc

from ..annotation import covering_span
from ..errors import DocRelError
from .base import Entry, Format, Reading
from .json_values import dump_json, has_foreign_key, json_records
from .jsonl import to_record
from .linked_spans import LinkedSpans, Mention, links_of, mentions_of, other_fields
from .schema import DocumentRecord, Index, Name, Part, Tag


class _Span(Part):
    start: Index
    end: Index
    text: str | None = None
    label: Tag = ""
    kb_id: Tag = ""
    token_end: Index | None = None
    entity: int | None = None


class _Relation(Part):
    label: Name
    head: Index | None = None
    child: Index | None = None
    head_span: _Span | None = None
    child_span: _Span | None = None


class _Task(Part):
    text: str
    spans: list[Any] = Field(default_factory=list)
    relations: list[Any] | None = None
    answer: str = "accept"
    tokens: Any = None


def read(reading: Reading) -> Iterator[Entry]:
    for place, parse in json_records(reading.path, reading.stream):
        with reading.record(place):
            task = _Task.model_validate(parse())
            if task.answer.lower() == "accept":
                yield place, _to_record(task, place, reading)
            else:
                reading.report.count("Tasks left out, since they were rejected or ignored")


def _to_record(task: _Task, place: str, reading: Reading) -> DocumentRecord:
    found = LinkedSpans(task.text, reading)
    by_last_token: dict[int | None, _Span] = {}
    by_characters: dict[tuple[int, int], _Span] = {}

    def add(span: _Span) -> None:
        if _key(span) in found:
            reading.report.count("Spans left out, since they repeat another")
            return
        at = span.model_dump(include={"start", "end", "text"})
        found.add_span(_key(span), at, span.label, span.kb_id, span.entity)
        by_last_token[span.token_end] = by_characters[span.start, span.end] = span

    def argument(name: str, span: _Span | None, token: int | None) -> Hashable:
        if span is None:
            span = None if token is None else by_last_token.get(token)
        elif _key(span) not in found and (span.start, span.end) in by_characters:
            span = by_characters[span.start, span.end]
        elif _key(span) not in found and span.label:
            add(span)
        if span is None or _key(span) not in found:
            raise DocRelError(f"Its {name} is no labelled span. Label it, or remove the relation.")
        return _key(span)

    for index, value in enumerate(task.spans):
        with reading.record(f"{place}, spans[{index}]"):
            add(_Span.model_validate(value))
    for index, value in enumerate(task.relations or ()):
        with reading.record(f"{place}, relations[{index}]"):
            fact = _Relation.model_validate(value)
            head = argument("head", fact.head_span, fact.head)
            tail = argument("child", fact.child_span, fact.child)
            own = {key: value for key, value in (fact.model_extra or {}).items() if key != "color"}
            found.add_link(head, tail, {**own, "label": fact.label})
    # Stale hashes would make Prodigy pass over a task as one that is done.
    fields = {k: v for k, v in (task.model_extra or {}).items() if not k.startswith("_")}
    return found.to_record(fields, has_relations=task.relations is not None)


def _key(span: _Span) -> Hashable:
    return span.start, span.end, span.label, span.entity


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    for doc in docs:
        stream.write(dump_json(_to_task(doc, to_record(doc, extension))) + b"\n")


def _to_task(doc: Doc, record: dict[str, Any]) -> dict[str, Any]:
    mentions = mentions_of(record)
    spans = [_to_span(doc, mention) for mention in mentions]
    tokens = [
        {
            "text": t.text,
            "start": t.idx,
            "end": t.idx + len(t),
            "id": t.i,
            "ws": bool(t.whitespace_),
        }
        for t in doc
    ]
    task = {"text": record["text"], **other_fields(record), "tokens": tokens, "spans": spans}
    if "relations" in record:
        task["relations"] = [
            {
                "head": spans[head.number]["token_end"],
                "child": spans[tail.number]["token_end"],
                "head_span": spans[head.number],
                "child_span": spans[tail.number],
                **fields,
            }
            for head, tail, fields in links_of(record, mentions)
        ]
    return task


def _to_span(doc: Doc, mention: Mention) -> dict[str, Any]:
    start, end = mention.span["start"], mention.span["end"]
    tokens = covering_span(doc, (start, end))
    return {
        "start": start,
        "end": end,
        "token_start": tokens.start,
        "token_end": tokens.end - 1,
        "label": mention.label,
        "kb_id": mention.entity["kb_id"],
        "entity": mention.entity_number,
    }


def _recognises(head: bytes) -> bool:
    has_spans = has_foreign_key(head, "spans") and has_foreign_key(head, "tokens|answer|relations")
    return has_spans or has_foreign_key(head, "head_span")


FORMAT = Format("prodigy", (), read, write, _recognises)
