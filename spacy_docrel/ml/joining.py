"""One output for a document, from those of its segments."""

from collections.abc import Sequence

import numpy as np
import torch

from ..features import DocFeatures, Segment
from ..features.document import Ints
from ..nn.inputs import PairOutput

# Not minus infinity, which an evidence loss would turn into NaN.
_NO_EVIDENCE = -30.0


def join(
    features: DocFeatures, segments: Sequence[Segment], outputs: Sequence[PairOutput]
) -> tuple[Ints, PairOutput]:
    """The pairs that some segment scored, each with the highest logit that a label got.

    A sentence weighs as evidence by the highest logit that the pair got in it.
    """
    if segments[0].sentence is None:
        return features.pairs, outputs[0]
    scored = np.concatenate([part.entities[part.features.pairs] for part in segments])
    pairs, rows = np.unique(scored, axis=0, return_inverse=True)
    logits = torch.cat([output.logits for output in outputs])
    index = torch.from_numpy(rows).to(logits.device)[:, None].expand_as(logits)
    joined = logits.new_full((len(pairs), logits.shape[1]), -torch.inf)

    sentences = [part.sentence for part in segments for _ in part.features.pairs]
    support = np.full((len(pairs), len(features.sentence_chars)), -np.inf, "f")
    np.maximum.at(support, (rows, np.array(sentences)), logits.amax(1).numpy(force=True))
    evidence = torch.from_numpy(support).log_softmax(1).clamp(min=_NO_EVIDENCE)
    return pairs, PairOutput(joined.scatter_reduce(0, index, logits, "amax"), evidence)
