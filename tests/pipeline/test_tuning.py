"""Calibration, target precision, and labels that are incomplete or soft."""

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from support import FACTORIES, as_example, labelled, make_nlp, sample_examples, scores, train

from spacy_docrel import DocRelError, Relation, is_complete, set_relations

BORN = "Varga was born in Tarn.", {"Varga": "PER", "Tarn": "LOC"}, [("Varga", "born in", "Tarn")]


def learned_score(nlp, golds):
    examples = [as_example(nlp, gold) for gold in golds]
    train(nlp, examples, epochs=60)
    return scores(nlp(BORN[0]))[BORN[2][0]]


def test_a_target_precision_holds_on_dev_and_survives_saving(trained, tmp_path):
    dev, component = sample_examples(trained)[6:], trained.get_pipe("docrel")
    component.target_precision = 0.8
    with pytest.raises(DocRelError, match="None was measured"):
        trained(dev[0].text)
    trained.evaluate(dev)
    component.commit_threshold()
    trained.to_disk(tmp_path)
    results = []
    for target in (0.3, 0.8):
        nlp = spacy.load(tmp_path, config={"components.docrel.target_precision": target})
        results.append(nlp.evaluate(dev))
        assert results[-1]["rel_p"] >= target
    assert results[0]["rel_r"] > results[1]["rel_r"]
    component.target_precision = 1
    with pytest.raises(DocRelError, match=r"best on its dev data was 0\.\d"):
        trained(dev[0].text)


def test_scores_add_up_to_the_number_of_right_facts_once_calibrated(trained):
    dev, component = sample_examples(trained)[12:], trained.get_pipe("docrel")
    trained.evaluate(dev)
    component.commit_threshold()
    # The lowest scores are left out of the fit.
    component.threshold = component.cfg["precision_thresholds"][0][1]
    facts = [(eg, fact) for eg in dev for fact in trained(eg.reference.copy())._.relations]
    right = sum(hash(fact) in set(map(hash, eg.reference._.relations)) for eg, fact in facts)
    # The fit's prior is worth a few facts.
    assert sum(fact.score for _, fact in facts) == pytest.approx(right, abs=4)


def test_the_tuned_threshold_lies_on_no_score_even_if_every_candidate_is_right():
    nlp = make_nlp()
    examples = [as_example(nlp, labelled(nlp, *BORN))]
    train(nlp, examples, epochs=20)
    component = nlp.get_pipe("docrel")
    nlp.evaluate(examples)
    component.commit_threshold()
    (fact,) = nlp(BORN[0])._.relations
    assert component.threshold < fact.score - 0.01
    component.target_precision = 0.5
    assert component.threshold < fact.score - 0.01


def test_a_threshold_and_a_precision_exclude_each_other():
    with pytest.raises(DocRelError, match="either threshold or target_precision"):
        make_nlp(threshold=0.5, target_precision=0.9)


@pytest.mark.parametrize("factory", FACTORIES)
def test_a_fact_that_incomplete_documents_leave_out_is_still_learned(factory):
    found = {}
    for complete in (True, False):
        nlp = make_nlp(factory, threshold=0.0, loss={"listed_share": 0.25})
        golds = [labelled(nlp, *BORN) for _ in range(4)]
        for gold in golds[1:]:
            set_relations(gold, [], complete=complete)
        found[complete] = learned_score(nlp, golds)
    assert found[True] == pytest.approx(0.25, abs=0.1) and found[False] > 0.8


@pytest.mark.parametrize(("soft", "expected"), [(True, 0.3), (False, 1.0)])
def test_soft_labels_teach_their_score(soft, expected):
    loss = {"@losses": "docrel.BinaryCrossEntropy.v1", "soft_labels": soft}
    nlp = make_nlp("relation_extractor", threshold=0.0, loss=loss)
    gold = labelled(nlp, *BORN)
    (fact,) = gold._.relations
    gold._.relations = [Relation(fact.head, fact.tail, fact.label, score=0.3)]
    assert learned_score(nlp, [gold]) == pytest.approx(expected, abs=0.07)


def test_only_complete_documents_tune_where_there_are_any(trained):
    dev = sample_examples(trained)[6:24]
    alone = trained.evaluate(dev[:12])["rel_tuned_threshold"]
    for example in dev[12:]:
        set_relations(example.reference, [], complete=False)
    assert trained.evaluate(dev)["rel_tuned_threshold"] == alone


def test_the_mark_survives_saving_and_joining():
    nlp = make_nlp()
    whole, partial = labelled(nlp, *BORN), labelled(nlp, *BORN)
    set_relations(partial, partial._.relations, complete=False)
    saved = DocBin(store_user_data=True, docs=[whole, partial]).to_bytes()
    docs = list(DocBin(store_user_data=True).from_bytes(saved).get_docs(nlp.vocab))
    marks = [is_complete(doc) for doc in (*docs, Doc.from_docs(docs))]
    np.testing.assert_array_equal(marks, [True, False, False])
