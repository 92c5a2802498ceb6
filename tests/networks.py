"""Random inputs for the networks, and slow versions of their common parts."""

import random
from itertools import accumulate, pairwise
from typing import NamedTuple

import spacy
import torch
from spacy.tokens import Doc

from spacy_docrel import Entity
from spacy_docrel.features import featurize, read_parse, sentence_offsets, whole_text
from spacy_docrel.ml.tensors import to_structure
from spacy_docrel.nn.inputs import Encoded, Structure

_VOCAB = spacy.blank("en").vocab


class RandomDocument(NamedTuple):
    doc: Doc
    sentences: list[tuple[int, int]]
    entities: list[list[tuple[int, int]]]
    structure: Structure


def random_document(seed, device):
    """Parsed at random. Sentences and mentions are ranges of tokens, and mentions may overlap."""
    rng = random.Random(seed)
    edges = list(accumulate([0, *(rng.randint(3, 9) for _ in range(rng.randint(1, 4)))]))
    sentences = list(pairwise(edges))
    heads = [head for start, end in sentences for head in _random_tree(rng, start, end)]
    deps = [
        "ROOT" if i == h else rng.choice(["nsubj", "obl:mod", "sb"]) for i, h in enumerate(heads)
    ]
    doc = Doc(_VOCAB, words=["w"] * edges[-1], heads=heads, deps=deps)
    spans = [(i, i + n) for a, b in sentences for n in (1, 2) for i in range(a, b - n + 1)]
    entities = [sorted(rng.sample(spans, rng.randint(1, 3))) for _ in range(rng.randint(2, 4))]
    features = featurize(
        doc,
        [Entity(doc[start:end] for start, end in mentions) for mentions in entities],
        [rng.randint(1, 3) for _ in entities],
        sentence_offsets(doc),
    )
    features.parse = read_parse(doc)
    return RandomDocument(
        doc, sentences, entities, to_structure(whole_text(features).features, device)
    )


def _random_tree(rng, start, end):
    order = rng.sample(range(start, end), end - start)
    heads = {token: rng.choice(order[: max(1, rank)]) for rank, token in enumerate(order)}
    return [heads[token] for token in range(start, end)]


def mention_root(doc, start, end):
    return max(t.i for t in doc[start:end] if t.head == t or not start <= t.head.i < end)


def tree_path(heads, a, b):
    """The tokens whose arcs lead from a to b."""

    def upward(token):
        return {token} if heads[token] == token else {token} | upward(heads[token])

    return upward(a) ^ upward(b)


def assert_batch_follows(model, literal, documents, vectors):
    """Each document's logits, and the last one's gradients, equal those of `literal`."""
    outputs = model([d.structure for d in documents], [Encoded(v) for v in vectors])
    for document, rows, output in zip(documents, vectors, outputs, strict=True):
        fast, slow = output.logits, literal(model, document, rows)
        torch.testing.assert_close(fast, slow, atol=1e-5, rtol=0)
    parameters = list(model.parameters())
    direction = torch.randn_like(fast)
    ours, theirs = (
        torch.autograd.grad(side, parameters, direction, retain_graph=True, materialize_grads=True)
        for side in (fast, slow)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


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
