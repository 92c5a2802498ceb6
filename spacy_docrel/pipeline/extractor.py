"""The trainable component behind every factory."""

import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from ..annotation import (
    Annotation,
    Entity,
    MentionSource,
    Offsets,
    Relation,
    common_type,
    describe,
    get_entities,
    get_relations,
    read_gold,
    register_extension,
    set_relations,
)
from ..errors import DocRelError
from ..features import (
    DocFeatures,
    featurize,
    has_parse,
    make_targets,
    read_parse,
    sentence_offsets,
)
from ..ml import Loss, PairScores, RelationModel
from .decoding import decode
from .evaluation import score_end_to_end, score_with_gold_entities
from .examples import Gold, parsed_side, read_example
from .graphs import ArcWeight, InducedGraph, read_arc_weights, read_induced_graph
from .labels import collect_label_data, read_label_names
from .parsing import check_annotating_parsers

COMMIT_THRESHOLD = "docrel.commit_threshold.v1"

# Type 0 is for tokens outside entities, and the learned types follow these two.
_UNKNOWN_TYPE = 1
# One call of the model ends with the document that takes it past this many tokens and pairs.
_BATCH_BUDGET = 16_384


class RelationExtractor(TrainablePipe):
    """Scores every ordered pair of a document's entities and writes `doc._.relations`."""

    def __init__(
        self,
        vocab: Vocab,
        model: RelationModel,
        name: str = "relation_extractor",
        *,
        loss: Loss,
        threshold: float | None,
        mentions: MentionSource,
        extension: str,
        max_pair_sentences: int,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.loss = loss
        self.threshold = threshold
        self.mentions = mentions
        self.extension = extension
        self.max_pair_sentences = max_pair_sentences
        # Only what is learned: a saved `cfg` would override settings given to spacy.load.
        self.cfg: dict[str, Any] = {
            "labels": [],
            "label_names": {},
            "entity_types": [],
            "tuned_threshold": 0.5,
        }
        self._best_threshold: float | None = None
        self._reported_types: set[str] = set()
        register_extension(extension)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_names(self) -> dict[str, str]:
        """The name under which each of the corpus's labels is predicted, where they differ."""
        return dict(self.cfg["label_names"])

    @property
    def label_data(self) -> dict[str, list[str]]:
        """What `spacy init labels` saves and `initialize` takes as `labels`."""
        return {"relations": list(self.labels), "entity_types": list(self.cfg["entity_types"])}

    @property
    def threshold(self) -> float:
        """The lowest score that is kept. Set it to None for the one tuned in training."""
        return self.cfg["tuned_threshold"] if self._threshold is None else self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None and not 0 <= float(value) <= 1:
            raise DocRelError(f"The threshold must be from 0 to 1, or null, not {value}.")
        self._threshold = None if value is None else float(value)

    @property
    def reads_parse(self) -> bool:
        """Whether the model needs a dependency parse on each Doc."""
        return self.model.attrs["reads_parse"]

    @property
    def is_resizable(self) -> bool:
        return True

    def add_label(self, label: str) -> int:
        """Add a label, also to a trained model. Returns 1, or 0 if it was there."""
        if not (isinstance(label, str) and label):
            raise DocRelError(f"A label must be a non-empty string, not {label!r}.")
        label = self.cfg["label_names"].get(label, label)
        if label in self.cfg["labels"]:
            return 0
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label)
        self.model.attrs["add_label"](self.model)
        return 1

    def predict(self, docs: Iterable[Doc]) -> list[Annotation | None]:
        """Each Doc's entities and relations, without changing it."""
        docs = list(docs)
        skipped = [not self._has_input(doc) and _inside_evaluate() for doc in docs]
        ready = [doc for doc, skip in zip(docs, skipped, strict=True) if not skip]
        entities = [self.mentions.entities(doc) for doc in ready]
        features = map(self._featurize, ready, entities, map(sentence_offsets, ready))
        found = (
            Annotation(doc, among, self._decode(scores, among))
            for doc, among, scores in zip(ready, entities, self._run(features), strict=True)
        )
        return [None if skip else next(found) for skip in skipped]

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[Annotation | None]) -> None:
        """Replace each Doc's relations with those from `predict`."""
        if not register_extension(self.extension):
            raise DocRelError(
                f"Another package has registered doc._.{self.extension}. Give this component "
                'another name for its results, with config={"extension": "docrel"}.'
            )
        for doc, found in zip(docs, scores, strict=True):
            if found is not None:
                set_relations(doc, found.relations, self.extension, entities=found.entities)

    def induced_graph(self, doc: Doc, block: int = -1) -> InducedGraph:
        """The graph that a block of LSR induces. It is empty for fewer than two entities."""
        return read_induced_graph(*self._rerun(doc, "docrel-lsr", "LSR induces a graph"), block)

    def arc_weights(self, relation: Relation) -> list[ArcWeight]:
        """The weight that each layer of A-GCN gives each arc in the graph of this fact."""
        scores, entities = self._rerun(relation.doc, "docrel-agcn", "A-GCN weighs arcs")
        if relation.label not in self.labels or not {relation.head, relation.tail} <= {*entities}:
            raise DocRelError(f"{relation!r} has an entity or a label that {self.name!r} lacks.")
        head, tail = entities.index(relation.head), entities.index(relation.tail)
        return read_arc_weights(scores, head, tail, self.labels.index(relation.label))

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the references' entities and facts. Labels not seen before are added."""
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, "RelationExtractor.update")
        if not any(len(example.predicted) for example in examples):
            return losses
        golds = self._read(examples)
        # A sourced component is never initialized, so this is where it meets a new corpus.
        for label in collect_label_data(gold.annotation for gold in golds)["relations"]:
            self.add_label(label)
        set_dropout_rate(self.model, drop)
        scores, backprop = self.model.begin_update(list(self._gold_features(examples, golds)))
        loss, d_scores = self._loss(golds, scores)
        backprop(d_scores)
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    def get_loss(
        self, examples: Iterable[Example], scores: Sequence[PairScores]
    ) -> tuple[float, list[PairScores]]:
        """The mean loss of a pair, and the gradient of the sum, for `get_scores(examples)`."""
        return self._loss(self._read(examples), scores)

    def get_scores(self, examples: Iterable[Example]) -> list[PairScores]:
        """The model's output for every pair of the references' entities."""
        examples = list(examples)
        return list(self._run(self._gold_features(examples, self._read(examples))))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: dict[str, list[str]] | list[str] | None = None,
        label_names: dict[str, str] | str | Path | None = None,
    ) -> None:
        """Learn the labels and entity types, fetch the encoder and set the first weights.

        `labels` is `label_data`, or a list of relation labels to have besides the corpus's.
        `label_names` maps the corpus's labels to those to predict, or is a JSON file that does.
        """
        validate_get_examples(get_examples, "RelationExtractor.initialize")
        if nlp is not None and self.reads_parse:
            check_annotating_parsers(nlp)
        self.cfg["label_names"] = read_label_names(label_names)
        if not isinstance(labels, dict):
            corpus = (read_gold(example.reference, self.mentions) for example in get_examples())
            found = collect_label_data(corpus)
            labels = {**found, "relations": [*(labels or ()), *found["relations"]]}
        names = self.cfg["label_names"]
        for label in labels["relations"]:
            self.add_label(names.get(label, label))
        if not self.labels:
            raise DocRelError(
                "The training corpus lists no relations, so there is nothing to learn. Check that "
                "its records have facts, or name the labels with add_label."
            )
        self.cfg["entity_types"] = list(labels["entity_types"])
        self.model.attrs["type_count"] = _UNKNOWN_TYPE + 1 + len(self.cfg["entity_types"])
        docs = (example.predicted for example in get_examples() if len(example.predicted))
        sample: list[Any] = list(islice(docs, 10))
        self.model.initialize(X=sample)
        if nlp is not None and not nlp.config["training"]["before_to_disk"]:
            nlp.config["training"]["before_to_disk"] = {"@callbacks": COMMIT_THRESHOLD}

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score with the references' entities and, apart, what is on the predicted Docs.

        The best threshold is only noted, for `commit_threshold`.
        """
        examples = list(examples)
        validate_examples(examples, "RelationExtractor.score")
        golds = self._read(examples)
        annotations = [gold.annotation for gold in golds]
        outputs = self._run(self._gold_features(examples, golds))
        scores = score_with_gold_entities(
            zip(annotations, outputs, strict=True), self.loss, self.labels, self.threshold
        )
        self._best_threshold = scores["rel_tuned_threshold"]
        docs = [example.predicted for example in examples]
        predictions = (
            Annotation(doc, get_entities(doc, self.extension), get_relations(doc, self.extension))
            for doc in docs
        )
        pairs = zip(annotations, predictions, strict=True)
        return scores | score_end_to_end(pairs if all(map(self._has_input, docs)) else None)

    def commit_threshold(self) -> None:
        """Make the best threshold of the last evaluation the tuned one."""
        if self._best_threshold is not None:
            self.cfg["tuned_threshold"] = self._best_threshold

    def _has_input(self, doc: Doc) -> bool:
        return (
            self.mentions.is_annotated(doc)
            and doc.has_annotation("SENT_START")
            and (has_parse(doc) or not self.reads_parse)
        )

    def _rerun(self, doc: Doc, model: str, ability: str) -> tuple[PairScores, Sequence[Entity]]:
        if self.model.name != model:
            raise DocRelError(f"Only {ability}, and {self.name!r} has the model {self.model.name}.")
        entities = self.mentions.entities(doc)
        return next(self._run([self._featurize(doc, entities, sentence_offsets(doc))])), entities

    def _decode(self, scores: PairScores, entities: Sequence[Entity]) -> tuple[Relation, ...]:
        fact_scores = self.loss.probabilities(scores)
        return decode(scores, fact_scores, entities, self.labels, self.threshold)

    def _read(self, examples: Iterable[Example]) -> list[Gold]:
        return [read_example(eg, self.mentions, self.cfg["label_names"]) for eg in examples]

    def _gold_features(
        self, examples: Sequence[Example], golds: Sequence[Gold]
    ) -> Iterator[DocFeatures]:
        for example, gold in zip(examples, golds, strict=True):
            parsed = parsed_side(example) if self.reads_parse else None
            entities = gold.annotation.entities
            yield self._featurize(example.predicted, entities, gold.sentences, parsed)

    def _featurize(
        self,
        doc: Doc,
        entities: Sequence[Entity],
        sentences: Sequence[Offsets],
        parsed: Doc | None = None,
    ) -> DocFeatures:
        work = len(entities) * (len(entities) - 1) * len(sentences)
        if work > self.max_pair_sentences:
            raise DocRelError(
                f"The document {describe(doc)} has {len(entities):,} entities in "
                f"{len(sentences):,} sentences. Pairs times sentences is {work:,}, and "
                f"max_pair_sentences is {self.max_pair_sentences:,}. Split it, or raise that limit."
            )
        types = [self._type_number(entity.label) for entity in entities]
        features = featurize(doc, entities, types, sentences)
        if self.reads_parse:
            features.parse = read_parse(doc if parsed is None else parsed)
        return features

    def _type_number(self, label: str) -> int:
        known = self.cfg["entity_types"]
        for name in (label, common_type(label)):
            if name in known:
                return _UNKNOWN_TYPE + 1 + known.index(name)
        if known and label not in self._reported_types:
            self._reported_types.add(label)
            warnings.warn(
                f"{self.name!r} was trained on the entity types {', '.join(known)}. It reads "
                f"{label!r} as untyped, and will find fewer facts for it.",
                stacklevel=2,
            )
        return _UNKNOWN_TYPE

    def _run(self, documents: Iterable[DocFeatures]) -> Iterator[PairScores]:
        """Predict in batches of bounded size, whatever `nlp.batch_size` is."""
        batch, size = [], 0
        for features in documents:
            batch.append(features)
            size += len(features.doc) + len(features.pairs)
            if size >= _BATCH_BUDGET:
                yield from self.model.predict(batch)
                batch, size = [], 0
        if batch:
            yield from self.model.predict(batch)

    def _loss(
        self, golds: Sequence[Gold], scores: Sequence[PairScores]
    ) -> tuple[float, list[PairScores]]:
        results = [
            self.loss(output, make_targets(output.features, gold.annotation, self.labels))
            for gold, output in zip(golds, scores, strict=True)
        ]
        pair_count = sum(len(output.logits) for output in scores)
        return sum(loss for loss, _ in results) / max(1, pair_count), [d for _, d in results]


def _inside_evaluate() -> bool:
    """Whether `nlp.evaluate` is running, which spaCy tells a component in no other way.

    It runs the pipeline on bare text, and one without a `ner` must still be able to train.
    """
    return any(
        frame.f_code is Language.evaluate.__code__ for frame, _ in traceback.walk_stack(None)
    )
