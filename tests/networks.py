"""Random inputs for the networks, and slow versions of their common parts."""

import random
from itertools import accumulate, pairwise
from typing import NamedTuple

import spacy
import torch
from spacy.tokens import Doc

from spacy_docrel import Entity
from spacy_docrel.features import featurize, sentence_offsets
from spacy_docrel.ml.tensors import to_structure
from spacy_docrel.nn.inputs import Structure

_VOCAB = spacy.blank("en").vocab


class RandomDocument(NamedTuple):
    doc: Doc
    sentences: list[tuple[int, int]]
    entities: list[list[tuple[int, int]]]
    structure: Structure


def random_document(seed, device):
    """Sentences and mentions are ranges of tokens. Mentions may overlap."""
    rng = random.Random(seed)
    edges = list(accumulate([0, *(rng.randint(3, 9) for _ in range(rng.randint(1, 4)))]))
    sentences = list(pairwise(edges))
    starts = [i in edges for i in range(edges[-1])]
    doc = Doc(_VOCAB, words=["w"] * edges[-1], sent_starts=starts)
    spans = [(i, i + n) for a, b in sentences for n in (1, 2) for i in range(a, b - n + 1)]
    entities = [sorted(rng.sample(spans, rng.randint(1, 3))) for _ in range(rng.randint(2, 4))]
    features = featurize(
        doc,
        [Entity(doc[start:end] for start, end in mentions) for mentions in entities],
        [rng.randint(1, 3) for _ in entities],
        sentence_offsets(doc),
    )
    return RandomDocument(doc, sentences, entities, to_structure(features, device))


def unrolled_bilstm(ahead, behind, inputs):
    """Two one-way LSTMs, or one two-way LSTM given twice, a step at a time."""
    backward = _unrolled(behind, "_reverse" if behind.bidirectional else "", inputs.flip(0))
    return torch.cat([_unrolled(ahead, "", inputs), backward.flip(0)], -1)


def _unrolled(lstm, suffix, inputs):
    w, u, b, c = (
        getattr(lstm, f"{name}_l0{suffix}")
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    state = cell = inputs.new_zeros(lstm.hidden_size)
    states = []
    for x in inputs:
        i, f, g, o = (w @ x + b + u @ state + c).chunk(4)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        state = o.sigmoid() * cell.tanh()
        states.append(state)
    return torch.stack(states)
