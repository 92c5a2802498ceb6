"""A-GCN against the equations in docs/models.md, written out one pair and one token at a time."""

from dataclasses import replace
from itertools import combinations, pairwise

import pytest
import torch
from networks import assert_batch_follows, mention_root, random_document, tree_path

from spacy_docrel.features.parses import label_code
from spacy_docrel.nn import agcn
from spacy_docrel.nn.agcn import AGCN, AGCNSettings, ArcTypes
from spacy_docrel.nn.encoders import VectorEncoder
from spacy_docrel.nn.inputs import Encoded
from spacy_docrel.nn.pair_graphs import COREFERENCE, NEXT_SENTENCE

PAPER = AGCNSettings(
    mode="sentence", graph="local+global", layers=2, graph_width=8, width=8, reasoning_layers=1
)
VARIANTS = [
    {},
    *({"graph": graph} for graph in ("full", "local", "global", "none")),
    *({"layers": layers} for layers in (0, 1, 3)),
    {"mode": "document"},
]


def tokens_of(mentions):
    return {token for start, end in mentions for token in range(start, end)}


def literal_arcs(document, a, b, kind):
    """(child, head, code) triples."""
    doc = document.doc
    heads, codes = [t.head.i for t in doc], [label_code(t.dep_) for t in doc]
    for before, root in pairwise(t.i for t in doc if t.head == t):
        heads[root], codes[root] = before, NEXT_SENTENCE
    roots = [[mention_root(doc, *mention) for mention in entity] for entity in document.entities]
    ends = combinations(roots[a] + roots[b], 2)
    paths = set().union(*(tree_path(heads, *couple) for couple in ends))
    arcs = [(i, head, codes[i], i in paths) for i, head in enumerate(heads) if i != head]
    for entity, own in enumerate(roots):
        arcs += [(j, i, COREFERENCE, entity in (a, b)) for i, j in pairwise(own) if i != j]
    inside = tokens_of(document.entities[a] + document.entities[b])
    return [
        (child, head, code)
        for child, head, code, is_global in arcs
        if kind == "full"
        or ("local" in kind and {child, head} & inside)
        or ("global" in kind and is_global)
    ]


def literal_convolution(model, document, vectors, a, b):
    """The maxima over the head's tokens, the tail's, and the whole graph."""
    arcs = literal_arcs(document, a, b, model.settings.graph)
    parts = [tokens_of(document.entities[a]), tokens_of(document.entities[b])]
    parts.append(parts[0] | parts[1] | {end for arc in arcs for end in arc[:2]})
    neighbours = {i: [(i, model.arc_types.loop[0])] for i in parts[2]}
    for child, head, code in arcs:
        up, down = model.arc_types.embed(torch.tensor([code], device=vectors.device))[0]
        neighbours[child].append((head, up))
        neighbours[head].append((child, down))
    h = {i: model.words(vectors[i]) for i in parts[2]}
    for layer in model.layers:
        new = {}
        for i, around in neighbours.items():
            scores = [torch.cat([h[i], e]) @ torch.cat([h[j], e]) for j, e in around]
            p = (torch.stack(scores) / len(h[i]) ** 0.5).softmax(0)
            messages = [layer.combine(h[j] + layer.of_type(e)) for j, e in around]
            new[i] = sum(p_j * message for p_j, message in zip(p, messages, strict=True)).relu()
        h = new
    return [torch.stack([h[i] for i in part]).amax(0) for part in parts]


def literal_agcn(model, document, vectors):
    pairs = document.structure.pairs.tolist()
    pooled = [literal_convolution(model, document, vectors, a, b) for a, b in pairs]
    if model.settings.mode == "sentence":
        return torch.stack([model.output(torch.cat([vectors.amax(0), *p[:2]])) for p in pooled])
    entities = [
        torch.stack([model.mentions(vectors[a:b].mean(0)) for a, b in entity]).exp().sum(0).log()
        for entity in document.entities
    ]
    extra = [torch.stack(column) for column in zip(*pooled, strict=True)]
    vectors, _ = model.pairs(document.structure, Encoded(vectors), torch.stack(entities), extra)
    return model.output(vectors)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_a_batch_follows_the_equations(variant, device, monkeypatch):
    monkeypatch.setattr(agcn, "_CHUNK_CELLS", 48)
    model = AGCN(VectorEncoder(6), 4, 3, settings=replace(PAPER, **variant)).to(device)
    documents = [random_document(seed, device) for seed in range(5)]
    vectors = [2 * torch.randn(len(d.doc), 6, device=device) for d in documents]
    assert_batch_follows(model, literal_agcn, documents, vectors)


def test_every_label_and_direction_has_its_own_vector():
    labels = ["nsubj", "nsubj:pass", "sb", "主语", *(f"dep{number}" for number in range(200))]
    codes = torch.tensor([NEXT_SENTENCE, COREFERENCE, *map(label_code, labels)])
    assert len(ArcTypes(4).embed(codes).flatten(0, 1).unique(dim=0)) == 2 * len(codes)
