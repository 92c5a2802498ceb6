"""LSR against the equations in docs/models.md, written out one node and one edge at a time."""

from dataclasses import replace
from itertools import combinations, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from networks import (
    assert_batch_follows,
    mention_root,
    random_document,
    tree_path,
    unrolled_bilstm,
)

from spacy_docrel import DocRelError
from spacy_docrel.nn import lsr
from spacy_docrel.nn.encoders import VectorEncoder
from spacy_docrel.nn.inputs import Encoded
from spacy_docrel.nn.lsr import LSR, LSRSettings
from spacy_docrel.nn.trees import meta_path_tokens

PAPER = LSRSettings(
    width=12, blocks=2, nodes="paths", induction=True, classifier="bilinear", reasoning_layers=0
)
VARIANTS = [
    {},
    {"blocks": 1},
    {"blocks": 3},
    {"nodes": "tokens"},
    {"nodes": "entities"},
    {"induction": False},
    {"classifier": "pair", "reasoning_layers": 1},
]


def literal_path_tokens(document):
    doc, mentions = document.doc, [m for entity in document.entities for m in entity]
    heads, found = [token.head.i for token in doc], set()
    for a, b in combinations([mention_root(doc, *mention) for mention in mentions], 2):
        if any(start <= a < end and start <= b < end for start, end in document.sentences):
            arcs = tree_path(heads, a, b)
            found |= arcs | {heads[token] for token in arcs}
    return sorted(found - {token for start, end in mentions for token in range(start, end)})


def literal_induction(layer, u):
    n = len(u)
    w_p, w_c, w_b = layer.parent.weight, layer.child.weight, layer.bilinear.weight

    def weight(score):
        return torch.exp(10 * torch.tanh(score.double() / 10))

    p = u.new_zeros(n, n).double()
    for i, j in product(range(n), repeat=2):
        if i != j:
            p[i, j] = weight(torch.tanh(w_p @ u[i]) @ w_b @ torch.tanh(w_c @ u[j]))
    laplacian = -p
    for j in range(n):
        laplacian[j, j] = p[:, j].sum()
        laplacian[0, j] = weight(layer.root.weight[0] @ u[j])
    b, a = laplacian.inverse(), torch.zeros_like(p)
    for i, j in product(range(n), repeat=2):
        a[i, j] = (j != 0) * p[i, j] * b[j, j] - (i != 0) * p[i, j] * b[j, i]
    return a.float()


def literal_convolution(block, u, a):
    z, parts = u, []
    for f in block.layers:
        rows = [
            (f(sum(a[i, j] * z[i] for i in range(len(u)))) + f(z[j])) / (a[:, j].sum() + 1)
            for j in range(len(u))
        ]
        parts.append(torch.stack(rows).relu())
        z = torch.cat([z, parts[-1]], 1)
    return block.combine(u + torch.cat(parts, 1))


def literal_lsr(model, document, vectors):
    settings, lstm, structure = model.settings, model.sentence_lstm, document.structure
    inputs = torch.cat([vectors, model.features(structure)], -1)
    states = [unrolled_bilstm(lstm.ahead, lstm.behind, inputs[a:b]) for a, b in document.sentences]
    h = model.words(torch.cat(states)).relu()
    mentions = [torch.stack([h[a:b].mean(0) for a, b in entity]) for entity in document.entities]
    tokens = {"paths": literal_path_tokens(document), "tokens": range(len(h)), "entities": []}
    means = torch.stack([entity.mean(0) for entity in mentions])
    u = torch.cat([*mentions, means, h[list(tokens[settings.nodes])]])
    assert [len(block.layers) for block in model.convolutions] == [3, 4, 4][: settings.blocks]
    for number, block in enumerate(model.convolutions):
        if settings.induction:
            a = literal_induction(model.inductions[number], u)
        else:
            a = (1 - torch.eye(len(u), device=u.device)) / len(u)
        u = literal_convolution(block, u, a)
    *refined, rest = u.split([*map(len, mentions), len(u) - sum(map(len, mentions))])
    if settings.classifier == "pair":
        pooled = [
            (old + new).exp().sum(0).log() for old, new in zip(mentions, refined, strict=True)
        ]
        entities = rest[: len(mentions)] + torch.stack(pooled)
        return model.output(model.pairs(structure, Encoded(vectors), entities)[0])
    w = model.output.weight.view(-1, settings.width, settings.width)
    logits = [[rest[a] @ w_r @ rest[b] for w_r in w] for a, b in structure.pairs.tolist()]
    return torch.stack([torch.stack(row) for row in logits]) + model.output.bias


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_a_batch_follows_the_equations(variant, device):
    model = LSR(VectorEncoder(6), 4, 3, settings=replace(PAPER, **variant)).to(device)
    for induction in model.inductions:
        # Far from uniform, so that a transposed graph shows.
        for parameter in induction.parameters():
            torch.nn.init.normal_(parameter)
    documents = [random_document(seed, device) for seed in range(1, 4)]
    vectors = [3 * torch.randn(len(d.doc), 6, device=device) for d in documents]
    assert_batch_follows(model, literal_lsr, documents, vectors)


@given(st.integers(0, 10_000))
def test_path_tokens_lie_between_two_mentions_of_a_sentence(seed):
    document = random_document(seed, torch.device("cpu"))
    found = meta_path_tokens(document.structure.parse.heads, document.structure.mentions)
    assert found.tolist() == literal_path_tokens(document)


def test_too_many_nodes_are_refused_and_not_cut(monkeypatch):
    monkeypatch.setattr(lsr, "MAX_NODES", 3)
    document = random_document(0, torch.device("cpu"))
    model = LSR(VectorEncoder(6), 4, 3, settings=PAPER)
    with pytest.raises(DocRelError, match="takes 3"):
        model([document.structure], [Encoded(torch.zeros(len(document.doc), 6))])
