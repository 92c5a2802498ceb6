"""The factories, which differ only in their default model."""

from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..annotation import COREF_PREFIX, DEFAULT_EXTENSION, MentionSource
from ..ml import Loss
from .evaluation import SCORE_WEIGHTS
from .extractor import RelationExtractor

_ARCHITECTURES = {
    "docrel_hin": "docrel.HIN.v1",
    "docrel_lsr": "docrel.LSR.v1",
    "docrel_agcn": "docrel.AGCN.v1",
    "relation_extractor": "docrel.HIN.v1",
}


def make_relation_extractor(
    nlp: Language,
    name: str,
    model: Model,
    loss: Loss,
    threshold: float | None,
    spans_key: str | None,
    coref_prefix: str | None,
    extension: str,
    max_pair_sentences: int,
) -> RelationExtractor:
    return RelationExtractor(
        nlp.vocab,
        model,
        name,
        loss=loss,
        threshold=threshold,
        mentions=MentionSource(spans_key, coref_prefix),
        extension=extension,
        max_pair_sentences=int(max_pair_sentences),
    )


def _default_config(architecture: str) -> dict[str, Any]:
    return {
        "model": {
            "@architectures": architecture,
            "encoder": {"@architectures": "docrel.TransformerEncoder.v1"},
        },
        "loss": {"@losses": "docrel.AdaptiveThreshold.v1"},
        "threshold": None,
        "spans_key": None,
        "coref_prefix": COREF_PREFIX,
        "extension": DEFAULT_EXTENSION,
        "max_pair_sentences": 20_000_000,
    }


for _factory, _architecture in _ARCHITECTURES.items():
    Language.factory(
        _factory,
        func=make_relation_extractor,
        default_config=_default_config(_architecture),
        requires=["doc.ents", "token.is_sent_start"],
        assigns=[f"doc._.{DEFAULT_EXTENSION}"],
        default_score_weights=SCORE_WEIGHTS,
    )
