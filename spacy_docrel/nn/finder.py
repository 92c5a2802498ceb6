"""Finding mentions among all short spans, and for each the earlier one that it refers back to."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .encoders import Encoder
from .inputs import Encoded, fetched, moved
from .layers import FEATURE_WIDTH, DistanceEmbedding
from .network import Architecture

# How many earlier mentions one may refer back to. Equal names are joined at any distance later.
REACH = 128
# Rows of spans, and of mentions, that are scored at once.
_CHUNK = 256
# Ways to compare two words, and ways to compare two mentions by each.
_WORD_KEYS, _OVERLAPS = 2, 4


class Words(NamedTuple):
    """On the CPU, T tokens that are no whitespace. In training, the M gold mentions in order."""

    tokens: Tensor  # (T,) their places among all tokens
    keys: Tensor  # (T, 2) equal numbers for equal lower-case words, and for equal first letters
    mentions: Tensor | None  # (M, 3) first word, last word and type


class Found(NamedTuple):
    spans: Tensor  # (T, longest, types) logits by first word and length; "no mention" is 0
    links: Tensor  # (M, reach) logits of mention i - 1 - k as i's antecedent; "none" is 0
    mentions: Tensor  # (M, 3) as in `Words`


class Finder(Architecture):
    def __init__(
        self, encoder: Encoder, type_count: int, label_count: int, *, width: int, longest: int
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.0)
        self.edges = nn.Linear(encoder.width, 3 * width)
        self.lengths = nn.Parameter(torch.randn(longest, width) * 0.3)
        self.output = nn.Linear(width, label_count)
        self.mentions = nn.Linear(3 * encoder.width, 3 * width)
        self.distance = DistanceEmbedding()
        self.compare = nn.Linear(width + FEATURE_WIDTH + _WORD_KEYS * _OVERLAPS + 1, width)
        self.link = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU())
        self.link_weights = nn.Parameter(torch.zeros(width))

    def forward(self, documents: Sequence[Words], encodings: Sequence[Encoded]) -> list[Found]:
        states = [
            self.dropout(encoded.tokens.index_select(0, moved(words.tokens, encoded.tokens.device)))
            for words, encoded in zip(documents, encodings, strict=True)
        ]
        spans = list(map(self._spans, states))
        mentions = [words.mentions for words in documents if words.mentions is not None]
        mentions = mentions or list(map(best_spans, fetched(spans)))
        links = map(self._links, states, (words.keys for words in documents), mentions, strict=True)
        return list(map(Found, spans, links, mentions, strict=True))

    def _spans(self, states: Tensor) -> Tensor:
        """A span is its first word, its last, the mean of all, and its length."""
        first, last, inner = self.edges(states).float().chunk(3, 1)
        sums = functional.pad(inner.cumsum(0), (0, 0, 1, 0))
        lengths = torch.arange(1, len(self.lengths) + 1, device=states.device)
        parts = []
        for starts in torch.arange(len(states), device=states.device).split(_CHUNK):
            ends = starts[:, None] + lengths
            inside = ends.clamp(max=len(states))
            mean = (_rows(sums, inside) - _rows(sums, starts)[:, None]) / lengths[:, None]
            hidden = _rows(first, starts)[:, None] + _rows(last, inside - 1) + mean + self.lengths
            logits = self.output(functional.gelu(hidden)).float()
            parts.append(logits.masked_fill((ends > inside)[..., None], -torch.inf))
        return torch.cat(parts)

    def _links(self, states: Tensor, keys: Tensor, mentions: Tensor) -> Tensor:
        count, device = len(mentions), states.device
        if count < 2:
            return torch.zeros(count, 0, device=device)
        longest = int(mentions[:, :2].diff().max()) + 1
        first, last, types = moved(mentions, device).T
        members = first[:, None] + torch.arange(longest, device=device)
        mask, members = members <= last[:, None], members.minimum(last[:, None])
        shares = (mask / mask.sum(1, keepdim=True)).to(states.dtype)
        mean = functional.embedding_bag(members, states, mode="sum", per_sample_weights=shares)
        keys = moved(keys, device)[members]
        vectors = self.mentions(torch.cat([_rows(states, first), _rows(states, last), mean], 1))
        as_later, as_earlier, meaning = vectors.chunk(3, 1)
        steps = torch.arange(1, min(REACH, count - 1) + 1, device=device)
        parts = []
        for later in torch.arange(count, device=device).split(_CHUNK):
            earlier = (later[:, None] - steps).clamp(min=0)
            features = [
                _rows(meaning, later)[:, None] * _rows(meaning, earlier),
                self.distance(first[later, None] - first[earlier]),
                _overlaps(keys, shares[..., None], later, earlier),
                (types[later, None] == types[earlier])[..., None],
            ]
            hidden = self.compare(torch.cat(features, -1))
            hidden = hidden + _rows(as_later, later)[:, None] + _rows(as_earlier, earlier)
            logits = (self.link(hidden).float() * self.link_weights).sum(-1) + self.prior_logit
            parts.append(logits.masked_fill(later[:, None] < steps, -torch.inf))
        return torch.cat(parts)


def _rows(table: Tensor, index: Tensor) -> Tensor:
    return table.index_select(0, index.flatten()).unflatten(0, index.shape)


def _overlaps(keys: Tensor, shares: Tensor, later: Tensor, earlier: Tensor) -> Tensor:
    """By each key: the share of either's words in the other, and equal first and last words.

    `keys` (M, words, 2) repeats a mention's last word as padding, whose
    `shares` (M, words, 1) are 0.
    """
    same = keys[later, None, :, None] == keys[earlier][:, :, None]
    in_earlier = (same.any(3) * shares[later, None]).sum(2)
    in_later = (same.any(2) * shares[earlier]).sum(2)
    # Scaled up to hold their own beside the many learned features.
    return 3 * torch.cat([in_earlier, in_later, same[:, :, 0, 0], same[:, :, -1, -1]], -1)


def best_spans(logits: Tensor) -> Tensor:
    """(M, 3) the spans likelier to be a mention than not, best first where they overlap."""
    odds = logits.logsumexp(-1)
    places = (odds > 0).nonzero()
    places = places[odds[*places.T].argsort(descending=True, stable=True)]
    taken: set[int] = set()
    found = []
    types = logits[*places.T].argmax(-1).tolist()
    for (first, extra), label in zip(places.tolist(), types, strict=True):
        covered = range(first, first + extra + 1)
        if taken.isdisjoint(covered):
            taken.update(covered)
            found.append((first, first + extra, label))
    return torch.tensor(sorted(found), dtype=torch.int64).view(-1, 3)


def finder_loss(found: Found, entities: Tensor) -> Tensor:
    """Summed over spans, and over mentions, for which any earlier one of their entity is right."""
    first, last, types = found.mentions.T
    cells = torch.stack([first, last - first, types])[:, last - first < found.spans.shape[1]]
    cells, entities = moved([cells, entities], found.spans.device)
    gold_spans = found.spans[*cells]
    span_loss = functional.pad(found.spans, (0, 1)).logsumexp(-1).sum() - gold_spans.sum()
    steps = torch.arange(1, found.links.shape[1] + 1, device=entities.device)
    earlier = torch.arange(len(entities), device=entities.device)[:, None] - steps
    right = (entities[earlier.clamp(min=0)] == entities[:, None]) & (earlier >= 0)
    right = torch.cat([right, ~right.any(1, keepdim=True)], 1)
    links = functional.pad(found.links, (0, 1))
    link_loss = links.logsumexp(1) - links.masked_fill(~right, -torch.inf).logsumexp(1)
    return span_loss + link_loss.sum()
