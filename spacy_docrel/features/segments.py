"""Cutting a document into the segments that a network reads one at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .document import DocFeatures, Ints, overlapping


@dataclass
class Segment:
    """`features` counts tokens, characters and entities from the segment's start."""

    features: DocFeatures
    tokens: slice
    entities: Ints  # each entity's number in the document
    sentence: int | None  # its number in the document; None for a whole document


Segmenter = Callable[[DocFeatures], list[Segment]]


def whole_text(features: DocFeatures) -> Segment:
    tokens = slice(0, len(features.token_chars))
    return Segment(features, tokens, np.arange(len(features.entity_types)), None)


def whole_document(features: DocFeatures) -> list[Segment]:
    return [whole_text(features)] if len(features.pairs) else []


def mention_pairs(features: DocFeatures) -> list[Segment]:
    """A sentence once for every two of its mentions that belong to different entities."""
    sentences, owners = features.mention_sentences(), features.mention_entities
    in_text_order = np.lexsort(features.mention_chars.T[::-1])
    segments = []
    for sentence in np.unique(sentences).tolist():
        mentions = in_text_order[sentences[in_text_order] == sentence]
        couples = np.argwhere(np.triu(owners[mentions, None] != owners[mentions]))
        segments += [_cut(features, sentence, couple) for couple in mentions[couples]]
    return segments


def _cut(features: DocFeatures, sentence: int, mentions: Ints) -> Segment:
    # A mention may run on past its sentence's end.
    ranges = np.vstack([features.sentence_chars[sentence], features.mention_chars[mentions]])
    covered = overlapping(features.token_chars, ranges)
    first, end = int(covered.min()), int(covered.max())
    token_chars = features.token_chars[first:end]
    start, stop = token_chars[0, 0], token_chars[-1, 1]
    entities = features.mention_entities[mentions]
    part = replace(
        features,
        text=features.text[start:stop],
        token_chars=token_chars - start,
        sentence_chars=np.array([[0, stop - start]]),
        sentence_tokens=np.array([[0, end - first]]),
        mention_chars=features.mention_chars[mentions] - start,
        mention_tokens=features.mention_tokens[mentions] - first,
        mention_entities=np.arange(2),
        entity_mentions=np.array([[0, 1], [1, 2]]),
        entity_types=features.entity_types[entities],
        pairs=np.array([[0, 1], [1, 0]]),
        parse=None if features.parse is None else _cut_parse(features.parse, first, end),
    )
    return Segment(part, slice(first, end), entities, sentence)


def _cut_parse(parse: Ints, first: int, end: int) -> Ints:
    """A token whose head lies outside the range becomes a root."""
    heads, codes = parse[first:end].T
    inside = (heads >= first) & (heads < end)
    return np.stack([np.where(inside, heads - first, np.arange(end - first)), codes], 1)
