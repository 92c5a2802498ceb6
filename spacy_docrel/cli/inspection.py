"""What a corpus holds, and what would go wrong in training on it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from ..annotation import Annotation, Relation, describe, has_relations, read_gold
from ..errors import DocRelError
from ..features import featurize, sections, sentence_offsets
from ..pipeline.reading import DEFAULT_REACH
from ..scoring import letters
from .terminal import counted

RARE = 10
"""A label with fewer facts than this is seldom learned."""
_NAMED = 3
_TOTALS = ("documents", "tokens", "entities", "mentions", "facts", "cross_sentence_facts")


class Inspection:
    def __init__(self) -> None:
        self.counts = Counter(dict.fromkeys(_TOTALS, 0))
        self.labels, self.types = Counter[str](), Counter[str]()
        self.texts: dict[bytes, str] = {}
        self._arguments: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._samples: dict[str, str] = {}
        self._both_ways = Counter[str]()
        self._faults: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, doc: Doc) -> None:
        self.counts.update(documents=1, tokens=len(doc))
        key = hashlib.sha256(letters(doc).encode()).digest()
        if key in self.texts:
            self._faults["repeated"][describe(doc)] += 1
        self.texts[key] = describe(doc)
        if has_relations(doc):
            self._add_labels(read_gold(doc))
        else:
            self._faults["unlabelled"][describe(doc)] += 1

    def summary(self) -> dict[str, Any]:
        facts = self.counts["facts"]
        return {
            **self.counts,
            "cross_sentence_share": self.counts["cross_sentence_facts"] / facts if facts else None,
            "unreachable_facts": sum(self._faults[kind].total() for kind in ("self", "far")),
            "entity_types": dict(self.types.most_common()),
            "labels": {
                label: {
                    "facts": count,
                    "argument_types": list(self._arguments[label].most_common(1)[0][0]),
                    "sample": self._samples[label],
                }
                for label, count in self.labels.most_common()
            },
            "rare_labels": sorted(label for label, count in self.labels.items() if count < RARE),
        }

    def faults(self) -> Iterator[str]:
        """Those that matter in dev too."""
        messages = {
            "unlabelled": (
                "document",
                "no relation records, so training would stop. Convert a labelled file, or "
                "save the DocBin with store_user_data=True",
            ),
            "refused": ("document", "too many entities in one passage, so training would stop"),
            "self": ("fact", "one entity as both arguments, which no model predicts"),
            "far": ("fact", "arguments too far apart to be scored. Raise the setting `reach`"),
            "repeated": ("document", "the text of an earlier one"),
        }
        for kind, (noun, message) in messages.items():
            if found := self._faults[kind]:
                verb = "has" if found.total() == 1 else "have"
                yield f"{counted(found.total(), noun)} {verb} {message}. See {first_few([*found])}."
        if (cut := self._faults["cut"]).total() > self.counts["mentions"] / 10:
            yield (
                f"Words are cut by {counted(cut.total(), 'mention')}. "
                f"Check the offsets in {first_few([*cut])}."
            )
        if not self.labels:
            yield "There are no facts, so there is nothing to learn or to score."

    def problems(self) -> Iterator[str]:
        yield from self.faults()
        if rare := [repr(label) for label in self.summary()["rare_labels"]]:
            yield f"{counted(len(rare), 'label')} with under {RARE} facts: {', '.join(rare)}."
        alike = defaultdict(list)
        for label in self.labels:
            alike["".join(filter(str.isalnum, label)).casefold()].append(repr(label))
        for spellings in (found for found in alike.values() if len(found) > 1):
            yield f"These are learned as different labels: {', '.join(spellings)}."
        for label, count in self.labels.items():
            pairs = self._arguments[label]
            swapped = sum(min(n, pairs[b, a]) for (a, b), n in pairs.items() if a != b)
            if count >= RARE and swapped > count / 5 and self._both_ways[label] < count / 5:
                yield (
                    f"{label!r} runs both ways between the same types. If its direction means "
                    "nothing, mark it as symmetric in a schema."
                )

    def _add_labels(self, gold: Annotation) -> None:
        doc, entities = gold.doc, gold.entities
        self.types.update(entity.label for entity in entities)
        self.counts.update(entities=len(entities), mentions=sum(len(e.offsets) for e in entities))
        if not doc.has_annotation("SENT_START"):
            Sentencizer()(doc)
        features = featurize(doc, entities, [1] * len(entities), sentence_offsets(doc))
        if cut := sum(_cuts_word(features.text, at) for at in features.mention_chars.tolist()):
            self._faults["cut"][describe(doc)] += cut
        try:
            segments = sections(features, DEFAULT_REACH)
        except DocRelError:
            self._faults["refused"][describe(doc)] += 1
            return
        sentences, homes = defaultdict(set), defaultdict(set)
        for owner, sentence in zip(
            features.mention_entities, features.mention_sentences, strict=True
        ):
            sentences[entities[owner]].add(sentence)
        for number, segment in enumerate(segments):
            for owner in segment.entities:
                homes[entities[owner]].add(number)
        facts = {(fact.head, fact.tail, fact.label): fact for fact in gold.relations}
        for (head, tail, label), fact in facts.items():
            self._add_fact(fact)
            self.counts["cross_sentence_facts"] += sentences[head].isdisjoint(sentences[tail])
            self._both_ways[label] += (tail, head, label) in facts
            if head == tail or homes[head].isdisjoint(homes[tail]):
                self._faults["self" if head == tail else "far"][describe(doc)] += 1

    def _add_fact(self, fact: Relation) -> None:
        self.counts["facts"] += 1
        self.labels[fact.label] += 1
        self._arguments[fact.label][fact.head.label, fact.tail.label] += 1
        self._samples.setdefault(fact.label, f"{fact.head.text} → {fact.tail.text}")


def compare(train: Inspection, dev: Inspection) -> Iterator[str]:
    if shared := [name for key, name in dev.texts.items() if key in train.texts]:
        yield (
            f"{counted(len(shared), 'document')} in both train and dev will flatter the scores. "
            f"See {first_few(shared)}."
        )
    for things, ours, theirs in (
        ("labels", train.labels, dev.labels),
        ("entity types", train.types, dev.types),
    ):
        if unseen := sorted(map(repr, theirs.keys() - ours.keys())):
            yield f"Dev has {things} that train lacks: {', '.join(unseen)}."
    if train.labels and dev.labels and train.labels.keys().isdisjoint(dev.labels):
        yield "Train and dev share no label, so F1 would be 0."


def _cuts_word(text: str, offsets: list[int]) -> bool:
    """Only in scripts with letter case, since the others may have no spaces."""
    around = (text[at - 1 : at + 1] for at in offsets)
    return any(len(two) == 2 and all(c.lower() != c.upper() for c in two) for two in around)


def first_few(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (" and others" if len(names) > _NAMED else "")
