import json

import numpy as np
import pytest
import spacy
from support import ROOT, labelled, sample_examples

from spacy_docrel import get_relations
from spacy_docrel.ml import shim_of


def test_a_pipeline_in_the_first_format_gives_the_scores_that_it_gave():
    stored = ROOT / "tests" / "stored" / "format_1"
    expected = json.loads(stored.with_suffix(".json").read_text())
    nlp = spacy.load(stored)
    doc = nlp(labelled(nlp, expected["text"], expected["types"], []))
    for name, scores in expected["scores"].items():
        assert [fact.score for fact in get_relations(doc, name)] == pytest.approx(scores, abs=1e-4)


def test_rounded_weights_are_small_and_give_nearly_the_same_logits(trained):
    component, examples = trained.get_pipe("docrel"), sample_examples(trained)[:2]
    exact, before = component.to_bytes(), component.get_scores(examples)
    shim_of(component.model).rounds_weights = True
    rounded = component.to_bytes()
    after = component.from_bytes(rounded).get_scores(examples)
    assert len(rounded) < len(exact) / 3
    for old, new in zip(before, after, strict=True):
        assert 0 < np.abs(old.logits - new.logits).mean() < 0.1
