"""Every metric, in one pass over the documents."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from ..annotation import Annotation, Entity
from .counts import Counts, harmonic_mean
from .matching import MatchedDocument
from .semeval import semeval_macro

type TrainFact = tuple[str, str, str]
"""The text of a head mention, the text of a tail mention, and the label."""


def collect_train_facts(annotations: Iterable[Annotation]) -> set[TrainFact]:
    """What Ign F1 ignores, from the training documents."""
    return {
        named
        for annotation in annotations
        for relation in annotation.relations
        for named in _named_facts(relation.head, relation.tail, relation.label)
    }


def score_relations(
    pairs: Iterable[tuple[Annotation, Annotation]],
    *,
    relaxed: bool = False,
    train_facts: Container[TrainFact] | None = None,
) -> dict[str, Any]:
    """Score (gold, predicted) pairs. Scores are from 0 to 1, or None where they do not apply.

    The keys are `p`, `r` and `f1`; the same after `ign_`, `intra_`, `inter_`, `evidence_`, `kb_`
    and `semeval_`; `first_evidence_p`; `counts`; `per_label`; and `by_score`.
    See docs/metrics.md.
    """
    total, intra, inter, evidence, first, linked = (Counts() for _ in range(6))
    per_label: dict[str, Counts] = defaultdict(Counts)
    by_score: dict[float, Counts] = defaultdict(Counts)
    documents = correct_in_train = 0
    has_sentences = True
    for gold, predicted in pairs:
        matched = MatchedDocument(gold, predicted, relaxed=relaxed)
        documents += 1
        has_sentences &= matched.has_sentences
        linked.add(_linked_facts(gold), _linked_facts(predicted))
        for fact in {**matched.gold, **matched.predicted}:
            is_gold, is_predicted = fact in matched.gold, fact in matched.predicted
            is_correct = is_gold and is_predicted
            for counts in (
                total,
                per_label[fact.label],
                intra if matched.is_intra(fact) else inter,
            ):
                counts.gold += is_gold
                counts.predicted += is_predicted
                counts.correct += is_correct
            evidence.add(matched.gold.get(fact, set()), matched.predicted.get(fact, set()))
            if is_predicted:
                near = by_score[round(matched.scores[fact], 1)]
                near.predicted += 1
                near.correct += is_correct
            if is_correct and matched.gold[fact]:
                first.predicted += 1
                first.correct += bool(matched.gold[fact] & matched.first_evidence[fact])
            if is_correct and train_facts is not None:
                assert fact.head.gold_index is not None and fact.tail.gold_index is not None
                head, tail = (
                    gold.entities[fact.head.gold_index],
                    gold.entities[fact.tail.gold_index],
                )
                named = _named_facts(head, tail, fact.label)
                correct_in_train += any(name in train_facts for name in named)

    unseen = Counts(0, total.predicted - correct_in_train, total.correct - correct_in_train)
    ignoring_train = unseen.p, total.r, harmonic_mean(unseen.p, total.r)
    return {
        **_keyed("", total.prf),
        **_keyed("ign_", None if train_facts is None else ignoring_train),
        **_keyed("intra_", intra.prf if has_sentences else None),
        **_keyed("inter_", inter.prf if has_sentences else None),
        **_keyed("evidence_", evidence.prf if evidence.gold else None),
        "first_evidence_p": first.p if first.predicted else None,
        **_keyed("kb_", linked.prf if linked.gold else None),
        **_keyed("semeval_", semeval_macro(per_label)),
        "counts": {
            "documents": documents,
            **asdict(total),
            "correct_in_train": None if train_facts is None else correct_in_train,
        },
        "per_label": {
            label: {**_keyed("", counts.prf), **asdict(counts)}
            for label, counts in sorted(per_label.items())
        },
        "by_score": {
            str(score): {"p": counts.p, "predicted": counts.predicted}
            for score, counts in sorted(by_score.items())
        },
    }


def _keyed(prefix: str, prf: Sequence[float] | None) -> dict[str, float | None]:
    return {prefix + key: prf[i] if prf else None for i, key in enumerate(("p", "r", "f1"))}


def _named_facts(head: Entity, tail: Entity, label: str) -> Iterator[TrainFact]:
    return product(head.names, tail.names, [label])


def _linked_facts(annotation: Annotation) -> set[tuple[str, str, str]]:
    return {
        (relation.head.kb_id, relation.tail.kb_id, relation.label)
        for relation in annotation.relations
        if relation.head.kb_id and relation.tail.kb_id
    }
