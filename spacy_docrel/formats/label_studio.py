"""Label Studio's JSON: tasks whose results are labelled regions and relations between them."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, Literal

from pydantic import Field
from spacy.tokens import Doc

from ..errors import DocRelError
from .base import Entry, Format, Reading
from .json_values import has_foreign_key, json_records, starts_with_text_record, write_json_array
from .jsonl import to_record
from .linked_spans import LinkedSpans, links_of, mentions_of, other_fields
from .schema import DocumentRecord, Index, Name, Part, Tag

# The tool lets a relation go without a label, as in projects that have only one kind.
UNLABELLED = "related"


class _Value(Part):
    start: Index
    end: Index
    text: str | None = None
    labels: list[Tag] = Field(default_factory=list)


class _Meta(Part):
    kb_id: Tag = ""
    entity: int | None = None


class _Region(Part):
    id: str | None = None
    value: _Value
    meta: _Meta = _Meta()


class _Relation(Part):
    from_id: str
    to_id: str
    direction: Literal["right", "left", "bi"] = "right"
    labels: list[Name] = Field(default_factory=list)
    meta: dict[str, Any] = Field(default_factory=dict)


class _Annotation(Part):
    result: list[dict[str, Any]] = Field(default_factory=list)
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Part):
    id: str | None = None
    data: dict[str, Any]
    annotations: list[_Annotation] = Field(default_factory=list)
    # An export may list them by number only.
    predictions: list[_Annotation | int] = Field(default_factory=list)


def read(reading: Reading) -> Iterator[Entry]:
    for place, parse in json_records(reading.path, reading.stream):
        with reading.record(place):
            task = _Task.model_validate(parse())
            if task.annotations and all(done.was_cancelled for done in task.annotations):
                reading.report.count("Tasks left out, since they were skipped in the tool")
            else:
                yield place, _to_record(task, place, reading)


def _to_record(task: _Task, place: str, reading: Reading) -> DocumentRecord:
    fields = {"id": task.id, **task.data}
    texts = [key for key, value in task.data.items() if isinstance(value, str)]
    if "text" not in texts and len(texts) != 1:
        raise DocRelError(f"data must have a `text`, or one string only. It has {len(texts)}.")
    found = LinkedSpans(fields.pop("text" if "text" in texts else texts[0]), reading)
    chosen = _choose(task, reading)
    results = enumerate(chosen.result if chosen else ())
    for index, result in sorted(results, key=lambda row: row[1].get("type") == "relation"):
        with reading.record(f"{place}, result[{index}]"):
            if result.get("type") == "labels":
                _add_region(found, _Region.model_validate(result), index)
            elif result.get("type") == "relation":
                _add_relation(found, _Relation.model_validate(result))
            else:
                reading.report.count("Results left out, since they are no spans or relations")
    return found.to_record(fields, has_relations=chosen is not None)


def _choose(task: _Task, reading: Reading) -> _Annotation | None:
    """The ground truth, or else the last annotation, or else the last prediction."""
    done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    if not done:
        done = [found for found in task.predictions if isinstance(found, _Annotation)]
        reading.report.count("Tasks read from a prediction, having no annotation", bool(done))
    reading.report.count("Further annotations of a task left out", len(done[1:]))
    return max(reversed(done), key=lambda annotation: annotation.ground_truth, default=None)


def _add_region(found: LinkedSpans, region: _Region, index: int) -> None:
    label, *others = region.value.labels or [""]
    place = region.value.model_dump(include={"start", "end", "text"})
    # The tool writes a line break in a region's text as a backslash and an n.
    if place["text"] == found.text[place["start"] : place["end"]].replace("\n", "\\n"):
        del place["text"]
    place |= {"other_labels": others} if others else {}
    found.add_span(region.id or index, place, label, region.meta.kb_id, region.meta.entity)


def _add_relation(found: LinkedSpans, fact: _Relation) -> None:
    ahead, back = (fact.from_id, fact.to_id), (fact.to_id, fact.from_id)
    for head, tail in {"right": [ahead], "left": [back], "bi": [ahead, back]}[fact.direction]:
        for label in fact.labels or [UNLABELLED]:
            found.add_link(head, tail, {**fact.meta, "label": label})
    found.reading.report.count(f"Relations without a label, named {UNLABELLED!r}", not fact.labels)


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    write_json_array((_to_task(to_record(doc, extension)) for doc in docs), stream)


def _to_task(record: dict[str, Any]) -> dict[str, Any]:
    mentions, text = mentions_of(record), record["text"]
    result: list[dict[str, Any]] = [
        {
            "id": f"m{mention.number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {
                "start": start,
                "end": end,
                "text": text[start:end],
                "labels": [mention.label],
            },
            "meta": {"entity": mention.entity_number, "kb_id": mention.entity["kb_id"]},
        }
        for mention in mentions
        for start, end in [(mention.span["start"], mention.span["end"])]
    ]
    result += [
        {
            "type": "relation",
            "from_id": f"m{head.number}",
            "to_id": f"m{tail.number}",
            "direction": "right",
            "labels": [fields.pop("label")],
            "meta": fields,
        }
        for head, tail, fields in links_of(record, mentions)
    ]
    predictions = [{"result": result}] if "entities" in record else []
    return {"data": {"text": text, **other_fields(record)}, "predictions": predictions}


def _recognises(head: bytes) -> bool:
    has_keys = has_foreign_key(head, "data") and has_foreign_key(head, "annotations|predictions")
    return has_keys and not starts_with_text_record(head)


FORMAT = Format("label-studio", (), read, write, _recognises)
