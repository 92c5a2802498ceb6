"""The Thinc model that every architecture is wrapped in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch

from ..features import DocFeatures, Segment, Segmenter, SplitDoc, whole_document
from ..nn.inputs import PairOutput
from .joining import join
from .shim import BuildArchitecture, NetworkShim, Precision
from .tensors import to_pieces, to_structure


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
    """Set the attrs `type_count` and `label_count`, then `initialize` with sample Docs."""
    return Model(
        name,
        _forward,
        init=_initialize,
        layers=[encoder],
        shims=[NetworkShim(encoder.attrs["build"], architecture, precision)],
        attrs={
            "dropout_rate": 0.0,
            "type_count": 0,
            "label_count": 0,
            "add_label": _add_label,
            "reads_parse": reads_parse,
            "segmenter": segmenter,
        },
    )


def _shim(model: Model) -> NetworkShim:
    shim = model.shims[0]
    assert isinstance(shim, NetworkShim)
    return shim


def _initialize(model: Model, X: list[Doc], Y: Any = None) -> None:
    encoder = model.layers[0].initialize(X=X)
    sizes = model.attrs["type_count"], model.attrs["label_count"]
    _shim(model).build(encoder.attrs["spec"], *sizes, pretrained=True)


def _add_label(model: Model) -> None:
    model.attrs["label_count"] += 1
    if _shim(model).is_built:
        _shim(model).add_label()


def _forward(
    model: Model, documents: list[DocFeatures], is_train: bool
) -> tuple[list[PairScores], Callable]:
    shim = _shim(model)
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
    results = iter(shim.run(structures, inputs, is_train) if inputs else [])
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
        if inputs:
            gradients = [(d.logits, d.evidence) for d in d_scores]
            shim.backward(outputs, [[torch.from_numpy(g).to(device) for g in d] for d in gradients])
        if not model.layers[0].layers:
            return []
        pair_count = sum(len(output.logits) for output in outputs)
        return backprop_encoder([_gradient(model, vectors) / pair_count for vectors in inputs])

    return scores, backprop


def _gradient(model: Model, vectors: Any) -> Any:
    return torch2xp(vectors.grad, ops=model.ops)
