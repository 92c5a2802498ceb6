"""Features to the tensors that the networks read."""

import numpy as np
import torch

from ..features import DocFeatures, SplitDoc
from ..features.document import Ints
from ..nn.inputs import Groups, Parse, Pieces, Structure


def to_structure(features: DocFeatures, device: torch.device) -> Structure:
    token_types, token_entities = features.token_entities()
    couples, pair_couples = features.couples()
    return Structure(
        token_types=_tensor(token_types, device),
        token_entities=_tensor(token_entities, device),
        sentences=_groups(features.sentence_tokens, device),
        mentions=_groups(features.mention_tokens, device),
        entities=_groups(features.entity_mentions, device),
        mention_entities=_tensor(features.mention_entities, device),
        entity_types=_tensor(features.entity_types, device),
        entity_starts=_tensor(features.entity_starts, device),
        entity_sentences=_tensor(features.entity_sentences(), device),
        pairs=_tensor(features.pairs, device),
        couples=_tensor(couples, device),
        pair_couples=_tensor(pair_couples, device),
        parse=None if features.parse is None else Parse(*_tensor(features.parse.T, device)),
    )


def to_pieces(split: SplitDoc, features: DocFeatures, device: torch.device) -> Pieces:
    windows = split.piece_windows
    slots = np.arange(len(windows)) - split.window_starts[windows]
    window_anchors = []
    for window, start in enumerate(split.window_starts.tolist()):
        here = windows[split.anchors] == window
        anchor_slots = _tensor(slots[split.anchors[here]], device)
        window_anchors.append(
            (start, anchor_slots, _tensor(features.mention_entities[here], device))
        )
    return Pieces(
        ids=_tensor(split.ids, device),
        markers=_tensor(split.markers, device),
        tags=_tensor(split.tags, device),
        slots=_tensor(windows * split.ids.shape[1] + slots, device),
        tokens=_groups(split.token_pieces, device),
        anchors=_tensor(split.anchors, device),
        sentences=_tensor(split.piece_sentences, device),
        entity_count=len(features.entity_types),
        window_anchors=window_anchors,
    )


def _tensor(array: np.ndarray, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(array).to(device, non_blocking=True)


def _groups(ranges: Ints, device: torch.device) -> Groups:
    starts, ends = ranges.T
    index = starts[:, None] + np.arange(max(1, (ends - starts).max()))
    mask = index < ends[:, None]
    return Groups(_tensor(index * mask, device), _tensor(mask, device))
