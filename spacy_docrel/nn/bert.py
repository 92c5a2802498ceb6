"""The transformer of BERT (Devlin et al., NAACL 2019) and RoBERTa, for Hugging Face's weights.

Hugging Face's own class takes longer to import than the starter takes to load, and makes three
products where one will do.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import ByteDropout
from .linear import Linear

_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_OUR_NAMES = {
    "embeddings.word_embeddings": "words",
    "embeddings.position_embeddings": "positions",
    "embeddings.token_type_embeddings": "segments",
    "embeddings.LayerNorm": "norm",
    "attention.output.dense": "mix",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "expand",
    "output.dense": "contract",
    "output.LayerNorm": "output_norm",
    "encoder.layer": "layers",
}


class Transformed(NamedTuple):
    states: Tensor  # (W, length, width)
    queries: Tensor  # (W, H, length, width / H) of the last layer
    keys: Tensor  # likewise


def is_bert(config: Mapping[str, Any]) -> bool:
    return (
        config["model_type"] in ("bert", *_ROBERTAS)
        and config["hidden_act"] == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def _attend(queries: Tensor, keys: Tensor, values: Tensor, lengths: Sequence[int]) -> Tensor:
    """(W, H, length, d) each, to the same. Keys past `lengths` are padding. Dropout is too slow."""
    scale = queries.shape[-1] ** -0.5
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        # Here plain products, a window at a time, take half the time of the fused kernel.
        windows = zip(queries * scale, keys.mT.contiguous(), values, lengths, strict=True)
        mixed = [_attend_in_window(*window) for window in windows]
        return torch.stack([window.transpose(0, 1) for window in mixed]).transpose(1, 2)
    mask = padding_mask(lengths, keys.shape[2], keys.device)[:, None, None]
    return functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scale)


def _attend_in_window(queries: Tensor, keys: Tensor, values: Tensor, length: int) -> Tensor:
    scores = queries @ keys
    scores.detach()[..., length:] = -torch.inf
    # In place, the scores stay in the cache.
    return (
        torch.softmax(scores, -1, out=None if scores.requires_grad else scores)
        @ values.contiguous()
    )


def padding_mask(lengths: Sequence[int], length: int, device: torch.device) -> Tensor:
    """(W, length), False on padding."""
    return (torch.arange(length) < torch.tensor(lengths)[:, None]).to(device, non_blocking=True)


class Bert(nn.Module):
    """Its weights are unset until a state is loaded, under our names or under Hugging Face's."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.width = config["hidden_size"]
        self.first_position = config["pad_token_id"] + 1 if config["model_type"] in _ROBERTAS else 0
        self.words, self.positions, self.segments = (
            nn.Embedding.from_pretrained(torch.empty(config[size], self.width), freeze=False)
            for size in ("vocab_size", "max_position_embeddings", "type_vocab_size")
        )
        self.norm = nn.LayerNorm(self.width, config["layer_norm_eps"])
        self.dropout = ByteDropout(config["hidden_dropout_prob"])
        self.layers = nn.ModuleList(_Layer(config) for _ in range(config["num_hidden_layers"]))

    def forward(self, words: Tensor, lengths: Sequence[int]) -> Transformed:
        """From embedded pieces (W, length, width), of which `lengths` are no padding."""
        places = self.positions.weight[self.first_position :][: words.shape[1]]
        states = self.dropout(self.norm(words + (places + self.segments.weight[0])))
        if states.is_cpu and torch.is_autocast_enabled("cpu") and not states.requires_grad:
            # Sums between the layers are rounded too, which spares a conversion for each product.
            states = states.bfloat16()
        for layer in self.layers:
            states, queries, keys = layer(states, lengths)
        return Transformed(states.float(), queries, keys)

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        for old in [name for name in state if name.startswith(prefix)]:
            new = old.removeprefix(prefix)
            for theirs, ours in _OUR_NAMES.items():
                new = new.replace(theirs, ours)
            state[prefix + new] = state.pop(old)
        for name in [name for name in state if re.search(r"\.attention\.self\.query\.", name)]:
            parts = [state.pop(name.replace("query", part)) for part in ("query", "key", "value")]
            state[name.replace("attention.self.query", "project")] = torch.cat(parts)
        super()._load_from_state_dict(state, prefix, *rest)


class _Unset(Linear):
    def reset_parameters(self) -> None:
        """Drawing weights that are about to be replaced would slow loading."""


class _Layer(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.head_count = config["num_attention_heads"]
        self.project, self.mix = _Unset(width, 3 * width), _Unset(width, width)
        self.attention_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.expand, self.contract = _Unset(width, inner), _Unset(inner, width)
        self.output_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.dropout = ByteDropout(config["hidden_dropout_prob"])

    def forward(self, states: Tensor, lengths: Sequence[int]) -> Transformed:
        projected = self.project(states).unflatten(2, (3, self.head_count, -1))
        queries, keys, values = (part.transpose(1, 2) for part in projected.unbind(2))
        mixed = _attend(queries, keys, values, lengths)
        update = self.mix(mixed.transpose(1, 2).flatten(2))
        states = self.attention_norm(states + self.dropout(update))
        update = self.contract(self.expand(states, gelu=True))
        return Transformed(self.output_norm(states + self.dropout(update)), queries, keys)
