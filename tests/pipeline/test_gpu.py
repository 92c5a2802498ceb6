"""Pipelines on a CUDA GPU, beside the same on the CPU."""

import warnings

import pytest
import spacy
import torch
from support import sample_records, scores

import spacy_docrel

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

TEXTS = [record["text"] for record in sample_records()[:12]]
FLOAT32 = {"components.docrel.model.precision": "float32"}


@pytest.fixture
def gpu():
    """Call it to switch, since what is trained or loaded before stays on the CPU."""
    pytest.importorskip("cupy")
    yield spacy.require_gpu
    spacy.require_cpu()


def count_waits(nlp, texts):
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            list(nlp.pipe(texts))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return sum("synchronizing" in str(warning.message) for warning in caught)


def test_a_batch_on_a_gpu_gives_the_facts_that_the_cpu_gives(trained_path, gpu):
    expected = [scores(doc) for doc in spacy.load(trained_path, config=FLOAT32).pipe(TEXTS)]
    gpu()
    found = [scores(doc) for doc in spacy.load(trained_path, config=FLOAT32).pipe(TEXTS)]
    assert any(expected)
    assert found == [pytest.approx(facts, abs=0.01) for facts in expected]


def test_a_model_waits_for_the_gpu_once_a_batch(trained_path, gpu):
    gpu()
    nlp = spacy.load(trained_path)
    nlp(TEXTS[0])
    assert count_waits(nlp, TEXTS) == 1


def test_the_entity_finder_finds_the_same_on_a_gpu_and_waits_twice_a_batch(gpu):
    def load():
        config = {"components.ner.model.precision": "float32"}
        return spacy_docrel.load(exclude=["docrel"], config=config)

    expected = [doc.to_json() for doc in load().pipe(TEXTS)]
    gpu()
    nlp = load()
    assert [doc.to_json() for doc in nlp.pipe(TEXTS)] == expected
    assert count_waits(nlp, TEXTS) == 2
