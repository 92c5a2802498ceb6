"""Features to the tensors that the networks read."""

from itertools import pairwise

import numpy as np
import torch

from ..features import DocFeatures, SplitDoc
from ..features.document import Ints
from ..nn.inputs import Groups, Parse, Pieces, Structure, Window, moved

_tensor = torch.from_numpy


def to_structure(features: DocFeatures, device: torch.device) -> Structure:
    token_types, token_entities = features.token_entities()
    couples, pair_couples = features.couples()
    structure = Structure(
        token_types=_tensor(token_types),
        token_entities=_tensor(token_entities),
        sentences=_groups(features.sentence_tokens),
        mentions=_groups(features.mention_tokens),
        entities=_groups(features.entity_mentions),
        mention_entities=_tensor(features.mention_entities),
        mention_sentences=_tensor(features.mention_sentences),
        entity_types=_tensor(features.entity_types),
        entity_starts=_tensor(features.entity_starts),
        entity_sentences=_tensor(features.entity_sentences()),
        pairs=_tensor(features.pairs),
        couples=_tensor(couples),
        pair_couples=_tensor(pair_couples),
        closest=_tensor(features.closest_mentions()),
        parse=None if features.parse is None else Parse(*_tensor(features.parse.T)),
    )
    if device.type == "cpu":
        return structure
    return moved(structure, device)._replace(original=structure)


def to_pieces(split: SplitDoc, features: DocFeatures, device: torch.device) -> Pieces:
    edges = split.piece_windows.searchsorted(np.arange(len(split.window_starts) + 1)).tolist()
    windows = []
    for start, (first, end) in zip(split.window_starts.tolist(), pairwise(edges), strict=True):
        here = (first <= split.anchors) & (split.anchors < end)
        anchors, entities = split.anchors[here] - start, features.mention_entities[here]
        own = slice(first - start, end - start)
        windows.append(Window(start, own, _tensor(anchors), _tensor(entities)))
    counts = np.diff(split.token_pieces)[:, 0]
    starts = counts.cumsum() - counts
    members = np.arange(counts.sum()) + (split.token_pieces[:, 0] - starts).repeat(counts)
    pieces = Pieces(
        ids=_tensor(split.ids),
        markers=_tensor(split.markers),
        tags=_tensor(split.tags),
        windows=windows,
        token_pieces=_tensor(members),
        token_starts=_tensor(starts),
        anchors=_tensor(split.anchors),
        sentences=_tensor(split.piece_sentences),
        entity_count=len(features.entity_types),
    )
    return moved(pieces, device)


def _groups(ranges: Ints) -> Groups:
    starts, ends = ranges.T
    index = starts[:, None] + np.arange(max(1, (ends - starts).max()))
    mask = index < ends[:, None]
    return Groups(_tensor(index * mask), _tensor(mask))
