"""Every setting of a model, an encoder and a loss changes something."""

import inspect

import pytest
from spacy.util import fix_random_seed, registry
from support import as_example, initialize, make_nlp, sample_examples

from spacy_docrel import set_relations

SHARED = {"width": 24, "reasoning_layers": 1}
MODELS = {
    "relation_extractor": SHARED | {"local_context": False, "rivals": False},
    "docrel_hin": SHARED
    | {"subspaces": 1, "mention_pooling": "mean", "entity_context": False, "bilinear": False}
    | {"translation": False, "sentence_inference": False, "hierarchical_aggregation": False},
    "docrel_lsr": SHARED
    | {"blocks": 1, "nodes": "tokens", "induction": False, "classifier": "bilinear"},
    "docrel_agcn": SHARED | {"mode": "sentence", "graph": "local", "layers": 1, "graph_width": 8},
}
ENCODER = {"markers": "around", "window": 16}
LOSS = {"evidence_weight": 1.0, "listed_share": 0.9}


def first_loss(factory, encoder, **settings):
    fix_random_seed(0)
    nlp = make_nlp(factory, encoder, **settings)
    gold = sample_examples(nlp)[0].reference
    set_relations(gold, gold._.relations, complete=False)
    examples = [as_example(nlp, gold)]
    component = initialize(nlp, examples).get_pipe("docrel")
    return component.get_loss(examples, component.get_scores(examples))[0], nlp.config


def names(section, key, functions):
    """The settings of the function that this section of a config names."""
    return set(inspect.signature(functions.get(section[key])).parameters)


@pytest.mark.parametrize("factory", MODELS)
def test_each_setting_changes_the_loss(factory, tiny_bert):
    encoder = {"name": tiny_bert}
    usual, config = first_loss(factory, encoder)
    assert first_loss(factory, encoder)[0] == usual
    for key, value in MODELS[factory].items():
        assert first_loss(factory, encoder, model={key: value})[0] != usual, key
    for key, value in ENCODER.items():
        assert first_loss(factory, encoder | {key: value})[0] != usual, key
    for key, value in LOSS.items():
        assert first_loss(factory, encoder, loss={key: value})[0] != usual, key

    own, kind = config["components"]["docrel"], ("@architectures", registry.architectures)
    # `precision` has its tests with the devices.
    assert names(own["model"], *kind) == {*MODELS[factory], "encoder", "precision"}
    assert names(own["model"]["encoder"], *kind) == {*ENCODER, "name"}
    assert names(own["loss"], "@losses", registry.losses) == {*LOSS}
