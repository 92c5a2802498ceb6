def facts(record):
    return {(f["head"], f["label"], f["tail"]): f for f in record["relations"]}


def test_listed_facts_stay_as_they_are_and_the_models_are_added(docrel, models, jsonl, record):
    source = jsonl("in.jsonl", record | {"note": "kept", "all_relations_listed": False})
    outcome = docrel("relabel", source, "--model", models / "bare", "-o", "-")
    (found,) = outcome.records
    assert len(found["relations"]) == len(facts(found)) == 12
    listed = facts(found)[1, "place of birth", 0]
    assert (listed["score"], listed["evidence"]) == (1, record["relations"][0]["evidence"])
    assert facts(found)[1, "residence", 0]["score"] < 1
    assert found["note"] == "kept" and "all_relations_listed" not in found
    assert "Kept 2 facts and added 10" in outcome.err


def test_a_threshold_limits_only_what_is_added(docrel, models, jsonl, record):
    options = "--model", models / "bare", "-o", "-", "--threshold", 1
    (found,) = docrel("relabel", jsonl("in.jsonl", record), *options).records
    assert set(facts(found)) == {(1, "place of birth", 0), (2, "residence", 0)}
    assert "either" in docrel("relabel", "in.jsonl", *options, "--precision", 0.9).error


def test_the_incomplete_mark_survives_conversion_and_is_reported(docrel, jsonl, record):
    source = jsonl("in.jsonl", record)
    assert docrel("convert", source, "-o", "marked.spacy", "--incomplete").status == 0
    assert docrel("convert", "marked.spacy", "-o", "-").records[0]["all_relations_listed"] is False
    assert "may lack true facts" in docrel("evaluate", "marked.spacy", "--predictions", source).err
