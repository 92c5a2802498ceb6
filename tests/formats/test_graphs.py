import csv
import json

import networkx
import pytest
import rdflib

import spacy_docrel
from spacy_docrel import DocRelError
from spacy_docrel.formats import write_docs

NAMES = ['=HYPERLINK("x")', "<script>a</script>", 'a "b",\nc', "@x\\", " -1", "Zoë 🙂> ."]


def record(doc_id, head, tail, kb_id="", score=0.5, label="works for", kind="PER"):
    text = f"{head} at {tail}"
    return {
        "id": doc_id,
        "text": text,
        "entities": [
            {"label": kind, "kb_id": kb_id, "mentions": [{"start": 0, "end": len(head)}]},
            {"label": "ORG", "mentions": [{"start": len(head) + 4, "end": len(text)}]},
        ],
        "relations": [
            {
                "head": 0,
                "tail": 1,
                "label": label,
                "score": score,
                "evidence": [{"start": 0, "end": len(text)}],
            }
        ],
    }


@pytest.fixture
def docs(docs_of):
    return lambda *records: docs_of("\n".join(map(json.dumps, records)))


def test_one_fact_under_two_aliases_is_one_edge_with_two_sources(docs):
    both = docs(
        record("a", "Ilse Varga", "Norvex", "Q1"), record("b", "Varga", "NORVEX Ltd", "Q1", 0.9)
    )
    graph = spacy_docrel.to_networkx(both)
    ((head, _, label, edge),) = graph.edges(keys=True, data=True)
    assert (label, edge["score"], edge["documents"]) == ("works for", 0.9, ["a", "b"])
    assert edge["sources"][1]["head"] == [{"start": 0, "end": 5, "text": "Varga"}]
    assert graph.nodes[head] == {
        "name": "Ilse Varga",
        "type": "PER",
        "kb_id": "Q1",
        "names": ["Ilse Varga", "Varga"],
    }
    assert networkx.utils.graphs_equal(graph, spacy_docrel.to_networkx(both * 2))
    assert set(spacy_docrel.to_networkx(both[1])) == set(graph)


@pytest.mark.parametrize(("kb_id", "nodes"), [("", 3), ("9606", 3), ("Q1", 2)])
def test_types_keep_entities_apart_unless_an_id_names_its_database(docs, kb_id, nodes):
    found = docs(*(record(kind, "Tarn", "Norvex", kb_id, kind=kind) for kind in ("PER", "LOC")))
    assert len(spacy_docrel.to_networkx(found)) == nodes


def test_documents_without_relation_records_are_refused(docs):
    with pytest.raises(DocRelError, match="docrel extract"):
        spacy_docrel.to_networkx(docs({"text": "Ada"}))


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_every_output(docs, tmp_path, name):
    name = name.strip()
    found = docs(record(name, name, "Norvex\x01", score=0.123456789, label=name))
    for suffix in ("csv", "graphml", "ttl"):
        write_docs(found, tmp_path / f"g.{suffix}")
    write_docs(found, tmp_path / "neo", format="neo4j")

    (row,) = table(tmp_path / "g.csv")
    assert row["head"] == row["relation"] == "'" * (name[0] in "=@-") + name
    assert not any(cell.startswith(tuple("=+-@")) for cell in row.values())
    nodes, (link,) = (
        table(tmp_path / "neo" / f"{kind}.csv") for kind in ("nodes", "relationships")
    )
    assert (
        {node["id:ID"]: node["name"] for node in nodes}[link[":START_ID"]] == link[":TYPE"] == name
    )

    graph = networkx.read_graphml(tmp_path / "g.graphml")
    ((head, _, edge),) = graph.edges(data=True)
    assert (
        graph.nodes[head]["name"]
        == edge["label"]
        == json.loads(edge["sources"])[0]["document"]
        == name
    )

    rdf = rdflib.Graph().parse(tmp_path / "g.ttl")
    query = """PREFIX term: <urn:docrel:term:> SELECT ?name ?label ?score ?text WHERE {
        ?fact rdf:subject ?s; rdf:predicate ?p; rdf:object ?o; term:source ?source. ?s ?p ?o.
        ?s rdfs:label ?name. ?p rdfs:label ?label.
        ?source term:score ?score; term:evidence/term:text ?text }"""
    ((first, label, score, text),) = rdf.query(query)
    assert (str(first), str(label), float(score), str(text)) == (
        name,
        name,
        0.123456789,
        found[0].text,
    )
    assert len(rdflib.Graph().parse(tmp_path / "g.ttl").parse(tmp_path / "g.ttl")) == len(rdf)
