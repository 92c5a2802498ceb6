"""From entities to pairs: the classifier that all architectures share."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .encoders import Encoder
from .inputs import Encoded, Structure
from .layers import FEATURE_WIDTH, DistanceEmbedding, TypeTable
from .linear import PairLinear, plain_product, rounded
from .stacking import Layout

# Products are taken within blocks of this many dimensions (Zhou et al., AAAI 2021).
BLOCK_WIDTH = 4
# A maximum of normalized values is about three times as large as one of them.
_RIVAL_SCALE = 0.3


def localized_context(encoded: Encoded, structure: Structure) -> tuple[Tensor, Tensor]:
    """The pieces that both entities attend to (Zhou et al., AAAI 2021).

    For each pair, their mean (P, width) and the log share (P, S) of each sentence in them.
    """
    assert encoded.attention is not None and encoded.pieces is not None
    assert encoded.piece_sentences is not None
    attention = encoded.attention.permute(2, 0, 1).contiguous()
    first, second = structure.couples.unbind(1)
    shared = plain_product(attention, attention.mT).flatten(1)
    weights = shared.index_select(1, first * attention.shape[1] + second)
    # Entities that share no window share no pieces, and get zeros.
    weights = weights / weights.sum(0).clamp(min=1e-12)
    masses = weights.new_zeros(structure.entity_sentences.shape[1] + 1, len(first))
    masses = masses.index_add(0, encoded.piece_sentences, weights)[:-1]
    shares, rows = (masses.T + 1e-8).log().log_softmax(1), structure.pair_couples
    contexts = plain_product(weights.T, encoded.pieces)
    return contexts.index_select(0, rows), shares.index_select(0, rows)


class PairClassifier(nn.Module):
    """Pair vectors from two entities, their types, distance and context, and the other pairs."""

    def __init__(
        self,
        encoder: Encoder,
        type_count: int,
        width: int,
        reasoning_layers: int,
        extra_width: int,
        *,
        rivals: bool = False,
    ) -> None:
        super().__init__()
        self.reads_context = encoder.reads_entities
        self.dropout = nn.Dropout(0.0)
        self.types = TypeTable(type_count, width)
        nn.init.normal_(self.types.weight, std=0.3)
        self.entity_norm = nn.LayerNorm(width)
        self.first_distance = DistanceEmbedding()
        self.least_distance = DistanceEmbedding()
        self.sentence_distance = DistanceEmbedding()
        self.entity_sides = nn.Linear(width, 2 * width)
        context_width = 3 * FEATURE_WIDTH + extra_width + encoder.width * self.reads_context
        self.context_sides = PairLinear(context_width, 2 * width, bias=False)
        self.combine = PairLinear((BLOCK_WIDTH + 2) * width, width)
        self.reasoning = PairReasoning(width, reasoning_layers, rivals)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, structure: Structure, encoded: Encoded, entities: Tensor, extra: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Tensor]:
        """Entities (E, width) to pair vectors (P, width) and evidence (P, S), or else (P, 0)."""
        context, evidence = self.read_context(structure, encoded)
        return self.classify(structure, entities, [*extra, context]), evidence

    def read_context(self, structure: Structure, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """As `localized_context`, or with no columns if the encoder shows no attention."""
        if self.reads_context:
            return localized_context(encoded, structure)
        nothing = encoded.tokens.new_zeros(len(structure.pairs), 0)
        return nothing, nothing

    def classify(self, structure: Layout, entities: Tensor, extra: Sequence[Tensor]) -> Tensor:
        heads, tails = structure.pairs.unbind(1)
        context = [*self._distances(structure), *extra]
        entities = self.entity_norm(entities.float()) + self.types(structure.entity_types)
        as_head, as_tail = self.entity_sides(self.dropout(entities)).chunk(2, 1)
        sides = torch.cat([as_head.index_select(0, heads), as_tail.index_select(0, tails)], 1)
        sides = (
            self.context_sides(torch.cat([rounded(part) for part in context], 1))
            .add_(rounded(sides))
            .tanh_()
        )
        head, tail = sides.view(len(heads), 2, BLOCK_WIDTH, -1).unbind(1)
        products = (head[:, :, None] * tail[:, None]).flatten(1)
        vectors = self.combine(torch.cat([sides, products], 1))
        return self.dropout(self.norm(self.reasoning(vectors, structure)))

    def _distances(self, structure: Layout) -> list[Tensor]:
        """Between the first mentions, and between the closest two in tokens and in sentences."""
        heads, tails = structure.pairs.unbind(1)
        starts = structure.mentions.members[:, 0]
        sentences = structure.mention_sentences
        first, second = structure.closest
        return [
            self.first_distance(structure.entity_starts[heads] - structure.entity_starts[tails]),
            self.least_distance(starts[first] - starts[second]),
            self.sentence_distance(sentences[first] - sentences[second]),
        ]


class PairReasoning(nn.Module):
    """Layers in which pair (i, j) reads the pairs (i, k) and (k, j), each in both directions.

    With `rivals` it also reads the maximum over all pairs with its head, and with its tail.
    """

    def __init__(self, width: int, depth: int, rivals: bool = False) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_ReasoningLayer(width, rivals) for _ in range(depth))

    def forward(self, vectors: Tensor, structure: Layout) -> Tensor:
        """(P, width) to (P, width)."""
        if not self.layers:
            return vectors
        cells, shape = structure.cells, structure.grid_shape
        grid = vectors.new_zeros(math.prod(shape), vectors.shape[1]).index_copy(0, cells, vectors)
        is_pair = vectors.new_zeros(len(grid), 1).index_fill(0, cells, 1)
        grid, is_pair = grid.unflatten(0, shape), is_pair.unflatten(0, shape)
        for layer in self.layers:
            grid = layer(grid, is_pair)
        return grid.flatten(0, -2).index_select(0, cells)


class _ReasoningLayer(nn.Module):
    def __init__(self, width: int, rivals: bool) -> None:
        super().__init__()
        self.rivals = nn.Linear(2 * width, 2 * width) if rivals else None
        self.norm = nn.LayerNorm(width)
        self.links = PairLinear(2 * width, 2 * width)
        self.path_norm = nn.LayerNorm(width)
        self.update = nn.Sequential(
            PairLinear(3 * width, 2 * width), nn.GELU(), PairLinear(2 * width, width)
        )

    def forward(self, grid: Tensor, is_pair: Tensor) -> Tensor:
        normed = self.norm(grid)
        both_ways = torch.cat([normed, normed.transpose(-3, -2)], -1)
        # Squaring makes links sparse, so that one strong path shows in a sum over many.
        links = self.links(both_ways).relu().square().mul_(is_pair).movedim(-1, 0)
        first, second = links.contiguous().chunk(2)
        paths = self.path_norm((first @ second).movedim(0, -1).float().log1p())
        grid = grid + self.update(torch.cat([both_ways, rounded(paths)], -1))
        if self.rivals is None:
            return grid
        pairs = normed * is_pair
        best = torch.cat([_maximum(pairs, -2), _maximum(pairs, -3)], -1)
        of_head, of_tail = (_RIVAL_SCALE * self.rivals(best)).to(grid.dtype).chunk(2, -1)
        return grid.add_(of_head.unsqueeze(-2)).add_(of_tail.unsqueeze(-3))


def _maximum(values: Tensor, dim: int) -> Tensor:
    # max has the faster gradient, which goes to one cell, and amax is faster without one.
    return values.max(dim).values if values.requires_grad else values.float().amax(dim)
