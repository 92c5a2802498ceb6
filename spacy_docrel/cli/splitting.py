"""Splitting a corpus into train and dev, by document."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

from spacy.tokens import Doc, DocBin
from spacy.util import minibatch

from ..errors import DocRelError
from ..scoring import letters

# Dev is drawn from each run of this many documents, so that the corpus can be streamed.
_RUN = 200


def hold_out(docs: Iterable[Doc], dev: DocBin, share: float, seed: int) -> Iterator[Doc]:
    """Adds this share of the texts to `dev`, and gives the others. Equal texts stay together."""
    is_dev: dict[bytes, bool] = {}
    sides = Counter[bool]()
    for run in minibatch(docs, _RUN):
        keys = [hashlib.sha256(f"{seed} {letters(doc)}".encode()).digest() for doc in run]
        new = sorted({key for key in keys if key not in is_dev})
        wanted = max(1, round(share * (len(is_dev) + len(new)))) - sides[True]
        for rank, key in enumerate(new):
            is_dev[key] = rank < wanted
            sides[is_dev[key]] += 1
        for doc, key in zip(run, keys, strict=True):
            if is_dev[key]:
                dev.add(doc)
            else:
                yield doc
    if not sides[False]:
        raise DocRelError("There are too few documents to split: none would be left to train on.")
