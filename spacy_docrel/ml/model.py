"""The Thinc model that every architecture is wrapped in."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from thinc.api import Model, torch2xp, xp2torch

from ..batching import batches
from ..errors import DocRelError
from ..features import DocFeatures, Segment, Segmenter, SplitDoc, sections
from ..nn.inputs import PairOutput, Structure, fetched
from .joining import PairScores, Part, Sieve, join, split_gradient, without_unlikely
from .shim import BuildArchitecture, Precision, shim_of
from .tensors import to_pieces, to_structure
from .wrapping import wrap_network

# In prediction, a run of the network ends with the segment that takes it past this many tokens
# and pairs.
_RUN_BUDGET = 16_384


class SegmentedDoc(NamedTuple):
    features: DocFeatures
    segments: list[Segment]
    sieve: Sieve | None = None
    """Pairs that do not pass it are left out of the output, which keeps a long document's small."""


RelationModel = Model[list[SegmentedDoc], list[PairScores]]


class _Job(NamedTuple):
    segment: Segment
    encoded: Any  # what the encoder layer gave for it
    sieve: Sieve | None


def wrap_architecture(
    name: str,
    encoder: Model,
    architecture: BuildArchitecture,
    precision: Precision,
    *,
    reads_parse: bool = False,
    segmenter: Segmenter = sections,
) -> RelationModel:
    model = wrap_network(name, _forward, encoder, architecture, precision)
    model.attrs.update(reads_parse=reads_parse, segmenter=segmenter)
    return model


def _forward(
    model: Model, documents: list[SegmentedDoc], is_train: bool
) -> tuple[list[PairScores], Callable]:
    shim = shim_of(model)
    device = shim.device
    segmented = [(document.features.doc, document.segments) for document in documents]
    encoded, backprop_encoder = model.layers[0](segmented, is_train)
    owners = [(segment, document) for document in documents for segment in document.segments]
    jobs = [
        _Job(segment, item, document.sieve)
        for (segment, document), item in zip(owners, encoded, strict=True)
    ]
    if is_train and jobs:
        shim.network.set_dropout(model.attrs["dropout_rate"])
        structures, inputs = _tensors(jobs, device, is_train)
        outputs = shim.run(structures, inputs, is_train)
        parts = _fetch(jobs, outputs)
    else:
        inputs, outputs, parts = [], [], _predict(model, jobs)
    scores = [
        join(features, list(islice(parts, len(segments))), model.attrs["label_count"])
        for features, segments, _ in documents
    ]

    def backprop(d_scores: list[PairScores]) -> list[Any]:
        pair_count = sum(len(document.logits) for document in scores)
        gradients = [
            torch.from_numpy(gradient).to(device, non_blocking=True)
            for document, d in zip(scores, d_scores, strict=True)
            for d_logits, d_part in zip(split_gradient(document, d.logits), d.parts, strict=True)
            for gradient in (d_logits, d_part.evidence)
        ]
        if gradients:
            shim.backward(zip(_arrays(outputs), gradients, strict=True), pair_count)
        if not model.layers[0].layers:
            return []
        return backprop_encoder([torch2xp(x.grad, ops=model.ops) / pair_count for x in inputs])

    return scores, backprop


def _predict(model: Model, jobs: Sequence[_Job]) -> Iterator[Part]:
    """The CPU prepares each run while a GPU works on the one before, and only then waits."""
    shim = shim_of(model)
    waiting: Iterator[Part] = iter(())
    for run in batches(jobs, _size, _RUN_BUDGET):
        tensors = _tensors(run, shim.device, is_train=False)
        yield from waiting
        waiting = _fetch(run, shim.run(*tensors, is_train=False))
    yield from waiting


def _size(job: _Job) -> int:
    return len(job.segment.features.token_chars) + len(job.segment.features.pairs)


def _tensors(
    jobs: Sequence[_Job], device: torch.device, is_train: bool
) -> tuple[list[Structure], list[Any]]:
    inputs = [
        to_pieces(item, segment.features, device)
        if isinstance(item, SplitDoc)
        else xp2torch(item, device=device).requires_grad_(is_train)
        for segment, item, _ in jobs
    ]
    return [to_structure(job.segment.features, device) for job in jobs], inputs


def _arrays(outputs: Sequence[PairOutput]) -> list[torch.Tensor]:
    return [tensor for output in outputs for tensor in (output.logits, output.evidence)]


def _fetch(jobs: Sequence[_Job], outputs: Sequence[PairOutput]) -> Iterator[Part]:
    """The outputs leave the device when the first is asked for."""
    arrays = [tensor.numpy() for tensor in fetched(_arrays(outputs))]
    if any(np.isnan(array).any() for array in arrays):
        raise DocRelError(
            "The model's output is NaN. In training, lower the learning rate. Otherwise its "
            "weights, or the token vectors that it reads, are damaged: train or copy it again."
        )
    for job, output, logits, evidence in zip(jobs, outputs, arrays[::2], arrays[1::2], strict=True):
        part = Part(job.segment, job.segment.features.pairs, logits, evidence, output.graph)
        yield without_unlikely(part, job.sieve)
