import json

import pytest
import spacy
from support import FACTORIES, as_example, initialize, labelled, make_nlp, scores, train, triples

from spacy_docrel import DocRelError

TEXT = "Norvex hired Varga, who married Oduya in Tarn."
TYPES = {"Norvex": "ORG", "Varga": "PER", "Oduya": "PER", "Tarn": "LOC"}
FACTS = [("Oduya", "spouse", "Varga"), ("Varga", "employer", "Norvex")]
SCHEMA = {"spouse": {"symmetric": True}, "employer": {"inverse": "employee", "name": "works for"}}


def prepared(schema, factory="relation_extractor", facts=FACTS, **settings):
    nlp = make_nlp(factory, **settings)
    nlp.config["initialize"]["components"]["docrel"] = {"label_schema": schema}
    return nlp, [as_example(nlp, labelled(nlp, TEXT, TYPES, facts))]


def candidates(nlp, label, types=TYPES):
    found = triples(nlp(labelled(nlp, TEXT, types, [])))
    return {(head, tail) for head, name, tail in found if name == label}


@pytest.mark.parametrize("factory", FACTORIES)
def test_a_symmetric_fact_is_one_and_an_inverse_shares_its_score(factory, tmp_path):
    nlp, examples = prepared(SCHEMA, factory)
    train(nlp, examples, epochs=60)
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    found = scores(nlp(TEXT))
    assert set(found) == {
        ("Varga", "spouse", "Oduya"),
        ("Varga", "works for", "Norvex"),
        ("Norvex", "employee", "Varga"),
    }
    assert found["Varga", "works for", "Norvex"] == found["Norvex", "employee", "Varga"]
    assert nlp.evaluate(examples)["rel_f"] == 1


@pytest.mark.parametrize("factory", FACTORIES)
def test_argument_types_are_learned_and_say_nothing_of_unknown_types(factory):
    nlp = initialize(*prepared(None, factory, threshold=0.0))
    assert candidates(nlp, "employer") == {("Varga", "Norvex"), ("Oduya", "Norvex")}
    with pytest.warns(UserWarning, match="ROBOT"):
        assert ("Tarn", "Norvex") in candidates(nlp, "employer", TYPES | {"Tarn": "ROBOT"})


@pytest.mark.filterwarnings("ignore:.*untyped")
def test_declared_types_replace_the_learned_and_admit_no_others():
    nlp = initialize(*prepared({"employer": {"tail": ["LOC"]}}, threshold=0.0))
    expected = {("Varga", "Tarn"), ("Oduya", "Tarn")}
    assert candidates(nlp, "employer", TYPES | {"Norvex": "ROBOT"}) >= expected
    assert {tail for _, tail in candidates(nlp, "employer", TYPES | {"Norvex": "ROBOT"})} == {
        "Tarn"
    }
    assert candidates(nlp, "employer", TYPES | {"Tarn": "GPE"}) == expected


def test_a_symmetric_fact_has_the_head_whose_type_fits():
    schema = {"tie": {"symmetric": True, "head": ["PER"], "tail": ["ORG"]}}
    nlp, examples = prepared(schema, facts=[("Norvex", "tie", "Varga")], threshold=0.0)
    initialize(nlp, examples)
    assert candidates(nlp, "tie") == {("Varga", "Norvex"), ("Oduya", "Norvex")}
    assert nlp.evaluate(examples)["rel_r"] == 1


def test_a_trained_model_takes_a_schema_from_a_file(tmp_path):
    nlp = initialize(*prepared(None, threshold=0.0))
    before = scores(nlp(TEXT))
    path = tmp_path / "schema.json"
    path.write_text(json.dumps({"employer": {"name": "works for"}}), encoding="utf-8-sig")
    nlp.get_pipe("docrel").set_schema(path)
    assert scores(nlp(TEXT)) == {
        (head, label.replace("employer", "works for"), tail): score
        for (head, label, tail), score in before.items()
    }


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"spouse": {"symetric": True}}, r"spouse\.symetric.*any of name, head"),
        ({"spouse": {"head": "PER"}}, r"spouse\.head"),
        ({"spouse": {"symmetric": True, "inverse": "employer"}}, "one inverse"),
        ("missing.json", "Cannot read the schema missing.json"),
    ],
)
def test_a_faulty_schema_is_named(schema, message):
    with pytest.raises(DocRelError, match=message):
        initialize(*prepared(schema))


def test_a_label_that_the_corpus_lacks_is_reported():
    with pytest.warns(UserWarning, match="lacks: spuose"):
        initialize(*prepared({"spuose": {"symmetric": True}}))
