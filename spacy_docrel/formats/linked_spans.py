"""What annotation tools have in common: labelled spans, and links from one span to another."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from ..annotation import UNTYPED, name_key
from ..errors import DocRelError
from .base import Reading
from .records import check_span
from .schema import DocumentRecord, EntityRecord, RelationRecord, SpanRecord

type Fields = dict[str, Any]


@dataclass
class _Span:
    place: SpanRecord
    label: str
    kb_id: str
    entity: Hashable  # equal for spans that the file says are one entity; None if it does not say


@dataclass
class LinkedSpans:
    """Collects one document's annotations. A bad one can be skipped without losing the others."""

    text: str
    reading: Reading
    _spans: dict[Hashable, _Span] = field(default_factory=dict)
    _links: list[tuple[Hashable, Hashable, Fields]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._faults_before = len(self.reading.report.skipped)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._spans

    def add_span(
        self, key: Hashable, place: Fields, label: str, kb_id: str = "", entity: Hashable = None
    ) -> None:
        span = SpanRecord.model_validate(place)
        check_span("The span", span, self.text)
        if key in self._spans:
            raise DocRelError(f"Another span has the id {key!r} too.")
        self._spans[key] = _Span(span, "" if label == UNTYPED else label, kb_id, entity)

    def add_link(self, head: Hashable, tail: Hashable, fields: Fields) -> None:
        """Without `evidence` among its fields, the two spans are the evidence."""
        for key in (head, tail):
            if key not in self._spans:
                raise DocRelError(f"The relation has the argument {key!r}, which is no valid span.")
        places = (self._spans[key].place for key in (head, tail))
        fields = {"evidence": [{"start": at.start, "end": at.end} for at in places], **fields}
        RelationRecord.model_validate({**fields, "head": 0, "tail": 0})
        self._links.append((head, tail, fields))

    def to_record(self, fields: Mapping[str, Any], has_relations: bool = True) -> DocumentRecord:
        """`fields` are the document's others, such as its id."""
        groups = self._group()
        rows = {key: row for row, keys in enumerate(groups) for key in keys}
        self.reading.report.count(
            "Spans merged into an entity with others", len(rows) - len(groups)
        )
        relations = [{**own, "head": rows[h], "tail": rows[t]} for h, t, own in self._links]
        is_whole = len(self.reading.report.skipped) == self._faults_before
        return DocumentRecord.model_validate(
            {
                **fields,
                "text": self.text,
                "entities": list(map(self._entity, groups)) if groups or has_relations else None,
                "relations": relations if has_relations else None,
                **({} if is_whole else {"all_relations_listed": False}),
            }
        )

    def _entity(self, keys: list[Hashable]) -> EntityRecord:
        spans = [self._spans[key] for key in keys]
        return EntityRecord(
            label=Counter(span.label for span in spans).most_common(1)[0][0],
            kb_id=max(span.kb_id for span in spans),
            mentions=[span.place for span in spans],
        )

    def _group(self) -> list[list[Hashable]]:
        """As the file says, then by KB id, then by name and type, as in prediction.

        A name does not join two spans that are linked, since an entity has no facts with itself.
        """
        linked = defaultdict(set)
        for head, tail, _ in self._links:
            linked[head].add(tail)
            linked[tail].add(head)
        groups: dict[Hashable, set[Hashable]] = defaultdict(set)
        by_name: dict[Hashable, list[Hashable]] = defaultdict(list)
        for key, span in sorted(self._spans.items(), key=lambda row: _own_group(row[1]) is None):
            named = by_name[
                name_key(self.text[span.place.start : span.place.end], span.label), span.label
            ]
            free = (group for group in named if groups[group].isdisjoint(linked[key]))
            group = _own_group(span) or next(free, ("span", key))
            if group not in named:
                named.append(group)
            groups[group].add(key)
        order = {key: number for number, key in enumerate(self._spans)}
        members = (sorted(keys, key=order.__getitem__) for keys in groups.values())
        return sorted(members, key=lambda keys: order[keys[0]])


def _own_group(span: _Span) -> Hashable:
    if span.entity is not None:
        return "entity", span.entity
    return ("kb_id", span.kb_id) if span.kb_id else None


class Mention(NamedTuple):
    """A span to write. They are numbered entity by entity."""

    number: int
    span: Fields
    entity_number: int
    entity: Fields

    @property
    def label(self) -> str:
        return self.entity["label"] or UNTYPED


def mentions_of(record: Fields) -> list[Mention]:
    entities = enumerate(record.get("entities", ()))
    spans = ((span, row, entity) for row, entity in entities for span in entity["mentions"])
    return [Mention(number, *span) for number, span in enumerate(spans)]


def links_of(record: Fields, mentions: list[Mention]) -> Iterator[tuple[Mention, Mention, Fields]]:
    """Each fact links the closest two mentions, of those in its evidence if there are any."""
    by_entity = defaultdict(list)
    for mention in mentions:
        by_entity[mention.entity_number].append(mention)
    for fact in record.get("relations", ()):
        sides = (_in_evidence(by_entity[fact[side]], fact) for side in ("head", "tail"))
        head, tail = min(product(*sides), key=lambda ends: _distance(*ends))
        yield head, tail, {key: value for key, value in fact.items() if key not in ("head", "tail")}


def _in_evidence(mentions: list[Mention], fact: Fields) -> list[Mention]:
    def is_inside(span: Fields) -> bool:
        return any(at["start"] <= span["start"] < at["end"] for at in fact["evidence"])

    return [mention for mention in mentions if is_inside(mention.span)] or mentions


def _distance(first: Mention, second: Mention) -> tuple[bool, int]:
    return first is second, abs(first.span["start"] - second.span["start"])


def other_fields(record: Fields) -> Fields:
    """What a tool's format has no place of its own for."""
    return {k: v for k, v in record.items() if k not in ("text", "entities", "relations")}
