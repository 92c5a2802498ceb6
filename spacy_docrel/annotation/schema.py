"""What is known about each relation label: its arguments' types, its inverse and its name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import srsly
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from ..errors import DocRelError
from .gold import Annotation
from .objects import Entity, Relation
from .types import common_type

_Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Types = Annotated[list[_Label], Field(min_length=1)]

type SchemaSource = Mapping[str, Mapping[str, Any]] | str | Path


class LabelRules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: _Label | None = None
    head: _Types | None = None
    tail: _Types | None = None
    symmetric: bool = False
    inverse: _Label | None = None


class Schema:
    """`rules` by label, in the form in which they are saved: under the labels' readable names."""

    def __init__(self, rules: Mapping[str, Mapping[str, Any]]) -> None:
        self.rules = rules
        self.reverses: dict[str, str] = {}
        """For each label that has one, the label that holds from tail to head."""
        for label, known in rules.items():
            reverses = [label] * known.get("symmetric", False)
            for reverse in [*reverses, *filter(None, [known.get("inverse")])]:
                self._pair(label, reverse)
                self._pair(reverse, label)

    def _pair(self, label: str, reverse: str) -> None:
        if self.reverses.setdefault(label, reverse) != reverse:
            raise DocRelError(
                f"The schema makes both {self.reverses[label]!r} and {reverse!r} the reverse of "
                f"{label!r}. Give a label one inverse, or make it symmetric."
            )

    def with_reverses(self, annotation: Annotation) -> Annotation:
        """The facts, and those that they imply from tail to head."""
        implied = (
            Relation.from_record(
                fact.doc,
                {**fact, "head": fact.tail, "tail": fact.head, "label": self.reverses[fact.label]},
            )
            for fact in annotation.relations
            if fact.label in self.reverses
        )
        facts: dict[tuple[Entity, Entity, str], Relation] = {}
        for fact in (*annotation.relations, *implied):
            facts.setdefault((fact.head, fact.tail, fact.label), fact)
        return replace(annotation, relations=tuple(facts.values()))

    def normalized(self, annotation: Annotation) -> Annotation:
        """The facts as a component states them: with inverses, and a symmetric one only once."""
        if not self.reverses:
            return annotation
        relations = tuple(
            fact
            for fact in self.with_reverses(annotation).relations
            if self.reverses.get(fact.label) != fact.label
            or self.rank(fact.label, fact.head) <= self.rank(fact.label, fact.tail)
        )
        return replace(annotation, relations=relations)

    def fits(self, label: str, side: str, entity_type: str) -> bool:
        """Whether an entity of this type may be the label's "head" or "tail"."""
        types = self.rules.get(label, {}).get(side)
        return types is None or entity_type in types or common_type(entity_type) in types

    def rank(self, label: str, entity: Entity) -> tuple[Any, ...]:
        """The lower is the head of a symmetric fact: the one whose type fits, or the earlier."""
        roles = not self.fits(label, "head", entity.label), self.fits(label, "tail", entity.label)
        return roles, entity.offsets, entity.label, entity.kb_id, entity.get("repeat", 0)


def read_schema(
    source: SchemaSource, names: Mapping[str, str]
) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """A user's schema as rules to save, and `names` with the readable names that it adds."""
    where = "the schema" if isinstance(source, Mapping) else f"the schema {source}"
    if not isinstance(source, Mapping):
        source = _read_json(source, "the schema")
    try:
        given = TypeAdapter(dict[_Label, LabelRules]).validate_python(source)
    except ValidationError as error:
        first = error.errors()[0]
        raise DocRelError(
            f"In {where}, at {'.'.join(map(str, first['loc'])) or 'the top'}: {first['msg']}. "
            f"Each label takes an object with any of {', '.join(LabelRules.model_fields)}."
        ) from error
    names = {**names, **{label: known.name for label, known in given.items() if known.name}}
    rules = {}
    for label, known in given.items():
        saved = known.model_dump(exclude={"name"}, exclude_defaults=True)
        if known.inverse:
            saved["inverse"] = names.get(known.inverse, known.inverse)
        rules[names.get(label, label)] = saved
    return rules, names


def read_label_names(source: Mapping[str, str] | str | Path | None) -> dict[str, str]:
    """Readable names by corpus label, given as such or as the path of a JSON file."""
    if isinstance(source, Mapping):
        return dict(source)
    if not source:
        return {}
    names = _read_json(source, "label names from")
    if not (isinstance(names, dict) and all(isinstance(n, str) and n for n in names.values())):
        raise DocRelError(f'{source} must hold one JSON object, such as {{"P17": "country"}}.')
    return names


def _read_json(path: str | Path, what: str) -> Any:
    try:
        return srsly.json_loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DocRelError(f"Cannot read {what} {path}: {error}") from error
