"""Keeping the fields of a record that we do not know, so that they can be written again."""

import json
from collections.abc import Sequence
from typing import Any, Self

from spacy.tokens import Doc

from ..annotation import Entity, Offsets, Relation
from .schema import DocumentRecord, EntityRecord, Part, RelationRecord, SpanRecord

_KEY = "docrel/extras"


class Extras:
    """Unknown fields by what they describe, so that none moves to another entity or fact."""

    def __init__(self) -> None:
        self._fields: dict[str, dict[str, Any]] = {}

    @classmethod
    def load(cls, doc: Doc) -> Self:
        self = cls()
        self._fields = json.loads(doc.user_data.get(_KEY, "{}"))
        return self

    def store(self, doc: Doc) -> None:
        if self._fields:
            # As a string, since msgpack does not take every JSON value.
            doc.user_data[_KEY] = json.dumps(self._fields)

    def keep_document(self, record: DocumentRecord, sentences: Sequence[Offsets]) -> None:
        self._keep(None, record, record.sentences or (), sentences)

    def keep_entity(self, entity: Entity, record: EntityRecord, places: Sequence[Offsets]) -> None:
        self._keep(entity, record, record.mentions, places)

    def keep_relation(
        self, relation: Relation, record: RelationRecord, evidence: Sequence[Offsets]
    ) -> None:
        self._keep(relation, record, record.evidence, evidence)

    def get(self, owner: Entity | Relation | None, span: Offsets | None = None) -> dict[str, Any]:
        """The fields of an entity, a relation or the document (None), or of one of its spans."""
        return self._fields.get(_name(owner, span), {}) if self._fields else {}

    def _keep(
        self,
        owner: Entity | Relation | None,
        record: Part,
        spans: Sequence[SpanRecord],
        places: Sequence[Offsets],
    ) -> None:
        for part, place in [(record, None), *zip(spans, places, strict=True)]:
            if part.model_extra:
                self._fields[_name(owner, place)] = part.model_extra


def _name(owner: Entity | Relation | None, span: Offsets | None) -> str:
    return json.dumps([owner, span], sort_keys=True)
