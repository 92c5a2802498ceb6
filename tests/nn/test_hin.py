"""HIN against the equations in docs/models.md, written out one pair and one sentence at a time."""

import math
from dataclasses import replace

import pytest
import torch
from networks import random_document, unrolled_bilstm

from spacy_docrel.nn import hin
from spacy_docrel.nn.encoders import VectorEncoder
from spacy_docrel.nn.hin import HIN, HINSettings
from spacy_docrel.nn.inputs import Encoded

PAPER = HINSettings(
    width=8,
    subspaces=2,
    translation=True,
    bilinear=True,
    sentence_inference=True,
    hierarchical_aggregation=True,
    mention_pooling="mean",
    entity_context=False,
    reasoning_layers=0,
)
VARIANTS = [
    {},
    {"translation": False},
    {"bilinear": False},
    {"subspaces": 1},
    {"sentence_inference": False},
    {"hierarchical_aggregation": False},
    {"mention_pooling": "logsumexp", "entity_context": True},
]


def attend(pooling, states):
    hidden, _, u = pooling.score
    scores = [u.weight[0] @ torch.tanh(hidden.weight @ h + hidden.bias) for h in states]
    weights = torch.stack(scores).softmax(0)
    return sum(weight * h for weight, h in zip(weights, states, strict=True)), weights


def distance_vector(table, delta):
    bucket = delta and int(math.copysign(min(9, math.floor(math.log2(abs(delta))) + 1), delta))
    return table.weight[bucket + 9]


def literal_entity_inference(model, document, entities, a, b):
    settings, level = model.settings, model.entity_inference
    products, translations, heads, tails = [], [], [], []
    for m, (w0, _, w1) in enumerate(level.subspaces):
        e_a, e_b = (w1.weight @ (w0.weight @ entities[i]).relu() for i in (a, b))
        if settings.bilinear:
            products += [(e_a @ level.bilinear[m, :, k, :] @ e_b)[None] for k in range(len(e_a))]
        if settings.translation:
            translations.append(e_b - e_a)
        heads.append(e_a)
        tails.append(e_b)
    d_ab = document.entities[a][0][0] - document.entities[b][0][0]
    relative = distance_vector(level.distance, -d_ab) - distance_vector(level.distance, d_ab)
    return level.combine(torch.cat([*products, *translations, *heads, *tails, relative])).relu()


def literal_hin(model, document, vectors):
    settings, structure = model.settings, document.structure
    inputs = torch.cat([model.words(vectors), model.features(structure)], -1)
    h = unrolled_bilstm(model.document_lstm.ahead, model.document_lstm.behind, inputs)

    def entity(mentions):
        stacked = torch.stack([h[start:end].mean(0) for start, end in mentions])
        return stacked.mean(0) if settings.mention_pooling == "mean" else stacked.exp().sum(0).log()

    entities, pairs = torch.stack(list(map(entity, document.entities))), structure.pairs.tolist()
    i_e = torch.stack([literal_entity_inference(model, document, entities, *ab) for ab in pairs])
    if settings.entity_context:
        i_e, _ = model.pairs(structure, Encoded(vectors), entities, [i_e])
    return [
        literal_document_inference(model, document, inputs, vector, *ab)
        for vector, ab in zip(i_e, pairs, strict=True)
    ]


def literal_document_inference(model, document, inputs, i_e, a, b):
    settings = model.settings
    steps = []
    for start, end in document.sentences:
        lstm = model.sentence_lstm
        s, _ = attend(
            model.word_pooling, unrolled_bilstm(lstm.ahead, lstm.behind, inputs[start:end])
        )
        if settings.sentence_inference:
            s = model.sentence_inference.combine(torch.cat([s, i_e, s - i_e, s * i_e]))
        if settings.entity_context:
            has_a, has_b = (any(start <= m[0] < end for m in document.entities[i]) for i in (a, b))
            s = s + model.presence.weight[has_a + 2 * has_b]
        steps.append(s.relu() if settings.sentence_inference else s)
    steps = torch.stack(steps)
    if settings.hierarchical_aggregation:
        states = unrolled_bilstm(model.pair_lstm, model.pair_lstm, steps)
        i_d, evidence = attend(model.sentence_pooling, states)
    else:
        i_d, evidence = steps.mean(0), steps.new_zeros(0)
    return model.output(torch.cat([i_e, i_d])), evidence


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@torch.no_grad()
def test_a_padded_batch_follows_the_equations(variant, device, monkeypatch):
    monkeypatch.setattr(hin, "_CHUNK_CELLS", 16)
    model = HIN(VectorEncoder(6), 4, 3, settings=replace(PAPER, **variant)).to(device).eval()
    documents = [random_document(seed, device) for seed in range(3)]
    vectors = [torch.randn(len(d.structure.token_types), 6, device=device) for d in documents]
    outputs = model([d.structure for d in documents], [Encoded(v) for v in vectors])
    for document, rows, output in zip(documents, vectors, outputs, strict=True):
        for row, (logits, evidence) in enumerate(literal_hin(model, document, rows)):
            torch.testing.assert_close(output.logits[row], logits, atol=1e-4, rtol=0)
            torch.testing.assert_close(output.evidence[row].exp(), evidence, atol=1e-4, rtol=0)


def test_distances_fall_in_the_papers_buckets():
    table = hin.DistanceEmbedding()
    deltas = range(-1100, 1100)
    expected = torch.stack([distance_vector(table, delta) for delta in deltas])
    assert torch.equal(table(torch.tensor(deltas)), expected)
