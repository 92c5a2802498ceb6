"""PubTator, as in CDR and BioRED: a title, an abstract, then a line for each mention and fact."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from ..annotation import NO_KB_ID
from ..errors import DocRelError
from .base import Entry, Format, LineError, Reading, at_line
from .lines import Line, line_records, opens_with
from .records import check_span
from .schema import DocumentRecord, EntityRecord, RelationRecord, SpanRecord

_PASSAGE = re.compile(r"\s*(?P<id>[^\s|]+)\|(?P<kind>[ta])\|(?P<text>.*)", re.IGNORECASE)
# tmVar writes one variant as "p|SUB|V|600|E", with a sequence type of one letter or none.
_VARIANT_ID = re.compile(r"(tmvar:)?[a-z]?\|[a-z]{2}.*\|", re.IGNORECASE)
_VARIANT_TYPE = re.compile("variant|mutation", re.IGNORECASE)


class _Mention(NamedTuple):
    span: SpanRecord
    label: str
    id_column: str


def read(reading: Reading) -> Iterator[Entry]:
    records = line_records(reading.stream, _starts_record)
    # Only the rest of the file can tell "has none" from "never annotated".
    ahead, has_mentions, has_facts = [], False, False
    for lines in records:
        ahead.append(lines)
        has_facts = any(map(_is_fact, lines))
        has_mentions |= any("\t" in line.text and not _PASSAGE.match(line.text) for line in lines)
        if has_facts:
            break
    for lines in chain(ahead, records):
        with reading.record(place := f"line {lines[0].number}"):
            record = _to_record(lines)
            if not has_mentions:
                record.entities = None
            if not has_facts:
                record.relations = None
            yield place, record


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
    entities = _entities(mentions, {kb_id for line in facts for kb_id in _columns(line)[2:4]})
    rows = {entity.kb_id: row for row, entity in enumerate(entities) if entity.kb_id}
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


def _mention(line: Line, text: str, title: Line) -> _Mention:
    columns = _columns(line)
    if _PASSAGE.match(line.text):
        raise DocRelError("A document has one abstract, which must come right after its title.")
    if not 5 <= len(columns) <= 7:
        raise DocRelError(
            "Expected a mention (ID, start, end, text, type, KB id) or a relation (ID, label, "
            f"KB id, KB id) with tabs between the columns, not {line.text!r:.60}."
        )
    _, start, end, name, label, id_column, parts = [*columns, "", ""][:7]
    if not (start.isdecimal() and end.isdecimal()):
        raise DocRelError(f"A mention's offsets must be whole numbers, not {start!r} and {end!r}.")
    extra = {"parts": parts} if parts else {}
    span = SpanRecord(start=int(start), end=int(end), text=name, **extra)
    # build_doc checks it too, but cannot name the line.
    try:
        check_span("The mention", span, text)
    except DocRelError as error:
        if title.text[-1].isspace():
            raise DocRelError(f"{error} The title ends in a space, which offsets count.") from error
        raise
    return _Mention(span, label, id_column)


def _entities(mentions: Sequence[_Mention], arguments: set[str]) -> list[EntityRecord]:
    """One entity a KB id, and one for each mention without an id."""
    named = arguments | {mention.id_column for mention in mentions}
    groups: dict[str | int, list[_Mention]] = defaultdict(list)
    for index, mention in enumerate(mentions):
        ids = _split_ids(mention)
        if len(ids) > 1 and mention.id_column in arguments:
            # BioRED has facts about a whole composite. Parts that nothing else names would be
            # its twins without the fact.
            ids = [mention.id_column, *(part for part in ids if part in named)]
        keys: Sequence[str | int] = ids or (index,)
        for key in keys:
            groups[key].append(mention)
    return [
        EntityRecord(
            label=Counter(mention.label for mention in group).most_common(1)[0][0],
            kb_id=key if isinstance(key, str) else "",
            mentions=[mention.span for mention in group],
        )
        for key, group in groups.items()
    ]


def _split_ids(mention: _Mention) -> list[str]:
    is_variant = _VARIANT_TYPE.search(mention.label) or _VARIANT_ID.match(mention.id_column)
    parts = map(str.strip, re.split("," if is_variant else "[,|]", mention.id_column))
    return [part for part in dict.fromkeys(parts) if part not in NO_KB_ID]


def _relation(line: Line, rows: dict[str, int]) -> RelationRecord:
    _, label, head, tail, *novelty = _columns(line)
    for kb_id in (head, tail):
        if kb_id not in rows:
            cause = "stands for no id" if kb_id in NO_KB_ID else "no mention in this document has"
            raise LineError(line.number, f"The relation has the argument {kb_id!r}, which {cause}.")
    extra = {"novelty": novelty[0]} if novelty else {}
    return RelationRecord.model_validate(
        {"head": rows[head], "tail": rows[tail], "label": label, **extra}
    )


FORMAT = Format("pubtator", (".pubtator",), read, recognises=partial(opens_with, pattern=_PASSAGE))
