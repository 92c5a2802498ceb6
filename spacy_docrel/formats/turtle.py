"""The knowledge graph as RDF Turtle. Each fact is a triple, and a statement with its sources."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO
from urllib.parse import quote

from spacy.tokens import Doc

from .base import Format
from .graph import stable_id, to_networkx

_SPACES = ("entity", "relation", "type", "fact", "term")


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    import rdflib

    rdf = rdflib.Graph(store="SimpleMemory")
    spaces = {name: rdflib.Namespace(f"urn:docrel:{name}:") for name in _SPACES}
    for name, space in spaces.items():
        rdf.bind(name, space)
    for triple in _triples(to_networkx(docs, extension=extension), *spaces.values()):
        rdf.add(triple)
    rdf.serialize(stream, format="turtle")


def _triples(
    graph: Any, entities: Any, relations: Any, types: Any, facts: Any, terms: Any
) -> Iterator[Any]:
    from rdflib import RDF, RDFS, SKOS, XSD, Literal

    def named(space: Any, name: str) -> Any:
        return space[quote(name, safe="")]

    def score(value: float) -> Any:
        # Turtle's short form of a double would keep only seven digits.
        return Literal(f"{value:.17f}", datatype=XSD.decimal)

    for key, node in graph.nodes(data=True):
        yield entities[key], RDFS.label, Literal(node["name"])
        for name in set(node["names"]) - {node["name"]}:
            yield entities[key], SKOS.altLabel, Literal(name)
        if node["type"]:
            yield entities[key], RDF.type, named(types, node["type"])
        if node["kb_id"]:
            yield entities[key], terms["kbId"], Literal(node["kb_id"])
    for head, tail, edge in graph.edges(data=True):
        fact, relation = facts[edge["id"]], named(relations, edge["label"])
        triple = entities[head], relation, entities[tail]
        yield from (triple, (relation, RDFS.label, Literal(edge["label"])))
        yield from ((fact, RDF.type, RDF.Statement), (fact, terms["score"], score(edge["score"])))
        yield from zip([fact] * 3, (RDF.subject, RDF.predicate, RDF.object), triple, strict=True)
        for source in edge["sources"]:
            origin = facts[stable_id("s", edge["id"], source)]
            yield fact, terms["source"], origin
            yield origin, terms["document"], Literal(source["document"])
            yield origin, terms["score"], score(source["score"])
            for role, span in ((r, at) for r in ("head", "tail", "evidence") for at in source[r]):
                place = facts[stable_id("t", source["document"], span)]
                yield origin, terms[role], place
                yield from ((place, terms[key], Literal(value)) for key, value in span.items())


FORMAT = Format("turtle", (".ttl",), None, write)
