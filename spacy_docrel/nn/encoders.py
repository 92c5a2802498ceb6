"""Encoders: from a document's pieces or token vectors to `Encoded`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import DocRelError
from .inputs import Encoded, Pieces
from .layers import TypeTable

_ATTENTION = "docrel"
# oneDNN compiles and keeps a kernel for every new shape.
LENGTH_STEP = 16
_SHORT_LENGTH, _SHORT_STEP = 64, 4


class Encoder(nn.Module):
    width: int
    reads_entities = False
    """Whether it fills all of `Encoded`."""

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return []


class VectorEncoder(Encoder):
    """Passes on token vectors that were made outside torch."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, documents: Sequence[Tensor]) -> list[Encoded]:
        return [Encoded(_normalized(vectors)) for vectors in documents]


class TransformerEncoder(Encoder):
    """A Hugging Face model over overlapping windows, with typed markers at the mentions.

    With a `name` its weights are fetched. Without one they are left unset, to be loaded.
    `tag_sizes` is the number of values in each column of `Pieces.tags`.
    """

    reads_entities = True

    def __init__(
        self,
        config: dict[str, Any],
        type_count: int,
        name: str | None = None,
        tag_sizes: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self.transformer = _build_transformer(config, name)
        self.width = self.transformer.config.hidden_size
        words = self.transformer.get_input_embeddings()
        # Half of a small model's weights, of which a step reads a few rows.
        words.requires_grad_(False)
        self.markers = TypeTable(type_count, words.embedding_dim, parts=2, padding_idx=0)
        nn.init.zeros_(self.markers.weight)
        tables = [nn.Embedding(size, words.embedding_dim, padding_idx=0) for size in tag_sizes]
        for table in tables:
            nn.init.normal_(table.weight, std=0.015)
            nn.init.zeros_(table.weight[0])
        self.tags = nn.ModuleList(tables)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A spawned worker gets this module by pickle, and builds nothing.
        _register_attention()
        super().__setstate__(state)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.transformer.parameters())

    def forward(self, documents: Sequence[Pieces]) -> list[Encoded]:
        longest = max(pieces.ids.shape[1] for pieces in documents)
        length = longest + -longest % (_SHORT_STEP if longest < _SHORT_LENGTH else LENGTH_STEP)

        def stack(windows: list[Tensor]) -> Tensor:
            return torch.cat([functional.pad(w, (0, length - w.shape[1])) for w in windows])

        words = self.transformer.get_input_embeddings()(stack([doc.ids for doc in documents]))
        for column, table in enumerate(self.tags):
            words = words + table(stack([doc.tags[..., column] for doc in documents]))
        last_layer: dict[str, Tensor] = {}
        states = self.transformer(
            inputs_embeds=words + self.markers(stack([doc.markers for doc in documents])),
            attention_mask=stack([torch.ones_like(doc.ids) for doc in documents]),
            last_layer=last_layer,
        ).last_hidden_state
        states = _normalized(states)
        counts = [len(pieces.ids) for pieces in documents]
        parts = (t.split(counts) for t in (states, last_layer["queries"], last_layer["keys"]))
        return [_read_windows(*document) for document in zip(documents, *parts, strict=True)]


class _ByteDropout(nn.Dropout):
    """Draws a random byte a value. On a CPU, torch's own draw takes a twentieth of a step."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(256 * self.p)
        if not (self.training and input.is_cpu and 0 < dropped < 256):
            return super().forward(input)
        draws = torch.empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: input.numel()].view(input.shape) >= dropped
        return input * kept.to(input.dtype) * (256 / (256 - dropped))


def _normalized(states: Tensor) -> Tensor:
    """Encoders differ in scale, and MiniLM's is small enough for a head to learn to ignore it."""
    return functional.layer_norm(states, states.shape[-1:])


def _read_windows(pieces: Pieces, states: Tensor, queries: Tensor, keys: Tensor) -> Encoded:
    """Join one document's windows. States are (W, length, width), the others (W, H, length, d)."""
    length = pieces.ids.shape[1]
    piece_states = states[:, :length].flatten(0, 1).index_select(0, pieces.slots)
    _, head_count, _, head_width = queries.shape
    attention = queries.new_zeros(pieces.entity_count, head_count, len(piece_states))
    for window, (start, slots, entities) in enumerate(pieces.window_anchors):
        scores = queries[window].index_select(1, slots) @ keys[window, :, :length].mT
        weights = (scores * head_width**-0.5).softmax(-1).transpose(0, 1).to(attention.dtype)
        attention[..., start : start + length].index_add_(0, entities, weights)
    return Encoded(
        tokens=pieces.tokens.mean(piece_states),
        mentions=piece_states.index_select(0, pieces.anchors),
        pieces=piece_states,
        piece_sentences=pieces.sentences,
        attention=attention,
    )


def _attend(
    module: nn.Module,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None,
    *,
    last_layer: dict[str, Tensor],
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attention that leaves its queries and keys behind. It has no dropout, which is slow.

    A few rows of weights are then cheap to compute, where asking for all of them is not.
    """
    last_layer.update(queries=queries, keys=keys)
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        # Here two plain products take half the time of the fused kernel.
        scores = (queries * (scaling or queries.shape[-1] ** -0.5)) @ keys.mT
        if mask is not None:
            scores += torch.where(mask, 0.0, -torch.inf).to(scores.dtype)
        mixed = scores.softmax(-1) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scaling)
    return mixed.transpose(1, 2), None


def _register_attention() -> None:
    # Imported late because every new spaCy Language imports this module.
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.masking_utils import sdpa_mask

    AttentionInterface.register(_ATTENTION, _attend)
    AttentionMaskInterface.register(_ATTENTION, sdpa_mask)


def _build_transformer(config: dict[str, Any], name: str | None) -> Any:
    from transformers import MODEL_MAPPING, AutoConfig
    from transformers.initialization import no_init_weights

    _register_attention()
    settings = AutoConfig.for_model(**{**config, "attn_implementation": _ATTENTION})
    model_class: Any = MODEL_MAPPING[type(settings)]
    if not model_class.is_backend_compatible() or settings.is_encoder_decoder:
        raise DocRelError(
            f"A {settings.model_type!r} model cannot be the component's own encoder. Choose a "
            "BERT, RoBERTa, XLM-R or DistilBERT model, or use this one as a shared `transformer`."
        )
    if name is None:
        with no_init_weights():
            model = model_class(settings)
    else:
        model = model_class.from_pretrained(name, config=settings, dtype=torch.float32)
    if hasattr(model, "pooler"):
        model.pooler = None
    for module in list(model.modules()):
        for key, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, key, _ByteDropout(child.p))
    return model
