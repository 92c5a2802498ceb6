"""`Entity` and `Relation`.

Both are dicts of plain values underneath, because `Doc.to_json` takes nothing else from an
extension. They hold character offsets and make Spans on demand, so retokenizing cannot move them.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NoReturn, Self

from spacy.tokens import Doc, Span

from ..errors import DocRelError

type Offsets = tuple[int, int]
"""Start and end character in `doc.text`, the end exclusive."""


def covering_span(doc: Doc, offsets: Offsets, label: str = "", kb_id: str = "") -> Span:
    """The fewest tokens that hold these characters."""
    start, end = offsets
    span = doc.char_span(start, end, label, kb_id, alignment_mode="expand") if start >= 0 else None
    if span is None or not span.start_char <= start < end <= span.end_char:
        raise DocRelError(
            f"Characters {start} to {end} are empty, outside the text, or begin or end in the "
            "space between two tokens. Correct the offsets."
        )
    return span


def text_at(doc: Doc, offsets: Offsets) -> str:
    """`doc.text[start:end]`, without building the whole text."""
    span = covering_span(doc, offsets)
    return span.text[offsets[0] - span.start_char : offsets[1] - span.start_char]


def _offsets_of(place: Span | Offsets) -> Offsets:
    start, end = (place.start_char, place.end_char) if isinstance(place, Span) else place
    return int(start), int(end)


class _Record(dict[str, Any]):
    """A read-only dict that belongs to a Doc."""

    doc: Doc

    @classmethod
    def from_record(cls, doc: Doc, record: dict[str, Any]) -> Self:
        """Wrap values that are already known to fit `doc`."""
        self = cls.__new__(cls)
        dict.update(self, record)
        self.doc = doc
        return self

    def __setitem__(self, key: str, value: Any) -> NoReturn:
        raise TypeError(f"{type(self).__name__} is read-only: make a new one and assign that.")

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_record, (self.doc, dict(self))


class Entity(_Record):
    """Something that a document names once or several times.

    `label` defaults to the mentions' commonest, `kb_id` to their first, and `text` to the longest.
    """

    def __init__(
        self, mentions: Iterable[Span], *, label: str = "", kb_id: str = "", text: str = ""
    ) -> None:
        spans = list(mentions)
        if not spans:
            raise DocRelError("An entity needs at least one mention.")
        self.doc = spans[0].doc
        if any(span.doc is not self.doc for span in spans):
            raise DocRelError("All mentions of an entity must be Spans of one Doc.")
        labels = Counter(span.label_ for span in spans if span.label_)
        label = label or max(labels, key=labels.__getitem__, default="")
        kb_id = kb_id or next((span.kb_id_ for span in spans if span.kb_id_), "")
        self.update(self.from_offsets(self.doc, spans, label=label, kb_id=kb_id, text=text))

    @classmethod
    def from_offsets(
        cls,
        doc: Doc,
        mentions: Iterable[Span | Offsets],
        *,
        label: str = "",
        kb_id: str = "",
        text: str = "",
    ) -> Self:
        """An entity from character offsets, which may lie inside a token."""
        places = sorted(set(map(_offsets_of, mentions)))
        if not places:
            raise DocRelError("An entity needs at least one mention.")
        names = [text_at(doc, place) for place in places]
        records = [
            {"start": start, "end": end, "text": name}
            for (start, end), name in zip(places, names, strict=True)
        ]
        text = text or max(names, key=len)
        return cls.from_record(
            doc, {"text": text, "label": label, "kb_id": kb_id, "mentions": records}
        )

    @property
    def text(self) -> str:
        """The entity's best name."""
        return self["text"]

    @property
    def label(self) -> str:
        return self["label"]

    @property
    def kb_id(self) -> str:
        return self["kb_id"]

    @cached_property
    def offsets(self) -> tuple[Offsets, ...]:
        """The exact characters of each mention, in text order."""
        return tuple((mention["start"], mention["end"]) for mention in self["mentions"])

    @property
    def names(self) -> tuple[str, ...]:
        """The exact text of each mention, in text order."""
        return tuple(mention["text"] for mention in self["mentions"])

    @property
    def mentions(self) -> tuple[Span, ...]:
        """The mentions in text order. One that lies inside a token is widened to that token."""
        return tuple(covering_span(self.doc, at, self.label, self.kb_id) for at in self.offsets)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash((self.offsets, self.label, self.kb_id))

    def __repr__(self) -> str:
        return f"Entity({self.text!r}, {self.label!r})"


class Relation(_Record):
    """A fact: `label` holds from `head` to `tail`. Evidence is given as Spans or as offsets."""

    def __init__(
        self,
        head: Entity,
        tail: Entity,
        label: str,
        *,
        score: float = 1.0,
        evidence: Iterable[Span | Offsets] = (),
    ) -> None:
        if not (isinstance(head, Entity) and isinstance(tail, Entity) and head.doc is tail.doc):
            raise DocRelError(
                "The head and tail of a relation must be entities of one Doc. "
                "Make one from a Span with Entity([span])."
            )
        if not (isinstance(label, str) and label):
            raise DocRelError(f"A relation's label must be a non-empty string, not {label!r}.")
        if not 0 <= score <= 1:
            raise DocRelError(f"A relation's score must be from 0 to 1, not {score}.")
        self.doc = head.doc
        places = dict.fromkeys(map(_offsets_of, evidence))
        self.update(
            head=head,
            tail=tail,
            label=label,
            score=float(score),
            evidence=[{"start": start, "end": end} for start, end in places],
        )

    @property
    def head(self) -> Entity:
        return self["head"]

    @property
    def tail(self) -> Entity:
        return self["tail"]

    @property
    def label(self) -> str:
        return self["label"]

    @property
    def score(self) -> float:
        return self["score"]

    @property
    def evidence_offsets(self) -> tuple[Offsets, ...]:
        return tuple((place["start"], place["end"]) for place in self["evidence"])

    @property
    def evidence(self) -> tuple[Span, ...]:
        """The sentences that support the fact, best first."""
        return tuple(covering_span(self.doc, at) for at in self.evidence_offsets)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash((self.head, self.tail, self.label))

    def __repr__(self) -> str:
        return f"Relation({self.head.text!r}, {self.label!r}, {self.tail.text!r}, {self.score:.2f})"
