"""Cutting a document into the segments that a network reads one at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..annotation import describe
from ..errors import DocRelError
from .document import DocFeatures, Ints

# A document of up to this many times the reach is read whole. That covers nearly any abstract.
WHOLE_REACHES = 5
# Memory grows with the square of a segment's entities, and of its mentions.
MAX_ENTITIES, MAX_MENTIONS = 400, 4000


@dataclass
class Segment:
    """`features` counts tokens, characters, sentences and entities from the segment's start."""

    features: DocFeatures
    tokens: slice
    entities: Ints  # each entity's number in the document
    first_sentence: int


type Segmenter = Callable[[DocFeatures, int], list[Segment]]
"""Also takes the reach. Each segment has its pairs."""


def whole_text(features: DocFeatures) -> Segment:
    count = len(features.entity_types)
    _check_count(features, len(features.mention_tokens), "mentions", MAX_MENTIONS)
    whole = replace(features, pairs=_every_pair(count))
    return Segment(whole, slice(0, len(features.token_chars)), np.arange(count), 0)


def is_long(features: DocFeatures, reach: int) -> bool:
    is_crowded = len(features.entity_types) > MAX_ENTITIES
    return is_crowded or len(features.token_chars) > WHOLE_REACHES * reach


def sections(features: DocFeatures, reach: int) -> list[Segment]:
    """The whole document or, of a long one, overlapping runs of sentences.

    Any two mentions that start at most `reach` tokens apart share a section.
    """
    if not is_long(features, reach):
        return [whole_text(features)] if len(features.entity_types) > 1 else []
    count = len(features.token_chars)
    edges = _edges(features.sentence_tokens[:, 0], count, reach)
    order = features.mention_tokens[:, 0].argsort(kind="stable")
    starts = features.mention_tokens[order, 0]

    def edge_after(token: int) -> int:
        return int(edges[edges.searchsorted(min(token + reach, count))])

    segments, first, end = [], 0, 0
    while end < count:
        middle = edge_after(first)
        end = edge_after(middle)
        mentions = np.sort(order[slice(*starts.searchsorted([first, end]))])
        if len(np.unique(features.mention_entities[mentions])) > 1:
            segments.append(_cut(features, first, end, mentions))
        first = middle
    return segments


def mention_pairs(features: DocFeatures, reach: int) -> list[Segment]:
    """A sentence once for every two of its mentions that belong to different entities."""
    sentences, owners = features.mention_sentences, features.mention_entities
    in_text_order = np.lexsort(features.mention_chars.T[::-1])
    numbers, firsts, counts = np.unique(
        sentences[in_text_order], return_index=True, return_counts=True
    )
    _check_count(features, int(counts.max(initial=0)), "mentions", MAX_ENTITIES)
    segments = []
    for sentence, first, count in zip(numbers.tolist(), firsts, counts, strict=True):
        mentions = in_text_order[first : first + count]
        for couple in mentions[np.argwhere(np.triu(owners[mentions, None] != owners[mentions]))]:
            # A mention may run on past its sentence's end.
            covered = np.append(features.sentence_tokens[sentence], features.mention_tokens[couple])
            part = _cut(features, int(covered.min()), int(covered.max()), couple, sentence)
            segments.append(part)
    return segments


def count_pairs(segments: list[Segment], entity_count: int) -> int:
    """How many of a document's ordered pairs are in some segment."""
    if len(segments) < 2:
        return sum(len(part.features.pairs) for part in segments)
    cells = np.concatenate([p.entities[p.features.pairs] @ [entity_count, 1] for p in segments])
    cells.sort()
    return 1 + int(np.count_nonzero(cells[1:] != cells[:-1]))


@lru_cache(maxsize=128)
def _every_pair(count: int) -> Ints:
    return np.argwhere(~np.eye(count, dtype=bool))


def _check_count(features: DocFeatures, count: int, things: str, limit: int) -> None:
    if count > limit:
        raise DocRelError(
            f"The document {describe(features.doc)} has {count:,} {things} in a passage that is "
            f"read at once, and the limit is {limit:,}. Split it, or lower the reach."
        )


def _edges(sentence_starts: Ints, token_count: int, reach: int) -> Ints:
    """Where a section may start and end: at sentences, and inside any longer than the reach."""
    edges = np.unique([0, *sentence_starts, token_count])
    long = np.flatnonzero(np.diff(edges) > reach)
    inner = (np.arange(edges[row], edges[row + 1], reach) for row in long)
    return np.unique(np.concatenate([edges, *inner]))


def _cut(
    features: DocFeatures, first: int, end: int, mentions: Ints, sentence: int | None = None
) -> Segment:
    """These tokens, with these mentions, which are listed entity by entity."""
    token_chars = features.token_chars[first:end]
    start, stop = token_chars[0, 0], token_chars[-1, 1]
    if sentence is None:
        sentences = features.sentence_tokens
        sentence = min(int(np.count_nonzero(sentences[:, 1] <= first)), len(sentences) - 1)
        rows = slice(sentence, max(sentence + 1, np.count_nonzero(sentences[:, 0] < end)))
        sentence_chars, sentence_tokens = features.sentence_chars[rows], sentences[rows]
    else:
        sentence_chars, sentence_tokens = np.array([[start, stop]]), np.array([[first, end]])
    owners = features.mention_entities[mentions]
    is_new = np.append(True, owners[1:] != owners[:-1])
    entities, firsts = owners[is_new], np.flatnonzero(is_new)
    _check_count(features, len(entities), "entities", MAX_ENTITIES)
    _check_count(features, len(mentions), "mentions", MAX_MENTIONS)
    part = replace(
        features,
        text=features.text[start:stop],
        token_chars=token_chars - start,
        sentence_chars=sentence_chars.clip(start, stop) - start,
        sentence_tokens=sentence_tokens.clip(first, end) - first,
        mention_chars=features.mention_chars[mentions].clip(start, stop) - start,
        mention_tokens=features.mention_tokens[mentions].clip(first, end) - first,
        mention_entities=is_new.cumsum() - 1,
        entity_mentions=np.stack([firsts, np.append(firsts[1:], len(mentions))], 1),
        entity_types=features.entity_types[entities],
        pairs=_every_pair(len(entities)),
        parse=None if features.parse is None else _cut_parse(features.parse, first, end),
    )
    return Segment(part, slice(first, end), entities, sentence)


def _cut_parse(parse: Ints, first: int, end: int) -> Ints:
    """A token whose head lies outside the range becomes a root."""
    heads, codes = parse[first:end].T
    inside = (heads >= first) & (heads < end)
    return np.stack([np.where(inside, heads - first, np.arange(end - first)), codes], 1)
