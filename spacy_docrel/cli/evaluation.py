"""The steps of `docrel evaluate`: from files and a model to scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import Annotation, MentionSource, read_gold
from ..errors import DocRelError
from ..formats import ReadReport, input_name, read_docs
from ..jobs.models import Model
from ..scoring import (
    MatchedDocument,
    TrainFact,
    collect_train_facts,
    letters,
    pair_documents,
    score_relations,
)
from .terminal import counted, note, note_reading, progress

type _Scores = dict[str, Any]


class Evaluation:
    """A gold corpus, ready to score against. `names` renames the labels of every side."""

    def __init__(
        self,
        gold: Path,
        train: Path | None,
        nlp: Language,
        names: Mapping[str, str],
        mentions: MentionSource = MentionSource(),  # noqa: B008
    ) -> None:
        self._nlp, self._names, self._mentions = nlp, names, mentions
        self._gold = [known.renamed(names) for known in self._read_corpus(gold)]
        if incomplete := sum(not known.complete for known in self._gold):
            note(
                f"Warning: {counted(incomplete, 'gold document')} may lack true facts, which count "
                "as wrong. Precision is at least what is shown."
            )
        self._train_facts: set[TrainFact] | None = None
        self._in_train: int | None = None
        self._predicted: list[Annotation] = []
        if train is not None:
            self._read_train(train)

    def of_model(self, model: Model) -> _Scores:
        count = len(self._gold)
        # The model states a symmetric fact once, and an inverse always. So must the gold.
        self._gold = list(map(model.component.schema.normalized, self._gold))
        scores = self._score(self.predict(model))
        end_to_end = None
        if model.takes_raw_text(max((known.doc for known in self._gold), key=len).text):
            found = self._renamed(progress(model.from_raw_text(self._gold), "Raw text", count))
            end_to_end = {"strict": self._score(found), "relaxed": self._score(found, relaxed=True)}
        else:
            note("No scores from raw text: the pipeline does not find both entities and sentences.")
        self._check_labels(self._names.get(label, label) for label in model.component.labels)
        return {**scores, "threshold": model.component.threshold, "end_to_end": end_to_end}

    def predict(self, model: Model) -> list[Annotation]:
        found = progress(model.with_gold_entities(self._gold), "Gold entities", len(self._gold))
        self._predicted = self._renamed(found)
        return self._predicted

    def judged_scores(self) -> list[tuple[float, bool]]:
        """The score of each fact that was last predicted or read, and whether it is right."""
        pairs = zip(self._gold, self._predicted, strict=True)
        matches = (MatchedDocument(gold, found, relaxed=False) for gold, found in pairs)
        return [(score, fact in m.gold) for m in matches for fact, score in m.scores.items()]

    def of_file(self, path: Path) -> _Scores:
        paired = pair_documents(self._gold, self._read(path, [known.doc for known in self._gold]))
        if missing := sum(found is None for found in paired):
            note(f"No predictions for {counted(missing, 'document')}: their facts count as missed.")
        predicted = self._predicted = self._renamed(
            found or Annotation(known.doc, known.entities, ())
            for known, found in zip(self._gold, paired, strict=True)
        )
        self._check_labels(fact.label for found in predicted for fact in found.relations)
        scores, end_to_end = self._score(predicted), None
        if any(map(_has_other_entities, self._gold, predicted, strict=True)):
            end_to_end = {"strict": scores, "relaxed": self._score(predicted, relaxed=True)}
        return {**scores, "threshold": None, "end_to_end": end_to_end}

    def _score(self, predicted: Sequence[Annotation], *, relaxed: bool = False) -> _Scores:
        pairs = zip(self._gold, predicted, strict=True)
        scores = score_relations(pairs, relaxed=relaxed, train_facts=self._train_facts)
        scores["counts"]["documents_in_train"] = self._in_train
        return scores

    def _renamed(self, annotations: Iterable[Annotation]) -> list[Annotation]:
        return [annotation.renamed(self._names) for annotation in annotations]

    def _read(self, path: Path, gold: Sequence[Doc] | None = None) -> Iterator[Annotation]:
        report = ReadReport()
        docs = read_docs(path, self._nlp, mentions=self._mentions, report=report, gold=gold)
        for doc in progress(docs, f"Reading {path.name!r}"):
            try:
                yield read_gold(doc, self._mentions)
            except DocRelError as error:
                raise DocRelError(f"{input_name(path)}: {error}") from error
        note_reading(report)

    def _read_corpus(self, path: Path) -> Iterator[Annotation]:
        annotations = self._read(path)
        if (first := next(annotations, None)) is None:
            raise DocRelError(f"{input_name(path)} holds no documents.")
        yield first
        yield from annotations

    def _read_train(self, path: Path) -> None:
        self._train_facts, texts = set(), set()
        for known in self._read_corpus(path):
            self._train_facts |= collect_train_facts([known.renamed(self._names)])
            texts.add(hash(letters(known.doc)))
        self._in_train = sum(hash(letters(known.doc)) in texts for known in self._gold)
        if self._in_train:
            note(f"Warning: the training corpus has {counted(self._in_train, 'gold document')}.")
        self._check_labels((label for _, _, label in self._train_facts), "training corpus")

    def _check_labels(self, labels: Iterable[str], source: str = "predictions") -> None:
        theirs = set(labels)
        ours = {fact.label for known in self._gold for fact in known.relations}
        if ours and theirs and not ours & theirs:
            note(
                f"Warning: the gold file and the {source} share no label ({min(ours)!r} and "
                f"{min(theirs)!r} are one of each). Map them with --label-names."
            )


def _has_other_entities(gold: Annotation, predicted: Annotation) -> bool:
    """Compares mention texts and not offsets, since two files may space one text differently."""
    ours, theirs = (
        sorted(["".join(name.split()) for name in entity.names] for entity in side.entities)
        for side in (gold, predicted)
    )
    return ours != theirs
