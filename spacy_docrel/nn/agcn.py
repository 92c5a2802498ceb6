"""A-GCN: Tian et al., "Dependency-driven Relation Extraction with Attentive Graph Convolutional
Networks", ACL 2021. docs/models.md has the equations.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from .encoders import Encoder
from .inputs import Encoded, PairOutput, Structure, moved
from .linear import plain_product
from .network import Architecture
from .pair_graphs import DocumentGraph, GraphKind, PairGraphs
from .pairs import PairClassifier

# The most (couple, token) cells whose graphs are held at once.
_CHUNK_CELLS = 1 << 18
# A label's vector is the sum of one row from each of three tables, so any label has its own.
_TABLE_SIZES = (127, 131, 137)


@dataclass(frozen=True)
class AGCNSettings:
    mode: Literal["document", "sentence"]
    graph: GraphKind
    layers: int
    graph_width: int
    width: int
    reasoning_layers: int


class Edges(NamedTuple):
    """Node `targets[k]` reads `sources[k]`: first up each arc, then down, then each node itself."""

    targets: Tensor
    sources: Tensor
    types: Tensor  # rows of `vectors`
    vectors: Tensor  # (types, d)


class ArcAttention(NamedTuple):
    couples: Tensor  # (K, 2) the entities of each graph
    graphs: PairGraphs
    weights: list[Tensor]  # for each layer, in the order of `Edges`


class ArcTypes(nn.Module):
    """A vector for each label in each direction, and one for self-loops."""

    sizes: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("sizes", torch.tensor(_TABLE_SIZES))
        self.tables = nn.EmbeddingBag(sum(_TABLE_SIZES), 2 * width, mode="sum")
        self.loop = nn.Parameter(torch.randn(1, width) * 0.3)
        nn.init.normal_(self.tables.weight, std=0.2)

    def embed(self, codes: Tensor) -> Tensor:
        """(labels,) to (labels, 2, d): the child reading its head, and the head its child."""
        rows = codes[:, None] % self.sizes + self.sizes.cumsum(0) - self.sizes
        return self.tables(rows).unflatten(1, (2, self.loop.shape[1]))

    def forward(self, graphs: PairGraphs) -> Edges:
        """The graphs are on the CPU, and the edges on this module's device."""
        codes, labels = graphs.codes.unique(return_inverse=True)
        nodes = torch.arange(len(graphs.node_tokens))
        targets = torch.cat([graphs.children, graphs.parents, nodes])
        sources = torch.cat([graphs.parents, graphs.children, nodes])
        types = torch.cat([2 * labels + 1, 2 * labels + 2, torch.zeros_like(nodes)])
        targets, sources, types, codes = moved([targets, sources, types, codes], self.loop.device)
        vectors = torch.cat([self.loop, self.embed(codes).flatten(0, 1)])
        return Edges(targets, sources, types, vectors)


class AttentiveLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_type = nn.Linear(width, width, bias=False)
        self.combine = nn.Linear(width, width)

    def forward(self, states: Tensor, edges: Edges) -> tuple[Tensor, Tensor]:
        """(n, d) to the new states, and each edge's weight."""
        targets, sources, types, vectors = edges
        states = states.float()
        neighbours = states.index_select(0, sources)
        scores = (states.index_select(0, targets) * neighbours).sum(1)
        scores = (scores + vectors.square().sum(1).index_select(0, types)) / states.shape[1] ** 0.5
        weights = _softmax_by(scores, targets, len(states))
        # A node's weights sum to 1, so W and W_T apply once to its sums and not to each edge.
        mixed = torch.zeros_like(states).index_add(0, targets, weights[:, None] * neighbours)
        by_type = weights.new_zeros(len(states) * len(vectors))
        by_type = by_type.index_add(0, targets * len(vectors) + types, weights)
        typed = plain_product(by_type.view(len(states), -1), self.of_type(vectors))
        return self.combine(mixed + typed).relu(), weights


def _softmax_by(scores: Tensor, groups: Tensor, count: int) -> Tensor:
    largest = _max_by(scores.detach()[:, None], groups, count)[:, 0]
    weights = (scores - largest[groups]).exp()
    return weights / weights.new_zeros(count).index_add(0, groups, weights).index_select(0, groups)


def _max_by(rows: Tensor, groups: Tensor, count: int) -> Tensor:
    """(n, d) to (count, d)."""
    largest = rows.new_full((count, rows.shape[1]), -torch.inf)
    return largest.scatter_reduce(0, groups[:, None].expand_as(rows), rows, "amax")


class AGCN(Architecture):
    """In sentence mode a "document" is one sentence with two entities of one mention each."""

    def __init__(
        self, encoder: Encoder, type_count: int, label_count: int, *, settings: AGCNSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        width, graph_width = settings.width, settings.graph_width
        self.dropout = nn.Dropout(0.0)
        self.words = nn.Linear(encoder.width, graph_width)
        self.arc_types = ArcTypes(graph_width)
        self.layers = nn.ModuleList(AttentiveLayer(graph_width) for _ in range(settings.layers))
        if settings.mode == "sentence":
            # Two mentions in one sentence are related far more often than two in a document.
            self.prior_logit = 0.0
            self.output = nn.Linear(encoder.width + 2 * graph_width, label_count)
        else:
            self.mentions = nn.Linear(encoder.width * (1 + encoder.reads_entities), width)
            self.pairs = PairClassifier(
                encoder, type_count, width, settings.reasoning_layers, 3 * graph_width
            )
            self.output = nn.Linear(width, label_count)

    def score(self, structure: Structure, encoded: Encoded) -> PairOutput:
        head, tail, whole, attention = self._convolve(structure, encoded)
        if self.settings.mode == "sentence":
            sentence = encoded.tokens.amax(0) if encoded.pieces is None else encoded.pieces[0]
            vectors = self.dropout(torch.cat([sentence.expand(len(head), -1), head, tail], 1))
            return PairOutput(self.output(vectors), head.new_zeros(len(head), 0), attention)
        mentions = encoded.mention_states(structure.mentions)
        entities = structure.entities.logsumexp(self.mentions(mentions).float())
        vectors, evidence = self.pairs(structure, encoded, entities, [head, tail, whole])
        return PairOutput(self.output(vectors), evidence, attention)

    def _convolve(
        self, structure: Structure, encoded: Encoded
    ) -> tuple[Tensor, Tensor, Tensor, list[ArcAttention]]:
        """For each pair, the maxima (P, d) over its head's nodes, its tail's, and all of them."""
        words = self.words(self.dropout(encoded.tokens)).float()
        document = DocumentGraph(structure.on_cpu)
        couples, rows = structure.on_cpu.couples, structure.pair_couples
        pooled, attention = [], []
        for chunk in couples.split(max(1, _CHUNK_CELLS // len(words))):
            graphs = document.select(chunk, self.settings.graph)
            states = words.index_select(0, moved(graphs.node_tokens, words.device))
            edges = self.arc_types(graphs)
            attention.append(ArcAttention(chunk, graphs, []))
            for layer in self.layers:
                states, weights = layer(states, edges)
                attention[-1].weights.append(weights.detach())
            pooled.append(_pool(states.float(), graphs, len(chunk)))
        first, second, whole = torch.cat(pooled).index_select(0, rows).unbind(1)
        in_order = (structure.pairs[:, 0] < structure.pairs[:, 1])[:, None]
        return first.where(in_order, second), second.where(in_order, first), whole, attention


def _pool(states: Tensor, graphs: PairGraphs, count: int) -> Tensor:
    """(K, 3, d) the maxima over the first entity's nodes, the second's, and all."""
    members = nn.functional.pad(graphs.node_roles, (0, 0, 0, 1), value=True)
    parts, nodes = members.nonzero().unbind(1)
    nodes, groups = moved([nodes, 3 * graphs.node_graphs[nodes] + parts], states.device)
    return _max_by(states.index_select(0, nodes), groups, 3 * count).view(count, 3, -1)
