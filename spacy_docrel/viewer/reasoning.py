"""LSR's induced trees and A-GCN's arc weights, for the page."""

from typing import Any

from spacy.tokens import Span, Token

from ..annotation import Annotation, Entity


def add_reasoning(fields: dict[str, Any], found: Annotation, component: Any) -> None:
    if component.model.name == "docrel-lsr":
        fields["trees"] = list(map(_tree, component.induced_graphs(found.doc)))
    elif component.model.name == "docrel-agcn":
        for fact, arcs in zip(
            fields["facts"], component.all_arc_weights(found.relations), strict=False
        ):
            fact["arcs"] = [
                [
                    arc.layer,
                    *map(_place, (arc.token, arc.neighbour)),
                    arc.label,
                    round(arc.weight, 2),
                ]
                for arc in arcs
            ]


def _tree(graph: Any) -> list[dict[str, Any]]:
    """Each node with its likeliest parent, which is None for the likeliest root."""
    parents, chances = graph.edges.argmax(0).tolist(), graph.edges.max(0).tolist()
    parents[graph.roots.argmax()] = None
    return [
        {
            "name": node.text,
            "kind": type(node).__name__.lower().replace("span", "mention"),
            "places": node.offsets if isinstance(node, Entity) else [_place(node)],
            "parent": parent,
            "weight": round(chance, 3),
        }
        for node, parent, chance in zip(graph.nodes, parents, chances, strict=True)
    ]


def _place(part: Span | Token) -> tuple[int, int]:
    if isinstance(part, Token):
        return part.idx, part.idx + len(part)
    return part.start_char, part.end_char
