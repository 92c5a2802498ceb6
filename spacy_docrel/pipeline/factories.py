"""The factories, which differ only in their default model."""

from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..annotation import COREF_PREFIX, DEFAULT_EXTENSION, MentionSource
from ..ml import Loss
from .evaluation import SCORE_WEIGHTS
from .extractor import RelationExtractor
from .reading import DEFAULT_REACH

_TRANSFORMER = {"@architectures": "docrel.TransformerEncoder.v1"}
_INLINE_TRANSFORMER = {**_TRANSFORMER, "markers": "inline"}
_MODELS = {
    "docrel_hin": {"@architectures": "docrel.HIN.v1", "encoder": _TRANSFORMER},
    "docrel_lsr": {"@architectures": "docrel.LSR.v1", "encoder": _TRANSFORMER},
    "docrel_agcn": {"@architectures": "docrel.AGCN.v1", "encoder": _TRANSFORMER},
    "relation_extractor": {
        "@architectures": "docrel.PairReasoner.v1",
        "encoder": _INLINE_TRANSFORMER,
    },
}


def make_relation_extractor(
    nlp: Language,
    name: str,
    model: Model,
    loss: Loss,
    threshold: float | None,
    target_precision: float | None,
    spans_key: str | None,
    coref_prefix: str | None,
    extension: str,
    reach: int,
    max_pair_sentences: int,
) -> RelationExtractor:
    return RelationExtractor(
        nlp.vocab,
        model,
        name,
        loss=loss,
        threshold=threshold,
        target_precision=target_precision,
        mentions=MentionSource(spans_key, coref_prefix),
        extension=extension,
        reach=int(reach),
        max_pair_sentences=int(max_pair_sentences),
    )


def _default_config(model: dict[str, Any]) -> dict[str, Any]:
    return {
        "model": model,
        "loss": {"@losses": "docrel.AdaptiveThreshold.v1"},
        "threshold": None,
        "target_precision": None,
        "spans_key": None,
        "coref_prefix": COREF_PREFIX,
        "extension": DEFAULT_EXTENSION,
        "reach": DEFAULT_REACH,
        "max_pair_sentences": 20_000_000,
    }


for _factory, _model in _MODELS.items():
    Language.factory(
        _factory,
        func=make_relation_extractor,
        default_config=_default_config(_model),
        requires=["doc.ents", "token.is_sent_start"],
        assigns=[f"doc._.{DEFAULT_EXTENSION}"],
        default_score_weights=SCORE_WEIGHTS,
    )
