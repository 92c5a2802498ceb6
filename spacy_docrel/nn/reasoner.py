"""Our own model: the pair classifier, fed with what lies at and between the closest mentions."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .encoders import Encoder
from .inputs import Encoded, PairOutput, Structure
from .network import Architecture
from .pairs import PairClassifier
from .stacking import Layout, stackable, stacked

_LOCAL_WIDTH = 64


@dataclass(frozen=True)
class ReasonerSettings:
    width: int
    reasoning_layers: int
    local_context: bool
    rivals: bool


class LocalContext(nn.Module):
    """For each pair, its two closest mentions and the mean of the tokens from one to the other."""

    width = 3 * _LOCAL_WIDTH

    def __init__(self, token_width: int, mention_width: int) -> None:
        super().__init__()
        self.mentions = nn.Linear(mention_width, 2 * _LOCAL_WIDTH)
        self.between = nn.Linear(token_width, _LOCAL_WIDTH)

    def forward(self, structure: Layout, tokens: Tensor, mentions: Tensor) -> list[Tensor]:
        heads, tails = structure.closest
        as_head, as_tail = self.mentions(mentions).chunk(2, 1)
        starts = structure.mentions.members[:, 0]
        sums = self.between(tokens).float().cumsum(0).index_select(0, starts)
        lengths = starts[heads] - starts[tails]
        between = sums.index_select(0, heads) - sums.index_select(0, tails)
        return [
            as_head.index_select(0, heads),
            as_tail.index_select(0, tails),
            (between / lengths.where(lengths != 0, 1)[:, None]).to(as_head.dtype),
        ]


class PairReasoner(Architecture):
    def __init__(
        self, encoder: Encoder, type_count: int, label_count: int, *, settings: ReasonerSettings
    ) -> None:
        super().__init__()
        width, mention_width = settings.width, encoder.width * (1 + encoder.reads_entities)
        self.entities = nn.Linear(mention_width, width)
        self.local = LocalContext(encoder.width, mention_width) if settings.local_context else None
        self.pairs = PairClassifier(
            encoder,
            type_count,
            width,
            settings.reasoning_layers,
            LocalContext.width * settings.local_context,
            rivals=settings.rivals,
        )
        self.output = nn.Linear(width, label_count)

    def forward(
        self, structures: Sequence[Structure], encodings: Sequence[Encoded]
    ) -> list[PairOutput]:
        # On a CPU padding costs more than stacking saves.
        alone = (slice(row, row + 1) for row in range(len(structures)))
        runs = alone if self.output.weight.is_cpu else stackable(structures)
        return [out for run in runs for out in self.score_together(structures[run], encodings[run])]

    def score_together(
        self, structures: Sequence[Structure], encodings: Sequence[Encoded]
    ) -> list[PairOutput]:
        layout, encoded = stacked(structures), Encoded(_joined([e.tokens for e in encodings]))
        if anchors := [e.mentions for e in encodings if e.mentions is not None]:
            encoded.mentions = _joined(anchors)
        mentions = encoded.mention_states(layout.mentions)
        entities = self.entities(layout.entities.logsumexp(mentions))
        local = self.local(layout, encoded.tokens, mentions) if self.local else []
        contexts, evidence = zip(
            *map(self.pairs.read_context, structures, encodings, strict=True), strict=True
        )
        vectors = self.pairs.classify(layout, entities, [*local, _joined(contexts)])
        logits = self.output(vectors).split([len(structure.pairs) for structure in structures])
        return list(map(PairOutput, logits, evidence, strict=True))


def _joined(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(list(parts))
