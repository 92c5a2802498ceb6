"""SemEval-2010 task 8: a numbered sentence with two tagged nouns, a label and a comment."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ..errors import DocRelError
from .base import Entry, Format, Reading, at_line
from .lines import Line, line_records, opens_with
from .schema import DocumentRecord

_SENTENCE = re.compile(r"\s*(?P<id>\d+)\s+(?P<text>\S.*)")
_TAG = re.compile(r"(</?e[12]>)", re.IGNORECASE)
_TAGGED_SENTENCE = re.compile(rf"\s*\d+\s.*{_TAG.pattern}", re.IGNORECASE)
_LABEL = re.compile(r"(?P<name>[^()]+)\(\s*e(?P<head>[12])\s*,\s*e(?P<tail>[12])\s*\)", re.I)
_COMMENT = re.compile(r"\s*comment\s*(:|$)(?P<text>.*)", re.IGNORECASE)
# The task's own labels, which are scored only in their usual case. Others stay as they are.
_TASK_LABEL = re.compile(
    "Other|Cause-Effect|Component-Whole|Content-Container|Entity-Destination|Entity-Origin|"
    "Instrument-Agency|Member-Collection|Message-Topic|Product-Producer",
    re.IGNORECASE,
)


def read(reading: Reading) -> Iterator[Entry]:
    for lines in line_records(reading.stream, _starts_record):
        with reading.record(place := f"line {lines[0].number}"):
            yield place, _to_record(lines)


def _starts_record(line: Line, record: list[Line]) -> bool:
    """A sentence does, even if it has lost its number or its tags. A comment may quote tags."""
    is_sentence = _SENTENCE.match(line.text) or _TAG.search(line.text)
    return bool(is_sentence) and not _COMMENT.match(line.text)


def _to_record(lines: Sequence[Line]) -> DocumentRecord:
    record, comments = _sentence(lines[0].text), []
    for line in lines[1:]:
        with at_line(line.number):
            if comment := _COMMENT.match(line.text):
                comments.append(comment["text"].strip())
                continue
            relations = _relations(line.text.strip())
            if "relations" in record:
                raise DocRelError("This is a second label, and a sentence has only one.")
            record["relations"] = relations
    if any(comments):
        record["comment"] = "\n".join(filter(None, comments))
    return DocumentRecord.model_validate(record)


def _sentence(line: str) -> dict[str, Any]:
    sentence = _SENTENCE.match(line.rstrip())
    if not sentence:
        raise DocRelError(
            f"A record must start with a number, a tab and a sentence, not {line!r:.60}."
        )
    tagged = sentence["text"]
    if tagged.startswith('"') and tagged.endswith('"'):
        tagged = tagged[1:-1]
    text, *rest = _TAG.split(tagged)
    places = {}
    for tag, following in zip(map(str.lower, rest[::2]), rest[1::2], strict=True):
        if tag in places:
            raise DocRelError(f"The sentence has the tag {tag} more than once.")
        places[tag] = len(text)
        text += following
    entities = [{"mentions": [_tagged_span(name, places, text)]} for name in ("e1", "e2")]
    whole = {"start": len(text) - len(text.lstrip()), "end": len(text.rstrip())}
    return {"id": sentence["id"], "text": text, "sentences": [whole], "entities": entities}


def _tagged_span(name: str, places: dict[str, int], text: str) -> dict[str, int]:
    opening, closing = f"<{name}>", f"</{name}>"
    for tag in (opening, closing):
        if tag not in places:
            raise DocRelError(f"The sentence lacks the tag {tag}.")
    start, end = places[opening], places[closing]
    if end < start:
        raise DocRelError(f"The sentence has {closing} before {opening}.")
    if not text[start:end].strip():
        raise DocRelError(f"The sentence has no text between {opening} and {closing}.")
    return {"start": start, "end": end}


def _relations(line: str) -> list[dict[str, Any]]:
    label = _LABEL.fullmatch(line)
    name = label["name"].strip() if label else line
    name = name.title() if _TASK_LABEL.fullmatch(name) else name
    if name == "Other":
        return []
    if not label or label["head"] == label["tail"]:
        raise DocRelError(
            f"Expected Other, a label that ends in (e1,e2) or (e2,e1), or a line that "
            f"starts with 'Comment:', not {line!r:.60}."
        )
    return [{"head": int(label["head"]) - 1, "tail": int(label["tail"]) - 1, "label": name}]


FORMAT = Format("semeval", (), read, recognises=partial(opens_with, pattern=_TAGGED_SENTENCE))
