import json
from copy import deepcopy
from pathlib import Path

import pytest

from spacy_docrel import get_entities, has_relations
from spacy_docrel.pipeline import RelationExtractor

RESULT = {"title": "ada", "h_idx": 1, "t_idx": 0, "r": "P19", "evidence": [0, 1]}


@pytest.fixture
def gold(jsonl, record):
    return jsonl("gold.jsonl", record)


def test_a_model_is_scored_with_gold_entities_and_from_raw_text(scores, models, gold):
    found = scores(gold, "--model", models / "full")
    # The model keeps all 6 pairs with both labels; from raw text it does not find Babbage.
    assert (found["p"], found["r"], found["threshold"]) == (2 / 12, 1, 0)
    assert (found["intra_p"], found["inter_p"]) == (1 / 8, 1 / 4)
    assert list(found["per_label"]) == ["place of birth", "residence"]
    for name in ("strict", "relaxed"):
        assert (found["end_to_end"][name]["p"], found["end_to_end"][name]["r"]) == (1 / 4, 1 / 2)


def test_the_model_sees_gold_sentences_and_no_gold_facts(scores, models, gold, monkeypatch):
    seen, predict = [], RelationExtractor.predict

    def watch(self, docs):
        for doc in docs:
            labelled = has_relations(doc) or bool(doc.spans)
            seen.append((labelled, len(get_entities(doc)), len(list(doc.sents))))
        return predict(self, docs)

    monkeypatch.setattr(RelationExtractor, "predict", watch)
    scores(gold, "--model", models / "full")
    # The pipeline's own sentencizer also splits after "in".
    assert seen == [(False, 3, 2), (False, 0, 3)]


def test_without_an_entity_source_there_is_no_end_to_end(scores, models, gold):
    found = scores(gold, "--model", models / "bare")
    assert (found["r"], found["end_to_end"], found["ign_f1"]) == (1, None, None)


def test_training_labels_are_renamed_like_the_models(scores, models, gold, jsonl, record):
    train = jsonl("train.jsonl", {**record, "relations": record["relations"][:1]})
    found = scores(gold, "--model", models / "bare", "--train", train)
    assert (found["ign_p"], found["counts"]["documents_in_train"]) == (1 / 11, 1)


def test_extracted_predictions_score_as_the_model_does(docrel, scores, models, gold, jsonl):
    docrel("extract", gold, "--model", models / "bare", "-o", "found.jsonl")
    assert "share no label" in docrel("evaluate", gold, "--predictions", "found.jsonl").err
    names = jsonl("names.json", {"P19": "place of birth", "P551": "residence"})
    from_file = scores(gold, "--predictions", "found.jsonl", "--label-names", names)
    assert {**from_file, "threshold": 0} == scores(gold, "--model", models / "bare")


def test_docred_results(docrel, gold, jsonl):
    results = jsonl("result.json", [RESULT, RESULT, {**RESULT, "t_idx": 2, "evidence": None}])
    outcome = docrel("evaluate", gold, "--predictions", results, "--json", "metrics/dev.json")
    found = json.loads(Path("metrics/dev.json").read_text())
    assert (found["p"], found["r"], found["evidence_p"], found["evidence_r"]) == (0.5, 0.5, 0.5, 1)
    assert ["all", "facts", "50.00", "50.00", "50.00"] in map(str.split, outcome.out.splitlines())


def test_documents_pair_in_any_order_and_absent_ones_are_missed(docrel, scores, jsonl, record):
    twin = {**record, "id": "twin", "relations": record["relations"][:1]}
    other = {**record, "id": "other", "text": record["text"].replace("Ada", "Eva")}
    args = (
        jsonl("gold.jsonl", record, twin, other),
        "--predictions",
        jsonl("found.jsonl", twin, record),
    )
    assert (scores(*args)["p"], scores(*args)["r"]) == (1, 3 / 5)
    assert "No predictions for 1 document" in docrel("evaluate", *args).err


def test_predictions_with_their_own_entities_are_also_scored_relaxed(scores, gold, jsonl, record):
    predicted = deepcopy(record)
    del predicted["id"], predicted["entities"][1]["mentions"][1]
    found = scores(gold, "--predictions", jsonl("found.jsonl", predicted))
    assert found["f1"] == found["end_to_end"]["strict"]["f1"] == 0.5
    assert found["end_to_end"]["relaxed"]["f1"] == 1


@pytest.mark.parametrize(
    ("predictions", "expected"),
    [
        ([{**RESULT, "title": "eva"}], "record 1: The title 'eva'"),
        ([RESULT, {**RESULT, "h_idx": 3}], "record 2: h_idx is 3"),
        ([{**RESULT, "evidence": [2]}], "evidence is 2"),
        ({"id": "eva", "text": "Other.", "relations": []}, "not in the gold file"),
        ({"id": "ada", "text": "Ada was burnt.", "relations": []}, "on another text"),
        ({"id": "ada", "text": "Unlabelled."}, "found.json: The document 'ada' has no relation"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(docrel, gold, jsonl, predictions, expected):
    outcome = docrel("evaluate", gold, "--predictions", jsonl("found.json", predictions))
    assert expected in outcome.error


def test_repeated_predictions_are_refused(docrel, gold, jsonl, record):
    twice = jsonl("found.jsonl", record, record)
    assert "more often" in docrel("evaluate", gold, "--predictions", twice).error


def test_an_empty_gold_file_is_refused(docrel, gold, jsonl):
    assert "no documents" in docrel("evaluate", jsonl("none.jsonl"), "--predictions", gold).error


@pytest.mark.parametrize("args", [[], ["--model", "m", "--predictions", "p"]])
def test_exactly_one_system_is_scored(docrel, gold, args):
    assert "either --model or --predictions" in docrel("evaluate", gold, *args).error
