"""A trained component in other pipelines, processes and packages."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import spacy
from spacy.cli.package import package
from spacy.tokens import Doc, DocBin
from support import FACTORIES, ROOT, sample_examples, sample_records, scores, triples

from spacy_docrel.ml import shim_of

TEXTS = [record["text"] for record in sample_records()[:4]]


def test_rounded_weights_are_small_and_give_nearly_the_same_logits(trained):
    component, examples = trained.get_pipe("docrel"), sample_examples(trained)[:2]
    exact, before = component.to_bytes(), component.get_scores(examples)
    shim_of(component.model).rounds_weights = True
    rounded = component.to_bytes()
    after = component.from_bytes(rounded).get_scores(examples)
    assert len(rounded) < len(exact) / 3
    for old, new in zip(before, after, strict=True):
        assert 0 < np.abs(old.logits - new.logits).mean() < 0.1


def test_bytes_and_pickles_keep_the_model(trained):
    rebuilt = spacy.util.load_model_from_config(trained.config).from_bytes(trained.to_bytes())
    unpickled = pickle.loads(pickle.dumps(trained.get_pipe("docrel")))
    expected = trained(TEXTS[0])._.relations
    assert rebuilt(TEXTS[0])._.relations == expected
    assert unpickled(trained(TEXTS[0], disable=["docrel"]))._.relations == expected


def test_predictions_outlast_saving_joining_and_merging(trained):
    doc, vocab = trained(TEXTS[0]), trained.vocab
    copies = [
        *DocBin().from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes()).get_docs(vocab),
        Doc(vocab).from_json(json.loads(json.dumps(doc.to_json(underscore=["relations"])))),
        Doc.from_docs([trained("It rained."), doc])[3:].as_doc(copy_user_data=True),
        trained.add_pipe("merge_entities")(doc.copy()),
    ]
    assert [*map(scores, copies)] == [scores(doc)] * 4 and len(copies[-1]) < len(doc)


def test_sourced_into_en_core_web_sm_it_gives_the_same_for_the_same_entities(trained):
    english = pytest.importorskip("en_core_web_sm").load()
    trained.get_pipe("docrel").threshold = 0
    english.add_pipe("docrel", source=trained)
    prepared = Doc(trained.vocab).from_bytes(english(TEXTS[0], disable=["docrel"]).to_bytes())
    assert english(TEXTS[0])._.relations == trained.get_pipe("docrel")(prepared)._.relations != ()


@pytest.fixture(scope="module")
def all_four(path_of_trained, tmp_path_factory):
    """One pipeline with a component from each factory, since a new process is slow to start."""
    nlp, path = spacy.load(path_of_trained("docrel_lsr")), tmp_path_factory.mktemp("four")
    nlp.remove_pipe("docrel")
    for name in FACTORIES:
        source = spacy.load(path_of_trained(name), config={"components.docrel.extension": name})
        nlp.add_pipe("docrel", name=name, source=source)
    nlp.to_disk(path)
    expected = [[triples(doc, name) for name in FACTORIES] for doc in nlp.pipe(TEXTS)]
    assert all(map(all, expected))
    return path, json.loads(json.dumps(expected))


def facts_in_new_process(code, *arguments, **options):
    """`code` makes `docs` from `texts`."""
    facts = "[(r.head.text, r.label, r.tail.text) for r in d._.get(name)]"
    program = (
        f"import json, sys, spacy\ntexts = {TEXTS!r}\n{code}\n"
        f"print(json.dumps([[{facts} for name in {FACTORIES!r}] for d in docs]))"
    )
    command = [sys.executable, "-c", program, *arguments]
    return json.loads(subprocess.check_output(command, timeout=200, **options))


WORKERS = """
import multiprocessing, torch, toy_parsing
multiprocessing.set_start_method(sys.argv[2])
torch.set_num_threads(2)
nlp = spacy.load(sys.argv[1])
nlp(" ".join(texts))
docs = nlp.pipe(texts, n_process=2, batch_size=1)
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_worker_processes_give_the_same_facts(all_four, method):
    path, expected = all_four
    assert facts_in_new_process(WORKERS, path, method, cwd=ROOT / "tests") == expected


def test_a_package_needs_no_network_and_no_import_but_spacy(all_four, tmp_path):
    path, expected = all_four
    code_paths = [ROOT / "tests" / "toy_parsing.py"]
    package(
        path, tmp_path, code_paths=code_paths, name="four", create_sdist=False, create_wheel=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*/dist/*.whl"))) as wheel:
        wheel.extractall(folder := tmp_path / "site")
    offline = os.environ | {"HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "1"}
    code = "docs = spacy.load('en_four').pipe(texts)"
    assert facts_in_new_process(code, cwd=folder, env=offline) == expected
