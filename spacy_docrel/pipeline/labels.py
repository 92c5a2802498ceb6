"""The labels and entity types that a component knows, and which go with which."""

import warnings
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from thinc.api import Model

from ..annotation import Annotation, Entity, Schema, SchemaSource, common_type, read_schema
from ..errors import DocRelError
from ..ml import UNKNOWN_TYPE, add_type, select_labels

LabelData = dict[str, Any]
"""The lists `relations` and `entity_types`, and by label the `argument_types` of each side."""

_SIDES = ("head", "tail")


class Inventory:
    """Keeps its state in the component's `cfg`, and the model's sizes in step with it."""

    def __init__(self, name: str, cfg: dict[str, Any], model: Model) -> None:
        cfg.update(labels=[], label_names={}, entity_types=[], argument_types={}, schema={})
        self._name, self._cfg, self._model = name, cfg, model
        self._reported_types: set[str] = set()
        self._roles_basis: list[Any] = []
        self._roles_by_type: dict[str, np.ndarray] = {}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._cfg["labels"])

    @property
    def schema(self) -> Schema:
        return Schema(self._cfg["schema"])

    @property
    def data(self) -> LabelData:
        return {
            "relations": list(self.labels),
            "entity_types": list(self._cfg["entity_types"]),
            "argument_types": dict(self._cfg["argument_types"]),
        }

    def set_schema(self, source: SchemaSource) -> None:
        rules, names = read_schema(source, self._cfg["label_names"])
        self._cfg["schema"] = Schema(rules).rules
        # Labels that are already known take their new names.
        new = {self._readable(key): name for key, name in names.items()}
        labels = [new.get(label, label) for label in self.labels]
        if len(set(labels)) < len(labels):
            raise DocRelError("The schema gives one name to two labels that the model has learned.")
        types = {new.get(label, label): v for label, v in self._cfg["argument_types"].items()}
        names = {key: new.get(name, name) for key, name in names.items()}
        self._cfg.update(labels=labels, argument_types=types, label_names=names)

    def check_schema(self) -> None:
        schema = self.schema
        if unknown := sorted({*schema.rules, *schema.reverses} - {*self.labels}):
            warnings.warn(
                f"The schema names labels that {self._name!r} lacks: {', '.join(unknown)}.",
                stacklevel=3,
            )

    def add_label(self, label: str) -> int:
        if not (isinstance(label, str) and label):
            raise DocRelError(f"A label must be a non-empty string, not {label!r}.")
        label = self._readable(label)
        if label in self._cfg["labels"]:
            return 0
        self.select([*self.labels, label])
        return 1

    def select(self, labels: Sequence[str]) -> None:
        """Make these the labels. Those that were known keep what was learned about them."""
        old, types = self.labels, self._cfg["argument_types"]
        select_labels(self._model, old, labels)
        self._cfg["labels"] = list(labels)
        self._cfg["argument_types"] = {
            label: types.get(label, [[], []])
            for label in labels
            if label in types or label not in old
        }

    def learn_corpus(
        self, corpus: Iterable[Annotation], given: LabelData | list[str] | None, keeps_labels: bool
    ) -> None:
        """`given` is saved `data`, which stands for the corpus, or labels to have as well."""
        if isinstance(given, dict):
            data, labels = given, given["relations"]
        else:
            names, schema = self._cfg["label_names"], self.schema
            data = collect_label_data(schema.with_reverses(gold.renamed(names)) for gold in corpus)
            labels = [*(given or ()), *data["relations"]]
        if labels and not keeps_labels:
            # At once, since a new label starts the less likely, the more labels there are.
            self.select(list(dict.fromkeys(map(self._readable, labels))))
        for label in labels:
            self.add_label(label)
        if not (labels or (keeps_labels and self.labels)):
            raise DocRelError(
                "The training corpus lists no relations, so there is nothing to learn. Check that "
                "its records have facts, or name the labels with add_label."
            )
        self.learn(data)
        self.check_schema()

    def learn(self, data: LabelData) -> None:
        """Add what is new in a corpus."""
        for label in data["relations"]:
            self.add_label(label)
        for name in [name for name in data["entity_types"] if self._known_type(name) is None]:
            self._cfg["entity_types"].append(name)
            add_type(self._model)
        types = self._cfg["argument_types"]
        for label in map(self._readable, data["relations"]):
            if label not in data.get("argument_types", ()):
                types.pop(label, None)
            elif label in types:
                types[label] = [
                    sorted({*known, *(self._known_type(name) or name for name in seen)})
                    for known, seen in zip(types[label], data["argument_types"][label], strict=True)
                ]

    def type_number(self, entity_type: str) -> int:
        known = self._cfg["entity_types"]
        if name := self._known_type(entity_type):
            return UNKNOWN_TYPE + 1 + known.index(name)
        if known and entity_type not in self._reported_types:
            self._reported_types.add(entity_type)
            warnings.warn(
                f"{self._name!r} was trained on the entity types {', '.join(known)}. It reads "
                f"{entity_type!r} as untyped, and will find fewer facts for it.",
                stacklevel=2,
            )
        return UNKNOWN_TYPE

    def roles(self, entities: Sequence[Entity]) -> np.ndarray:
        """(2, E, R) whether each entity may be the head, and the tail, of each label."""
        basis = [self._cfg[key] for key in ("labels", "entity_types", "argument_types", "schema")]
        if basis != self._roles_basis:
            self._roles_basis, self._roles_by_type = deepcopy(basis), {}
        for name in {entity.label for entity in entities} - self._roles_by_type.keys():
            self._roles_by_type[name] = self._roles(name)
        return np.stack([self._roles_by_type[entity.label] for entity in entities], 1)

    def _roles(self, entity_type: str) -> np.ndarray:
        """The schema decides where it speaks. What was learned says nothing of unknown types."""
        schema, known = self.schema, self._known_type(entity_type)
        roles = np.ones((2, len(self.labels)), dtype=bool)
        for column, label in enumerate(self.labels):
            learned = self._cfg["argument_types"].get(label)
            for row, side in enumerate(_SIDES):
                if side in schema.rules.get(label, ()):
                    roles[row, column] = schema.fits(label, side, entity_type)
                elif known and learned and learned[row]:
                    roles[row, column] = known in learned[row]
        return roles

    def _known_type(self, entity_type: str) -> str | None:
        names = entity_type, common_type(entity_type)
        return next((name for name in names if name in self._cfg["entity_types"]), None)

    def _readable(self, label: str) -> str:
        return self._cfg["label_names"].get(label, label)


def collect_label_data(corpus: Iterable[Annotation]) -> LabelData:
    arguments: dict[str, tuple[set[str], set[str]]] = {}
    types: set[str] = set()
    for gold in corpus:
        types.update(entity.label for entity in gold.entities)
        for fact in gold.relations:
            heads, tails = arguments.setdefault(fact.label, (set(), set()))
            heads.add(fact.head.label)
            tails.add(fact.tail.label)
    return {
        "relations": sorted(arguments),
        "entity_types": sorted(types - {""}),
        "argument_types": {
            label: [sorted(side - {""}) for side in sides] for label, sides in arguments.items()
        },
    }
