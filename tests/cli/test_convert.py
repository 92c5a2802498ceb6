import json
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from spacy.training import Corpus


def test_output_is_a_corpus_that_spacy_train_reads(docrel, jsonl, record):
    outcome = docrel("convert", jsonl("in.jsonl", record), "-o", "corpus/train.spacy")
    assert outcome.out.startswith("Wrote 1 document, 3 entities, 4 mentions and 2 relations")
    (example,) = Corpus("corpus/train.spacy")(spacy.blank("en"))
    assert [ent.text for ent in example.reference.ents] == ["Ada", "London", "Ada", "Babbage"]
    assert [fact.label for fact in example.reference._.relations] == ["P19", "P551"]


def test_a_bad_record_stops_it_and_keeps_the_old_output(docrel, jsonl, record, tmp_path):
    source = jsonl("in.jsonl", record, {"text": "x", "entities": [{"mentions": []}]})
    Path("out.jsonl").write_text("old")
    assert (
        "in.jsonl, line 2: entities[0].mentions"
        in docrel("convert", source, "-o", "out.jsonl").error
    )
    assert Path("out.jsonl").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "out.jsonl"}


def test_skipped_trimmed_and_unlabelled_are_counted(docrel, jsonl, record):
    record["entities"][2]["mentions"][0]["start"] -= 1
    source = jsonl("in.jsonl", {"id": "no text"}, record, {"text": "It rained."})
    outcome = docrel("convert", source, "-o", "-", "--skip-invalid")
    assert len(outcome.records) == 2
    for expected in ("line 1: text is missing", "1 invalid record", "from 1 span", "in 1 document"):
        assert expected in outcome.err


def test_formats_can_be_named(docrel, jsonl, record):
    assert (
        docrel("convert", jsonl("in.jsonl", record), "-o", "a.json", "--to", "docred").status == 0
    )
    assert json.loads(Path("a.json").read_text())[0]["title"] == "ada"
    (as_text,) = docrel("convert", "a.json", "-o", "-", "--from", "text").records
    assert "vertexSet" in as_text["text"]


def test_lang_chooses_the_tokenizer(docrel, jsonl):
    source = jsonl("in.jsonl", {"text": "北京很大"})
    outcome = docrel("convert", source, "-o", "-", "--to", "docred", "--lang", "zh")
    assert json.loads(outcome.out)[0]["sents"] == [list("北京很大")]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("absent.jsonl -o out.spacy", "absent.jsonl: No such file"),
        ("empty.jsonl -o out.spacy", "holds no documents"),
        ("in.jsonl -o out.json", "--to"),
        ("in.jsonl -o out.txt", "cannot be written"),
        ("in.jsonl -o out.spacy --from xml", "no format 'xml'"),
        ("in.jsonl -o out.spacy --lang klingon", "--lang 'klingon'"),
        ("result.json -o out.spacy", "--predictions"),
    ],
)
def test_faults_are_one_message(docrel, jsonl, record, args, expected):
    jsonl("in.jsonl", record), jsonl("empty.jsonl"), jsonl("result.json", [{"h_idx": 0}])
    assert expected in docrel("convert", *args.split()).error
    assert not list(Path().glob("out*"))


def test_python_m_reads_a_pipe(record):
    command = [sys.executable, "-m", "spacy_docrel", "convert", "-", "-o", "-"]
    done = subprocess.run(command, input=json.dumps(record), capture_output=True, text=True)
    assert json.loads(done.stdout)["text"] == record["text"]
