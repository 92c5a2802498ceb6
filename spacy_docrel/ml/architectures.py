"""The registered architectures."""

from functools import partial
from typing import Literal

from spacy.util import registry
from thinc.api import Model

from ..errors import DocRelError
from ..nn.hin import HIN, HINSettings
from .model import RelationModel, wrap_architecture
from .shim import Precision


@registry.architectures("docrel.HIN.v1")
def build_hin(
    encoder: Model,
    width: int = 128,
    subspaces: int = 2,
    translation: bool = True,
    bilinear: bool = True,
    sentence_inference: bool = True,
    hierarchical_aggregation: bool = True,
    mention_pooling: Literal["mean", "logsumexp"] = "logsumexp",
    entity_context: bool = True,
    reasoning_layers: int = 2,
    precision: Precision = "auto",
) -> RelationModel:
    """The Hierarchical Inference Network. docs/models.md explains each setting."""
    if subspaces < 1 or width < 2 or width % 2 or width % subspaces:
        raise DocRelError(
            f"HIN's width ({width}) must be even, and a multiple of its subspaces ({subspaces})."
        )
    settings = HINSettings(
        width=width,
        subspaces=subspaces,
        translation=translation,
        bilinear=bilinear,
        sentence_inference=sentence_inference,
        hierarchical_aggregation=hierarchical_aggregation,
        mention_pooling=mention_pooling,
        entity_context=entity_context,
        reasoning_layers=reasoning_layers,
    )
    return wrap_architecture("docrel-hin", encoder, partial(HIN, settings=settings), precision)
