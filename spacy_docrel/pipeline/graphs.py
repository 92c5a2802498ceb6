"""What LSR and A-GCN show of their reasoning, in terms of the Doc."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Literal, NamedTuple

import numpy as np
from spacy.tokens import Span, Token

from ..annotation import Entity
from ..errors import DocRelError
from ..features import Segment
from ..ml import Part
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


def only_graph(graphs: list[InducedGraph]) -> InducedGraph:
    if len(graphs) > 1:
        raise DocRelError(
            f"This long document is read in {len(graphs)} sections, each with its own graph. Call "
            "induced_graphs, or raise the setting `reach`."
        )
    return graphs[0] if graphs else InducedGraph((), np.zeros((0, 0), "f"), np.zeros(0, "f"))


def read_induced_graph(part: Part, entities: Sequence[Entity], block: int) -> InducedGraph:
    graph: LatentGraph = part.graph
    if not -len(graph.edges) <= block < len(graph.edges):
        raise DocRelError(f"There is no block {block}: the model has {len(graph.edges)}, from 0.")
    segment = part.segment
    own, inside = [entities[number] for number in segment.entities], segment.tokens
    nodes: tuple[Span | Entity | Token, ...] = (
        *(
            span
            for entity in own
            for span in entity.mentions
            if inside.start <= span.start < inside.stop
        ),
        *own,
        *(segment.features.doc[inside.start + token] for token in graph.tokens.tolist()),
    )
    edges, roots = graph.edges[block].numpy(force=True), graph.roots[block].numpy(force=True)
    return InducedGraph(nodes, edges, roots)


def read_arc_weights(
    parts: Sequence[Part], facts: Sequence[tuple[int, int, int]]
) -> list[list[ArcWeight]]:
    """For each head, tail and label, from the part that gave it its highest logit, if any did."""
    sources: dict[tuple[int, ...], list[tuple[Part, int]]] = {fact[:2]: [] for fact in facts}
    for part in parts:
        for row, pair in enumerate(map(tuple, part.segment.entities[part.pairs].tolist())):
            if pair in sources:
                sources[pair].append((part, row))

    def weights(head: int, tail: int, label: int) -> list[ArcWeight]:
        if not sources[head, tail]:
            return []
        part, row = max(sources[head, tail], key=lambda source: source[0].logits[source[1], label])
        couple = sorted(part.pairs[row].tolist())
        attention = next(chunk for chunk in part.graph if couple in chunk.couples.tolist())
        return _weights_in(part.segment, attention, attention.couples.tolist().index(couple))

    return [weights(*fact) for fact in facts]


def _weights_in(segment: Segment, attention: ArcAttention, graph: int) -> list[ArcWeight]:
    graphs, words = attention.graphs, segment.features.doc[segment.tokens]
    arcs = (graphs.node_graphs[graphs.children] == graph).nonzero()[:, 0]
    nodes = (graphs.node_graphs == graph).nonzero()[:, 0]
    children, heads, selves = (
        [words[token] for token in graphs.node_tokens[rows].tolist()]
        for rows in (graphs.children[arcs], graphs.parents[arcs], nodes)
    )
    codes = graphs.codes[arcs].tolist()
    names = [_ADDED_LABELS.get(code, t.dep_) for code, t in zip(codes, children, strict=True)]
    edges: list[Any] = [
        *zip(children, heads, repeat("head"), names),
        *zip(heads, children, repeat("child"), names),
        *zip(selves, selves, repeat("self"), repeat("")),
    ]
    count = len(graphs.codes)
    rows = [*arcs.tolist(), *(arcs + count).tolist(), *(nodes + 2 * count).tolist()]
    return sorted(
        ArcWeight._make((layer, *edge, weight))
        for layer, weights in enumerate(attention.weights)
        for edge, weight in zip(edges, weights[rows].tolist(), strict=True)
    )
