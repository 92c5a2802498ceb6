"""The part of a document's dependency graph that A-GCN reads for each couple of entities."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor

from .inputs import Structure
from .trees import ancestors, chain_roots, is_root, mention_roots

GraphKind = Literal["full", "local", "global", "local+global", "none"]

# Arc codes beside the parse's own, which are never negative.
NEXT_SENTENCE, COREFERENCE = -1, -2


class PairGraphs(NamedTuple):
    """K graphs as one list of n nodes and one of a arcs."""

    node_graphs: Tensor  # (n,)
    node_tokens: Tensor  # (n,)
    node_roles: Tensor  # (2, n) whether the token is in the first entity, and in the second
    children: Tensor  # (a,) nodes
    parents: Tensor  # (a,) nodes
    codes: Tensor  # (a,)


class DocumentGraph:
    """The parse, with an arc from each root to the one before, and likewise for mentions."""

    def __init__(self, structure: Structure) -> None:
        assert structure.parse is not None
        heads, codes = structure.parse
        owners, entity_count = structure.mention_entities, len(structure.entity_starts)
        roots = mention_roots(heads, structure.mentions)
        joined = chain_roots(heads)
        dependents = (~is_root(joined)).nonzero()[:, 0]
        repeats = ((owners[1:] == owners[:-1]) & (roots[1:] != roots[:-1])).nonzero()[:, 0]
        self._children = torch.cat([dependents, roots[repeats + 1]])
        self._parents = torch.cat([joined[dependents], roots[repeats]])
        tree_codes = codes.masked_fill(is_root(heads), NEXT_SENTENCE)[dependents]
        self._codes = torch.cat([tree_codes, torch.full_like(repeats, COREFERENCE)])
        self._repeat_entities = owners[repeats]
        self._mention_counts = structure.entities.mask.sum(1)
        below = ancestors(joined, roots)[:, dependents].int()
        self._below = below.new_zeros(entity_count, len(dependents)).index_add(0, owners, below)
        members, mask = structure.mentions
        self._inside = mask.new_zeros(entity_count, len(heads))
        self._inside[owners[:, None].expand_as(members)[mask], members[mask]] = True

    def select(self, couples: Tensor, kind: GraphKind) -> PairGraphs:
        """The graphs for (K, 2) entities. Every token of their mentions is a node."""
        roles = self._inside[couples.T]
        is_node = roles.any(0)
        chosen = is_node.new_full((len(couples), len(self._codes)), kind == "full")
        if "local" in kind:
            chosen |= is_node[:, self._children] | is_node[:, self._parents]
        if "global" in kind:
            chosen |= self._on_paths(couples)
        graphs, arcs = chosen.nonzero().unbind(1)
        children, parents = self._children[arcs], self._parents[arcs]
        is_node[graphs, children] = is_node[graphs, parents] = True
        numbers = is_node.flatten().cumsum(0).view_as(is_node) - 1
        node_graphs, node_tokens = is_node.nonzero().unbind(1)
        return PairGraphs(
            node_graphs,
            node_tokens,
            roles[:, node_graphs, node_tokens],
            numbers[graphs, children],
            numbers[graphs, parents],
            self._codes[arcs],
        )

    def _on_paths(self, couples: Tensor) -> Tensor:
        """(K, arcs) the tree paths between all mentions of a couple, and its coreference arcs."""
        first, second = couples.T
        below = self._below[first] + self._below[second]
        total = self._mention_counts[couples].sum(1, keepdim=True)
        own_repeats = (couples[..., None] == self._repeat_entities).any(1)
        return torch.cat([(below > 0) & (below < total), own_repeats], 1)
