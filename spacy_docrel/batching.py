"""Batches by a budget."""

from collections.abc import Callable, Iterable, Iterator


def batches[Item](
    items: Iterable[Item], cost: Callable[[Item], int], budget: int
) -> Iterator[list[Item]]:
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
