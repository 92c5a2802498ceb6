"""Batches by a budget."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def batches(
    items: Iterable[_Item], cost: Callable[[_Item], int], budget: int
) -> Iterator[list[_Item]]:
    """In order. A batch ends with the item that uses up the budget."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += cost(item)
        if total >= budget:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
