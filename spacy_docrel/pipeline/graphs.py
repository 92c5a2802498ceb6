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


def choose_section(sections: list[Segment], number: int | None) -> list[Segment]:
    if number is None and len(sections) < 2:
        return sections
    if number is None or not -len(sections) <= number < len(sections):
        raise DocRelError(
            f"This document is read in {len(sections)} sections, each with its own graph. Choose "
            "one with section=N, counted from 0."
        )
    return [sections[number]]


def read_induced_graph(scores: PairScores, entities: Sequence[Entity], block: int) -> InducedGraph:
    if not scores.parts:
        return InducedGraph((), np.zeros((0, 0), "f"), np.zeros(0, "f"))
    graph: LatentGraph = scores.parts[0].graph
    if not -len(graph.edges) <= block < len(graph.edges):
        raise DocRelError(f"There is no block {block}: the model has {len(graph.edges)}, from 0.")
    segment = scores.parts[0].segment
    own, inside = [entities[number] for number in segment.entities], segment.tokens
    nodes: tuple[Span | Entity | Token, ...] = (
        *(
            span
            for entity in own
            for span in entity.mentions
            if inside.start <= span.start < inside.stop
        ),
        *own,
        *(scores.features.doc[inside.start + token] for token in graph.tokens.tolist()),
    )
    edges, roots = graph.edges[block].numpy(force=True), graph.roots[block].numpy(force=True)
    return InducedGraph(nodes, edges, roots)


def read_arc_weights(scores: PairScores, head: int, tail: int, label: int) -> list[ArcWeight]:
    """From the segment that gave the fact its highest logit. Empty if none holds the pair."""
    candidates = [
        (part.logits[row, label], number, row)
        for number, part in enumerate(scores.parts)
        for row in np.flatnonzero((part.segment.entities[part.pairs] == (head, tail)).all(1))
    ]
    if not candidates:
        return []
    _, number, row = max(candidates)
    segment, pairs, *_, chunks = scores.parts[number]
    couple = sorted(pairs[row].tolist())
    attention = next(chunk for chunk in chunks if couple in chunk.couples.tolist())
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
