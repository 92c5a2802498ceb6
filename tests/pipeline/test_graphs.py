"""LSR's induced graph, A-GCN's arc weights, and A-GCN's sentence mode."""

from collections import Counter

import numpy as np
import pytest
from spacy.tokens import Span, Token
from support import TOK2VEC, as_example, entity, initialize, labelled, make_nlp, train, triples

from spacy_docrel import DocRelError, Entity, Relation, get_entities, set_entities

TEXT = "Varga then founded Norvex with Oduya. It rained. Later Varga left Tarn."
TYPES = {"Varga": "PER", "Norvex": "ORG", "Oduya": "PER", "Tarn": "LOC"}
FACTS = [("Varga", "founded", "Norvex"), ("Tarn", "left by", "Varga")]
SENTENCE_MODE = {"model": {"mode": "sentence"}, "loss": {"@losses": "docrel.SingleLabel.v1"}}


def example(nlp):
    doc = labelled(nlp, TEXT, TYPES, [])
    entities = {name: entity(doc, name, label=label) for name, label in TYPES.items()}
    entities["Varga"] = Entity([doc[0:1], doc[11:12]], label="PER")
    set_entities(doc, entities.values())
    doc._.relations = [Relation(entities[h], entities[t], label) for h, label, t in FACTS]
    doc.ents = [Span(doc, t.i, t.i + 1, TYPES[t.text]) for t in doc if t.text in TYPES]
    return as_example(nlp, doc)


def untrained(factory, **settings):
    nlp = make_nlp(factory, threshold=0, **settings)
    initialize(nlp, [example(nlp)])
    any_type = {side: [*TYPES.values()] for side in ("head", "tail")}
    nlp.get_pipe("docrel").set_schema({label: any_type for _, label, _ in FACTS})
    return nlp, nlp.get_pipe("docrel")


def test_the_induced_graph_is_a_distribution_over_trees_on_the_docs_nodes():
    nlp, component = untrained("docrel_lsr")
    doc = nlp(TEXT)
    graph = component.induced_graph(doc)
    assert [type(node) for node in graph.nodes[:9]] == [Span] * 5 + [Entity] * 4
    assert all(isinstance(node, Token) for node in graph.nodes[9:])
    assert [node.text for node in graph.nodes[9:]] == ["then", "founded"]
    np.testing.assert_allclose(graph.edges.sum(0) + graph.roots, 1, atol=1e-5)
    assert graph.roots.sum() == pytest.approx(1)
    assert not np.allclose(component.induced_graph(doc, block=0).edges, graph.edges)
    assert component.induced_graph(nlp("It rained.")).nodes == ()
    with pytest.raises(DocRelError, match="no block 2"):
        component.induced_graph(doc, block=2)
    with pytest.raises(DocRelError, match="Only A-GCN"):
        component.arc_weights(doc._.relations[0])


def test_arc_weights_name_the_parses_arcs_and_those_between_sentences():
    nlp, component = untrained("docrel_agcn", model={"layers": 3})
    doc = nlp(TEXT)
    varga, *_, tarn = get_entities(doc)
    arcs = component.arc_weights(Relation(tarn, varga, "left by"))
    totals = Counter()
    for arc in arcs:
        totals[arc.layer, arc.token] += arc.weight
        if arc.role == "head" and arc.label in ("links", "rechts"):
            assert (arc.token.head, arc.token.dep_) == (arc.neighbour, arc.label)
    assert list(totals.values()) == pytest.approx([1] * len(totals))
    assert {layer for layer, _ in totals} == {0, 1, 2}
    added = {(a.token.i, a.label, a.neighbour.i) for a in arcs if a.role == "head"}
    assert {(11, "coreference", 0), (7, "next sentence", 0), (10, "next sentence", 7)} < added
    with pytest.raises(DocRelError, match="a label that 'docrel' lacks"):
        component.arc_weights(Relation(tarn, varga, "owns"))
    with pytest.raises(DocRelError, match="Only LSR"):
        component.induced_graph(doc)


def test_sentence_mode_gives_one_label_to_entities_that_share_a_sentence():
    nlp, _ = untrained("docrel_agcn", **SENTENCE_MODE)
    couples = sorted(sorted([head, tail]) for head, _, tail in triples(nlp(TEXT)))
    assert couples == [
        ["Norvex", "Oduya"],
        ["Norvex", "Varga"],
        ["Oduya", "Varga"],
        ["Tarn", "Varga"],
    ]
    assert nlp("Varga slept. Tarn is far.")._.relations == ()


@pytest.mark.parametrize("own_transformer", [False, True])
def test_sentence_mode_learns_labels_and_directions(own_transformer, tiny_bert, spacy_device):
    nlp = make_nlp("docrel_agcn", tiny_bert if own_transformer else TOK2VEC, **SENTENCE_MODE)
    apart = labelled(nlp, "Varga slept. Tarn is far.", {"Varga": "PER", "Tarn": "LOC"}, [])
    train(nlp, [example(nlp), as_example(nlp, apart)], epochs=60)
    doc = nlp(TEXT)
    assert triples(doc) == FACTS
    left = doc._.relations[1]
    assert [sentence.text for sentence in left.evidence] == ["Later Varga left Tarn."]
    assert {arc.token.sent for arc in nlp.get_pipe("docrel").arc_weights(left)} == {doc[11].sent}


def test_in_sentence_mode_a_transformer_reads_only_the_sentence(tiny_bert):
    nlp, _ = untrained("docrel_agcn", encoder=tiny_bert, **SENTENCE_MODE)
    (alone,) = nlp("Later Varga left Tarn.")._.relations
    (within,) = nlp("Oduya slept well. Later Varga left Tarn. It rained.")._.relations
    assert within.score == alone.score
