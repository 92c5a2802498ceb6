"""The facts of many documents as one knowledge graph."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from spacy.tokens import Doc

from ..annotation import (
    DEFAULT_EXTENSION,
    Entity,
    Offsets,
    Relation,
    common_type,
    describe,
    get_doc_id,
    get_relations,
    has_relations,
    name_key,
)
from ..errors import DocRelError

if TYPE_CHECKING:
    import networkx


def to_networkx(
    docs: Doc | Iterable[Doc], *, extension: str = DEFAULT_EXTENSION
) -> "networkx.MultiDiGraph":  # noqa: UP037 (unquoted, inspect.signature fails on the late import)
    """A node for each entity in a fact, and an edge, keyed by its label, for each distinct fact.

    docs/graphs.md lists their attributes.
    """
    import networkx

    graph = networkx.MultiDiGraph()
    seen: dict[str, set[tuple[str, str, str]]] = defaultdict(set)
    for doc in [docs] if isinstance(docs, Doc) else docs:
        if not has_relations(doc, extension):
            raise DocRelError(
                f"The document {describe(doc)} has no relation records. Find its relations first, "
                "with a pipeline or with `docrel extract`."
            )
        text = doc.text
        document = get_doc_id(doc) or stable_id("d", text)
        for fact in get_relations(doc, extension):
            head, tail = map(_node_id, (fact.head, fact.tail))
            for node, entity in ((head, fact.head), (tail, fact.tail)):
                seen[node].add((entity.text, entity.label, entity.kb_id))
            if not graph.has_edge(head, tail, fact.label):
                edge_id = stable_id("r", head, fact.label, tail)
                graph.add_edge(head, tail, fact.label, id=edge_id, label=fact.label, sources={})
            source = _source(fact, document, text)
            graph.edges[head, tail, fact.label]["sources"][stable_id("s", source)] = source
    for node, forms in seen.items():
        name, label, kb_id = min(forms, key=lambda form: (-len(form[0]), form))
        graph.add_node(
            node, name=name, type=label, kb_id=kb_id, names=sorted({f[0] for f in forms})
        )
    for *_, edge in graph.edges(data=True):
        edge["sources"] = list(edge["sources"].values())
        edge["score"] = max(source["score"] for source in edge["sources"])
        edge["documents"] = list(dict.fromkeys(source["document"] for source in edge["sources"]))
    return graph


def stable_id(kind: str, *parts: Any) -> str:
    return kind + hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _node_id(entity: Entity) -> str:
    label = common_type(entity.label)
    if not entity.kb_id:
        return stable_id("e", name_key(entity.text, label), label)
    # A bare number names no database: 9606 is a gene, and also a species.
    return stable_id("e", entity.kb_id, *[label] * entity.kb_id.isdecimal())


def _source(fact: Relation, document: str, text: str) -> dict[str, Any]:
    def spans(places: Iterable[Offsets]) -> list[dict[str, Any]]:
        return [{"start": start, "end": end, "text": text[start:end]} for start, end in places]

    return {
        "document": document,
        "score": fact.score,
        "head": spans(fact.head.offsets),
        "tail": spans(fact.tail.offsets),
        "evidence": spans(fact.evidence_offsets),
    }
