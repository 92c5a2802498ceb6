"""Fetching pretrained weights, and running the transformers that `Bert` does not cover.

`transformers` is imported late, because every new spaCy Language imports this module.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional

from ..errors import DocRelError
from .bert import Bert, Transformed, is_bert, padding_mask
from .layers import ByteDropout

_ATTENTION = "docrel"


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Around a call that reads the encoder's files, or downloads them."""
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise DocRelError(
            f"Cannot load the encoder {name!r}. Check the name and the network, or give the path "
            f"of a folder that holds the model. The cause: {error}"
        ) from error


def build_transformer(config: dict[str, Any], name: str | None) -> Bert | OtherTransformer:
    """With a `name` its weights are fetched. Without one they are left unset, to be loaded."""
    if not is_bert(config):
        return OtherTransformer(_build(config, name))
    bert = Bert(config)
    if name is not None:
        bert.load_state_dict(_build(config, name).state_dict())
    return bert


class OtherTransformer(nn.Module):
    """A Hugging Face model that is called as `Bert` is."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.width = model.config.hidden_size

    @property
    def words(self) -> nn.Embedding:
        return self.model.get_input_embeddings()

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A spawned worker gets this module by pickle, and builds nothing.
        _register_attention()
        super().__setstate__(state)

    def forward(self, words: Tensor, lengths: Sequence[int]) -> Transformed:
        last_layer: dict[str, Tensor] = {}
        mask = padding_mask(lengths, words.shape[1], words.device)
        output = self.model(inputs_embeds=words, attention_mask=mask, last_layer=last_layer)
        return Transformed(output.last_hidden_state, **last_layer)

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        # Formats 1 and 2 kept the model's weights one level up.
        if not any(name.startswith(f"{prefix}model.") for name in state):
            for name in [name for name in state if name.startswith(prefix)]:
                state[f"{prefix}model.{name.removeprefix(prefix)}"] = state.pop(name)
        super()._load_from_state_dict(state, prefix, *rest)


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
    """Attention that leaves its queries and keys behind.

    A few rows of weights are then cheap to compute, where asking for all of them is not.
    """
    last_layer.update(queries=queries, keys=keys)
    mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scaling)
    return mixed.transpose(1, 2), None


def _register_attention() -> None:
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.masking_utils import sdpa_mask

    AttentionInterface.register(_ATTENTION, _attend)
    AttentionMaskInterface.register(_ATTENTION, sdpa_mask)


def _build(config: dict[str, Any], name: str | None) -> Any:
    from transformers import MODEL_MAPPING, AutoConfig
    from transformers.initialization import no_init_weights

    _register_attention()
    # A private key can name a kernel, which is code that would be fetched and run.
    public = {key: value for key, value in config.items() if not key.startswith("_")}
    settings = AutoConfig.for_model(**{**public, "attn_implementation": _ATTENTION})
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
        with fetching(name):
            model = model_class.from_pretrained(name, config=settings, dtype=torch.float32)
    if hasattr(model, "pooler"):
        model.pooler = None
    for module in list(model.modules()):
        for key, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, key, ByteDropout(child.p))
    return model
