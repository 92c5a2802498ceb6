"""What LSR and A-GCN show of their reasoning, in terms of the Doc."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from spacy.tokens import Span, Token

from ..annotation import Entity
from ..errors import DocRelError
from ..features import Segment
from ..ml import PairScores
from ..nn.agcn import ArcAttention
from ..nn.lsr import LatentGraph
from ..nn.pair_graphs import COREFERENCE, NEXT_SENTENCE

_ADDED_LABELS = {NEXT_SENTENCE: "next sentence", COREFERENCE: "coreference"}


@dataclass(frozen=True)
class InducedGraph:
    """A distribution over trees. For each node, its column of `edges` and its root sum to 1."""

    nodes: tuple[Span | Entity | Token, ...]  # mentions, then entities, then tokens
    edges: np.ndarray  # (n, n) the probability that the row's node is the parent of the column's
    roots: np.ndarray  # (n,) the probability that a node is the root


class ArcWeight(NamedTuple):
    """How much `token` reads `neighbour`. In each layer a token's weights sum to 1."""

    layer: int
    token: Token
    neighbour: Token
    role: Literal["head", "child", "self"]  # what the neighbour is to the token
    label: str
    weight: float


def read_induced_graph(scores: PairScores, entities: Sequence[Entity], block: int) -> InducedGraph:
    if not scores.segments:
        return InducedGraph((), np.zeros((0, 0), "f"), np.zeros(0, "f"))
    graph: LatentGraph = scores.segments[0][1].graph
    if not -len(graph.edges) <= block < len(graph.edges):
        raise DocRelError(f"There is no block {block}: the model has {len(graph.edges)}, from 0.")
    nodes: tuple[Span | Entity | Token, ...] = (
        *(mention for entity in entities for mention in entity.mentions),
        *entities,
        *(scores.features.doc[token] for token in graph.tokens.tolist()),
    )
    edges, roots = graph.edges[block].numpy(force=True), graph.roots[block].numpy(force=True)
    return InducedGraph(nodes, edges, roots)


def read_arc_weights(scores: PairScores, head: int, tail: int, label: int) -> list[ArcWeight]:
    """From the segment that gave the fact its highest logit. Empty if none holds the pair."""
    candidates = [
        (output.logits[row, label].item(), number, row)
        for number, (segment, output) in enumerate(scores.segments)
        for row in np.flatnonzero((segment.entities[segment.features.pairs] == (head, tail)).all(1))
    ]
    if not candidates:
        return []
    _, number, row = max(candidates)
    segment, output = scores.segments[number]
    couple = sorted(segment.features.pairs[row].tolist())
    attention = next(chunk for chunk in output.graph if couple in chunk.couples.tolist())
    return _weights_in(segment, attention, attention.couples.tolist().index(couple))


def _weights_in(segment: Segment, attention: ArcAttention, graph: int) -> list[ArcWeight]:
    graphs, words = attention.graphs, segment.features.doc[segment.tokens]
    arc_count = len(graphs.codes)

    def token(node: int) -> Token:
        return words[int(graphs.node_tokens[node])]

    edges: list[tuple] = []
    for arc in (graphs.node_graphs[graphs.children] == graph).nonzero()[:, 0].tolist():
        child, head = token(int(graphs.children[arc])), token(int(graphs.parents[arc]))
        name = _ADDED_LABELS.get(int(graphs.codes[arc]), child.dep_)
        edges += [(arc, child, head, "head", name), (arc_count + arc, head, child, "child", name)]
    for node in (graphs.node_graphs == graph).nonzero()[:, 0].tolist():
        edges.append((2 * arc_count + node, token(node), token(node), "self", ""))
    return sorted(
        ArcWeight(layer, reader, neighbour, role, name, weights[edge].item())
        for layer, weights in enumerate(attention.weights)
        for edge, reader, neighbour, role, name in edges
    )
