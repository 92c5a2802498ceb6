"""The Thinc model of the entity finder."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from ..errors import DocRelError
from ..features import featurize, whole_text
from ..features.document import Ints
from ..nn.finder import Finder, Found, Words, finder_loss
from ..nn.inputs import fetched
from .shim import Precision, shim_of
from .tensors import to_pieces
from .wrapping import wrap_network

# "Austria" and "Austrian" share this many letters.
_STEM_LETTERS = 5


class Mentions(NamedTuple):
    """In text order."""

    spans: Ints  # (M, 3) first token, end token and type
    entities: Ints  # (M,) equal numbers for the mentions of one entity


FinderModel = Model[list[tuple[Doc, Mentions | None]], list[Mentions]]
"""Takes Docs with words, and in training their gold mentions, when its backprop gives the loss."""


@registry.architectures("docrel.SpanLinker.v1")
def build_span_linker(
    encoder: Model, width: int = 128, longest: int = 24, precision: Precision = "auto"
) -> FinderModel:
    """Mentions of up to `longest` tokens, and the links between them."""
    if encoder.name != "docrel-transformer" or width < 1 or longest < 1:
        raise DocRelError(
            "The entity finder needs a docrel.TransformerEncoder.v1, and a width and a longest "
            "above 0. For other encoders use spaCy's ner."
        )
    architecture = partial(Finder, width=width, longest=longest)
    return wrap_network("docrel-finder", _forward, encoder, architecture, precision)


def _forward(
    model: Model, documents: list[tuple[Doc, Mentions | None]], is_train: bool
) -> tuple[list[Mentions], Callable]:
    shim = shim_of(model)
    segments = [whole_text(featurize(doc, (), (), [(0, len(doc.text))])) for doc, _ in documents]
    splits, _ = model.layers[0]([(part.features.doc, [part]) for part in segments], is_train)
    inputs = [
        to_pieces(split, part.features, shim.device)
        for split, part in zip(splits, segments, strict=True)
    ]
    words = [_words(doc, gold) for doc, gold in documents]
    if is_train:
        shim.network.set_dropout(model.attrs["dropout_rate"])
    outputs: list[Found] = shim.run(words, inputs, is_train)

    def backprop(_: None) -> float:
        losses = [
            finder_loss(found, torch.from_numpy(gold.entities))
            for found, (_, gold) in zip(outputs, documents, strict=True)
            if gold is not None
        ]
        loss, count = torch.stack(losses).sum(), sum(len(part.tokens) for part in words)
        shim.backward([(loss, torch.ones_like(loss))], count)
        return loss.item() / count

    if is_train:
        return [], backprop
    links = fetched([found.links for found in outputs])
    return list(map(_mentions, words, outputs, links, strict=True)), backprop


def _words(doc: Doc, gold: Mentions | None) -> Words:
    tokens = np.flatnonzero(doc.to_array("IS_SPACE") == 0)
    lowered = [doc[token].lower_ for token in tokens.tolist()]
    numbers: dict[str, int] = {}
    keys = [
        [numbers.setdefault(key, len(numbers)) for key in (word, word[:_STEM_LETTERS])]
        for word in lowered
    ]
    mentions = None
    if gold is not None:
        places = tokens.searchsorted(gold.spans[:, :2]) - [0, 1]
        mentions = torch.tensor(np.hstack([places, gold.spans[:, 2:]]))
    return Words(torch.tensor(tokens), torch.tensor(keys), mentions)


def _mentions(words: Words, found: Found, logits: torch.Tensor) -> Mentions:
    spans, tokens = found.mentions.numpy(), words.tokens.numpy()
    links = torch.nn.functional.pad(logits, (1, 0)).double().softmax(1).numpy()
    entities = np.arange(len(spans))
    for mention, chances in enumerate(links):
        # An entity's chance is the sum of its mentions'. The first place stands for "none".
        choices = entities[mention::-1][: len(chances)]
        numbers, groups = np.unique(choices, return_inverse=True)
        entities[mention] = numbers[np.bincount(groups, chances[: len(choices)]).argmax()]
    edges = tokens[spans[:, :2]] + [0, 1]
    return Mentions(np.hstack([edges, spans[:, 2:]]), entities)
