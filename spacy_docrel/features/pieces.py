"""A document as wordpieces: matched to tokens by character, marked, and cut into windows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from tokenizers import Tokenizer

from .document import DocFeatures, Ints, as_ranges, overlapping

Markers = Literal["inline", "before", "around", "none"]

TAG_SIZES = (3, 64)
"""With inline markers a piece is tagged with its token's case, and with its entity's number."""


@dataclass
class SplitDoc:
    """N pieces, the first and last of them special tokens, in W windows of equal length."""

    ids: Ints  # (W, length)
    markers: Ints  # (W, length) 2 * type where a mention opens, 1 more where it closes, else 0
    tags: Ints  # (W, length, 2) with inline markers, or else (W, length, 0)
    window_starts: Ints  # (W,) each window's first piece
    piece_windows: Ints  # (N,) the window in which each piece has most context
    token_pieces: Ints  # (T, 2) a range, empty for whitespace
    piece_sentences: Ints  # (N,) the special tokens get the number after the last
    anchors: Ints  # (M,) each mention's opening marker, or else its first piece


@dataclass
class PieceSplitter:
    tokenizer_json: str
    window: int
    markers: Markers

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        # A literal "[SEP]" in a text is text.
        tokenizer.encode_special_tokens = True
        return tokenizer

    def __reduce__(self) -> tuple[type, tuple[str, int, Markers]]:
        # A pickled Tokenizer forgets encode_special_tokens.
        return PieceSplitter, (self.tokenizer_json, self.window, self.markers)

    def __call__(self, features: DocFeatures) -> SplitDoc:
        first_id, *_, marker_id, last_id = self._tokenizer.encode("*").ids
        encoding = self._tokenizer.encode(features.text, add_special_tokens=False)
        piece_chars = as_ranges(encoding.offsets)
        mention_pieces = overlapping(piece_chars, features.mention_chars)
        gaps, kinds, openers = _marker_places(mention_pieces, features, self.markers)
        ids = np.array([first_id, *encoding.ids, last_id])
        markers = np.insert(np.zeros_like(ids), gaps + 1, kinds)
        ids = np.insert(ids, gaps + 1, marker_id)
        # Where each of the text's pieces went, and after them the closing special token.
        places = np.flatnonzero(markers == 0)[1:]
        first, end = overlapping(piece_chars, features.token_chars).T
        token_ends = np.where(end > first, places[end - 1] + 1, places[first])
        anchors = np.flatnonzero(markers)[openers] if len(gaps) else places[mention_pieces[:, 0]]

        token_pieces = np.stack([places[first], token_ends], 1)
        tags = np.zeros((len(ids), 0), np.int64)
        if self.markers == "inline":
            markers, numbers = _inline_markers(mention_pieces + 1, features, len(ids))
            tags = np.stack([_cases(features, token_pieces, len(ids)), numbers], 1)

        starts, piece_windows = _windows(len(ids), self.window)
        index = starts[:, None] + np.arange(min(len(ids), self.window))
        index[:, 0], index[:, -1] = 0, len(ids) - 1
        sentences = _piece_sentences(token_ends, features.sentence_tokens, len(ids))
        windows = ids[index], markers[index], tags[index]
        return SplitDoc(*windows, starts, piece_windows, token_pieces, sentences, anchors)


def _inline_markers(mention_pieces: Ints, features: DocFeatures, count: int) -> tuple[Ints, Ints]:
    """A mention's first piece opens it and the others close it. With each, the entity's number.

    Only entities with several mentions are numbered, in text order and round and round.
    """
    order = features.entity_starts.argsort(kind="stable")
    repeated = order[np.diff(features.entity_mentions)[order, 0] > 1]
    entity_numbers = np.zeros(len(order), np.int64)
    entity_numbers[repeated] = 1 + np.arange(len(repeated)) % (TAG_SIZES[1] - 1)
    markers, numbers = np.zeros((2, count), np.int64)
    # Longest first, so that a nested mention shows inside the one around it.
    for mention in (-np.diff(mention_pieces)[:, 0]).argsort(kind="stable"):
        (start, end), entity = mention_pieces[mention], features.mention_entities[mention]
        markers[start:end] = 2 * features.entity_types[entity] + (np.arange(end - start) > 0)
        numbers[start:end] = entity_numbers[entity]
    return markers, numbers


def _cases(features: DocFeatures, token_pieces: Ints, count: int) -> Ints:
    """1 in a capitalized token and 2 in one of capitals, which an uncased model cannot see."""
    cases = np.zeros(count, np.int64)
    for token, (start, end) in enumerate(features.token_chars.tolist()):
        if features.text[start].isupper():
            is_acronym = end - start > 1 and features.text[start:end].isupper()
            cases[slice(*token_pieces[token])] = 1 + is_acronym
    return cases


def _piece_sentences(token_ends: Ints, sentence_tokens: Ints, piece_count: int) -> Ints:
    ends = token_ends[sentence_tokens[:-1, 1] - 1]
    sentences = np.searchsorted(ends, np.arange(piece_count), side="right")
    sentences[[0, -1]] = len(sentence_tokens)
    return sentences


def _marker_places(
    mention_pieces: Ints, features: DocFeatures, markers: Markers
) -> tuple[Ints, Ints, Ints]:
    """Markers in text order: the piece that each precedes, its kind, and each mention's opener."""
    starts, ends = mention_pieces.T
    types = features.entity_types[features.mention_entities]
    gaps = np.concatenate([starts, ends])
    opens = np.arange(len(gaps)) < len(starts)
    # In one gap, markers close before they open, and nest by length.
    order = np.lexsort((np.concatenate([starts - ends, ends - starts]), opens, gaps))
    order = order[order < len(starts) * {"before": 1, "around": 2}.get(markers, 0)]
    kinds = np.concatenate([2 * types, 2 * types + 1])
    return gaps[order], kinds[order], order.argsort()[: len(starts)]


def _windows(piece_count: int, window: int) -> tuple[Ints, Ints]:
    """Evenly spread windows that overlap by at least a quarter, and each piece's most central."""
    excess = max(0, piece_count - window)
    count = 1 + math.ceil(excess / (window * 3 // 4))
    starts = np.linspace(0, excess, count).round().astype(np.int64)
    borders = (starts[:-1] + starts[1:] + window) // 2
    return starts, np.searchsorted(borders, np.arange(piece_count), side="right")
