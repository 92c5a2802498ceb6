"""Encoders: from a document's pieces or token vectors to `Encoded`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .bert import Transformed
from .hugging_face import build_transformer
from .inputs import Encoded, Pieces
from .layers import TypeTable
from .linear import padded_size, plain_product

# A window is a multiple of this.
LENGTH_STEP = 16
# The most windows that a GPU predicts at once. A CPU is fastest with one, which fits its cache.
_GPU_WINDOWS = 64


class Encoder(nn.Module):
    width: int
    reads_entities = False
    """Whether it fills all of `Encoded`."""

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return []


class VectorEncoder(Encoder):
    """Passes on token vectors that were made outside torch."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, documents: Sequence[Tensor]) -> list[Encoded]:
        return [Encoded(_normalized(vectors)) for vectors in documents]


class TransformerEncoder(Encoder):
    """A pretrained transformer over overlapping windows, with typed markers at the mentions.

    With a `name` its weights are fetched. Without one they are left unset, to be loaded.
    `tag_sizes` is the number of values in each column of `Pieces.tags`.
    """

    reads_entities = True

    def __init__(
        self,
        config: dict[str, Any],
        type_count: int,
        name: str | None = None,
        tag_sizes: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self.transformer = build_transformer(config, name)
        self.width = self.transformer.width
        words = self.transformer.words
        # Half of a small model's weights, of which a step reads a few rows.
        words.requires_grad_(False)
        self.markers = TypeTable(type_count, words.embedding_dim, parts=2, padding_idx=0)
        nn.init.zeros_(self.markers.weight)
        tables = [nn.Embedding(size, words.embedding_dim, padding_idx=0) for size in tag_sizes]
        for table in tables:
            nn.init.normal_(table.weight, std=0.015)
            nn.init.zeros_(table.weight[0])
        self.tags = nn.ModuleList(tables)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.transformer.parameters())

    def forward(self, documents: Sequence[Pieces]) -> list[Encoded]:
        windows = self._transform(documents)
        return [_read_windows(pieces, islice(windows, len(pieces.ids))) for pieces in documents]

    def _transform(self, documents: Sequence[Pieces]) -> Iterator[Transformed]:
        """Each window's output, made when it is needed, so that few are held at once."""
        lengths = [pieces.ids.shape[1] for pieces in documents for _ in pieces.windows]
        longest = max(lengths)
        length = min(padded_size(longest), longest + -longest % LENGTH_STEP)
        columns = [
            torch.cat([d.ids[..., None], d.markers[..., None], d.tags], 2) for d in documents
        ]
        codes = torch.cat([functional.pad(c, (0, 0, 0, length - c.shape[1])) for c in columns])
        size = len(codes) if torch.is_grad_enabled() else 1 if codes.is_cpu else _GPU_WINDOWS
        tables = self.transformer.words, self.markers, *self.tags
        for start in range(0, len(codes), size):
            chunk = codes[start : start + size].unbind(2)
            words = sum(table(column) for table, column in zip(tables, chunk, strict=True))
            states, queries, keys = self.transformer(words, lengths[start : start + size])
            yield from map(Transformed, _normalized(states), queries, keys, strict=True)


def _normalized(states: Tensor) -> Tensor:
    """Encoders differ in scale, and MiniLM's is small enough for a head to learn to ignore it."""
    return functional.layer_norm(states, states.shape[-1:])


def _read_windows(pieces: Pieces, outputs: Iterator[Transformed]) -> Encoded:
    """Join one document's windows, whose outputs lack the first dimension."""
    length, count = pieces.ids.shape[1], len(pieces.sentences)
    parts, attention = [], None
    for window, (states, queries, keys) in zip(pieces.windows, outputs, strict=True):
        parts.append(states[window.own])
        if attention is None:
            attention = torch.zeros(pieces.entity_count, len(keys), count, device=keys.device)
        scores = plain_product(queries.index_select(1, window.anchors), keys[:, :length].mT)
        weights = (scores * keys.shape[-1] ** -0.5).softmax(-1).transpose(0, 1)
        attention[..., window.start : window.start + length].index_add_(0, window.entities, weights)
    states = torch.cat(parts)
    del parts
    return Encoded(
        tokens=functional.embedding_bag(pieces.token_pieces, states, pieces.token_starts),
        mentions=states.index_select(0, pieces.anchors),
        pieces=states,
        piece_sentences=pieces.sentences,
        attention=attention,
    )
