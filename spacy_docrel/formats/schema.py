"""A document as plain values with character offsets: our JSONL, and every reader's first step."""

import unicodedata
from functools import partial
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from ..errors import DocRelError

RECORD_VERSION = 1
# Python's own limit depends on the caller, so a record could be read and then not be written.
DEEPEST_FIELD = 100

Index = Annotated[int, Field(ge=0)]
# Labels and ids that look alike must be alike, or a model learns two where there is one.
_COMPOSED = AfterValidator(partial(unicodedata.normalize, "NFC"))
Tag = Annotated[str, StringConstraints(strip_whitespace=True), _COMPOSED]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), _COMPOSED]


class Part(BaseModel):
    """Keeps fields that it does not know, and reads null in one that it knows as absent."""

    # A bound on strings makes pydantic refuse half a surrogate pair, which spaCy cannot hold.
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, str_min_length=0)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, value: Any) -> Any:
        if not isinstance(value, dict) or None not in value.values():
            return value
        return {k: v for k, v in value.items() if v is not None or k not in cls.model_fields}

    def model_post_init(self, _: Any) -> None:
        for name, value in (self.model_extra or {}).items():
            if _is_deeper(value, DEEPEST_FIELD):
                raise DocRelError(f"The field {name!r} is nested over {DEEPEST_FIELD} deep")


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in inner)


class SpanRecord(Part):
    start: Index
    end: Index
    text: str | None = None


class EntityRecord(Part):
    text: str = ""
    label: Tag = ""
    kb_id: Tag = ""
    mentions: Annotated[list[SpanRecord], Field(min_length=1)]


class RelationRecord(Part):
    head: Index
    tail: Index
    label: Name
    score: Annotated[float, Field(ge=0, le=1)] = 1.0
    evidence: list[SpanRecord] = Field(default_factory=list)


class DocumentRecord(Part):
    version: int = RECORD_VERSION
    id: str | None = None
    text: str
    sentences: list[SpanRecord] | None = None
    entities: list[EntityRecord] | None = None
    relations: list[RelationRecord] | None = None
    all_relations_listed: bool = True
    unscored_pairs: Index = 0

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version > RECORD_VERSION:
            raise ValueError(f"This release reads up to {RECORD_VERSION}. Upgrade spacy-docrel")
        return version


def check_index(name: str, index: int, count: int, things: str) -> None:
    if index >= count:
        raise DocRelError(f"{name} is {index}, but the {things} number {count}, counted from 0.")
