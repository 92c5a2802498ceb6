"""Tree marginals against a sum over every tree."""

from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_docrel.nn.matrix_tree import SCORE_BOUND, tree_marginals


def all_trees(count):
    """Each tree as its nodes' parents. The root is its own."""
    for parents in product(range(count), repeat=count):
        tops = list(range(count))
        for _ in range(count):
            tops = [parents[node] for node in tops]
        if len(set(tops)) == 1:
            yield parents


def enumerated(edges, roots):
    """Marginals (n, n), with the roots' on the diagonal."""
    count = len(roots)
    scores = edges.masked_fill(torch.eye(count, dtype=torch.bool), 0) + roots.diag()
    scores = SCORE_BOUND * torch.tanh(scores / SCORE_BOUND)
    trees = torch.nn.functional.one_hot(torch.tensor(list(all_trees(count))), count).mT.double()
    return torch.einsum("t,tij->ij", (trees * scores).sum((1, 2)).softmax(0), trees)


@given(count=st.integers(1, 5), spread=st.sampled_from([0.1, 1, 5]), seed=st.integers(0, 999))
def test_marginals_and_their_gradients_equal_enumeration(count, spread, seed):
    torch.manual_seed(seed)
    edges, roots = (
        (spread * torch.randn(shape, dtype=torch.float64)).requires_grad_()
        for shape in ((count, count), (count,))
    )
    edge_marginals, root_marginals = tree_marginals(edges, roots)
    fast, slow = edge_marginals + root_marginals.diag(), enumerated(edges, roots)
    torch.testing.assert_close(fast, slow, atol=1e-8, rtol=0)
    direction = torch.randn_like(fast)
    gradients = (torch.autograd.grad(side, [edges, roots], direction) for side in (fast, slow))
    torch.testing.assert_close(*gradients, atol=1e-7, rtol=0)


def test_equal_scores_give_every_edge_one_in_n(device):
    edges, roots = tree_marginals(torch.ones(7, 7, device=device), torch.ones(7, device=device))
    torch.testing.assert_close(edges + roots.diag(), torch.full((7, 7), 1 / 7, device=device))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_extreme_scores_still_give_probabilities(dtype, device):
    for _ in range(30):
        scores = (40 * torch.randn(101, 100, device=device)).to(dtype).requires_grad_()
        with torch.autocast(device.type, torch.bfloat16):
            edges, roots = tree_marginals(scores[1:], scores[0])
        torch.testing.assert_close(edges.sum(0) + roots, torch.ones_like(roots), atol=1e-4, rtol=0)
        assert roots.sum().item() == pytest.approx(1, abs=1e-4)
        assert min(edges.min(), roots.min()) > -1e-5
        assert torch.autograd.grad(edges.square().sum(), scores)[0].isfinite().all()
