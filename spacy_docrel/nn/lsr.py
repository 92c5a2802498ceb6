"""LSR: Nan et al., "Reasoning with Latent Structure Refinement for Document-Level Relation
Extraction", ACL 2020. docs/models.md has the equations.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from ..errors import DocRelError
from .encoders import Encoder
from .inputs import Encoded, PairOutput, Structure, moved
from .layers import FEATURE_WIDTH, BiLSTM, EntityFeatures
from .linear import plain_product
from .matrix_tree import tree_marginals
from .network import Architecture
from .pairs import PairClassifier
from .trees import meta_path_tokens

# Induction inverts a matrix of this size in float64, in time that grows with its cube.
MAX_NODES = 4096


@dataclass(frozen=True)
class LSRSettings:
    width: int
    blocks: int
    nodes: Literal["paths", "tokens", "entities"]
    induction: bool
    classifier: Literal["pair", "bilinear"]
    reasoning_layers: int


class LatentGraph(NamedTuple):
    """The n nodes are the M mentions, then the E entities, then `tokens`."""

    tokens: Tensor  # (n - M - E,)
    edges: list[Tensor]  # for each block (n, n), parent by child
    roots: list[Tensor]  # for each block (n,)


class StructureInduction(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.parent = nn.Linear(width, width, bias=False)
        self.child = nn.Linear(width, width, bias=False)
        self.bilinear = nn.Linear(width, width, bias=False)
        self.root = nn.Linear(width, 1, bias=False)

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """(n, d) to the marginals of edges (n, n) and roots (n,)."""
        edges = plain_product(self.parent(nodes).tanh(), self.bilinear(self.child(nodes).tanh()).T)
        return tree_marginals(edges, self.root(nodes)[:, 0])


class DenseGCN(nn.Module):
    """Sub-layers that each read the outputs of all before them (Guo et al., TACL 2019)."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        step = width // depth
        self.layers = nn.ModuleList(nn.Linear(width + i * step, step) for i in range(depth))
        self.combine = nn.Linear(width, width)

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        parents = edges.T
        degrees = parents.sum(1, keepdim=True) + 1
        states = nodes
        for layer in self.layers:
            update = (layer(plain_product(parents, states)) + layer(states)) / degrees
            states = torch.cat([states, update.relu()], 1)
        return self.combine(nodes + states[:, nodes.shape[1] :])


class LSR(Architecture):
    def __init__(
        self, encoder: Encoder, type_count: int, label_count: int, *, settings: LSRSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        width, input_width = settings.width, encoder.width + 2 * FEATURE_WIDTH
        self.dropout = nn.Dropout(0.0)
        self.features = EntityFeatures(type_count)
        self.sentence_lstm = None if encoder.reads_entities else BiLSTM(input_width, 2 * width)
        self.words = nn.Linear(input_width if encoder.reads_entities else 2 * width, width)
        blocks = range(settings.blocks)
        self.inductions = nn.ModuleList(
            StructureInduction(width) for _ in blocks if settings.induction
        )
        self.convolutions = nn.ModuleList(DenseGCN(width, 4 if block else 3) for block in blocks)
        has_pairs = settings.classifier == "pair"
        self.reads_anchors = has_pairs and encoder.reads_entities
        if self.reads_anchors:
            self.anchors = nn.Linear(encoder.width, width)
        if has_pairs:
            self.pairs = PairClassifier(encoder, type_count, width, settings.reasoning_layers, 0)
        self.output = nn.Linear(width if has_pairs else width**2, label_count)

    def score(self, structure: Structure, encoded: Encoded) -> PairOutput:
        words = self._words(structure, encoded)
        mentions = structure.mentions.mean(words)
        if self.reads_anchors:
            mentions = mentions + self.anchors(encoded.mentions)
        tokens = moved(self._token_nodes(structure.on_cpu), words.device)
        parts = [mentions, structure.entities.mean(mentions), words.index_select(0, tokens)]
        nodes, graph = self._refine(torch.cat(parts), tokens)
        refined_mentions, entities, _ = nodes.split([len(part) for part in parts])
        if self.settings.classifier == "bilinear":
            logits = self._bilinear(self.dropout(entities), structure.pairs)
            return PairOutput(logits, logits.new_zeros(len(logits), 0), graph)
        entities = entities + structure.entities.logsumexp(mentions + refined_mentions)
        vectors, evidence = self.pairs(structure, encoded, entities)
        return PairOutput(self.output(vectors), evidence, graph)

    def _words(self, structure: Structure, encoded: Encoded) -> Tensor:
        inputs = torch.cat([encoded.tokens, self.features(structure)], -1)
        if self.sentence_lstm is not None:
            members, mask = structure.sentences
            states = self.sentence_lstm(structure.sentences.gather(self.dropout(inputs)), mask)
            # Whitespace between sentences keeps zeros.
            inputs = states.new_zeros(len(inputs), states.shape[-1])
            inputs = inputs.index_add(
                0, members.flatten(), (states * mask[..., None]).flatten(0, 1)
            )
        return self.dropout(self.words(inputs).relu())

    def _token_nodes(self, structure: Structure) -> Tensor:
        if self.settings.nodes == "paths":
            assert structure.parse is not None
            return meta_path_tokens(structure.parse.heads, structure.mentions)
        count = len(structure.token_types) if self.settings.nodes == "tokens" else 0
        return torch.arange(count)

    def _refine(self, nodes: Tensor, tokens: Tensor) -> tuple[Tensor, LatentGraph]:
        count = len(nodes)
        if count > MAX_NODES:
            raise DocRelError(
                f"LSR gets {count:,} nodes at once, and takes {MAX_NODES:,}. Lower the reach."
            )
        graph = LatentGraph(tokens, [], [])
        for block, convolution in enumerate(self.convolutions):
            if self.settings.induction:
                edges, roots = self.inductions[block](nodes)
            else:
                # What equal scores would induce.
                roots = torch.full((count,), 1 / count, device=nodes.device)
                edges = roots - roots.diag()
            nodes = convolution(nodes, edges)
            graph.edges.append(edges.detach())
            graph.roots.append(roots.detach())
        return nodes, graph

    def _bilinear(self, entities: Tensor, pairs: Tensor) -> Tensor:
        """e_hᵀ W_r e_t + b_r, with each head contracted once."""
        matrices = self.output.weight.unflatten(1, (entities.shape[1], -1))
        scores = (entities @ matrices @ entities.T).permute(1, 2, 0)
        return scores[pairs[:, 0], pairs[:, 1]] + self.output.bias
