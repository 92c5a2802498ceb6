"""The documents that are timed, in three sizes and as one very long one."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from spacy.tokens import Doc

from spacy_docrel import Entity, Relation, get_entities, get_relations, set_entities, set_relations
from spacy_docrel.batching import batches
from spacy_docrel.formats import read_docs

SIZES = ("sentence", "abstract", "report")
_REPORT_TOKENS = 4000


def read_sizes(data: Path, count: int) -> dict[str, list[Doc]]:
    """The file's last `count` documents as they are, their first sentences, and joined."""
    docs = list(read_docs(data))[-count:]
    reports = [Doc.from_docs(part) for part in batches(docs, len, _REPORT_TOKENS)]
    return dict(zip(SIZES, (list(map(_first_sentence, docs)), docs, reports), strict=True))


def long_document(docs: Sequence[Doc], tokens: int) -> Doc:
    """Copies of the documents, joined until there are this many tokens."""
    return Doc.from_docs([doc.copy() for doc in next(batches(cycle(docs), len, tokens))])


def _first_sentence(doc: Doc) -> Doc:
    span = next(iter(doc.sents))
    part = span.as_doc()
    kept = dict(_inside(get_entities(doc), part))
    set_entities(part, kept.values())
    facts = (fact for fact in get_relations(doc) if fact.head in kept and fact.tail in kept)
    set_relations(part, [Relation(kept[f.head], kept[f.tail], f.label) for f in facts])
    # A Doc of one sentence must still say that its boundaries are known.
    starts: Any = np.where(np.arange(len(part)), -1, 1).astype("uint64")
    return part.from_array("SENT_START", starts)


def _inside(entities: Sequence[Entity], part: Doc) -> Iterator[tuple[Entity, Entity]]:
    length = len(part.text)
    for entity in entities:
        if places := [at for at in entity.offsets if at[1] <= length]:
            yield entity, Entity.from_offsets(part, places, label=entity.label)
