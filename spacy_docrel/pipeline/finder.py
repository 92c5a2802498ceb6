"""A trainable component that finds names and groups them, for the relation component to read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.scorer import PRFScore, get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model

from ..annotation import (
    COREF_PREFIX,
    UNTYPED,
    Entity,
    MentionSource,
    covering_span,
    has_given_entities,
)
from ..batching import batches
from ..errors import DocRelError
from ..ml import FinderModel, Mentions, select_labels
from .bases import take_over
from .examples import read_entities
from .trainable import NetworkPipe

_BATCH_TOKENS = 8192
# Tells our span groups from those of a coreference component, which must stay.
_OUR_CLUSTER = {"source": "docrel_entities"}


class EntityFinder(NetworkPipe):
    """Sets `doc.ents`, and a span group for each entity that has several mentions."""

    def __init__(self, vocab: Vocab, model: FinderModel, name: str, *, coref_prefix: str) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.mentions = MentionSource(coref_prefix=coref_prefix)
        self.cfg: dict[str, Any] = {"labels": []}

    def add_label(self, label: str) -> int:
        if label in self.labels:
            return 0
        self._select([*self.labels, label])
        return 1

    def predict(self, docs: Iterable[Doc]) -> list[Mentions | None]:
        """None for a Doc without words, and for one whose entities are given."""
        docs = list(docs)
        is_open = [_has_words(doc) and not has_given_entities(doc) for doc in docs]
        ready = (doc for doc, wanted in zip(docs, is_open, strict=True) if wanted)
        found = (
            mentions
            for batch in batches(ready, len, _BATCH_TOKENS)
            for mentions in self.model.predict([(doc, None) for doc in batch])
        )
        return [next(found) if wanted else None for wanted in is_open]

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[Mentions | None]) -> None:
        """As with spaCy's ner, entities that are on a Doc stay. Our clusters are replaced."""
        for doc, found in zip(docs, scores, strict=True):
            if has_given_entities(doc):
                continue
            spans = list(doc.ents)
            known = {(span.start, span.end): span for span in spans}
            taken = doc.to_array("ENT_TYPE") != 0
            clusters = defaultdict(list)
            rows = zip(found.spans.tolist(), found.entities.tolist(), strict=True) if found else ()
            for (start, end, label), entity in rows:
                if not taken[start:end].any():
                    known[start, end] = Span(doc, start, end, self.labels[label])
                    spans.append(known[start, end])
                if (start, end) in known:
                    clusters[entity].append(known[start, end])
            doc.set_ents(spans)
            self._set_clusters(doc, [cluster for cluster in clusters.values() if len(cluster) > 1])

    def _backprop(self, examples: list[Example]) -> float:
        batch = [(eg.predicted, self._gold(eg)) for eg in examples if _has_words(eg.predicted)]
        if not batch:
            return 0.0
        backprop: Callable = self.model.begin_update(list(batch))[1]
        return backprop(None)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        base: str | Path | None = None,
    ) -> None:
        """Learn the entity types, and fetch the encoder or take the weights of `base`."""
        validate_get_examples(get_examples, "EntityFinder.initialize")
        entities = (e for eg in get_examples() for e in self.mentions.entities(eg.reference))
        labels = sorted({entity.label or UNTYPED for entity in entities})
        if not labels:
            raise DocRelError("The training corpus has no entities, so there is nothing to learn.")
        if base:
            take_over(self, base)
        self._select(labels)
        if not base:
            self.model.initialize()

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The scores of a `ner`, and the F1 of entities that have exactly the right mentions."""
        examples, exact = list(examples), PRFScore()
        for example in examples:
            gold, found = read_entities(example, self.mentions), self._entities(example.predicted)
            exact.score_set({e.offsets for e in found}, {e.offsets for e in gold})
        return {**get_ner_prf(examples), "entities_f": exact.fscore}

    def _set_clusters(self, doc: Doc, clusters: list[list[Span]]) -> None:
        for key in [key for key, group in doc.spans.items() if group.attrs == _OUR_CLUSTER]:
            del doc.spans[key]
        keys = (f"{self.mentions.coref_prefix}_{number}" for number in count(1))
        free = (key for key in keys if key not in doc.spans)
        for key, spans in zip(free, clusters, strict=False):
            doc.spans[key] = SpanGroup(doc, name=key, attrs=dict(_OUR_CLUSTER), spans=spans)

    def _entities(self, doc: Doc) -> tuple[Entity, ...]:
        return self.mentions.entities(doc) if self.mentions.is_annotated(doc) else ()

    def _select(self, labels: list[str]) -> None:
        select_labels(self.model, self.labels, labels)
        self.cfg["labels"] = labels

    def _gold(self, example: Example) -> Mentions:
        """A mention inside a token counts as that token, and a shared one for its first entity."""
        rows: dict[tuple[int, int], tuple[int, int]] = {}
        for number, entity in enumerate(read_entities(example, self.mentions)):
            label = entity.label or UNTYPED
            self.add_label(label)
            for offsets in entity.offsets:
                span = covering_span(example.predicted, offsets)
                rows.setdefault((span.start, span.end), (self.labels.index(label), number))
        table = np.array([key + rows[key] for key in sorted(rows)], np.int64).reshape(-1, 4)
        return Mentions(table[:, :3], table[:, 3].copy())


def _has_words(doc: Doc) -> bool:
    return not doc.to_array("IS_SPACE").all()


@Language.factory(
    "docrel_entities",
    default_config={
        "model": {
            "@architectures": "docrel.SpanLinker.v1",
            "encoder": {"@architectures": "docrel.TransformerEncoder.v1", "markers": "inline"},
        },
        "coref_prefix": COREF_PREFIX,
    },
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_score_weights={
        "entities_f": 1.0,
        "ents_f": 0.0,
        "ents_p": None,
        "ents_r": None,
        "ents_per_type": None,
    },
)
def make_entity_finder(nlp: Language, name: str, model: Model, coref_prefix: str) -> EntityFinder:
    return EntityFinder(nlp.vocab, model, name, coref_prefix=coref_prefix)
