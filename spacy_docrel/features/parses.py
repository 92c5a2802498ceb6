"""A Doc's dependency parse, as arrays."""

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from ..annotation import describe
from ..errors import DocRelError
from .document import Ints


def has_parse(doc: Doc) -> bool:
    return doc.has_annotation("DEP", require_complete=True)


def label_code(label: str) -> int:
    """A number for any language's dependency label. It is never negative."""
    return hash_string(label) >> 1


def read_parse(doc: Doc) -> Ints:
    """(T, 2) each token's head, which for a root is itself, and its label's code."""
    if not has_parse(doc):
        raise DocRelError(
            f"The document {describe(doc)} has no complete dependency parse, which this model "
            "reads. Put a 'parser', such as en_core_web_sm's, before the relation component. In "
            "training, also read the corpus with docrel.ParsedCorpus.v1, as configs/lsr.cfg does."
        )
    offsets, labels = doc.to_array(["HEAD", "DEP"]).reshape(-1, 2).T
    names, places = np.unique(labels, return_inverse=True)
    codes = np.array([label_code(doc.vocab.strings[int(name)]) for name in names], dtype=np.int64)
    return np.stack([np.arange(len(doc)) + offsets.astype(np.int64), codes[places]], 1)
