"""The knowledge graph as CSV: one table for spreadsheets, and two for Neo4j's importer."""

import codecs
import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from spacy.tokens import Doc

from ..errors import DocRelError
from .base import Format
from .files import STANDARD_STREAM, open_output
from .graph import to_networkx

# What makes a spreadsheet read a cell as a formula, also in full-width forms.
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_SIDES = [f"{side}_{key}" for key in ("type", "kb_id", "id") for side in ("head", "tail")]


def write_csv(docs: Iterable[Doc], stream: BinaryIO, extension: str) -> None:
    graph = to_networkx(docs, extension=extension)

    def row(head: str, tail: str, edge: dict[str, Any]) -> list[Any]:
        first, second = graph.nodes[head], graph.nodes[tail]
        best = max(edge["sources"], key=lambda source: source["score"])
        cells = [
            *(first["name"], edge["label"], second["name"], edge["score"]),
            " ".join(span["text"] for span in best["evidence"]),
            *(node[key] for key in ("type", "kb_id") for node in (first, second)),
            *(head, tail, edge["id"], as_json(edge["documents"]), as_json(edge["sources"])),
        ]
        return [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells]

    # Without this mark, Excel takes the file to be in the system's own encoding.
    stream.write(codecs.BOM_UTF8)
    header = [
        "head",
        "relation",
        "tail",
        "score",
        "evidence",
        *_SIDES,
        "id",
        "documents",
        "sources",
    ]
    _write_table(stream, header, (row(*edge) for edge in graph.edges(data=True)))


def write_neo4j(docs: Iterable[Doc], folder: Path, extension: str) -> None:
    if folder == STANDARD_STREAM or folder.is_file():
        raise DocRelError(f"Neo4j's import has two files, so {folder} must be a folder.")
    graph = to_networkx(docs, extension=extension)
    nodes = (
        [key, node["name"], node["type"], node["kb_id"], as_json(node["names"]), "Entity"]
        for key, node in graph.nodes(data=True)
    )
    edges = (
        [
            head,
            tail,
            e["label"],
            e["id"],
            e["score"],
            as_json(e["documents"]),
            as_json(e["sources"]),
        ]
        for head, tail, e in graph.edges(data=True)
    )
    with (
        open_output(folder / "nodes.csv") as first,
        open_output(folder / "relationships.csv") as second,
    ):
        _write_table(first, ["id:ID", "name", "type", "kb_id", "names", ":LABEL"], nodes)
        header = [":START_ID", ":END_ID", ":TYPE", "id", "score:double", "documents", "sources"]
        _write_table(second, header, edges)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _write_table(stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = codecs.getwriter("utf-8")(stream)
    csv.writer(text).writerow(header)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)


CSV = Format("csv", (".csv",), None, write_csv)
NEO4J = Format("neo4j", (), None, write_folder=write_neo4j)
