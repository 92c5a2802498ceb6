"""A document's tokens, sentences, mentions and candidate pairs, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from ..annotation import Entity, Offsets, describe, read_sentences
from ..errors import DocRelError

type Ints = NDArray[np.int64]


@dataclass
class DocFeatures:
    """Ranges are (start, end) rows, the end exclusive. Mentions are listed entity by entity."""

    doc: Doc
    text: str
    token_chars: Ints  # (T, 2)
    sentence_chars: Ints  # (S, 2)
    sentence_tokens: Ints  # (S, 2)
    mention_chars: Ints  # (M, 2)
    mention_tokens: Ints  # (M, 2)
    mention_entities: Ints  # (M,)
    entity_mentions: Ints  # (E, 2)
    entity_types: Ints  # (E,) from 1
    pairs: Ints  # (P, 2) head and tail, sorted; with each pair comes its reverse
    parse: Ints | None = None  # (T, 2) head and label code, if the model reads them

    @property
    def entity_starts(self) -> Ints:
        """(E,) the first token of each entity."""
        return self.mention_tokens[self.entity_mentions[:, 0], 0]

    def couples(self) -> tuple[Ints, Ints]:
        """The pairs without direction (P / 2, 2), and each pair's row (P,) among them."""
        count = len(self.entity_types)
        cells, rows = np.unique(np.sort(self.pairs) @ [count, 1], return_inverse=True)
        return np.stack(np.divmod(cells, count), 1), rows

    def reverse_rows(self) -> Ints:
        """(P,) the row of each pair's reverse."""
        return np.lexsort(self.pairs.T)

    @cached_property
    def mention_sentences(self) -> Ints:
        """(M,) the sentence in which each mention starts."""
        sentences = overlapping(self.sentence_chars, self.mention_chars)[:, 0]
        return sentences.clip(max=len(self.sentence_chars) - 1)

    def entity_sentences(self) -> NDArray[np.bool_]:
        """(E, S) whether the sentence mentions the entity."""
        present = np.zeros((len(self.entity_types), len(self.sentence_chars)), dtype=bool)
        present[self.mention_entities, self.mention_sentences] = True
        return present

    def closest_mentions(self) -> Ints:
        """(2, P) the head's and the tail's mention that lie closest; of equals, the earliest."""
        starts, firsts = self.mention_tokens[:, 0], self.entity_mentions[:, 0]
        count, numbers = len(starts), np.arange(len(starts))
        # One integer holds the distance and then both numbers, so that one minimum finds all three.
        keys = (np.abs(starts[:, None] - starts) * count + numbers[:, None]) * count + numbers
        least = np.minimum.reduceat(np.minimum.reduceat(keys, firsts, 0), firsts, 1)[*self.pairs.T]
        return np.stack([least // count % count, least % count])

    def token_entities(self) -> tuple[Ints, Ints]:
        """Each token's entity type and entity rank by first mention; 0 outside entities."""
        ranks = self.entity_starts.argsort(kind="stable").argsort() + 1
        labels = np.zeros((2, len(self.token_chars)), dtype=np.int64)
        starts, ends = self.mention_tokens.T
        # Longest first, so that a nested mention shows inside the one around it.
        for mention in (starts - ends).argsort(kind="stable"):
            entity = self.mention_entities[mention]
            labels[0, starts[mention] : ends[mention]] = self.entity_types[entity]
            labels[1, starts[mention] : ends[mention]] = ranks[entity]
        return labels[0], labels[1]


def featurize(
    doc: Doc, entities: Sequence[Entity], types: Sequence[int], sentences: Sequence[Offsets]
) -> DocFeatures:
    """`types` has each entity's type number. There are no pairs until a segmenter chooses them."""
    token_chars = doc.to_array(["IDX", "LENGTH"]).astype(np.int64).reshape(-1, 2).cumsum(1)
    sentence_chars = as_ranges(sentences)
    mention_chars = as_ranges([at for entity in entities for at in entity.offsets])
    counts = np.array([len(entity.offsets) for entity in entities], dtype=np.int64)
    return DocFeatures(
        doc=doc,
        text=doc.text,
        token_chars=token_chars,
        sentence_chars=sentence_chars,
        sentence_tokens=overlapping(token_chars, sentence_chars),
        mention_chars=mention_chars,
        mention_tokens=overlapping(token_chars, mention_chars),
        mention_entities=np.arange(len(entities)).repeat(counts),
        entity_mentions=np.stack([counts.cumsum() - counts, counts.cumsum()], 1),
        entity_types=np.array(types, dtype=np.int64),
        pairs=as_ranges([]),
    )


def sentence_offsets(doc: Doc) -> list[Offsets]:
    if (offsets := read_sentences(doc)) is None:
        raise DocRelError(
            f"The document {describe(doc)} has no sentence boundaries. Add a 'sentencizer', "
            "'senter' or 'parser' before the relation component. In training, give the corpus "
            "sentences or list that component in [training] annotating_components."
        )
    return offsets


def as_ranges(offsets: Sequence[Offsets]) -> Ints:
    return np.array(offsets, dtype=np.int64).reshape(-1, 2)


def overlapping(units: Ints, spans: Ints) -> Ints:
    """For each span of characters, the range of the sorted `units` that share some of them."""
    first = np.searchsorted(units[:, 1], spans[:, 0], side="right")
    end = np.searchsorted(units[:, 0], spans[:, 1], side="left")
    return np.stack([first, np.maximum(first, end)], 1)
