"""An Example's gold entities, facts and sentences, in the terms of its predicted Doc."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example
from spacy_alignments import get_alignments

from ..annotation import Annotation, Entity, MentionSource, Offsets, Relation, read_gold
from ..features import has_parse, sentence_offsets


class Gold(NamedTuple):
    annotation: Annotation
    sentences: list[Offsets]


def read_example(example: Example, source: MentionSource, names: Mapping[str, str]) -> Gold:
    """The reference's labels, renamed. Sentences are the predicted Doc's if it has none."""
    reference, predicted = example.reference, example.predicted
    gold = read_gold(reference, source).renamed(names)
    has_sentences = reference.has_annotation("SENT_START")
    sentences = sentence_offsets(reference if has_sentences else predicted)
    if reference.text == predicted.text:
        return Gold(gold, sentences)
    move = _aligner(reference.text, predicted.text)
    return Gold(
        _moved(gold, predicted, move), [*map(move, sentences)] if has_sentences else sentences
    )


def read_entities(example: Example, source: MentionSource) -> tuple[Entity, ...]:
    reference, predicted = example.reference, example.predicted
    gold = Annotation(reference, source.entities(reference), ())
    if reference.text != predicted.text:
        gold = _moved(gold, predicted, _aligner(reference.text, predicted.text))
    return gold.entities


def parsed_side(example: Example) -> Doc:
    """The predicted Doc or, if only it has a parse, a reference with the same tokens."""
    reference, predicted = example.reference, example.predicted
    if has_parse(predicted):
        return predicted
    same_tokens = np.array_equal(reference.to_array("LENGTH"), predicted.to_array("LENGTH"))
    return reference if same_tokens else predicted


def _aligner(text: str, other: str) -> Callable[[Offsets], Offsets]:
    """Maps offsets between texts that differ in spacing and case, as an Example's two may."""
    places = get_alignments([char.strip() for char in text], [char.strip() for char in other])[0]

    def move(offsets: Offsets) -> Offsets:
        found = [place for char in places[slice(*offsets)] for place in char]
        return min(found), max(found) + 1

    return move


def _moved(gold: Annotation, doc: Doc, move: Callable[[Offsets], Offsets]) -> Annotation:
    moved = {
        entity: Entity.from_record(
            doc,
            entity | {"mentions": Entity.from_offsets(doc, map(move, entity.offsets))["mentions"]},
        )
        for entity in gold.entities
    }
    relations = tuple(
        Relation(
            moved[fact.head],
            moved[fact.tail],
            fact.label,
            score=fact.score,
            evidence=map(move, fact.evidence_offsets),
        )
        for fact in gold.relations
    )
    return Annotation(
        doc, tuple(moved[entity] for entity in gold.entities), relations, gold.complete
    )
