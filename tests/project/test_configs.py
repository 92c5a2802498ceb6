"""The shipped configs, through `spacy train`."""

import pytest
import spacy
from spacy.cli.train import train
from support import ROOT, SAMPLE

from scripts.write_configs import CONFIGS
from spacy_docrel.formats import read_docs, write_docs
from spacy_docrel.templates import build_config, config_text


def test_the_configs_are_those_that_the_templates_give():
    found = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "configs").iterdir()}
    expected = {name: config_text(build_config(*parts)) for name, parts in CONFIGS.items()}
    assert found == expected, "Run: python -m scripts.write_configs"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "train.spacy"
    write_docs(list(read_docs(SAMPLE))[:4], path)
    return str(path)


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    nlp, path = spacy.blank("en"), tmp_path_factory.mktemp("vectors")
    for number, word in enumerate(["born", "in", "founded"]):
        nlp.vocab.set_vector(word, nlp.vocab.vectors.data.dtype.type([1, number, -number]))
    nlp.to_disk(path)
    return str(path)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_trains_a_pipeline_with_its_threshold(
    name, corpus, tiny_bert, vectors, tmp_path, spacy_device
):
    if not name.startswith("hin"):
        pytest.importorskip("en_core_web_sm")
    overrides = {
        "paths.train": corpus,
        "paths.dev": corpus,
        "paths.encoder": vectors if name.endswith("vectors") else tiny_bert,
        "training.max_steps": 12,
        "training.eval_frequency": 12,
        "training.optimizer.learn_rate.peak": 0.01,
    }
    gpu = 0 if spacy_device.type == "cuda" else -1
    train(ROOT / "configs" / f"{name}.cfg", tmp_path, use_gpu=gpu, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    performance = nlp.meta["performance"]
    assert nlp.get_pipe("docrel").threshold == pytest.approx(performance["rel_tuned_threshold"])
    examples = list(spacy.training.Corpus(corpus)(nlp))
    assert nlp.evaluate(examples)["rel_f"] == pytest.approx(performance["rel_tuned_f"]) != 0
