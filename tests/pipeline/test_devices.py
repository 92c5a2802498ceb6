"""What a GPU needs of the networks, and the precisions of a CPU."""

from contextlib import nullcontext

import numpy as np
import pytest
import spacy
import torch
import transformers
from support import initialize, make_nlp, resume, sample_examples

from spacy_docrel.features import featurize, read_parse, sentence_offsets, whole_text
from spacy_docrel.ml import shim_of
from spacy_docrel.ml.tensors import to_pieces, to_structure
from spacy_docrel.nn import linear
from spacy_docrel.nn.hugging_face import build_transformer


def logits(nlp, examples):
    return np.concatenate([s.logits for s in nlp.get_pipe("docrel").get_scores(examples)])


@torch.no_grad()
def test_a_network_never_waits_for_a_value_from_its_device(trained, monkeypatch):
    """The meta device has shapes and no values, so whatever would stop a GPU raises an error."""
    component, meta = trained.get_pipe("docrel"), torch.device("meta")
    doc = trained(sample_examples(trained)[0].text)
    entities = component.mentions.entities(doc)
    features = featurize(doc, entities, [1] * len(entities), sentence_offsets(doc))
    features.parse = read_parse(doc) if component.reads_parse else None
    features = whole_text(features).features
    pieces = to_pieces(component.model.layers[0].attrs["splitter"](features), features, meta)
    network = shim_of(component.model).network.to(meta).eval()
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda _: False)
    outputs = network([to_structure(features, meta)] * 2, [pieces] * 2)
    assert outputs[1].logits.shape == (len(features.pairs), len(component.labels))


@pytest.fixture
def always_packed(monkeypatch):
    monkeypatch.setattr(linear, "_SMALL_PRODUCT", 0)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_a_lower_precision_gives_nearly_the_same_logits(trained_path, precision, always_packed):
    exact, rounded = (
        spacy.load(trained_path, config={"components.docrel.model.precision": name})
        for name in ("float32", precision)
    )
    examples = sample_examples(exact)[:4]
    assert 0 < np.abs(logits(exact, examples) - logits(rounded, examples)).mean() < 0.1


def test_predictions_follow_each_step_of_training(tiny_bert, always_packed, tmp_path):
    nlp = make_nlp("relation_extractor", tiny_bert)
    examples = sample_examples(nlp)[:4]
    before = logits(initialize(nlp, examples), examples)
    resume(nlp, examples, 1)
    nlp.to_disk(tmp_path)
    assert logits(nlp, examples).tolist() == logits(spacy.load(tmp_path), examples).tolist()
    assert logits(nlp, examples).tolist() != before.tolist()


@torch.no_grad()
def test_another_kind_of_transformer_runs_and_loads_weights_of_earlier_formats():
    config = transformers.DistilBertConfig(
        vocab_size=20, dim=16, n_layers=2, n_heads=2, hidden_dim=8
    )
    reference = transformers.DistilBertModel(config).eval()
    ours = build_transformer(config.to_dict(), None).eval()
    ours.load_state_dict(reference.state_dict())
    ours.load_state_dict(ours.state_dict())
    ids = torch.randint(1, 20, (2, 8))
    found = ours(ours.words(ids), [8, 5])
    torch.testing.assert_close(found.states[1, :5], reference(ids[1:, :5]).last_hidden_state[0])
    assert found.keys.shape == (2, 2, 8, 8)


def test_a_saved_config_cannot_choose_the_attentions_code():
    config = transformers.DistilBertConfig(vocab_size=20, dim=16, n_layers=1, n_heads=2).to_dict()
    built = build_transformer(config | {"_attn_implementation_internal": "eager"}, None)
    assert built.model.config._attn_implementation == "docrel"
