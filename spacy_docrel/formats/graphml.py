"""The knowledge graph as GraphML, whose attributes are plain, so lists are JSON."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO

from spacy.tokens import Doc

from .base import Format
from .graph import to_networkx
from .graph_tables import as_json

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    import networkx

    graph = to_networkx(docs, extension=extension)
    for *_, attributes in (*graph.nodes(data=True), *graph.edges(data=True)):
        attributes.update({key: _plain(value) for key, value in attributes.items()})
    for _, node in graph.nodes(data=True):
        # The attribute that Gephi and Cytoscape show.
        node["label"] = node["name"]
    networkx.write_graphml_xml(graph, stream, edge_id_from_attribute="id")


def _plain(value: Any) -> Any:
    value = as_json(value) if isinstance(value, list) else value
    return _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value


FORMAT = Format("graphml", (".graphml",), None, write)
