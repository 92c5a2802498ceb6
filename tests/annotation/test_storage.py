import json
import pickle

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from support import entity, triples

from spacy_docrel import (
    DocRelError,
    Entity,
    Relation,
    get_entities,
    has_relations,
    set_entities,
)

nlp = spacy.blank("en")
TEXT = "🙂 Ada Lovelace was born in London. Lovelace ran a U.S.-led  firm.\r\n"


@pytest.fixture
def doc():
    doc = nlp(TEXT)
    ada = Entity.from_offsets(doc, [(2, 14), (35, 43)], label="PER", kb_id="Q7259")
    doc._.relations = [
        Relation(ada, entity(doc, "London"), "born in", score=0.75, evidence=[doc[:8]]),
        Relation(ada, entity(doc, "U.S"), "works in"),
    ]
    return doc


def through_docbin(doc):
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin().from_bytes(data).get_docs(nlp.vocab))


def through_json(doc):
    return Doc(nlp.vocab).from_json(json.loads(json.dumps(doc.to_json(underscore=["relations"]))))


def retokenized(doc):
    doc = doc.copy()
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
    return doc


COPIES = [
    through_docbin,
    through_json,
    retokenized,
    Doc.copy,
    lambda doc: Doc(nlp.vocab).from_bytes(doc.to_bytes()),
    lambda doc: pickle.loads(pickle.dumps(doc)),
    lambda doc: doc[:].as_doc(copy_user_data=True),
]


@pytest.mark.parametrize("copy", COPIES)
def test_relations_survive(doc, copy):
    assert len(doc._.relations) == 2
    assert copy(doc)._.relations == doc._.relations


def test_what_a_relation_offers(doc):
    born, works = doc._.relations
    assert (born.head.text, born.head.label, born.head.kb_id) == ("Ada Lovelace", "PER", "Q7259")
    assert [span.text for span in born.head.mentions] == ["Ada Lovelace", "Lovelace"]
    assert (born.label, born.score) == ("born in", 0.75)
    assert [span.text for span in born.evidence] == ["🙂 Ada Lovelace was born in London."]
    assert [TEXT[start:end] for start, end in works.tail.offsets] == ["U.S"]


def test_joined_docs_keep_all_relations_and_split_again(doc):
    joined = Doc.from_docs([nlp("No facts here."), doc, doc])
    assert triples(joined) == triples(doc) * 2
    assert len({fact.head.offsets for fact in joined._.relations}) == 2
    assert [fact.head.mentions[0].text for fact in joined._.relations] == ["Ada Lovelace"] * 4
    assert joined[-len(doc) :].as_doc(copy_user_data=True)._.relations == doc._.relations


def test_a_slice_keeps_the_facts_inside_it(doc):
    assert triples(doc[:8].as_doc(copy_user_data=True)) == [("Ada Lovelace", "born in", "London")]


def test_a_later_slice_keeps_the_facts_inside_it(doc):
    later = doc[8:].as_doc(copy_user_data=True)
    assert [(f.head.names, f.label, f.tail.text) for f in later._.relations] == [
        (("Lovelace",), "works in", "U.S")
    ]


def test_no_relations_differs_from_never_annotated():
    doc = nlp("It rained.")
    assert doc._.relations == () and not has_relations(doc)
    doc._.relations = []
    assert has_relations(through_docbin(doc))


def test_edits_in_place_fail_rather_than_vanish(doc):
    with pytest.raises(AttributeError):
        doc._.relations.append(doc._.relations[0])
    with pytest.raises(TypeError, match="read-only"):
        doc._.relations[0]["label"] = "other"


def test_entities_of_another_text_are_refused_and_nothing_is_lost(doc):
    other = nlp("Another text, with other words in it.")
    with pytest.raises(DocRelError, match="another text"):
        doc._.relations = [Relation(Entity([other[:1]]), Entity([other[1:2]]), "x")]
    assert len(doc._.relations) == 2


def test_a_newer_format_is_refused(doc):
    for record in doc.user_data.values():
        record["version"] += 1
    with pytest.raises(DocRelError, match="Upgrade"):
        triples(doc)


@given(st.data(), st.lists(st.text("aé🙂.'漢", min_size=1, max_size=4), min_size=1, max_size=9))
def test_any_entities_and_facts_survive(data, words):
    doc = Doc(nlp.vocab, words=words)
    spans = [doc[i:j] for i in range(len(doc)) for j in range(i + 1, len(doc) + 1)]
    groups = st.lists(st.sampled_from(spans), min_size=1, max_size=3)
    entities = data.draw(st.lists(groups.map(Entity), min_size=1, max_size=4))
    some = st.sampled_from(entities)
    facts = data.draw(
        st.lists(st.builds(Relation, some, some, st.just("r"), score=st.floats(0, 1)))
    )
    set_entities(doc, entities)
    doc._.relations = facts
    assert list(get_entities(through_docbin(doc))) == entities
    for copy in (through_docbin, through_json):
        assert list(copy(doc)._.relations) == facts
