from itertools import product

import pytest
import torch
from networks import assert_batch_follows, random_document

from spacy_docrel.nn.encoders import VectorEncoder
from spacy_docrel.nn.inputs import Encoded
from spacy_docrel.nn.pairs import PairReasoning
from spacy_docrel.nn.reasoner import PairReasoner, ReasonerSettings
from spacy_docrel.nn.stacking import stackable


def literal(model, document, tokens):
    def mention(span):
        return tokens[slice(*span)].mean(0)

    entities = [torch.stack([*map(mention, spans)]).logsumexp(0) for spans in document.entities]
    local = []
    for a, b in document.structure.pairs.tolist():
        couples = product(document.entities[a], document.entities[b])
        head, tail = min(couples, key=lambda spans: abs(spans[0][0] - spans[1][0]))
        low, high = sorted([head[0], tail[0]])
        between = model.local.between(tokens[low + 1 : high + 1]).sum(0) / max(1, high - low)
        as_head, as_tail = (model.local.mentions(mention(span)).chunk(2) for span in (head, tail))
        local.append(torch.cat([as_head[0], as_tail[1], between]))
    vectors, _ = model.pairs(
        document.structure,
        Encoded(tokens),
        model.entities(torch.stack(entities)),
        [torch.stack(local)],
    )
    return model.output(vectors)


@pytest.mark.parametrize("stacks", [False, True])
def test_the_reasoner_follows_its_equations(device, stacks):
    settings = ReasonerSettings(width=8, reasoning_layers=1, local_context=True, rivals=True)
    model = PairReasoner(VectorEncoder(6), 4, 3, settings=settings).to(device)
    documents = [random_document(seed, device) for seed in range(6)]
    vectors = [torch.randn(len(document.doc), 6, device=device) for document in documents]
    if stacks:
        model.forward = model.score_together
    assert_batch_follows(model, literal, documents, vectors)


def test_a_crowded_document_is_not_stacked_with_small_ones():
    small = random_document(0, torch.device("cpu")).structure
    large = small._replace(entity_types=torch.ones(300))
    runs = stackable([large, small, small, large, large, small])
    assert [(run.start, run.stop) for run in runs] == [(0, 1), (1, 3), (3, 4), (4, 5), (5, 6)]


@torch.no_grad()
def test_a_pair_reads_the_best_of_the_pairs_with_its_head_and_with_its_tail(device):
    structure = random_document(0, device).structure
    model, plain = PairReasoning(6, 1, rivals=True).to(device), PairReasoning(6, 1).to(device)
    plain.load_state_dict(model.state_dict(), strict=False)
    (layer,) = model.layers
    vectors = torch.randn(len(structure.pairs), 6, device=device)
    gains = model(vectors, structure) - plain(vectors, structure)

    def summary(entity):
        sides = (layer.norm(vectors[structure.pairs[:, side] == entity]) for side in (0, 1))
        return 0.3 * layer.rivals(torch.cat([side.amax(0).relu() for side in sides]))

    for (head, tail), gain in zip(structure.pairs.tolist(), gains, strict=True):
        torch.testing.assert_close(gain, summary(head)[:6] + summary(tail)[6:], atol=1e-4, rtol=0)
