"""`docrel inspect`, `docrel init`, splitting a corpus, and the plot."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.util import load_config
from support import ROOT, SAMPLE

from spacy_docrel.cli.plot import precision_recall


def texts(name):
    return [json.loads(line)["text"] for line in Path(name).read_text().splitlines()]


def test_a_split_is_by_text_and_follows_its_seed(docrel, jsonl):
    source = jsonl("in.jsonl", *({"text": f"t{number % 250}"} for number in range(300)))
    splits = []
    for seed in (0, 0, 1):
        assert (
            docrel(
                "convert", source, "-o", "train.jsonl", "--dev", "dev.jsonl", "--seed", seed
            ).status
            == 0
        )
        train, dev = texts("train.jsonl"), texts("dev.jsonl")
        assert sorted(train + dev) == sorted(texts(source))
        assert len(set(dev)) == 50 and set(dev).isdisjoint(train)
        splits.append(dev)
    assert splits[0] == splits[1] != splits[2]
    assert (
        "too few"
        in docrel(
            "convert", jsonl("one.jsonl", {"text": "a"}), "-o", "a.jsonl", "--dev", "b.jsonl"
        ).error
    )


def test_inspect_counts_what_a_corpus_holds(docrel, jsonl, record):
    source = jsonl("in.jsonl", record)
    found = json.loads(docrel("inspect", source, "--json", "-").out)
    assert [found[key] for key in ("documents", "entities", "mentions", "facts")] == [1, 3, 4, 2]
    assert (found["cross_sentence_share"], found["entity_types"]) == (0.5, {"PER": 2, "LOC": 1})
    assert found["labels"]["P19"] == {
        "facts": 1,
        "argument_types": ["PER", "LOC"],
        "sample": "Ada → London",
    }
    assert "2 labels with under 10 facts" in docrel("inspect", source).out


def test_inspect_explains_a_score_of_zero(docrel, jsonl, record):
    far = {
        "id": "far",
        "text": "a " * 2000,
        "entities": [{"mentions": [{"start": at, "end": at + 1}]} for at in (0, 3998)],
        "relations": [{"head": 0, "tail": tail, "label": "p_19"} for tail in (0, 1)],
    }
    dev = jsonl("dev.jsonl", record | {"relations": [{"head": 0, "tail": 1, "label": "other"}]})
    out = docrel("inspect", jsonl("in.jsonl", record, far), "--dev", dev).out
    for expected in (
        "1 fact has one entity as both",
        "1 fact has arguments too far apart",
        "different labels: 'P19', 'p_19'",
        "1 document in both train and dev",
        "share no label",
    ):
        assert expected in out
    record["entities"][0]["mentions"][0]["start"] += 1
    assert "Check the offsets in 'ada'" in docrel("inspect", jsonl("cut.jsonl", record)).out
    DocBin(docs=[spacy.blank("en")("Ada")]).to_disk("bare.spacy")
    assert "store_user_data=True" in docrel("inspect", "bare.spacy").out


@pytest.mark.parametrize("model", ["reasoner", "hin", "lsr", "agcn"])
def test_init_writes_the_config_of_the_checkout(docrel, model):
    assert docrel("init", "my.cfg", "--model", model.upper()).status == 0
    assert Path("my.cfg").read_text() == (ROOT / "configs" / f"{model}.cfg").read_text()
    assert "--force" in docrel("init", "my.cfg").error


def test_init_fits_the_config_to_a_corpus(docrel):
    docrel("convert", SAMPLE, "-o", "train.spacy")
    options = (
        "--train",
        "train.spacy",
        "--epochs",
        5,
        "--lang",
        "de",
        "--encoder",
        "mine",
        "--no-ner",
    )
    assert docrel("init", "my.cfg", *options).status == 0
    config = load_config("my.cfg", interpolate=True)
    assert config["training"]["optimizer"]["learn_rate"]["total_steps"] == 5 * 52 / 4
    assert config["components"]["docrel"]["model"]["encoder"]["name"] == "mine"
    assert (config["nlp"]["lang"], config["nlp"]["pipeline"]) == ("de", ["sentencizer", "docrel"])


def test_init_counts_the_steps_with_the_models_own_batches(docrel):
    docrel("convert", SAMPLE, "-o", "train.spacy")
    docrel("init", "my.cfg", "--model", "agcn_paper", "--train", "train.spacy", "--epochs", 5)
    assert load_config("my.cfg")["training"]["max_steps"] == 5 * 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "lsr", "--lang", "de"], "Name a pipeline for 'de' with --parser"),
        (["--parser", "en_core_web_sm"], "reads no parse"),
        (["--schema", "absent.json"], "Cannot read the schema"),
    ],
)
def test_init_writes_no_config_that_could_not_train(docrel, options, cause):
    assert cause in docrel("init", "my.cfg", *options).error and not Path("my.cfg").exists()


def test_the_curve_has_a_point_for_each_distinct_score():
    precision, recall = precision_recall([(0.2, True), (0.9, True), (0.5, False), (0.5, True)], 6)
    assert (precision.tolist(), recall.tolist()) == ([1, 2 / 3, 3 / 4], [1 / 6, 2 / 6, 3 / 6])


def test_evaluate_plots_and_gives_the_precision_near_each_score(scores, jsonl, record, models):
    gold = jsonl("gold.jsonl", record)
    record["relations"] = [{**fact, "score": 0.88} for fact in record["relations"]]
    record["relations"][1]["tail"] = 1
    found = scores(gold, "--predictions", jsonl("found.jsonl", record), "--plot", "a.png")
    assert found["by_score"] == {"0.9": {"p": 0.5, "predicted": 2}}
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    model = "--model", models / "full"
    assert scores(gold, *model, "--plot", "b.svg") == scores(gold, *model)
    assert "<svg" in Path("b.svg").read_text()
