import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_docrel import get_relations, has_relations

TEXT = "Ada saw London."


@pytest.fixture
def extract(docrel, models):
    return lambda *args, model="full": docrel("extract", *args, "--model", models / model)


@pytest.fixture
def terminal(capsys, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda stream: stream is sys.stdout)


def test_text_gives_jsonl_with_readable_labels(extract):
    (found,) = extract("--text", TEXT).records
    assert [entity["text"] for entity in found["entities"]] == ["Ada", "London"]
    assert {(fact["head"], fact["tail"], fact["label"]) for fact in found["relations"]} == {
        (head, 1 - head, label) for head in (0, 1) for label in ("place of birth", "residence")
    }


def test_a_higher_threshold_keeps_a_subset(extract):
    everything = extract("--text", TEXT).records[0]["relations"]
    middle = sorted(fact["score"] for fact in everything)[2]
    kept = extract("--text", TEXT, "--threshold", middle).records[0]["relations"]
    assert kept == [fact for fact in everything if fact["score"] >= middle] != everything


def test_given_entities_keep_their_order_and_gold_facts_go(extract, jsonl, record):
    source = jsonl("in.jsonl", {**record, "source": "letters"})
    (found,) = extract(source, "--threshold", 1, model="bare").records
    assert [entity["text"] for entity in found["entities"]] == ["London", "Ada", "Babbage"]
    assert (found["id"], found["source"], found["relations"]) == ("ada", "letters", [])


def test_a_spacy_output_has_predictions_and_no_gold(extract, jsonl, record):
    assert extract(jsonl("in.jsonl", record), "-o", "out.spacy").status == 0
    (doc,) = DocBin().from_disk("out.spacy").get_docs(spacy.blank("en").vocab)
    assert len(get_relations(doc, "cli_facts")) == 12
    assert not has_relations(doc)


def test_folders_are_read_in_order_without_hidden_files_or_the_output(extract):
    for name in ("b.TXT", "a/c.md", ".git/d.txt", "e.png", "out.jsonl"):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(TEXT)
    assert extract("in", "-o", "in/out.jsonl").status == 0
    assert [found["id"] for found in extract("in/out.jsonl").records] == ["in/a/c.md", "in/b.TXT"]


@pytest.mark.parametrize("content", [TEXT, f'{{"text": "{TEXT}"}}\n'])
def test_stdin_is_text_or_jsonl(extract, monkeypatch, content):
    Path("piped").write_text(content)
    with Path("piped").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert [found["text"] for found in extract().records] == [TEXT]


@pytest.mark.parametrize("text", ["", " \n", "It rained.", "Ada slept."])
def test_nothing_to_relate_is_an_empty_result(extract, text):
    assert extract("--text", text).records[0]["relations"] == []


def test_a_terminal_gets_a_table_in_which_text_stays_text(extract, jsonl, record, terminal):
    record["id"] = "[/bold]\x1b]0;title\x07"
    record["entities"][0]["text"] = "[red]:smile:\x1b[2J\nx"
    out = extract(jsonl("in.jsonl", record)).out
    assert r"[/bold]\x1b]0;title\x07" in out
    assert r"[red]:smile:\x1b[2J x" in out
    assert "place of birth" in out


def test_a_terminal_is_told_of_an_empty_result(extract, terminal):
    outcome = extract("--text", "It rained.")
    assert (outcome.out, outcome.err) == ("", "Found no relations in 1 document.\n")


@pytest.mark.parametrize(
    ("args", "model", "expected"),
    [
        (["--text", TEXT], "absent", "Cannot load the pipeline"),
        (["--text", TEXT], "blank", "no relation component"),
        (["--text", TEXT], "bare", "nothing has set doc.ents"),
        (["--text", TEXT, "--threshold", 2], "full", "from 0 to 1"),
        (["--text", TEXT, "--component", "ner"], "full", "--component: docrel_hin"),
        (["--text", TEXT, "--gpu-id", 99], "full", "GPU 99"),
        (["--text", "a" * 1_000_001], "full", "max_length"),
        (["--text", "caf\udce9"], "full", "UTF-8"),
        (["--text", TEXT, "a.txt"], "full", "either files"),
        ([TEXT], "full", "use --text"),
        (["."], "full", "has no file with"),
    ],
)
def test_faults_are_one_message(extract, args, model, expected):
    assert expected in extract(*args, model=model).error
