"""Putting a document's gold and predicted facts into the same terms."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from spacy.tokens import Doc

from ..annotation import Annotation, Entity, Offsets, describe
from ..errors import DocRelError

Mentions = frozenset[Offsets]


class Argument(NamedTuple):
    """A gold entity, by its position, or a predicted entity that stands for none."""

    gold_index: int | None
    mentions: Mentions


class Fact(NamedTuple):
    head: Argument
    tail: Argument
    label: str


class _Ruler:
    """Measures offsets in characters other than whitespace, so that spacing does not matter."""

    def __init__(self, doc: Doc) -> None:
        self._before = list(accumulate((not char.isspace() for char in doc.text), initial=0))

    def measure(self, offsets: Offsets) -> Offsets:
        return self._before[offsets[0]], self._before[offsets[1]]

    def mentions(self, entity: Entity) -> Mentions:
        return frozenset(map(self.measure, entity.offsets))


class MatchedDocument:
    """`gold` and `predicted` map each distinct fact to its evidence, and can be compared."""

    def __init__(self, gold: Annotation, predicted: Annotation, *, relaxed: bool) -> None:
        gold_ruler = predicted_ruler = _Ruler(gold.doc)
        if predicted.doc is not gold.doc:
            check_same_text(gold.doc, predicted.doc)
            predicted_ruler = _Ruler(predicted.doc)
        self.has_sentences = gold.doc.has_annotation("SENT_START")
        self._sentence_starts = [
            gold_ruler.measure((sentence.start_char, sentence.end_char))[0]
            for sentence in (gold.doc.sents if self.has_sentences else ())
            if sentence.text.strip()
        ]
        gold_mentions = [gold_ruler.mentions(entity) for entity in gold.entities]
        found_mentions = [predicted_ruler.mentions(entity) for entity in predicted.entities]
        # Entities that are equal in every field cannot be told apart in a relation.
        positions = {entity: index for index, entity in enumerate(gold.entities)}
        known = [
            Argument(positions[entity], mentions)
            for entity, mentions in zip(gold.entities, gold_mentions, strict=True)
        ]
        found = known
        if found_mentions != gold_mentions:
            found = _match(gold.entities, known, predicted.entities, found_mentions, relaxed)
        self.predicted_arguments = found
        self.gold_facts, self.predicted_facts = _facts(gold, known), _facts(predicted, found)
        self.gold, _ = self._evidence(self.gold_facts, gold, gold_ruler)
        self.predicted, self.first_evidence = self._evidence(
            self.predicted_facts, predicted, predicted_ruler
        )
        self.scores: dict[Fact, float] = {}
        for fact, relation in zip(self.predicted_facts, predicted.relations, strict=True):
            self.scores[fact] = max(relation.score, self.scores.get(fact, 0))

    def is_intra(self, fact: Fact) -> bool:
        """Whether one gold sentence mentions both arguments."""
        return bool(self._sentences(fact.head.mentions) & self._sentences(fact.tail.mentions))

    def _sentences(self, places: Iterable[Offsets]) -> set[int]:
        starts = self._sentence_starts
        return {
            index
            for start, end in places
            for index in range(bisect_right(starts, start) - 1, bisect_left(starts, end))
        }

    def _evidence(
        self, facts: Sequence[Fact], annotation: Annotation, ruler: _Ruler
    ) -> tuple[dict[Fact, set[Hashable]], dict[Fact, set[Hashable]]]:
        """Each distinct fact's evidence, and the part of it that is listed first."""
        every: dict[Fact, set[Hashable]] = {fact: set() for fact in facts}
        first: dict[Fact, set[Hashable]] = {fact: set() for fact in facts}
        for fact, relation in zip(facts, annotation.relations, strict=True):
            places = list(map(ruler.measure, relation.evidence_offsets))
            for found, own in ((every, places), (first, places[:1])):
                found[fact].update(self._sentences(own) if self.has_sentences else own)
        return every, first


def _facts(annotation: Annotation, arguments: Sequence[Argument]) -> list[Fact]:
    """One for each relation."""
    of = dict(zip(annotation.entities, arguments, strict=True))
    return [Fact(of[fact.head], of[fact.tail], fact.label) for fact in annotation.relations]


def _match(
    gold: Sequence[Entity],
    known: Sequence[Argument],
    predicted: Sequence[Entity],
    predicted_mentions: Sequence[Mentions],
    relaxed: bool,
) -> list[Argument]:
    """The gold entity that each predicted entity stands for, if any."""
    holders = defaultdict(list)
    for index, argument in enumerate(known):
        for mention in argument.mentions:
            holders[mention].append(index)

    def stand_in(entity: Entity, mentions: Mentions) -> Argument:
        shared = Counter(index for mention in mentions for index in holders[mention])
        best = max(
            (index for index in sorted(shared) if relaxed or known[index].mentions == mentions),
            key=lambda index: (
                shared[index],
                known[index].mentions == mentions,
                gold[index].kb_id == entity.kb_id,
                gold[index].label == entity.label,
                gold[index].text == entity.text,
            ),
            default=None,
        )
        return Argument(None, mentions) if best is None else known[best]

    return list(map(stand_in, predicted, predicted_mentions, strict=True))


def letters(doc: Doc) -> str:
    """The text without whitespace: two documents are the same if this is."""
    return "".join(doc.text.split())


def check_same_text(doc: Doc, predicted_doc: Doc) -> None:
    gold, predicted = letters(doc), letters(predicted_doc)
    if gold != predicted:
        start = next(i for i, (a, b) in enumerate(zip_longest(gold, predicted)) if a != b)
        around = slice(max(start - 10, 0), start + 20)
        raise DocRelError(
            f"The predictions for the document {describe(doc)} are on another text: without "
            f"whitespace, gold has {gold[around]!r} where they have {predicted[around]!r}. "
            "Predict on the gold file's text."
        )
