"""Paths between mentions in a dependency parse. The arc to a token's head has the token's index."""

import torch
from torch import Tensor

from .inputs import Groups


def mention_roots(heads: Tensor, mentions: Groups) -> Tensor:
    """(M,) each mention's last token whose head is not another token of the mention."""
    tokens, mask = mentions
    first, last = tokens[:, :1], tokens.amax(1, keepdim=True)
    above = heads[tokens]
    leaves_mention = mask & ((above < first) | (above > last) | (above == tokens))
    return torch.where(leaves_mention, tokens, first).amax(1)


def ancestors(heads: Tensor, tokens: Tensor) -> Tensor:
    """(len(tokens), T) whether a token is this one or stands above it."""
    rows = torch.arange(len(tokens), device=heads.device)
    found = torch.zeros(len(tokens), len(heads), dtype=torch.bool, device=heads.device)
    while not found[rows, tokens].all():
        found[rows, tokens] = True
        tokens = heads[tokens]
    return found


def is_root(heads: Tensor) -> Tensor:
    return heads == torch.arange(len(heads), device=heads.device)


def chain_roots(heads: Tensor) -> Tensor:
    """One tree from many: each root but the first gets the root before it as its head."""
    roots = is_root(heads).nonzero()[:, 0]
    return heads.index_copy(0, roots[1:], roots[:-1])


def meta_path_tokens(heads: Tensor, mentions: Groups) -> Tensor:
    """The tokens outside mentions that lie on the path between two mentions of one tree."""
    above = ancestors(heads, mention_roots(heads, mentions))
    below = above.sum(0)
    in_same_tree = (below * (above & is_root(heads))).sum(1, keepdim=True)
    # An arc is on a path if it has some of its tree's mentions below it, and not all.
    on_path = (above & (below < in_same_tree)).any(0)
    on_path[heads[on_path]] = True
    on_path[mentions.members[mentions.mask]] = False
    return on_path.nonzero()[:, 0]
