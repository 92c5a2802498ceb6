"""What passes between the stages of a network, for one document or segment of one.

Shapes name T tokens, S sentences, M mentions, E entities, P pairs, R labels, N wordpieces,
W windows and H attention heads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor


class Groups(NamedTuple):
    """Groups of rows of another tensor, padded on the right."""

    members: Tensor  # (groups, longest)
    mask: Tensor  # (groups, longest), False on padding

    def mean(self, rows: Tensor) -> Tensor:
        """(rows, d) to (groups, d). An empty group gives zeros."""
        weights = self.mask / self.mask.sum(1, keepdim=True).clamp(min=1)
        return (self.gather(rows) * weights[..., None]).sum(1)

    def logsumexp(self, rows: Tensor) -> Tensor:
        """(rows, d) to (groups, d). No group may be empty."""
        return self.gather(rows).masked_fill(~self.mask[..., None], -torch.inf).logsumexp(1)

    def gather(self, rows: Tensor) -> Tensor:
        """(rows, d) to (groups, longest, d)."""
        return rows.index_select(0, self.members.flatten()).unflatten(0, self.members.shape)


class Parse(NamedTuple):
    heads: Tensor  # (T,) a root is its own head
    codes: Tensor  # (T,) a number that stands for the arc's label


class Structure(NamedTuple):
    """A document's entities and sentences, and the pairs to score, each in both directions."""

    token_types: Tensor  # (T,) the entity's type; 0 outside entities
    token_entities: Tensor  # (T,) the entity's rank by first mention, from 1; 0 outside entities
    sentences: Groups  # S groups of tokens
    mentions: Groups  # M groups of tokens
    entities: Groups  # E groups of mentions
    mention_entities: Tensor  # (M,)
    mention_sentences: Tensor  # (M,)
    entity_types: Tensor  # (E,)
    entity_starts: Tensor  # (E,) the first token of the first mention
    entity_sentences: Tensor  # (E, S) whether the sentence mentions the entity
    pairs: Tensor  # (P, 2) head and tail
    couples: Tensor  # (P / 2, 2) the pairs without direction, the lower number first
    pair_couples: Tensor  # (P,) each pair's row in `couples`
    closest: Tensor  # (2, P) the head's and the tail's mention that lie closest
    parse: Parse | None
    original: Any = None  # the same on the CPU, if this is on a GPU

    @property
    def grid_shape(self) -> list[int]:
        """Of a grid with a row for each head and a column for each tail."""
        return [len(self.entity_types)] * 2

    @property
    def cells(self) -> Tensor:
        """(P,) each pair's place in that grid."""
        return self.pairs[:, 0] * len(self.entity_types) + self.pairs[:, 1]

    @property
    def on_cpu(self) -> Structure:
        """For work whose shapes depend on the values, for which a GPU would have to stop."""
        return self.original or self


class Window(NamedTuple):
    start: int  # its first piece
    own: slice  # the slots whose pieces have most context here
    anchors: Tensor  # the slots of the anchors among those
    entities: Tensor  # each of these anchors' entity


class Pieces(NamedTuple):
    """A document as a transformer reads it: N pieces, special tokens included, in W windows."""

    ids: Tensor  # (W, length)
    markers: Tensor  # (W, length) which marker a piece is; 0 for the others
    tags: Tensor  # (W, length, columns) further facts about each piece, if any
    windows: list[Window]
    token_pieces: Tensor  # the pieces of each token, one token after another
    token_starts: Tensor  # (T,) where each token begins in `token_pieces`
    anchors: Tensor  # (M,) each mention's opening marker, or else its first piece
    sentences: Tensor  # (N,) each piece's sentence; S for the two special tokens
    entity_count: int


@dataclass
class Encoded:
    """An encoder's output. Only the component's own transformer fills more than `tokens`."""

    tokens: Tensor  # (T, width)
    mentions: Tensor | None = None  # (M, width) the state at each mention's anchor
    pieces: Tensor | None = None  # (N, width)
    piece_sentences: Tensor | None = None  # (N,) as in `Pieces`
    attention: Tensor | None = None  # (E, H, N) from each entity's anchors, in the last layer

    def mention_states(self, mentions: Groups) -> Tensor:
        """(M, width) the mean of each mention's tokens, joined with its anchor's state if any."""
        means = mentions.mean(self.tokens)
        return means if self.mentions is None else torch.cat([means, self.mentions], 1)


class PairOutput(NamedTuple):
    logits: Tensor  # (P, R)
    evidence: Tensor  # (P, S) log weights of the sentences; (P, 0) if the model weighs none
    graph: Any = None  # what the architecture can show of its reasoning, without gradients


def moved(value: Any, device: torch.device) -> Any:
    """A copy of nested lists and named tuples, whose tensors are on their way to the device."""
    if isinstance(value, Tensor):
        return value.to(device, non_blocking=True)
    if isinstance(value, list):
        return [moved(item, device) for item in value]
    if isinstance(value, tuple):
        return type(value)(*(moved(item, device) for item in value))
    return value


def fetched(tensors: Sequence[Tensor]) -> list[Tensor]:
    """On the CPU in float32, by one copy, so that it waits for a GPU once."""
    parts = [tensor.detach().float() for tensor in tensors]
    if all(part.is_cpu for part in parts):
        return parts
    pieces = torch.cat([part.flatten() for part in parts]).cpu().split([*map(torch.numel, parts)])
    return [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]
