"""HIN: Tang et al., "HIN: Hierarchical Inference Network for Document-Level Relation Extraction",
PAKDD 2020. docs/models.md has the equations, and the steps here are numbered as there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from .encoders import Encoder
from .inputs import Encoded, PairOutput, Structure
from .layers import FEATURE_WIDTH, LSTM, AttentionPooling, BiLSTM, DistanceEmbedding, EntityFeatures
from .linear import plain_product, rounded
from .network import Architecture
from .pairs import PairClassifier

# The most (pair, sentence) cells that steps 7 and 8 hold at once. More fragment the heap.
_CHUNK_CELLS = 4096


@dataclass(frozen=True)
class HINSettings:
    width: int
    subspaces: int
    translation: bool
    bilinear: bool
    sentence_inference: bool
    hierarchical_aggregation: bool
    mention_pooling: Literal["mean", "logsumexp"]
    entity_context: bool
    reasoning_layers: int


class EntityInference(nn.Module):
    """Steps 3 to 5: a pair's vector from its two entities."""

    def __init__(self, settings: HINSettings) -> None:
        super().__init__()
        width, count = settings.width, settings.subspaces
        size = width // count
        self.translation = settings.translation
        self.subspaces = nn.ModuleList(
            nn.Sequential(
                nn.Linear(width, width, bias=False), nn.ReLU(), nn.Linear(width, size, bias=False)
            )
            for _ in range(count)
        )
        self.bilinear = (
            nn.Parameter(torch.randn(count, size, size, size) / size / 4)
            if settings.bilinear
            else None
        )
        self.distance = DistanceEmbedding()
        terms = 2 + settings.translation + settings.bilinear
        self.combine = nn.Sequential(
            nn.Linear(terms * width + FEATURE_WIDTH, width), nn.LayerNorm(width)
        )

    def _prepare(self, entities: Tensor) -> tuple[Tensor, Tensor | None]:
        """The work done once for a document: subspace vectors (E, d), bilinear terms (E * E, d)."""
        projected = torch.stack([subspace(entities) for subspace in self.subspaces])
        products = None
        if self.bilinear is not None:
            count, entity_count, size = projected.shape
            by_head = (projected @ self.bilinear.flatten(2)).view(count, entity_count * size, size)
            products = (by_head @ projected.mT).view(count, entity_count, size, entity_count)
            products = products.permute(1, 3, 0, 2).reshape(entity_count**2, -1)
        return projected.transpose(0, 1).flatten(1), products

    def forward(self, entities: Tensor, structure: Structure) -> Tensor:
        projected, products = self._prepare(entities)
        heads, tails = structure.pairs.unbind(1)
        head, tail = projected.index_select(0, heads), projected.index_select(0, tails)
        terms = []
        if products is not None:
            terms.append(products.index_select(0, heads * len(projected) + tails))
        if self.translation:
            terms.append(tail - head)
        distances = structure.entity_starts[heads] - structure.entity_starts[tails]
        relative = (self.distance(-distances) - self.distance(distances)).to(head.dtype)
        return self.combine(torch.cat([*terms, head, tail, relative], -1)).relu()


class SentenceInference(nn.Module):
    """Step 7: G_s([S; I; S − I; S ⊙ I]), with only the product computed per pair and sentence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.combine = nn.Linear(4 * width, width)

    def forward(self, sentences: Tensor, pairs: Tensor) -> Tensor:
        """(S, d) and (P, d) to (P, S, d), before the ReLU."""
        of_sentence, of_pair, of_difference, of_product = self.combine.weight.chunk(4, 1)
        linear = nn.functional.linear
        steps = linear(rounded(sentences) * rounded(pairs)[:, None], of_product)
        steps = steps + linear(sentences, of_sentence + of_difference, self.combine.bias)
        return steps.add_(linear(pairs, of_pair - of_difference)[:, None])


class HIN(Architecture):
    def __init__(
        self, encoder: Encoder, type_count: int, label_count: int, *, settings: HINSettings
    ) -> None:
        super().__init__()
        self.settings = settings
        width = settings.width
        input_width = width + 2 * FEATURE_WIDTH
        self.reads_anchors = settings.entity_context and encoder.reads_entities
        self.dropout = nn.Dropout(0.0)
        self.words = nn.Linear(encoder.width, width)
        self.features = EntityFeatures(type_count)
        self.document_lstm = BiLSTM(input_width, width)
        if self.reads_anchors:
            self.anchors = nn.Linear(encoder.width, width)
        self.entity_inference = EntityInference(settings)
        if settings.entity_context:
            self.pairs = PairClassifier(
                encoder, type_count, width, settings.reasoning_layers, width
            )
        self.sentence_lstm = BiLSTM(input_width, width)
        self.word_pooling = AttentionPooling(width)
        if settings.sentence_inference:
            self.sentence_inference = SentenceInference(width)
        if settings.entity_context:
            # Whether a sentence mentions neither entity, the head, the tail, or both.
            self.presence = nn.Embedding(4, width)
            nn.init.normal_(self.presence.weight, std=0.3)
        if settings.hierarchical_aggregation:
            self.pair_lstm = LSTM(width, width // 2, bidirectional=True)
            self.sentence_pooling = AttentionPooling(width)
        self.output = nn.Linear(2 * width, label_count)

    def forward(
        self, structures: Sequence[Structure], encodings: Sequence[Encoded]
    ) -> list[PairOutput]:
        inputs = [
            self.dropout(torch.cat([self.words(encoded.tokens), self.features(structure)], -1))
            for structure, encoded in zip(structures, encodings, strict=True)
        ]
        states = self.document_lstm.over(inputs)
        return [
            self._score(*document)
            for document in zip(structures, encodings, inputs, states, strict=True)
        ]

    def _entities(self, structure: Structure, encoded: Encoded, states: Tensor) -> Tensor:
        """Step 2."""
        mentions = structure.mentions.mean(states)
        if self.reads_anchors:
            mentions = mentions + self.anchors(encoded.mentions)
        if self.settings.mention_pooling == "mean":
            return structure.entities.mean(mentions)
        return structure.entities.logsumexp(mentions)

    def _sentences(self, structure: Structure, inputs: Tensor) -> Tensor:
        """Step 6."""
        mask = structure.sentences.mask
        states = self.sentence_lstm(structure.sentences.gather(inputs), mask)
        return self.word_pooling(states, mask.log())[0]

    def _score(
        self, structure: Structure, encoded: Encoded, inputs: Tensor, states: Tensor
    ) -> PairOutput:
        entities = self.dropout(self._entities(structure, encoded, states))
        vectors = self.entity_inference(entities, structure)
        priors = vectors.new_zeros(len(vectors), 0)
        if self.settings.entity_context:
            vectors, priors = self.pairs(structure, encoded, entities, [vectors])
        sentences = self._sentences(structure, inputs)
        size = max(1, _CHUNK_CELLS // len(sentences))
        logits, evidence = [], []
        chunks = (rows.split(size) for rows in (structure.pairs, vectors, priors))
        for chunk, pairs, prior in zip(*chunks, strict=True):
            heads, tails = chunk.unbind(1)
            presence = structure.entity_sentences[heads] + 2 * structure.entity_sentences[tails]
            document, log_weights = self._document_inference(sentences, pairs, presence, prior)
            logits.append(self.output(self.dropout(torch.cat([pairs, document], -1))))
            evidence.append(log_weights)
        return PairOutput(torch.cat(logits), torch.cat(evidence))

    def _document_inference(
        self, sentences: Tensor, pairs: Tensor, presence: Tensor, prior: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Steps 7 and 8: each pair's document vector (P, d) and its sentences' log weights."""
        if self.settings.sentence_inference:
            steps = self.sentence_inference(sentences, pairs)
        else:
            steps = sentences.expand(len(pairs), -1, -1)
        if self.settings.entity_context:
            # A product with one-hot rows trains several times faster than a look-up.
            one_hot = presence[..., None] == torch.arange(4, device=presence.device)
            steps = steps + rounded(plain_product(one_hot, self.presence.weight))
        if self.settings.sentence_inference:
            steps = steps.relu()
        if not self.settings.hierarchical_aggregation:
            return steps.mean(1), steps.new_zeros(len(pairs), 0)
        states = self.pair_lstm(steps.transpose(0, 1))[0].transpose(0, 1)
        return self.sentence_pooling(states, prior if self.reads_anchors else 0.0)
