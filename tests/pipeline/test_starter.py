"""The pipeline that ships in the package."""

import json
import os
import subprocess
import sys

import pytest
import spacy
from spacy.cli.train import train
from support import ROOT, SAMPLE, scores, triples

import spacy_docrel
from spacy_docrel import Relation
from spacy_docrel.formats import read_docs, write_docs
from spacy_docrel.pipeline.bases import STARTER_PATH

TEXT = "Ada Lovelace was born in London on 10 December 1815. Lovelace married William King."
BIRTH = "Ada Lovelace", "place of birth", "London"


@pytest.fixture(scope="module")
def nlp():
    return spacy_docrel.load()


def test_it_is_small_and_has_readable_labels(nlp):
    assert sum(path.stat().st_size for path in STARTER_PATH.rglob("*")) < 40_000_000
    labels = nlp.get_pipe("docrel").labels
    assert len(labels) == 96 and not any(label[1:].isdigit() for label in labels)


def test_raw_text_gives_grouped_entities_facts_and_evidence(nlp):
    doc = nlp(TEXT)
    facts = dict(zip(triples(doc), doc._.relations, strict=True))
    assert facts[BIRTH].head.names == ("Ada Lovelace", "Lovelace")
    assert facts["Ada Lovelace", "spouse", "William King"].evidence[0] == list(doc.sents)[1]
    assert [nlp(text)._.relations for text in ("", " \n", "It rained.")] == [(), (), ()]


def test_the_command_needs_no_model_and_no_network(tmp_path):
    offline = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "spacy_docrel", "extract", "--text", TEXT]
    run = subprocess.run(command, env=os.environ | offline, capture_output=True, check=True)
    assert "place of birth" in {fact["label"] for fact in json.loads(run.stdout)["relations"]}
    assert run.stderr == b""


def test_a_target_precision_keeps_the_surest_facts(nlp):
    text = " ".join(doc.text for doc in list(read_docs(SAMPLE))[:2])
    strict = spacy_docrel.load(config={"components.docrel.target_precision": 0.95})
    assert set() < scores(strict(text)).items() < scores(nlp(text)).items()


def test_its_relations_follow_the_entities_of_en_core_web_sm(nlp):
    english = pytest.importorskip("en_core_web_sm").load()
    english.add_pipe("docrel", source=nlp)
    assert BIRTH in triples(english(TEXT))


def test_it_is_fine_tuned_on_two_new_labels(tmp_path):
    names = {"employer": "works for", "place of birth": "comes from"}
    docs, corpus = list(read_docs(SAMPLE))[:2], tmp_path / "corpus.spacy"
    for doc in docs:
        known = (fact for fact in doc._.relations if fact.label in names)
        doc._.relations = [Relation(fact.head, fact.tail, names[fact.label]) for fact in known]
    write_docs(docs, corpus)
    overrides = {"paths.train": str(corpus), "paths.dev": str(corpus), "paths.base": "starter"}
    overrides |= {"training.max_steps": 12, "training.eval_frequency": 12}
    train(ROOT / "configs" / "reasoner.cfg", tmp_path / "out", overrides=overrides)
    tuned = spacy.load(tmp_path / "out" / "model-best")
    assert set(tuned.get_pipe("docrel").labels) == set(names.values())
    assert set(triples(tuned(docs[0].text))) == set(triples(docs[0]))
