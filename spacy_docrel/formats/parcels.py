"""A document that is read but not yet tokenized, as bytes that can go to another process."""

import json
from typing import Literal, NamedTuple, Self

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..errors import DocRelError
from .base import ReadReport
from .records import build_doc, make_doc
from .schema import DocumentRecord


class Parcel(NamedTuple):
    place: str  # the file and the line, for messages
    kind: Literal["record", "doc", "text", "fault"]
    content: bytes

    @classmethod
    def of(cls, place: str, content: DocumentRecord | Doc | str) -> Self:
        if isinstance(content, Doc):
            return cls(place, "doc", DocBin(store_user_data=True, docs=[content]).to_bytes())
        if isinstance(content, str):
            return cls(place, "text", json.dumps(content).encode())
        return cls(place, "record", json.dumps(content.model_dump(exclude_defaults=True)).encode())

    @classmethod
    def of_fault(cls, message: str) -> Self:
        """Holds the place of a record that could not be read."""
        return cls("", "fault", json.dumps(message).encode())

    def open(self, nlp: Language, report: ReadReport) -> Doc:
        if self.kind == "doc":
            return next(DocBin(store_user_data=True).from_bytes(self.content).get_docs(nlp.vocab))
        value = json.loads(self.content)
        if self.kind == "fault":
            raise DocRelError(value)
        if self.kind == "text":
            return make_doc(nlp, value)
        return build_doc(DocumentRecord.model_validate(value), nlp, report)
