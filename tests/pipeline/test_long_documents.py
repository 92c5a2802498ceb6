from itertools import permutations

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.util import registry
from support import (
    FACTORIES,
    as_example,
    initialize,
    labelled,
    make_nlp,
    sample_examples,
    train,
    triples,
)

from spacy_docrel import DocRelError, Entity, get_entities, set_entities, unscored_pairs
from spacy_docrel.features import count_pairs, featurize, sections, sentence_offsets
from spacy_docrel.formats import read_docs, write_docs

blank = spacy.blank("en")
FILLER = "It was a day. "
TYPES = {"Varga": "PER", "Norvex": "ORG", "Oduya": "PER", "Tarn": "LOC"}
FACTS = [("Varga", "founded", "Norvex"), ("Oduya", "born", "Tarn")]
TEXT = "Varga founded Norvex. " + FILLER * 20 + "Oduya was born in Tarn. " + FILLER * 5

pytestmark = pytest.mark.filterwarnings("ignore:In the long document")


@given(st.data(), st.lists(st.booleans(), min_size=2, max_size=120), st.integers(1, 12))
def test_mentions_within_reach_share_a_section_that_holds_their_text(data, breaks, reach):
    words = [f"w{number}" for number in range(len(breaks))]
    doc = Doc(blank.vocab, words=words, sent_starts=[True, *breaks[1:]])
    places = st.sets(st.integers(0, len(doc) - 1), min_size=1, max_size=3)
    starts = data.draw(st.lists(places, max_size=12))
    entities = [Entity(doc[start : start + 2] for start in own) for own in starts]
    features = featurize(doc, entities, [1] * len(entities), sentence_offsets(doc))
    found = sections(features, reach)
    scored = {(*pair,) for part in found for pair in part.entities[part.features.pairs].tolist()}
    for a, b in permutations(range(len(starts)), 2):
        assert (a, b) in scored or min(abs(i - j) for i in starts[a] for j in starts[b]) > reach
    assert count_pairs(found, len(entities)) == len(scored)
    for part in found:
        own = part.features
        assert len(own.token_chars) < 5 * reach + 1
        sentences = features.sentence_chars[part.first_sentence :]
        for (start, end), whole in zip(own.sentence_chars, sentences, strict=False):
            assert own.text[start:end] and own.text[start:end] in doc.text[slice(*whole)]
        for (start, end), owner in zip(own.mention_chars, own.mention_entities, strict=True):
            names = entities[part.entities[owner]].names
            assert any(name.startswith(own.text[start:end]) for name in names)


@pytest.mark.parametrize("factory", FACTORIES)
def test_sections_are_learned_from_and_a_repeated_fact_is_one(factory, tiny_bert, tmp_path):
    nlp = make_nlp(factory, tiny_bert, reach=10)
    gold = labelled(nlp, TEXT, TYPES, FACTS)
    train(nlp, [as_example(nlp, gold)], epochs=40)
    with pytest.warns(UserWarning, match="8 pairs of entities lie too far apart"):
        doc = nlp(TEXT + FILLER * 200 + TEXT)
    assert triples(doc) == FACTS
    assert [len(entity.mentions) for entity in get_entities(doc)] == [2] * 4
    assert unscored_pairs(doc) == 8
    for suffix in ("jsonl", "spacy", "parquet"):
        write_docs([doc], tmp_path / f"a.{suffix}")
        assert [*map(unscored_pairs, read_docs(tmp_path / f"a.{suffix}"))] == [8]


def test_evidence_is_learned_and_found_far_into_a_document(tiny_bert):
    nlp = make_nlp("relation_extractor", tiny_bert, reach=10)
    gold = labelled(nlp, TEXT, TYPES, FACTS)
    sentences = list(gold.sents)
    gold._.relations = [
        type(fact)(fact.head, fact.tail, fact.label, evidence=[sentences[number]])
        for fact, number in zip(gold._.relations, (0, 21), strict=True)
    ]
    train(nlp, [as_example(nlp, gold)], epochs=150)
    found = [fact.evidence[0].text for fact in nlp(TEXT)._.relations]
    assert found == ["Varga founded Norvex.", "Oduya was born in Tarn."]


def test_by_default_pairs_150_tokens_apart_are_scored_anywhere(trained):
    doc = trained.get_pipe("sentencizer")(trained.make_doc(FILLER * 1900))
    starts = [0, 150, 310, 460, 9000, 9150]
    set_entities(doc, [Entity([doc[start : start + 1]], label="PER") for start in starts])
    doc._.relations = []
    (scores,) = trained.get_pipe("docrel").get_scores([as_example(trained, doc)])
    pairs = scores.features.pairs.tolist()
    assert all(pairs.count(pair) == 1 for pair in ([0, 1], [2, 3], [5, 4]))
    assert unscored_pairs(trained(doc)) == 30 - len(pairs) >= 16


def test_a_greater_reach_scores_every_pair():
    for reach, expected in ((10, 8), (100, 0)):
        nlp = make_nlp(reach=reach)
        initialize(nlp, [as_example(nlp, labelled(nlp, TEXT, TYPES, FACTS))])
        assert unscored_pairs(nlp(TEXT)) == expected


def test_too_many_entities_in_one_passage_are_refused(trained):
    doc = trained.make_doc("w " * 30)
    set_entities(doc, [Entity([doc[a:b]]) for b in range(31) for a in range(b)])
    with pytest.raises(DocRelError, match="465 entities in a passage"), pytest.warns(UserWarning):
        trained(doc)


def test_too_many_mentions_in_one_passage_are_refused(trained):
    doc = trained.make_doc("w " * 90)
    spans = [doc[a:b] for b in range(91) for a in range(b)]
    set_entities(doc, [Entity(spans[:1], label="PER"), Entity(spans[1:], label="PER")])
    with pytest.raises(DocRelError, match="4,095 mentions in a passage"):
        trained(doc)


def test_each_section_has_its_own_graph():
    nlp = make_nlp("docrel_lsr", reach=10)
    initialize(nlp, [as_example(nlp, labelled(nlp, TEXT, TYPES, FACTS))])
    component, doc = nlp.get_pipe("docrel"), nlp(TEXT)
    with pytest.raises(DocRelError, match="induced_graphs"):
        component.induced_graph(doc)
    graph = component.induced_graphs(doc)[-1]
    assert [node.text for node in graph.nodes[:4]] == ["Oduya", "Tarn"] * 2
    assert {node.text for node in graph.nodes[4:]} <= {"was", "born", "in"}
    np.testing.assert_allclose(graph.edges.sum(0) + graph.roots, 1, atol=1e-5)


def test_the_batcher_joins_documents_with_their_facts():
    examples = sample_examples(make_nlp())[:8]
    batches = list(registry.batchers.get("docrel.batch_by_length.v1")(joined_share=1)(examples))
    assert [len(batch) for batch in batches] == [1, 1]
    assert all(example.x.text == example.y.text for (example,) in batches)
    joined = [fact for (example,) in batches for fact in triples(example.reference)]
    assert sorted(joined) == sorted(fact for eg in examples for fact in triples(eg.reference))
