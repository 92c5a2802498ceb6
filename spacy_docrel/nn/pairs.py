"""From entities to pairs: the classifier that all architectures share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .encoders import Encoder
from .inputs import Encoded, Structure
from .layers import FEATURE_WIDTH, DistanceEmbedding, TypeTable

# Products are taken within blocks of this many dimensions (Zhou et al., AAAI 2021).
BLOCK_WIDTH = 4
# The most (pair, wordpiece) cells that the localized context holds at once.
_CHUNK_CELLS = 1 << 19
# A maximum of normalized values is about three times as large as one of them.
_RIVAL_SCALE = 0.3


def context_weights(encoded: Encoded, heads: Tensor, tails: Tensor) -> Tensor:
    """(P, N) weights of the pieces that both entities attend to (Zhou et al., AAAI 2021)."""
    assert encoded.attention is not None
    shared = encoded.attention.index_select(0, heads) * encoded.attention.index_select(0, tails)
    weights = shared.sum(1).float()
    # Entities that share no window share no pieces, and get zeros.
    return weights / weights.sum(1, keepdim=True).clamp(min=1e-12)


def localized_context(encoded: Encoded, structure: Structure) -> tuple[Tensor, Tensor]:
    """Each pair's pooled pieces (P, width), and the log share (P, S) of each sentence in them."""
    assert encoded.pieces is not None and encoded.piece_sentences is not None
    couples, rows = structure.couples, structure.pair_couples
    sentence_count = structure.entity_sentences.shape[1]
    contexts, masses = [], []
    for chunk in couples.split(max(1, _CHUNK_CELLS // len(encoded.pieces))):
        weights = context_weights(encoded, *chunk.unbind(1))
        contexts.append(weights @ encoded.pieces)
        mass = weights.new_zeros(len(chunk), sentence_count + 1)
        masses.append(mass.index_add(1, encoded.piece_sentences, weights)[:, :-1])
    shares = (torch.cat(masses) + 1e-8).log().log_softmax(1)
    return torch.cat(contexts).index_select(0, rows), shares.index_select(0, rows)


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
        self.context_sides = nn.Linear(context_width, 2 * width, bias=False)
        self.combine = nn.Linear((BLOCK_WIDTH + 2) * width, width)
        self.reasoning = PairReasoning(width, reasoning_layers, rivals)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, structure: Structure, encoded: Encoded, entities: Tensor, extra: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Tensor]:
        """Entities (E, width) to pair vectors (P, width) and evidence (P, S), or else (P, 0)."""
        heads, tails = structure.pairs.unbind(1)
        context, evidence = [*self._distances(structure), *extra], entities.new_zeros(len(heads), 0)
        if self.reads_context:
            pooled, evidence = localized_context(encoded, structure)
            context.append(pooled)
        entities = self.entity_norm(entities.float()) + self.types(structure.entity_types)
        as_head, as_tail = self.entity_sides(self.dropout(entities)).chunk(2, 1)
        sides = torch.cat([as_head.index_select(0, heads), as_tail.index_select(0, tails)], 1)
        sides = (sides + self.context_sides(torch.cat(context, 1))).tanh()
        head, tail = sides.view(len(heads), 2, BLOCK_WIDTH, -1).unbind(1)
        products = (head[:, :, None] * tail[:, None]).flatten(1)
        vectors = self.combine(torch.cat([sides, products], 1))
        return self.dropout(self.norm(self.reasoning(vectors, structure))), evidence

    def _distances(self, structure: Structure) -> list[Tensor]:
        """Between the first mentions, and between the closest two in tokens and in sentences."""
        heads, tails = structure.pairs.unbind(1)
        starts = structure.mentions.members[:, 0]
        sentence_starts = structure.sentences.members[:, 0].contiguous()
        sentences = torch.bucketize(starts.contiguous(), sentence_starts, right=True)
        first, second = closest_mentions(structure)
        return [
            self.first_distance(structure.entity_starts[heads] - structure.entity_starts[tails]),
            self.least_distance(starts[first] - starts[second]),
            self.sentence_distance(sentences[first] - sentences[second]),
        ]


def closest_mentions(structure: Structure) -> Tensor:
    """(2, P) the head's and the tail's mention that lie closest; of equals, the earliest."""
    starts = structure.mentions.members[:, 0]
    count, owners = len(starts), structure.mention_entities
    numbers = torch.arange(count, device=starts.device)
    # One integer holds the distance and then both numbers, so that one minimum finds all three.
    keys = ((starts[:, None] - starts).abs() * count + numbers[:, None]) * count + numbers
    entity_count = len(structure.entity_starts)
    cells = (owners[:, None] * entity_count + owners).flatten()
    least = keys.new_zeros(entity_count**2)
    least.scatter_reduce_(0, cells, keys.flatten(), "amin", include_self=False)
    least = least[structure.pairs[:, 0] * entity_count + structure.pairs[:, 1]]
    return torch.stack([least // count % count, least % count])


class PairReasoning(nn.Module):
    """Layers in which pair (i, j) reads the pairs (i, k) and (k, j), each in both directions.

    With `rivals` it also reads the maximum over all pairs with its head, and with its tail.
    """

    def __init__(self, width: int, depth: int, rivals: bool = False) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_ReasoningLayer(width, rivals) for _ in range(depth))

    def forward(self, vectors: Tensor, structure: Structure) -> Tensor:
        """(P, width) to (P, width)."""
        if not self.layers:
            return vectors
        count = len(structure.entity_starts)
        cells = structure.pairs[:, 0] * count + structure.pairs[:, 1]
        grid = vectors.new_zeros(count * count, vectors.shape[1]).index_copy(0, cells, vectors)
        is_pair = vectors.new_zeros(count * count, 1).index_fill(0, cells, 1)
        grid, is_pair = grid.unflatten(0, (count, count)), is_pair.view(count, count, 1)
        for layer in self.layers:
            grid = layer(grid, is_pair)
        return grid.flatten(0, 1).index_select(0, cells)


class _ReasoningLayer(nn.Module):
    def __init__(self, width: int, rivals: bool) -> None:
        super().__init__()
        self.rivals = nn.Linear(2 * width, 2 * width) if rivals else None
        self.norm = nn.LayerNorm(width)
        self.links = nn.Linear(2 * width, 2 * width)
        self.path_norm = nn.LayerNorm(width)
        self.update = nn.Sequential(
            nn.Linear(3 * width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, grid: Tensor, is_pair: Tensor) -> Tensor:
        normed = self.norm(grid)
        both_ways = torch.cat([normed, normed.transpose(0, 1)], -1)
        # Squaring makes links sparse, so that one strong path shows in a sum over many.
        links = (self.links(both_ways).relu().square() * is_pair).permute(2, 0, 1)
        first, second = links.contiguous().chunk(2)
        paths = self.path_norm((first @ second).permute(1, 2, 0).float().log1p())
        grid = grid + self.update(torch.cat([both_ways, paths], -1))
        if self.rivals is None:
            return grid
        pairs = normed * is_pair
        # max, whose gradient goes to one cell, trains faster than amax.
        best = torch.cat([pairs.max(1).values, pairs.max(0).values], 1)
        of_head, of_tail = (_RIVAL_SCALE * self.rivals(best)).chunk(2, 1)
        return grid + of_head[:, None] + of_tail
