"""What a training config names besides the component: its callback and its batcher."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch, registry

from .extractor import COMMIT_THRESHOLD, RelationExtractor


@registry.callbacks(COMMIT_THRESHOLD)
def build_commit_threshold() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: each checkpoint gets the threshold that was best on dev."""
    return _commit_thresholds


def _commit_thresholds(nlp: Language) -> Language:
    for name, component in nlp.pipeline:
        frozen = name in nlp.config["training"]["frozen_components"]
        if isinstance(component, RelationExtractor) and not frozen:
            component.commit_threshold()
    return nlp


@registry.batchers("docrel.batch_by_length.v1")
def build_batch_by_length(
    size: int = 4, buffer: int = 256
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of `size` documents of like length, in random order, `buffer` documents at a time."""
    return partial(_batch_by_length, size=int(size), buffer=int(buffer))


def _batch_by_length(
    examples: Iterable[Example], size: int, buffer: int
) -> Iterator[list[Example]]:
    for pool in minibatch(examples, buffer):
        batches = list(minibatch(sorted(pool, key=_marked_length), size))
        random.shuffle(batches)
        yield from batches


def _marked_length(example: Example) -> int:
    """Near the number of wordpieces: a mention adds a marker, and names split more than words."""
    return len(example) + 2 * len(example.reference.ents)
