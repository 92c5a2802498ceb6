"""PubTator, as in CDR and BioRED: a title, an abstract, then a line for each mention and fact."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO

from spacy.tokens import Doc

from ..annotation import UNTYPED
from ..errors import DocRelError
from .base import Entry, Format, LineError, Reading, at_line
from .jsonl import to_record
from .kb_entities import LOCAL_ID, LinkedMention, entities_by_id, row_of, unless_never_annotated
from .lines import Line, line_records, opens_with
from .records import check_span
from .schema import DocumentRecord, RelationRecord, SpanRecord

_PASSAGE = re.compile(r"\s*(?P<id>[^\s|]+)\|(?P<kind>[ta])\|(?P<text>.*)", re.IGNORECASE)
_OFFSET = re.compile(r"\d{1,9}")
_BREAKS = re.compile(r"[\t\r\n]")


def read(reading: Reading) -> Iterator[Entry]:
    return unless_never_annotated(_read_all(reading), reading)


def _read_all(reading: Reading) -> Iterator[tuple[str, DocumentRecord]]:
    for lines in line_records(reading.stream, _starts_record):
        with reading.record(place := f"line {lines[0].number}"):
            yield place, _to_record(lines)


def _starts_record(line: Line, record: list[Line]) -> bool:
    """A title does. So does another id's line after a gap, lest it spoil the record before."""
    passage = _PASSAGE.match(line.text)
    if passage and passage["kind"].lower() == "t":
        return True
    if passage and len(record) == 1:
        return False
    is_apart = bool(passage) or line.number > record[-1].number + 1
    return is_apart and _doc_id(line) != _doc_id(record[0])


def _doc_id(line: Line) -> str:
    return re.split(r"[|\t]", line.text, maxsplit=1)[0].strip()


def _columns(line: Line) -> list[str]:
    return [column.strip() for column in line.text.strip().split("\t")]


def _is_fact(line: Line) -> bool:
    """A fact has its label where a mention has its start."""
    columns = _columns(line)
    return (
        len(columns) in (4, 5)
        and any(map(str.isalpha, columns[1]))
        and not _PASSAGE.match(line.text)
    )


def _to_record(lines: Sequence[Line]) -> DocumentRecord:
    doc_id = _doc_id(lines[0])
    text, annotations = _split_text(lines)
    mentions, facts = [], []
    for line in lines:
        has_id = "\t" in line.text or _PASSAGE.match(line.text)
        if has_id and _doc_id(line) != doc_id:
            cause = f"This line has the id {_doc_id(line)!r}, but is in the document {doc_id!r}."
            raise LineError(line.number, cause)
    for line in annotations:
        if _is_fact(line):
            facts.append(line)
        else:
            with at_line(line.number):
                mentions.append(_mention(line, text, title=lines[0]))
    arguments = {kb_id for line in facts for kb_id in _columns(line)[2:4]}
    entities, rows = entities_by_id(mentions, arguments)
    relations = [_relation(line, rows) for line in facts]
    return DocumentRecord(id=doc_id, text=text, entities=entities, relations=relations)


def _split_text(lines: Sequence[Line]) -> tuple[str, Sequence[Line]]:
    """The text, and the lines after it."""
    title = _PASSAGE.match(lines[0].text)
    if not title or title["kind"].lower() != "t":
        raise DocRelError(
            f"A document must start with its title, as ID|t|TITLE, not {lines[0].text!r:.60}."
        )
    abstract = _PASSAGE.match(lines[1].text) if len(lines) > 1 else None
    text = f"{title['text']} {abstract['text']}" if abstract and abstract["text"] else title["text"]
    return text, lines[2 if abstract else 1 :]


def _mention(line: Line, text: str, title: Line) -> LinkedMention:
    columns = _columns(line)
    if _PASSAGE.match(line.text):
        raise DocRelError("A document has one abstract, which must come right after its title.")
    if not 5 <= len(columns) <= 7:
        raise DocRelError(
            "Expected a mention (ID, start, end, text, type, KB id) or a relation (ID, label, "
            f"KB id, KB id) with tabs between the columns, not {line.text!r:.60}."
        )
    _, start, end, name, label, id_column, parts = [*columns, "", ""][:7]
    if not (_OFFSET.fullmatch(start) and _OFFSET.fullmatch(end)):
        raise DocRelError(
            f"A mention's offsets must be whole numbers, not {start!r:.20} and {end!r:.20}."
        )
    extra = {"parts": parts} if parts else {}
    span = SpanRecord(start=int(start), end=int(end), text=name, **extra)
    # build_doc checks it too, but cannot name the line.
    try:
        check_span("The mention", span, text)
    except DocRelError as error:
        if title.text[-1].isspace():
            raise DocRelError(f"{error} The title ends in a space, which offsets count.") from error
        raise
    return LinkedMention(span, label, id_column)


def _relation(line: Line, rows: dict[str | int, int]) -> RelationRecord:
    _, label, head, tail, *novelty = _columns(line)
    with at_line(line.number):
        ends = {"head": row_of(head, rows), "tail": row_of(tail, rows)}
    extra = {"novelty": novelty[0]} if novelty else {}
    return RelationRecord.model_validate({**ends, "label": label, **extra})


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    for number, doc in enumerate(docs, 1):
        lines = _to_lines(to_record(doc, extension), number)
        stream.write(
            "".join(f"{line}\n" for line in (*lines, "")).encode(errors="backslashreplace")
        )


def _to_lines(record: dict[str, Any], number: int) -> Iterator[str]:
    doc_id = re.sub(r"[\s|\ufeff]+", "_", record.get("id") or str(number))
    text = _BREAKS.sub(" ", record["text"])
    # The reader puts one space between the two, so the title must end at one.
    ends = (at["end"] for at in record.get("sentences", ()))
    end = next((end for end in ends if text[end:].startswith(" ") and text[end + 1 :]), len(text))
    yield from (f"{doc_id}|t|{text[:end]}", f"{doc_id}|a|{text[end + 1 :]}")
    entities = record.get("entities", ())
    ids = [entity["kb_id"] or f"{LOCAL_ID}{row}" for row, entity in enumerate(entities)]
    rows: list[tuple[Any, ...]] = [
        (at["start"], at["end"], text[at["start"] : at["end"]], entity["label"] or UNTYPED, kb_id)
        for entity, kb_id in zip(entities, ids, strict=True)
        for at in entity["mentions"]
    ]
    for fact in record.get("relations", ()):
        if not any(map(str.isalpha, fact["label"])):
            raise DocRelError(
                f"PubTator cannot hold the label {fact['label']!r}: it has no letter."
            )
        novelty = [fact["novelty"]] if "novelty" in fact else []
        rows.append((fact["label"], ids[fact["head"]], ids[fact["tail"]], *novelty))
    for row in rows:
        yield "\t".join([doc_id, *(_BREAKS.sub(" ", str(column)) for column in row)])


FORMAT = Format("pubtator", (".pubtator",), read, write, partial(opens_with, pattern=_PASSAGE))
