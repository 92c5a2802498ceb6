import pytest
import spacy
from spacy.tokens import Doc, Span
from support import (
    as_example,
    entity,
    initialize,
    labelled,
    make_nlp,
    sample_examples,
    sample_records,
    scores,
    triples,
)

from spacy_docrel import (
    DocRelError,
    get_entities,
    get_relations,
    has_relations,
    render,
    set_entities,
    to_networkx,
)
from spacy_docrel.formats import read_docs, write_docs

TEXTS = [record["text"] for record in sample_records()[:12]]
NOTHING_TO_RELATE = ["", " \n", "It rained.", sample_records()[0]["entities"][0]["text"]]


def test_a_dozen_documents_are_learned_by_heart(trained):
    assert trained.evaluate(sample_examples(trained)[:12])["rel_f"] > 0.9


def test_raw_text_gives_scored_facts_with_sentences_as_evidence(trained):
    doc = trained(TEXTS[0])
    assert doc._.relations
    for fact in doc._.relations:
        assert 0.5 <= fact.score <= 1
        assert set() < {span.text for span in fact.evidence} <= {s.text for s in doc.sents}


def test_a_model_that_weighs_no_sentences_gives_those_that_name_the_entities():
    nlp = make_nlp("docrel_lsr", threshold=0.0)
    text = "Ada met Bo. Rain fell. Ada left Bo. Snow fell. Cy came."
    gold = labelled(nlp, text, {"Ada": "PER", "Bo": "PER", "Cy": "PER"}, [("Ada", "met", "Bo")])
    doc = initialize(nlp, [as_example(nlp, gold)])(text)
    found = {
        key: [s.text for s in f.evidence]
        for key, f in zip(triples(doc), doc._.relations, strict=True)
    }
    assert found["Ada", "met", "Bo"] == ["Ada met Bo.", "Ada left Bo."]
    assert found["Ada", "met", "Cy"] == ["Cy came.", "Ada left Bo."]


def test_predict_changes_nothing_and_set_annotations_writes(trained):
    component, doc = trained.get_pipe("docrel"), trained(TEXTS[0], disable=["docrel"])
    found = component.predict([doc])
    assert not doc.user_data
    component.set_annotations([doc], found)
    assert doc._.relations == trained(TEXTS[0])._.relations


def test_documents_with_nothing_to_relate_give_an_empty_result(trained, capsys, tmp_path):
    docs = [*map(trained, NOTHING_TO_RELATE), *trained.pipe(NOTHING_TO_RELATE)]
    assert all(has_relations(doc) and doc._.relations == () for doc in docs)
    assert "rained" in render(docs) and not to_networkx(docs)
    for name in ("a.jsonl", "a.csv", "a.graphml", "a.ttl"):
        write_docs(docs, tmp_path / name)
    assert [doc.text for doc in read_docs(tmp_path / "a.jsonl")] == 2 * NOTHING_TO_RELATE
    assert capsys.readouterr().out == ""


def test_a_second_run_replaces_the_first(trained):
    component, doc = trained.get_pipe("docrel"), trained(TEXTS[0])
    first = doc._.relations
    assert component(doc)._.relations == first
    doc.ents = []
    assert component(doc)._.relations == ()


def test_a_document_does_not_depend_on_its_batch(trained):
    batch = list(trained.pipe([" ".join(TEXTS[:5]), "", *TEXTS]))
    assert [doc._.relations for doc in batch[2:]] == [trained(text)._.relations for text in TEXTS]


def test_a_threshold_given_to_load_keeps_a_subset(trained, trained_path):
    everything = scores(trained(TEXTS[0]))
    cut = sorted(everything.values())[len(everything) // 2]
    strict = spacy.load(trained_path, config={"components.docrel.threshold": cut})
    assert scores(strict(TEXTS[0])) == {fact: s for fact, s in everything.items() if s >= cut}
    with pytest.raises(DocRelError, match="from 0 to 1"):
        strict.get_pipe("docrel").threshold = 50


def test_a_new_label_leaves_the_others_scores(trained, tmp_path):
    before = scores(trained(TEXTS[0]))
    component = trained.get_pipe("docrel")
    assert (component.add_label("owns"), component.add_label("owns")) == (1, 0)
    trained.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("docrel").labels[-1] == "owns"
    assert scores(loaded(TEXTS[0])) == pytest.approx(before)


@pytest.mark.parametrize(
    ("missing", "fix"), [("entity_ruler", "Add a 'ner'"), ("sentencizer", "Add a 'sentencizer'")]
)
def test_a_missing_component_is_named(trained, missing, fix):
    trained.remove_pipe(missing)
    with pytest.raises(DocRelError, match=fix):
        trained(TEXTS[0])
    with pytest.raises(DocRelError, match=fix):
        list(trained.pipe(TEXTS))


def test_an_untrained_component_says_so():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("relation_extractor")
    doc = nlp.make_doc("Ada met Bo.")
    doc.ents = [Span(doc, 0, 1, "PER"), Span(doc, 2, 3, "PER")]
    with pytest.raises(DocRelError, match="no weights yet"):
        nlp(doc)


def test_mentions_can_come_from_a_span_group(trained, trained_path):
    nlp = spacy.load(trained_path, config={"components.docrel.spans_key": "sc"})
    doc = trained(TEXTS[0], disable=["docrel"])
    with pytest.raises(DocRelError, match=r"doc.spans\['sc'\]"):
        nlp.get_pipe("docrel")(doc)
    doc.spans["sc"], doc.ents = list(doc.ents), []
    assert nlp.get_pipe("docrel")(doc)._.relations == trained(TEXTS[0])._.relations


def test_nested_mentions_are_related_and_aliases_are_one_entity(trained_path):
    settings = {"components.docrel.spans_key": "sc", "components.docrel.threshold": 0}
    nlp = spacy.load(trained_path, config=settings)
    doc = nlp.make_doc(
        "Ilse Varga and Peter Varga left Norvex Marine Ltd (NML) for Tarn University. "
        "Norvex paid Ann Tarn."
    )
    names = {"Ilse Varga": "PER", "Peter Varga": "PER", "Norvex Marine Ltd": "ORG", "NML": "ORG"}
    names |= {"Tarn University": "ORG", "Tarn": "LOC", "Ann Tarn": "PER"}
    doc.spans["sc"] = [entity(doc, name, label=kind).mentions[0] for name, kind in names.items()]
    doc.spans["sc"].append(Span(doc, len(doc) - 5, len(doc) - 4, "ORG"))
    assert ("Tarn University", "headquarters location", "Tarn") in triples(nlp(doc))
    found = [entity.names for entity in get_entities(doc)]
    assert len(found) == 6 and ("Norvex Marine Ltd", "NML", "Norvex") in found


def test_clusters_are_read_under_their_prefix(trained_path):
    counts = []
    for prefix in ("same", "coref_clusters"):
        nlp = spacy.load(trained_path, config={"components.docrel.coref_prefix": prefix})
        doc = nlp.make_doc("Ada is Countess.")
        doc.spans["same_1"] = doc.ents = [Span(doc, 0, 1, "PER"), Span(doc, 2, 3, "PER")]
        counts.append(len(get_entities(nlp(doc))))
    assert counts == [1, 2]


def test_given_entities_are_kept_in_order_even_inside_tokens(trained):
    text = "🙂 Zoë  (NorvexOwned)\r\nsaid [SEP] to Tarn University."
    doc = trained.make_doc(text)
    names = ["Tarn University", "Zoë", "Norvex", "Tarn"]
    set_entities(doc, [entity(doc, name, label="ORG") for name in names])
    trained.get_pipe("docrel").threshold = 0
    trained.get_pipe("docrel").set_schema({"employer": {"head": ["ORG"]}})
    doc = trained(doc)
    assert [text[slice(*found.offsets[0])] for found in get_entities(doc)] == names
    assert len({(fact.head, fact.tail) for fact in doc._.relations}) == 4 * 3


def test_ontonotes_types_are_read_as_the_learned_ones(trained):
    doc = trained(TEXTS[0])
    expected, names = scores(doc), {"PER": "PERSON", "LOC": "GPE", "TIME": "DATE", "ORG": "ORG"}
    doc.ents = [Span(doc, ent.start, ent.end, names[ent.label_]) for ent in doc.ents]
    assert scores(trained.get_pipe("docrel")(doc)) == expected
    assert "PERSON" in {found.label for found in get_entities(doc)}


def test_an_unknown_entity_type_is_reported_once(trained):
    doc = trained(TEXTS[0])
    doc.ents = [Span(doc, ent.start, ent.end, "ALIEN") for ent in doc.ents]
    with pytest.warns(UserWarning, match="ALIEN") as caught:
        list(trained.get_pipe("docrel").pipe([doc, doc.copy()]))
    assert len(caught) == 1


def test_a_taken_extension_is_left_alone(trained, trained_path):
    Doc.set_extension("taken", default="theirs", force=True)
    try:
        nlp = spacy.load(trained_path, config={"components.docrel.extension": "taken"})
        with pytest.raises(DocRelError, match="Another package"):
            nlp(TEXTS[0])
    finally:
        Doc.remove_extension("taken")
    doc = nlp(TEXTS[0])
    assert doc._.taken == get_relations(doc, "taken") == trained(TEXTS[0])._.relations
    assert doc._.relations == ()


def test_a_document_past_the_limit_is_refused(trained_path):
    nlp = spacy.load(trained_path, config={"components.docrel.max_pair_sentences": 10})
    with pytest.raises(DocRelError, match="max_pair_sentences is 10"):
        nlp(TEXTS[0])
