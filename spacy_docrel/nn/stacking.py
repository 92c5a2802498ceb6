"""Several documents as one, for a GPU, where starting a kernel takes longer than running it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .inputs import Groups, Structure, moved

# The most cells in a stack's grid, in which each document is as large as the largest.
_MOST_CELLS = 1 << 16


class Stack(NamedTuple):
    """As in `Structure`. Tokens, mentions and entities count on from one document to the next."""

    mentions: Groups
    entities: Groups
    mention_sentences: Tensor
    entity_types: Tensor
    entity_starts: Tensor
    pairs: Tensor
    closest: Tensor
    cells: Tensor
    grid_shape: list[int]  # documents, heads and tails


type Layout = Structure | Stack


def stackable(structures: Sequence[Structure]) -> Iterator[slice]:
    """Runs of documents whose grid is small enough."""
    start = side = 0
    for end, structure in enumerate(structures):
        side = max(side, len(structure.entity_types))
        if end > start and (end + 1 - start) * side**2 > _MOST_CELLS:
            yield slice(start, end)
            start, side = end, len(structure.entity_types)
    yield slice(start, len(structures))


def stacked(structures: Sequence[Structure]) -> Layout:
    if len(structures) == 1:
        return structures[0]
    parts = [structure.on_cpu for structure in structures]
    tokens = [len(part.token_types) for part in parts]
    mentions = [len(part.mention_entities) for part in parts]
    entities = [len(part.entity_types) for part in parts]
    side = max(entities)
    cells = [part.pairs[:, 0] * side + part.pairs[:, 1] for part in parts]
    stack = Stack(
        mentions=_joined_groups([part.mentions for part in parts], tokens),
        entities=_joined_groups([part.entities for part in parts], mentions),
        mention_sentences=torch.cat([part.mention_sentences for part in parts]),
        entity_types=torch.cat([part.entity_types for part in parts]),
        entity_starts=_counted_on([part.entity_starts for part in parts], tokens),
        pairs=_counted_on([part.pairs for part in parts], entities),
        closest=_counted_on([part.closest for part in parts], mentions, dim=1),
        cells=_counted_on(cells, [side**2] * len(parts)),
        grid_shape=[len(parts), side, side],
    )
    return moved(stack, structures[0].pairs.device)


def _counted_on(indices: Sequence[Tensor], sizes: Sequence[int], dim: int = 0) -> Tensor:
    return torch.cat(
        [*map(torch.add, indices, accumulate(sizes[:-1], initial=0), strict=True)], dim
    )


def _joined_groups(groups: Sequence[Groups], sizes: Sequence[int]) -> Groups:
    longest = max(part.mask.shape[1] for part in groups)
    members, masks = (
        [functional.pad(rows, (0, longest - rows.shape[1])) for rows in column]
        for column in zip(*groups, strict=True)
    )
    return Groups(_counted_on(members, sizes), torch.cat(masks))
