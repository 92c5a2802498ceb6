"""Marginals of random spanning trees, by the matrix-tree theorem (Koo et al., EMNLP 2007)."""

import torch
from torch import Tensor

# Scores further apart than twice this make the Laplacian singular, even in float64.
SCORE_BOUND = 10.0


def tree_marginals(edges: Tensor, roots: Tensor) -> tuple[Tensor, Tensor]:
    """The probability of each edge and each root, over all trees with one root.

    `edges` (n, n) scores parent i for child j, and `roots` (n,) scores each node as the root. A
    tree's weight is the exponential of its summed scores, each bounded by SCORE_BOUND.
    """
    with torch.autocast(edges.device.type, enabled=False):
        is_loop = torch.eye(len(roots), dtype=torch.bool, device=roots.device)
        scores = torch.cat(
            [_bounded(roots)[None], _bounded(edges).masked_fill(is_loop, -torch.inf)]
        )
        # Every tree takes one score from each column, so shifting a column changes nothing.
        weights = (scores - scores.detach().amax(0)).exp()
        root_weights, edge_weights = weights[:1], weights[1:]
        laplacian = edge_weights.sum(0).diag() - edge_weights
        inverse = torch.linalg.inv_ex(torch.cat([root_weights, laplacian[1:]])).inverse
        not_first = ~is_loop[0]
        marginals = edge_weights * (inverse.diagonal() * not_first - not_first[:, None] * inverse.T)
        root_marginals = root_weights[0] * inverse[:, 0]
    precision = torch.promote_types(edges.dtype, torch.float32)
    return marginals.to(precision), root_marginals.to(precision)


def _bounded(scores: Tensor) -> Tensor:
    return SCORE_BOUND * (scores.double() / SCORE_BOUND).tanh()
