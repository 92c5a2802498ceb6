"""The Thinc model that every architecture is wrapped in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch

from ..features import DocFeatures, SplitDoc
from ..nn.inputs import PairOutput
from .shim import BuildArchitecture, NetworkShim, Precision
from .tensors import to_pieces, to_structure


@dataclass
class PairScores:
    """One document's output, or the gradient of a loss with respect to it."""

    features: DocFeatures
    logits: np.ndarray  # (P, R)
    evidence: np.ndarray  # (P, S) log weights; (P, 0) if the model weighs no sentences


RelationModel = Model[list[DocFeatures], list[PairScores]]


def wrap_architecture(
    name: str, encoder: Model, architecture: BuildArchitecture, precision: Precision
) -> RelationModel:
    """Set the attrs `type_count` and `label_count`, then `initialize` with sample Docs."""
    return Model(
        name,
        _forward,
        init=_initialize,
        layers=[encoder],
        shims=[NetworkShim(encoder.attrs["build"], architecture, precision)],
        attrs={"dropout_rate": 0.0, "type_count": 0, "label_count": 0, "add_label": _add_label},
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
    encoded, backprop_encoder = model.layers[0](documents, is_train)
    inputs = {
        row: to_pieces(item, features, device)
        if isinstance(item, SplitDoc)
        else xp2torch(item, device=device).requires_grad_(is_train)
        for row, (features, item) in enumerate(zip(documents, encoded, strict=True))
        if len(features.pairs)
    }
    structures = [to_structure(documents[row], device) for row in inputs]
    if is_train:
        shim.network.set_dropout(model.attrs["dropout_rate"])
    outputs = shim.run(structures, list(inputs.values()), is_train) if inputs else []
    nothing = np.zeros((0, model.attrs["label_count"]), "f"), np.zeros((0, 0), "f")
    scores = [PairScores(features, *nothing) for features in documents]
    for row, output in zip(inputs, outputs, strict=True):
        scores[row] = PairScores(documents[row], *(t.numpy(force=True) for t in output))

    def backprop(d_scores: list[PairScores]) -> list[Any]:
        if outputs:
            gradients = [(d_scores[row].logits, d_scores[row].evidence) for row in inputs]
            shim.backward(
                outputs,
                [PairOutput(*(torch.from_numpy(g).to(device) for g in pair)) for pair in gradients],
            )
        if not model.layers[0].layers:
            return []
        d_encoded: list[Any] = [model.ops.alloc2f(*vectors.shape) for vectors in encoded]
        pair_count = sum(len(features.pairs) for features in documents)
        for row, vectors in inputs.items():
            assert isinstance(vectors, torch.Tensor) and vectors.grad is not None
            d_encoded[row] = torch2xp(vectors.grad / pair_count, ops=model.ops)
        return backprop_encoder(d_encoded)

    return scores, backprop
