"""Runs, trains and saves a torch network for Thinc."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import safetensors.torch
import srsly
import torch
from thinc.api import Optimizer, Shim, get_torch_default_device

from ..errors import DocRelError
from ..nn.encoders import Encoder
from ..nn.inputs import PairOutput, Structure
from ..nn.network import Architecture, Network
from .optimizer import FusedAdamW

FORMAT_VERSION = 1

Precision = Literal["auto", "float32", "bfloat16"]
BuildEncoder = Callable[[dict[str, Any], int, bool], Encoder]
BuildArchitecture = Callable[[Encoder, int, int], Architecture]


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    found = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return bool(found.get("avx512_bf16") or found.get("amx_bf16"))


class NetworkShim(Shim):
    """Holds no network until `build` or `from_bytes` tells it the sizes, which `cfg` then keeps.

    Thinc's own PyTorch shim has one learning rate, no mixed precision on a CPU, and pickles.
    """

    def __init__(
        self, encoder: BuildEncoder, architecture: BuildArchitecture, precision: Precision
    ) -> None:
        super().__init__(None)
        self._build_encoder = encoder
        self._build_architecture = architecture
        self._precision = precision
        self._pending_pairs = 0
        self._process = os.getpid()

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def network(self) -> Network:
        if not self.is_built:
            raise DocRelError(
                "The relation component has no weights yet. Train it with `spacy train`, call "
                "nlp.initialize(get_examples), or load a trained pipeline."
            )
        return self._model

    @property
    def device(self) -> torch.device:
        return self.network.architecture.output.weight.device

    def build(
        self, encoder: dict[str, Any], type_count: int, label_count: int, *, pretrained: bool
    ) -> None:
        self.cfg = {"encoder": encoder, "type_count": type_count, "label_count": label_count}
        module = self._build_encoder(encoder, type_count, pretrained)
        network = Network(module, self._build_architecture(module, type_count, label_count))
        self._model = network.to(get_torch_default_device())
        self._optimizer = None
        self._pending_pairs = 0

    def add_label(self) -> None:
        self.network.add_label()
        self.cfg["label_count"] += 1
        self._optimizer = None

    def run(
        self, structures: Sequence[Structure], inputs: Sequence[Any], is_train: bool
    ) -> list[PairOutput]:
        network, device = self.network, self.device
        if os.getpid() != self._process:
            # A forked worker hangs in the thread pool that it inherited.
            torch.set_num_threads(1)
        if network.training != is_train:
            network.train(is_train)
        bfloat16 = self._precision == "bfloat16" or (
            self._precision == "auto" and has_bfloat16(device)
        )
        with (
            torch.set_grad_enabled(is_train),
            torch.autocast(device.type, torch.bfloat16, bfloat16),
        ):
            if is_train or device.type != "cpu":
                return network(structures, inputs)
            # On a CPU padding costs more than batching saves, and alone a document always gets
            # the same rounding.
            return [network([s], [x])[0] for s, x in zip(structures, inputs, strict=True)]

    def backward(
        self, outputs: Sequence[PairOutput], gradients: Sequence[Sequence[torch.Tensor]]
    ) -> None:
        """Takes each output's gradients of the logits and of the evidence."""
        links = [
            (tensor, gradient)
            for output, output_gradients in zip(outputs, gradients, strict=True)
            for tensor, gradient in zip(output[:2], output_gradients, strict=True)
            if tensor.requires_grad
        ]
        torch.autograd.backward([tensor for tensor, _ in links], [grad for _, grad in links])
        self._pending_pairs += sum(len(output.logits) for output in outputs)

    def finish_update(self, optimizer: Optimizer) -> None:
        pair_count, self._pending_pairs = self._pending_pairs, 0
        if pair_count:
            self._optimizer = self._optimizer or FusedAdamW(self.network)
            self._optimizer.step(optimizer, pair_count)

    def to_device(self, device_type: str, device_id: int) -> None:
        self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        self._optimizer = None

    def to_bytes(self) -> bytes:
        weights = None
        if self.is_built:
            # Copies, since cuDNN keeps an LSTM's weights in one buffer, which safetensors refuses.
            state = self.network.state_dict().items()
            weights = safetensors.torch.save({k: v.to("cpu", copy=True) for k, v in state})
        return srsly.msgpack_dumps({"version": FORMAT_VERSION, "cfg": self.cfg, "weights": weights})

    def from_bytes(self, data: bytes) -> Self:
        saved = srsly.msgpack_loads(data)
        if saved["version"] > FORMAT_VERSION:
            raise DocRelError(
                f"This relation model is in format {saved['version']}, and this release reads up "
                f"to {FORMAT_VERSION}. Upgrade spacy-docrel."
            )
        if saved["weights"] is not None:
            self.build(**saved["cfg"], pretrained=False)
            try:
                self.network.load_state_dict(safetensors.torch.load(saved["weights"]))
            except RuntimeError as error:
                raise DocRelError(
                    "The saved relation model does not fit the architecture's settings. Load it "
                    f"with those that it was trained with. {error}"
                ) from error
        return self
