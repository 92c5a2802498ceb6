import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_docrel.nn.losses import (
    adaptive_threshold,
    as_listed,
    binary_cross_entropy,
    evidence_loss,
)

rows = st.lists(st.tuples(st.floats(-20, 20), st.booleans()), min_size=1, max_size=6)


def run(loss, row):
    logits = torch.tensor([[logit for logit, _ in row]], dtype=torch.float64, requires_grad=True)
    value = loss(logits, torch.tensor([[gold for _, gold in row]]))
    assert torch.autograd.grad(value.sum(), logits)[0].isfinite().all()
    return value.item()


@given(rows)
def test_adaptive_threshold_ranks_gold_above_the_threshold_and_the_rest_below(row):
    above = 1 + sum(math.exp(logit) for logit, gold in row if gold)
    below = 1 + sum(math.exp(logit) for logit, gold in row if not gold)
    expected = sum(math.log(above) - logit for logit, gold in row if gold) + math.log(below)
    assert run(adaptive_threshold, row) == pytest.approx(expected, abs=1e-6)


@given(rows)
def test_binary_cross_entropy_sums_over_labels(row):
    expected = sum(math.log1p(math.exp(-logit if gold else logit)) for logit, gold in row)
    assert run(binary_cross_entropy, row) == pytest.approx(expected, abs=1e-4)


def test_a_fact_without_evidence_teaches_none():
    weights = torch.tensor([[0.5, 0.25, 0.25]] * 2)
    gold = torch.tensor([[False, True, True], [False, False, False]])
    assert evidence_loss(weights.log(), gold).tolist() == pytest.approx([math.log(2), 0])


@given(st.floats(-30, 30), st.floats(0.01, 1))
def test_a_true_fact_is_listed_with_the_given_chance(logit, share):
    listed = as_listed(torch.tensor(logit, dtype=torch.float64), share).sigmoid().item()
    assert listed == pytest.approx(share / (1 + math.exp(-logit)))
