"""The registered architectures."""

from functools import partial
from typing import Literal

from spacy.util import registry
from thinc.api import Model

from ..errors import DocRelError
from ..features import mention_pairs, sections
from ..nn.agcn import AGCN, AGCNSettings
from ..nn.hin import HIN, HINSettings
from ..nn.lsr import LSR, LSRSettings
from ..nn.pair_graphs import GraphKind
from ..nn.pairs import BLOCK_WIDTH
from ..nn.reasoner import PairReasoner, ReasonerSettings
from .model import RelationModel, wrap_architecture
from .shim import Precision


@registry.architectures("docrel.PairReasoner.v1")
def build_pair_reasoner(
    encoder: Model,
    width: int = 192,
    reasoning_layers: int = 2,
    local_context: bool = True,
    rivals: bool = True,
    precision: Precision = "auto",
) -> RelationModel:
    """Our own model. docs/models.md explains each setting."""
    if width < 1 or width % BLOCK_WIDTH:
        raise DocRelError(f"The width ({width}) must be a multiple of {BLOCK_WIDTH}.")
    settings = ReasonerSettings(width, reasoning_layers, local_context, rivals)
    architecture = partial(PairReasoner, settings=settings)
    return wrap_architecture("docrel-reasoner", encoder, architecture, precision)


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
    if subspaces < 1 or width < 1 or width % BLOCK_WIDTH or width % subspaces:
        raise DocRelError(
            f"HIN's width ({width}) must be a multiple of {BLOCK_WIDTH} and of its subspaces "
            f"({subspaces})."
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


@registry.architectures("docrel.LSR.v1")
def build_lsr(
    encoder: Model,
    width: int = 192,
    blocks: int = 2,
    nodes: Literal["paths", "tokens", "entities"] = "paths",
    induction: bool = True,
    classifier: Literal["pair", "bilinear"] = "pair",
    reasoning_layers: int = 2,
    precision: Precision = "auto",
) -> RelationModel:
    """Latent Structure Refinement. docs/models.md explains each setting."""
    if width < 12 or width % 12 or blocks < 1:
        raise DocRelError(
            f"LSR's width ({width}) must be a multiple of 12, since its blocks have 3 and 4 "
            f"sub-layers, and it needs at least one block (not {blocks})."
        )
    settings = LSRSettings(width, blocks, nodes, induction, classifier, reasoning_layers)
    architecture = partial(LSR, settings=settings)
    return wrap_architecture(
        "docrel-lsr", encoder, architecture, precision, reads_parse=nodes == "paths"
    )


@registry.architectures("docrel.AGCN.v1")
def build_agcn(
    encoder: Model,
    mode: Literal["document", "sentence"] = "document",
    graph: GraphKind = "local+global",
    layers: int = 2,
    graph_width: int = 64,
    width: int = 192,
    reasoning_layers: int = 2,
    precision: Precision = "auto",
) -> RelationModel:
    """The Attentive Graph Convolutional Network. docs/models.md explains each setting."""
    if width < 1 or width % BLOCK_WIDTH or graph_width < 1 or layers < 0:
        raise DocRelError(
            f"A-GCN's width ({width}) must be a multiple of {BLOCK_WIDTH}, its graph_width "
            f"({graph_width}) above 0, and its layers ({layers}) at least 0."
        )
    settings = AGCNSettings(mode, graph, layers, graph_width, width, reasoning_layers)
    return wrap_architecture(
        "docrel-agcn",
        encoder,
        partial(AGCN, settings=settings),
        precision,
        reads_parse=True,
        segmenter=mention_pairs if mode == "sentence" else sections,
    )
