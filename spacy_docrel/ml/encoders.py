"""The registered encoders.

Each is a Thinc layer from segmented documents to one input a segment, for the torch module that
its `attrs["build"]` makes from `attrs["spec"]`, which is known once the layer is initialized.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, deserialize_attr, serialize_attr
from thinc.types import Floats2d

from ..errors import DocRelError
from ..features import TAG_SIZES, Markers, PieceSplitter, Segment, SplitDoc
from ..nn.encoders import LENGTH_STEP, Encoder, TransformerEncoder, VectorEncoder
from ..nn.hugging_face import fetching

DEFAULT_TRANSFORMER = "sentence-transformers/all-MiniLM-L6-v2"

type Segmented = list[tuple[Doc, list[Segment]]]


@registry.architectures("docrel.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str = DEFAULT_TRANSFORMER, markers: Markers = "before", window: int = 512
) -> Model:
    """The component's own transformer, which `initialize` fetches by name or from a folder."""
    if window < LENGTH_STEP or window % LENGTH_STEP:
        raise DocRelError(
            f"The encoder's window must be a multiple of {LENGTH_STEP}, not {window}."
        )
    return Model(
        "docrel-transformer",
        _split,
        init=_fetch_tokenizer,
        attrs={
            "build": partial(_build_transformer, markers),
            "spec": {"name": name},
            "splitter": PieceSplitter("", window, markers),
        },
    )


def _split(model: Model, documents: Segmented, is_train: bool) -> tuple[list[SplitDoc], Callable]:
    splitter = model.attrs["splitter"]
    return [splitter(part.features) for _, parts in documents for part in parts], lambda _: []


def _fetch_tokenizer(model: Model, X: Any = None, Y: Any = None) -> None:
    from transformers import AutoConfig, AutoTokenizer

    name, settings = model.attrs["spec"]["name"], model.attrs["splitter"]
    with fetching(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    limit = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 1 << 30))
    if settings.window > limit:
        raise DocRelError(f"{name!r} reads {limit} pieces at most. Lower the encoder's window.")
    if tokenizer.num_special_tokens_to_add() != 2:
        raise DocRelError(
            f"{name!r} does not put one special token at each end of a text, as BERT and RoBERTa "
            "do. Choose another encoder, or use this one as a shared `transformer`."
        )
    model.attrs["spec"] = {"name": name, "config": config.to_json_string()}
    model.attrs["splitter"] = PieceSplitter(
        tokenizer.backend_tokenizer.to_str(), settings.window, settings.markers
    )


def _build_transformer(
    markers: Markers, spec: dict[str, Any], type_count: int, pretrained: bool
) -> Encoder:
    name = spec["name"] if pretrained else None
    tag_sizes = TAG_SIZES if markers == "inline" else ()
    return TransformerEncoder(json.loads(spec["config"]), type_count, name, tag_sizes)


@serialize_attr.register(PieceSplitter)
def _save_splitter(_: Any, splitter: PieceSplitter, name: str, model: Model) -> bytes:
    return splitter.tokenizer_json.encode()


@deserialize_attr.register(PieceSplitter)
def _load_splitter(settings: PieceSplitter, saved: bytes, name: str, model: Model) -> PieceSplitter:
    return PieceSplitter(saved.decode(), settings.window, settings.markers)


@registry.architectures("docrel.Tok2VecEncoder.v1")
def build_tok2vec_encoder(tok2vec: Model[list[Doc], list[Floats2d]]) -> Model:
    """Any layer that gives a vector for each token, a listener to a shared component included."""
    return Model(
        "docrel-tok2vec",
        _embed,
        init=_measure_width,
        layers=[tok2vec],
        refs={"tok2vec": tok2vec},
        attrs={"build": _build_vectors, "spec": {}},
    )


def _embed(model: Model, documents: Segmented, is_train: bool) -> tuple[list[Floats2d], Callable]:
    # A listener must see the whole batch, documents without pairs too.
    vectors, backprop = model.layers[0]([doc for doc, _ in documents], is_train)
    width = model.attrs["spec"]["width"]
    for (_, parts), rows in zip(documents, vectors, strict=True):
        # A listener whose upstream component has not run gives zeros, and no error.
        if parts and (rows.shape[1] != width or not rows.any()):
            raise DocRelError(
                "The relation component got no token vectors of the kind it was trained on. Put "
                "the 'tok2vec' or 'transformer' that it listens to before it, or give it a copy "
                "with nlp.replace_listeners(upstream, name, ['model.encoder.tok2vec'])."
            )
    places = [(row, part.tokens) for row, (_, parts) in enumerate(documents) for part in parts]

    def backprop_segments(d_segments: list[Floats2d]) -> Any:
        d_vectors = [model.ops.alloc2f(*rows.shape) for rows in vectors]
        for (row, tokens), d_segment in zip(places, d_segments, strict=True):
            d_vectors[row][tokens] += d_segment
        return backprop(d_vectors)

    return [vectors[row][tokens] for row, tokens in places], backprop_segments


def _measure_width(model: Model, X: list[Doc], Y: Any = None) -> None:
    tok2vec = model.layers[0]
    tok2vec.initialize(X=X)
    model.attrs["spec"] = {"width": int(tok2vec.predict(X[:1])[0].shape[1])}


def _build_vectors(spec: dict[str, Any], type_count: int, pretrained: bool) -> Encoder:
    return VectorEncoder(spec["width"])
