"""Optimizing torch modules from a Thinc optimizer's settings."""

from collections.abc import Iterable
from typing import Any

import torch
from spacy.util import registry
from thinc.api import Optimizer, warmup_linear

from ..errors import DocRelError
from ..nn.muon import Muon
from ..nn.network import Network


class TwoRateOptimizer(Optimizer):
    """Thinc's Adam, which trains pretrained transformers at a share of the learning rate."""

    encoder_factor: float | None
    muon_factor: float | None

    def __call__(self, key: Any, weights: Any, gradient: Any, *, lr_scale: float = 1.0) -> Any:
        # Thinc's own parameters are named "W" or "b"; a shared transformer's have torch's paths.
        if "." in key[1]:
            lr_scale *= self.encoder_factor or default_encoder_factor(768)
        return super().__call__(key, weights, gradient, lr_scale=lr_scale)


@registry.optimizers("docrel.AdamW.v1")
def build_adamw(
    learn_rate: float | Iterable[float] = 0.001,
    encoder_factor: float | None = None,
    weight_decay: float = 0.01,
    grad_clip: float = 1.0,
    muon_factor: float | None = None,
) -> Optimizer:
    """AdamW with `learn_rate` for new layers and `encoder_factor` times that for a transformer.

    With `muon_factor`, Muon trains the architecture's hidden matrices, at that times the rate.
    """
    for name, factor in (("encoder_factor", encoder_factor), ("muon_factor", muon_factor)):
        if factor is not None and float(factor) <= 0:
            raise DocRelError(f"{name} must be above 0, or null, not {factor}.")
    optimizer = TwoRateOptimizer(
        learn_rate,  # type: ignore[arg-type]
        L2=float(weight_decay),
        grad_clip=float(grad_clip),
        use_averages=False,
    )
    optimizer.encoder_factor = None if encoder_factor is None else float(encoder_factor)
    optimizer.muon_factor = None if muon_factor is None else float(muon_factor)
    return optimizer


@registry.schedules("docrel.warmup_decay.v1")
def warmup_decay(peak: float, total_steps: int, warmup: float = 0.06) -> Iterable[float]:
    """Rise to `peak` over the share `warmup` of the steps, then fall to 0."""
    if int(total_steps) < 1:
        raise DocRelError(
            "The learning rate falls to 0 over total_steps, which must be above 0. Set "
            "[training] max_steps, or give the optimizer a constant learn_rate."
        )
    return warmup_linear(float(peak), round(float(warmup) * int(total_steps)), int(total_steps))


def default_encoder_factor(width: int) -> float:
    """Wider transformers need gentler rates: 0.15 for MiniLM and 0.05 for BERT-base."""
    return 0.15 if width <= 384 else 0.05 if width <= 768 else 0.02


class NetworkOptimizer:
    """One fused step for a whole network, at the rates that the Thinc optimizer has reached."""

    def __init__(self, network: Network, settings: Optimizer, dtype: torch.dtype) -> None:
        self._muon_factor = getattr(settings, "muon_factor", None) or 0.0
        hidden = network.architecture.hidden_matrices() if self._muon_factor else []
        self._muon = Muon(hidden, dtype)
        self._network = network
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        pretrained = set(network.encoder.pretrained_parameters())
        groups: dict[tuple[bool, bool], list[torch.nn.Parameter]] = {}
        for parameter in self._parameters:
            if not any(parameter is matrix for matrix in hidden):
                kind = parameter in pretrained, parameter.ndim > 1
                groups.setdefault(kind, []).append(parameter)
        self._adamw = torch.optim.AdamW(
            [
                {"params": parameters, "pretrained": is_pretrained, "decays": is_matrix}
                for (is_pretrained, is_matrix), parameters in groups.items()
            ],
            fused=True,
        )

    def step(self, settings: Optimizer, count: int) -> None:
        """Apply and clear gradients that are sums over `count` pairs or tokens."""
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        norm = torch.nn.utils.get_total_norm(gradients).item() / count
        if not norm < torch.inf:
            self._network.zero_grad()
            raise DocRelError(
                "The model's gradient is not finite, so the step was not taken. Lower "
                "the learning rate or the optimizer's encoder_factor."
            )
        excess = max(1.0, norm / settings.grad_clip) if settings.grad_clip else 1.0
        torch._foreach_div_(gradients, count * excess)
        factor = getattr(settings, "encoder_factor", None)
        factor = factor or default_encoder_factor(self._network.encoder.width)
        for group in self._adamw.param_groups:
            group["lr"] = settings.learn_rate * (factor if group["pretrained"] else 1.0)
            group["weight_decay"] = settings.L2 if group["decays"] else 0.0
            group["betas"], group["eps"] = (settings.b1, settings.b2), settings.eps
        self._adamw.step()
        # The fused step does not say that it changed them, and packed copies would go stale.
        torch.autograd.graph.increment_version(self._parameters)
        self._muon.step(settings.learn_rate * self._muon_factor, settings.L2)
        self._network.zero_grad()
