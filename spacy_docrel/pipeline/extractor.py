"""The trainable component behind every factory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab

from ..annotation import (
    Annotation,
    Entity,
    MentionSource,
    Relation,
    Schema,
    SchemaSource,
    get_entities,
    get_relations,
    read_gold,
    read_label_names,
    register_extension,
    set_relations,
)
from ..batching import batches
from ..errors import DocRelError
from ..features import has_parse, make_targets, sentence_offsets
from ..ml import Loss, PairScores, RelationModel, SegmentedDoc
from .bases import take_over
from .decisions import UNTUNED, Decider, checked_share, inside_evaluate
from .evaluation import score_end_to_end, score_with_gold_entities
from .examples import Gold, parsed_side, read_example
from .graphs import ArcWeight, InducedGraph, only_graph, read_arc_weights, read_induced_graph
from .labels import Inventory, LabelData, collect_label_data
from .parsing import check_annotating_parsers
from .reading import DEFAULT_REACH, Reader
from .trainable import NetworkPipe

COMMIT_THRESHOLD = "docrel.commit_threshold.v1"

# One call of the model ends with the document that takes it past this many tokens.
_BATCH_TOKENS = 32_768


class RelationExtractor(NetworkPipe):
    """Scores the ordered pairs of a document's entities and writes `doc._.relations`."""

    def __init__(
        self,
        vocab: Vocab,
        model: RelationModel,
        name: str = "relation_extractor",
        *,
        loss: Loss,
        threshold: float | None,
        target_precision: float | None,
        mentions: MentionSource,
        extension: str,
        max_pair_sentences: int,
        reach: int = DEFAULT_REACH,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.loss = loss
        self.mentions = mentions
        self.extension = extension
        # Only what is learned: a saved `cfg` would override settings given to spacy.load.
        self.cfg: dict[str, Any] = {}
        self._inventory = Inventory(name, self.cfg, model)
        self._decider = Decider(self.cfg, self._inventory, loss)
        self._reader = Reader(model, self._inventory, reach, max_pair_sentences)
        self._last_tuning: dict[str, Any] = {}
        if threshold is not None and target_precision is not None:
            raise DocRelError("Set either threshold or target_precision, and the other to null.")
        self._decider.fixed_threshold = checked_share("threshold", threshold)
        self._decider.target_precision = checked_share("target_precision", target_precision)
        register_extension(extension)

    @property
    def label_names(self) -> dict[str, str]:
        """The name under which each of the corpus's labels is predicted, where they differ."""
        return dict(self.cfg["label_names"])

    @property
    def label_data(self) -> LabelData:
        """What `spacy init labels` saves and `initialize` takes as `labels`."""
        return self._inventory.data

    @property
    def schema(self) -> Schema:
        return self._inventory.schema

    @property
    def threshold(self) -> float:
        """The lowest score that is kept. Set it to None for the one tuned in training."""
        return self._decider.threshold()

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        self._decider.fixed_threshold = checked_share("threshold", value)
        self._decider.target_precision = None

    @property
    def target_precision(self) -> float | None:
        """If set, the threshold is the lowest that gave this precision on dev."""
        return self._decider.target_precision

    @target_precision.setter
    def target_precision(self, value: float | None) -> None:
        self._decider.target_precision = checked_share("target_precision", value)
        self._decider.fixed_threshold = None

    @property
    def reads_parse(self) -> bool:
        """Whether the model needs a dependency parse on each Doc."""
        return self.model.attrs["reads_parse"]

    @property
    def is_resizable(self) -> bool:
        return True

    def add_label(self, label: str) -> int:
        """Add a label, also to a trained model. Returns 1, or 0 if it was there."""
        return self._inventory.add_label(label)

    def set_schema(self, schema: SchemaSource) -> None:
        """Replace the schema, which is a dict or the path of a JSON file."""
        self._inventory.set_schema(schema)
        self._inventory.check_schema()

    def predict(self, docs: Iterable[Doc]) -> list[Annotation | None]:
        """Each Doc's entities and relations, without changing it."""
        docs = list(docs)
        skipped = [not self._has_input(doc) and inside_evaluate() for doc in docs]
        ready = [doc for doc, skip in zip(docs, skipped, strict=True) if not skip]
        entities = [self.mentions.entities(doc) for doc in ready]
        documents = list(
            map(self._reader.read, ready, entities, map(sentence_offsets, ready), strict=True)
        )
        outputs = self._run(self._sieved(documents, entities, tuning=False))
        found = map(self._annotation, documents, entities, outputs, strict=True)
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
                set_relations(
                    doc,
                    found.relations,
                    self.extension,
                    entities=found.entities,
                    unscored_pairs=found.unscored_pairs,
                )

    def induced_graph(self, doc: Doc, block: int = -1) -> InducedGraph:
        """The graph that a block of LSR induces. It is empty for fewer than two entities."""
        return only_graph(self.induced_graphs(doc, block))

    def induced_graphs(self, doc: Doc, block: int = -1) -> list[InducedGraph]:
        """One for each section of the document."""
        document, entities = self._reread(doc, "docrel-lsr", "LSR induces a graph")
        parts = next(self._run([document])).parts
        return [read_induced_graph(part, entities, block) for part in parts]

    def arc_weights(self, relation: Relation) -> list[ArcWeight]:
        """The weight that each layer of A-GCN gives each arc in the graph of this fact."""
        return self.all_arc_weights([relation])[0]

    def all_arc_weights(self, relations: Sequence[Relation]) -> list[list[ArcWeight]]:
        """The same for several facts of one Doc, with one run of the model."""
        if not relations:
            return []
        document, entities = self._reread(relations[0].doc, "docrel-agcn", "A-GCN weighs arcs")
        numbers = {entity: number for number, entity in enumerate(entities)}
        for fact in relations:
            if fact.label not in self.labels or not {fact.head, fact.tail} <= numbers.keys():
                raise DocRelError(f"{fact!r} has an entity or a label that {self.name!r} lacks.")
        facts = [(numbers[f.head], numbers[f.tail], self.labels.index(f.label)) for f in relations]
        return read_arc_weights(next(self._run([document])).parts, facts)

    def _backprop(self, examples: list[Example]) -> float:
        golds = self._read(examples)
        # A sourced component is never initialized, so this is where it meets a new corpus.
        facts = (self.schema.with_reverses(gold.annotation) for gold in golds)
        self._inventory.learn(collect_label_data(facts))
        scores, backprop = self.model.begin_update(list(self._gold_features(examples, golds)))
        loss, d_scores = self._loss(golds, scores)
        backprop(d_scores)
        return loss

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
        labels: LabelData | list[str] | None = None,
        label_names: dict[str, str] | str | Path | None = None,
        label_schema: dict[str, dict[str, Any]] | str | Path | None = None,
        base: str | Path | None = None,
    ) -> None:
        """Learn the labels and entity types, and set the first weights. See docs/api.md."""
        validate_get_examples(get_examples, "RelationExtractor.initialize")
        if nlp is not None and self.reads_parse:
            check_annotating_parsers(nlp)
        if base:
            take_over(self, base)
            self.cfg.update(UNTUNED)
        self.cfg["label_names"] |= read_label_names(label_names)
        if label_schema:
            self._inventory.set_schema(label_schema)
        corpus = (read_gold(example.reference, self.mentions) for example in get_examples())
        self._inventory.learn_corpus(corpus, labels, keeps_labels=not base)
        if not base:
            docs = (example.predicted for example in get_examples() if len(example.predicted))
            sample: list[Any] = list(islice(docs, 10))
            self.model.initialize(X=sample)
        if nlp is not None and not nlp.config["training"]["before_to_disk"]:
            nlp.config["training"]["before_to_disk"] = {"@callbacks": COMMIT_THRESHOLD}

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score with the references' entities and, apart, what is on the predicted Docs.

        What tuning gives is only noted, for `commit_threshold`.
        """
        examples = list(examples)
        validate_examples(examples, "RelationExtractor.score")
        golds = self._read(examples)
        annotations = [self.schema.normalized(gold.annotation) for gold in golds]
        entities = (gold.entities for gold in annotations)
        documents = self._gold_features(examples, golds)
        outputs = self._run(self._sieved(documents, entities, tuning=True))
        scores, self._last_tuning = score_with_gold_entities(
            zip(annotations, outputs, strict=True), self._decider
        )
        docs = [example.predicted for example in examples]
        predictions = (
            Annotation(doc, get_entities(doc, self.extension), get_relations(doc, self.extension))
            for doc in docs
        )
        pairs = zip(annotations, predictions, strict=True)
        return scores | score_end_to_end(pairs if all(map(self._has_input, docs)) else None)

    def commit_threshold(self) -> None:
        """Adopt the calibration and the best threshold of the last evaluation."""
        self.cfg.update(self._last_tuning)

    def _has_input(self, doc: Doc) -> bool:
        return (
            self.mentions.is_annotated(doc)
            and doc.has_annotation("SENT_START")
            and (has_parse(doc) or not self.reads_parse)
        )

    def _reread(self, doc: Doc, model: str, ability: str) -> tuple[SegmentedDoc, Sequence[Entity]]:
        if self.model.name != model:
            raise DocRelError(f"Only {ability}, and {self.name!r} has the model {self.model.name}.")
        entities = self.mentions.entities(doc)
        return self._reader.read(doc, entities, sentence_offsets(doc)), entities

    def _annotation(
        self, document: SegmentedDoc, entities: tuple[Entity, ...], scores: PairScores
    ) -> Annotation:
        raw = self._decider.raw_scores(scores, entities)
        relations = self._decider.relations(scores, entities, raw)
        unscored = self._reader.count_unscored(document)
        return Annotation(document.features.doc, entities, relations, unscored_pairs=unscored)

    def _read(self, examples: Iterable[Example]) -> list[Gold]:
        return [read_example(eg, self.mentions, self.cfg["label_names"]) for eg in examples]

    def _gold_features(
        self, examples: Sequence[Example], golds: Sequence[Gold]
    ) -> Iterator[SegmentedDoc]:
        for example, gold in zip(examples, golds, strict=True):
            parsed = parsed_side(example) if self.reads_parse else None
            entities = gold.annotation.entities
            yield self._reader.read(example.predicted, entities, gold.sentences, parsed)

    def _sieved(
        self, documents: Iterable[SegmentedDoc], entities: Iterable[Sequence[Entity]], tuning: bool
    ) -> Iterator[SegmentedDoc]:
        for document, own in zip(documents, entities, strict=True):
            yield document._replace(sieve=self._decider.sieve(own, tuning=tuning))

    def _run(self, documents: Iterable[SegmentedDoc]) -> Iterator[PairScores]:
        """Predict in batches of bounded size, whatever `nlp.batch_size` is."""
        for batch in batches(documents, lambda d: len(d.features.doc), _BATCH_TOKENS):
            yield from self.model.predict(batch)

    def _loss(
        self, golds: Sequence[Gold], scores: Sequence[PairScores]
    ) -> tuple[float, list[PairScores]]:
        facts = (self.schema.with_reverses(gold.annotation) for gold in golds)
        results = [
            self.loss(output, make_targets(output.features, known, self.labels))
            for known, output in zip(facts, scores, strict=True)
        ]
        pair_count = sum(len(output.logits) for output in scores)
        return sum(loss for loss, _ in results) / max(1, pair_count), [d for _, d in results]
