import numpy as np
import pytest
import spacy
from support import TOK2VEC, as_example, initialize, labelled, make_nlp, resume, triples

from spacy_docrel import DocRelError

OWN = (
    "Varga was born in Tarn, and takes Norvexin.",
    {"Varga": "PER", "Tarn": "LOC", "Norvexin": "DRUG"},
    [("Varga", "place of birth", "Tarn"), ("Varga", "takes", "Norvexin")],
)


def started_from(base, factory, encoder):
    nlp = make_nlp(factory, encoder)
    nlp.config["initialize"]["components"]["docrel"] = {"base": str(base)}
    examples = [as_example(nlp, labelled(nlp, *OWN))]
    return initialize(nlp, examples), examples


def test_a_base_keeps_shared_labels_and_learns_new_labels_and_types(trained, trained_path):
    factory = trained.get_pipe_meta("docrel").factory
    nlp, examples = started_from(trained_path, factory, "an encoder that is never fetched")
    old, new = trained.get_pipe("docrel"), nlp.get_pipe("docrel")
    assert new.labels == ("place of birth", "takes")
    known = [as_example(nlp, labelled(nlp, OWN[0], {"Varga": "PER", "Tarn": "LOC"}, []))]
    np.testing.assert_allclose(
        new.get_scores(known)[0].logits[:, 0],
        old.get_scores(known)[0].logits[:, old.labels.index("place of birth")],
        atol=0.1,
    )
    resume(nlp, examples, epochs=40)
    nlp = spacy.blank("en").from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert sorted(triples(nlp(OWN[0]))) == sorted(OWN[2])
    assert "DRUG" in nlp.get_pipe("docrel").label_data["entity_types"]


def test_a_base_that_does_not_fit_is_refused(trained, trained_path, tiny_bert, tmp_path):
    factory = trained.get_pipe_meta("docrel").factory
    other = "docrel_hin" if factory != "docrel_hin" else "docrel_lsr"
    with pytest.raises(DocRelError, match="must have one component with the model"):
        started_from(trained_path, other, tiny_bert)
    with pytest.raises(DocRelError, match="another encoder"):
        started_from(trained_path, factory, TOK2VEC)
    with pytest.raises(DocRelError, match="Cannot load the pipeline"):
        started_from(tmp_path / "nothing", factory, tiny_bert)
