"""The Thinc model that every architecture is wrapped in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from thinc.api import Model, torch2xp, xp2torch

from ..features import DocFeatures, Segment, Segmenter, SplitDoc, whole_document
from ..nn.inputs import PairOutput
from .joining import join
from .shim import BuildArchitecture, Precision, shim_of
from .tensors import to_pieces, to_structure
from .wrapping import wrap_network


@dataclass
class PairScores:
    """One document's output, or the gradient of a loss with respect to it."""

    features: DocFeatures  # its `pairs` are those that were scored
    logits: np.ndarray  # (P, R)
    evidence: np.ndarray  # (P, S) log weights; (P, 0) if the model weighs no sentences
    segments: list[tuple[Segment, PairOutput]]  # what they were joined from


RelationModel = Model[list[DocFeatures], list[PairScores]]


def wrap_architecture(
    name: str,
    encoder: Model,
    architecture: BuildArchitecture,
    precision: Precision,
    *,
    reads_parse: bool = False,
    segmenter: Segmenter = whole_document,
) -> RelationModel:
    model = wrap_network(name, _forward, encoder, architecture, precision)
    model.attrs.update(reads_parse=reads_parse, segmenter=segmenter)
    return model


def _forward(
    model: Model, documents: list[DocFeatures], is_train: bool
) -> tuple[list[PairScores], Callable]:
    shim = shim_of(model)
    device = shim.device
    segmented = [(features.doc, model.attrs["segmenter"](features)) for features in documents]
    segments = [segment.features for _, parts in segmented for segment in parts]
    encoded, backprop_encoder = model.layers[0](segmented, is_train)
    inputs = [
        to_pieces(item, features, device)
        if isinstance(item, SplitDoc)
        else xp2torch(item, device=device).requires_grad_(is_train)
        for features, item in zip(segments, encoded, strict=True)
    ]
    structures = [to_structure(features, device) for features in segments]
    if is_train:
        shim.network.set_dropout(model.attrs["dropout_rate"])
    results = (
        output._replace(logits=output.logits.float(), evidence=output.evidence.float())
        for output in (shim.run(structures, inputs, is_train) if inputs else [])
    )
    no_output = PairOutput(torch.zeros(0, model.attrs["label_count"]), torch.zeros(0, 0))
    nothing = np.zeros((0, 2), np.int64), no_output
    outputs, scores = [], []
    for features, (_, parts) in zip(documents, segmented, strict=True):
        found = list(islice(results, len(parts)))
        pairs, output = join(features, parts, found) if parts else nothing
        arrays = output.logits.numpy(force=True), output.evidence.numpy(force=True)
        sources = list(zip(parts, found, strict=True))
        outputs.append(output)
        scores.append(PairScores(replace(features, pairs=pairs), *arrays, sources))

    def backprop(d_scores: list[PairScores]) -> list[Any]:
        pair_count = sum(len(output.logits) for output in outputs)
        if inputs:
            links = (
                (tensor, torch.from_numpy(gradient).to(device))
                for output, d in zip(outputs, d_scores, strict=True)
                for tensor, gradient in ((output.logits, d.logits), (output.evidence, d.evidence))
            )
            shim.backward(links, pair_count)
        if not model.layers[0].layers:
            return []
        return backprop_encoder([_gradient(model, vectors) / pair_count for vectors in inputs])

    return scores, backprop


def _gradient(model: Model, vectors: Any) -> Any:
    return torch2xp(vectors.grad, ops=model.ops)
