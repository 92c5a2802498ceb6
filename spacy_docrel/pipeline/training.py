"""What a training config names besides the component: its callback and its batcher."""

import random
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch, registry

from .decisions import checked_share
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
    size: int = 4, buffer: int = 256, joined_share: float = 0.0
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of `size` documents of like length, in random order, `buffer` documents at a time.

    `joined_share` of the batches become one document. A model that has seen only single articles
    relates the names of one topic to those of the next, and these teach it not to.
    """
    share = checked_share("joined_share", joined_share) or 0.0
    return partial(_batch_by_length, size=int(size), buffer=int(buffer), joined_share=share)


def _batch_by_length(
    examples: Iterable[Example], size: int, buffer: int, joined_share: float
) -> Iterator[list[Example]]:
    for pool in minibatch(examples, buffer):
        batches = list(minibatch(sorted(pool, key=_marked_length), size))
        random.shuffle(batches)
        for batch in batches:
            yield [_joined(batch)] if joined_share and random.random() < joined_share else batch


def _joined(examples: list[Example]) -> Example:
    with warnings.catch_warnings():
        # That a record's unknown fields are left behind, which training does not read.
        warnings.filterwarnings("ignore", r"\[W10[12]\]")
        predicted = Doc.from_docs([example.predicted for example in examples])
        reference = Doc.from_docs([example.reference for example in examples])
    return Example(predicted, reference)


def _marked_length(example: Example) -> int:
    """Near the number of wordpieces: a mention adds a marker, and names split more than words."""
    return len(example) + 2 * len(example.reference.ents)
