"""BioC, as XML or JSON.

The `bioc` package is not used: it fails on BioRED's JSON, and cannot be told to refuse entities.
"""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from pydantic import Field

from ..errors import DocRelError
from .base import Entry, Format, Reading
from .files import input_name
from .json_values import has_foreign_key, json_records, starts_like_json, starts_with_text_record
from .kb_entities import LinkedMention, entities_by_id, row_of, unless_never_annotated
from .records import check_span, covering
from .schema import DocumentRecord, Index, Part, RelationRecord, SpanRecord

_ID_KEYS = ("identifier", "mesh", "concept_id", "ncbi gene", "ncbi_gene")
_LABEL_KEYS = ("type", "relation", "relation type")
_ARGUMENT_KEYS = (("entity1", "entity2"), ("role1", "role2"), ("gene1", "gene2"))
# The text between two passages is filled with spaces.
_LONGEST_GAP = 10_000


class _Located(Part):
    infons: dict[str, str | None] = Field(default_factory=dict)

    def infon(self, keys: tuple[str, ...]) -> str:
        found = {key.lower(): value for key, value in self.infons.items()}
        return next(filter(None, map(found.get, keys)), "").strip()


class _Location(Part):
    offset: Index
    length: Index


class _Annotation(_Located):
    id: str = ""
    text: str | None = None
    locations: list[_Location] = Field(min_length=1)


class _Node(Part):
    refid: str


class _Relation(_Located):
    id: str = ""
    nodes: list[_Node] = Field(default_factory=list)


class _Passage(_Located):
    """Also a document, whose parts are passages, and a sentence."""

    id: str | None = None
    offset: Index = 0
    text: str = ""
    passages: list[_Passage] = Field(default_factory=list)
    sentences: list[_Passage] = Field(default_factory=list)
    annotations: list[_Annotation] = Field(default_factory=list)
    relations: list[_Relation] = Field(default_factory=list)

    def walk(self) -> Iterator[_Passage]:
        yield self
        for part in (*self.passages, *self.sentences):
            yield from part.walk()


def read(reading: Reading) -> Iterator[Entry]:
    return unless_never_annotated(_read_all(reading), reading)


def _read_all(reading: Reading) -> Iterator[tuple[str, DocumentRecord]]:
    values = _from_json if starts_like_json(reading.stream.peek()) else _from_xml
    for number, value in enumerate(values(reading), 1):
        with reading.record(place := f"document {number}"):
            yield place, _to_record(_Passage.model_validate(value))


def _from_json(reading: Reading) -> Iterator[Any]:
    for place, parse in json_records(reading.path, reading.stream):
        with reading.record(place):
            value = parse()
            inner = isinstance(value, dict) and value.get("documents", value.get("PubTator3"))
            yield from inner if isinstance(inner, list) else [value]


def _from_xml(reading: Reading) -> Iterator[Any]:
    name = input_name(reading.path)
    # XML allows nothing before its declaration, but people leave blank lines there.
    head = reading.stream.peek()
    reading.stream.read(len(head) - len(head.lstrip()))
    try:
        for _, element in iterparse(reading.stream):
            if element.tag == "document":
                yield _as_json(element)
                element.clear()
    except ParseError as error:
        raise DocRelError(f"{name} is not well-formed XML: {error}.") from error
    except DefusedXmlException as error:
        raise DocRelError(
            f"{name} declares XML entities, which are never expanded. Remove them."
        ) from error
    except DocRelError:
        raise
    except (LookupError, ValueError) as error:
        raise DocRelError(f"{name} cannot be decoded: {error}. Save it as UTF-8.") from error


def _as_json(element: Element, depth: int = 4) -> dict[str, Any]:
    """BioC's JSON has the plural of each tag that can repeat."""
    value: dict[str, Any] = dict(element.attrib)
    for child in element:
        if child.tag == "infon":
            value.setdefault("infons", {})[child.get("key", "")] = child.text
        elif child.tag in ("id", "offset", "text"):
            value[child.tag] = child.text
        elif depth:
            value.setdefault(f"{child.tag}s", []).append(_as_json(child, depth - 1))
    return value


def _to_record(document: _Passage) -> DocumentRecord:
    parts, text = list(document.walk()), _join(document)
    annotations = [annotation for part in parts for annotation in part.annotations]
    mentions = [_mention(annotation, text) for annotation in annotations]
    facts = [fact for part in parts for fact in part.relations]
    known = {mention.id_column for mention in mentions}
    ends = [_arguments(fact, known) for fact in facts]
    entities, rows = entities_by_id(mentions, {kb_id for pair in ends for kb_id in pair})
    by_id = {annotation.id: rows[number] for number, annotation in enumerate(annotations)}
    relations = [_relation(*fact, rows, by_id) for fact in zip(facts, ends, strict=True)]
    sentences = [
        SpanRecord(start=sentence.offset, end=sentence.offset + len(sentence.text))
        for part in parts
        for sentence in part.sentences
        if sentence.text.strip()
    ]
    return DocumentRecord(
        id=document.id,
        text=text,
        sentences=sentences or None,
        entities=entities,
        relations=relations,
    )


def _join(document: _Passage) -> str:
    parts = (
        part
        for passage in document.passages
        for part in ([passage] if passage.text else passage.sentences)
    )
    pieces, end = [], 0
    for part in sorted((part for part in parts if part.text), key=lambda part: part.offset):
        if not 0 <= part.offset - end <= _LONGEST_GAP:
            raise DocRelError(
                f"A passage starts at {part.offset}, but the one before ends at {end}."
            )
        pieces += [" " * (part.offset - end), part.text]
        end = part.offset + len(part.text)
    return "".join(pieces)


def _mention(annotation: _Annotation, text: str) -> LinkedMention:
    fragments = [{"start": at.offset, "end": at.offset + at.length} for at in annotation.locations]
    # The text of a discontinuous mention is not its characters.
    name = annotation.text if len(fragments) == 1 else None
    span = SpanRecord.model_validate({**covering(fragments), "text": name})
    check_span(f"The annotation {annotation.id!r}", span, text)
    return LinkedMention(span, annotation.infon(("type",)), annotation.infon(_ID_KEYS))


def _arguments(fact: _Relation, known: set[str]) -> list[str]:
    """The KB ids in its infons. Where they have no usual keys, the keys are types, as in CDR."""
    for keys in _ARGUMENT_KEYS:
        if all(values := [fact.infon((key,)) for key in keys]):
            # PubTator 3 writes a role as TYPE|ID.
            return [
                v.partition("|")[2] if keys[0] == "role1" and v not in known else v for v in values
            ]
    infons = fact.infons.items() if not fact.nodes else ()
    return [(value or "").strip() for key, value in infons if key.lower() not in _LABEL_KEYS]


def _relation(
    fact: _Relation, kb_ids: list[str], rows: dict[str | int, int], by_id: dict[str, int]
) -> RelationRecord:
    if unknown := [node.refid for node in fact.nodes if not kb_ids and node.refid not in by_id]:
        raise DocRelError(
            f"The relation {fact.id!r} refers to {unknown[0]!r}, which is no annotation."
        )
    label = fact.infon(_LABEL_KEYS)
    if len(kb_ids or fact.nodes) != 2 or not label:
        raise DocRelError(f"The relation {fact.id!r} must have a type and two arguments.")
    head, tail = [row_of(kb_id, rows) for kb_id in kb_ids] or [by_id[n.refid] for n in fact.nodes]
    extra = {"novelty": novelty} if (novelty := fact.infon(("novel",))) else {}
    return RelationRecord.model_validate({"head": head, "tail": tail, "label": label, **extra})


def _recognises(head: bytes) -> bool:
    is_json = has_foreign_key(head, "passages") and has_foreign_key(head, "offset")
    is_xml = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"<collection" in head
    return is_xml or (is_json and not starts_with_text_record(head))


FORMAT = Format("bioc", (".bioc",), read, recognises=_recognises)
