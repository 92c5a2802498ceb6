"""The parts that work on pairs, against loops over them."""

from itertools import product

import torch
from networks import random_document

from spacy_docrel.nn.encoders import VectorEncoder
from spacy_docrel.nn.inputs import Encoded
from spacy_docrel.nn.pairs import BLOCK_WIDTH, PairClassifier, PairReasoning, localized_context


@torch.no_grad()
def test_a_pair_reads_the_paths_through_every_other_entity(device):
    structure = random_document(0, device).structure
    model = PairReasoning(6, 1).to(device)
    (layer,) = model.layers
    vectors = torch.randn(len(structure.pairs), 6, device=device)
    x = dict(zip(map(tuple, structure.pairs.tolist()), vectors, strict=True))
    both = {(i, j): torch.cat([layer.norm(x[i, j]), layer.norm(x[j, i])]) for i, j in x}
    links = {pair: layer.links(both[pair]).relu() ** 2 for pair in x}
    others = range(len(structure.entity_starts))
    assert len(others) > 2
    for (i, j), found in zip(x, model(vectors, structure), strict=True):
        paths = sum(links[i, k][:6] * links[k, j][6:] for k in others if k not in (i, j))
        update = layer.update(torch.cat([both[i, j], layer.path_norm(torch.log(1 + paths))]))
        torch.testing.assert_close(found, x[i, j] + update, atol=1e-4, rtol=0)


def test_context_and_evidence_come_from_the_pieces_that_both_attend_to(device):
    document = random_document(0, device)
    sentences = range(len(document.sentences))
    owners = torch.arange(20, device=device) % (len(sentences) + 1)
    attention = torch.rand(len(document.entities), 3, 20, device=device)
    pieces = torch.randn(20, 5, device=device)
    encoded = Encoded(pieces, pieces=pieces, piece_sentences=owners, attention=attention)
    contexts, evidence = localized_context(encoded, document.structure)
    for row, (a, b) in enumerate(document.structure.pairs.tolist()):
        weights = (attention[a] * attention[b]).sum(0)
        torch.testing.assert_close(contexts[row], weights @ pieces / weights.sum())
        masses = torch.stack([weights[owners == sentence].sum() for sentence in sentences])
        torch.testing.assert_close(evidence[row].exp(), masses / masses.sum())


@torch.no_grad()
def test_the_classifier_follows_its_equations(device):
    model = PairClassifier(VectorEncoder(6), 4, 8, 0, 0).to(device)
    for document in (random_document(seed, device) for seed in range(10)):
        structure, starts = document.structure, [[m[0] for m in e] for e in document.entities]
        entities = torch.randn(len(starts), 8, device=device)
        found, _ = model(structure, Encoded(entities), entities)
        sides = model.entity_sides(
            model.entity_norm(entities) + model.types(structure.entity_types)
        )
        sentence = [
            n for n, (start, end) in enumerate(document.sentences) for _ in range(start, end)
        ]
        for row, (a, b) in enumerate(structure.pairs.tolist()):
            i, j = min(product(starts[a], starts[b]), key=lambda at: abs(at[0] - at[1]))
            deltas = torch.tensor([starts[a][0] - starts[b][0], i - j, sentence[i] - sentence[j]])
            tables = model.first_distance, model.least_distance, model.sentence_distance
            context = [table(d.to(device)) for table, d in zip(tables, deltas, strict=True)]
            z = (
                torch.cat([sides[a, :8], sides[b, 8:]]) + model.context_sides(torch.cat(context))
            ).tanh()
            blocks = product(z[:8].chunk(BLOCK_WIDTH), z[8:].chunk(BLOCK_WIDTH))
            expected = model.norm(model.combine(torch.cat([z, *(h * t for h, t in blocks)])))
            torch.testing.assert_close(found[row], expected, atol=1e-4, rtol=0)
