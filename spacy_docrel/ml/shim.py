"""Runs, trains and saves a torch network for Thinc."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Self

import srsly
import torch
from thinc.api import Model, Optimizer, Shim, get_torch_default_device

from ..errors import DocRelError
from ..nn.encoders import Encoder
from ..nn.hardware import has_bfloat16
from ..nn.network import Architecture, Network
from .optimizer import NetworkOptimizer
from .weights import dump_weights, load_weights

# Version 2 added rounded weights, and 3 has our own names for a transformer's.
FORMAT_VERSION = 3

Precision = Literal["auto", "float32", "bfloat16", "int8"]
type BuildEncoder = Callable[[dict[str, Any], int, bool], Encoder]
type BuildArchitecture = Callable[[Encoder, int, int], Architecture]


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
        self._pending = 0
        self._process = os.getpid()
        self.rounds_weights = False
        """Whether to save the weights at a fifth of their size."""

    def __getstate__(self) -> bytes:
        # For a worker, torch would open a file for each tensor, and a fork server takes only 256.
        return srsly.pickle_dumps(self.__dict__)

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(srsly.pickle_loads(state))

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def network(self) -> Network:
        if not self.is_built:
            raise DocRelError(
                "The component has no weights yet. Train it with `spacy train`, call "
                "nlp.initialize(get_examples), or load a trained pipeline."
            )
        return self._model

    @property
    def device(self) -> torch.device:
        return self.network.architecture.output.weight.device

    @property
    def _dtype(self) -> torch.dtype:
        is_bfloat16 = self._precision == "auto" and has_bfloat16(self.device)
        return torch.bfloat16 if is_bfloat16 or self._precision == "bfloat16" else torch.float32

    def build(
        self, encoder: dict[str, Any], type_count: int, label_count: int, *, pretrained: bool
    ) -> None:
        self.cfg = {"encoder": encoder, "type_count": type_count, "label_count": label_count}
        module = self._build_encoder(encoder, type_count, pretrained)
        network = Network(module, self._build_architecture(module, type_count, label_count))
        network.set_int8(self._precision == "int8")
        self._model = network.to(get_torch_default_device())
        self._optimizer = None
        self._pending = 0

    def select_labels(self, rows: Sequence[int | None]) -> None:
        self.network.select_labels(rows)
        self.cfg["label_count"] = len(rows)
        self._optimizer = None

    def add_type(self) -> None:
        self.network.add_type()
        self.cfg["type_count"] += 1
        self._optimizer = None

    def run(self, structures: Sequence[Any], inputs: Sequence[Any], is_train: bool) -> list[Any]:
        network, device = self.network, self.device
        if os.getpid() != self._process:
            # A forked worker hangs in the thread pool that it inherited.
            torch.set_num_threads(1)
        if network.training != is_train:
            network.train(is_train)
        with (
            torch.enable_grad() if is_train else torch.inference_mode(),
            torch.autocast(device.type, torch.bfloat16, self._dtype == torch.bfloat16),
        ):
            if is_train or device.type != "cpu":
                return network(structures, inputs)
            # On a CPU padding costs more than batching saves, and alone a document always gets
            # the same rounding.
            return [network([s], [x])[0] for s, x in zip(structures, inputs, strict=True)]

    def backward(self, links: Iterable[tuple[torch.Tensor, torch.Tensor]], count: int) -> None:
        """Takes outputs with their gradients, which are sums over `count` pairs or tokens."""
        needed = [(tensor, gradient) for tensor, gradient in links if tensor.requires_grad]
        torch.autograd.backward([tensor for tensor, _ in needed], [grad for _, grad in needed])
        self._pending += count

    def finish_update(self, optimizer: Optimizer) -> None:
        count, self._pending = self._pending, 0
        if count:
            if self._optimizer is None:
                self._optimizer = NetworkOptimizer(self.network, optimizer, self._dtype)
            self._optimizer.step(optimizer, count)

    def to_device(self, device_type: str, device_id: int) -> None:
        self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        self._optimizer = None

    def to_bytes(self) -> bytes:
        saved = {"version": FORMAT_VERSION, "cfg": self.cfg, "weights": None}
        if self.is_built:
            saved |= dump_weights(self.network.state_dict(), self.rounds_weights)
        return srsly.msgpack_dumps(saved)

    def from_bytes(self, data: bytes) -> Self:
        saved = srsly.msgpack_loads(data)
        if saved["version"] > FORMAT_VERSION:
            raise DocRelError(
                f"This model is in format {saved['version']}, and this release reads up "
                f"to {FORMAT_VERSION}. Upgrade spacy-docrel."
            )
        if saved["weights"] is not None:
            self.build(**saved["cfg"], pretrained=False)
            try:
                self.network.load_state_dict(load_weights(saved))
            except RuntimeError as error:
                raise DocRelError(
                    "The saved model does not fit the architecture's settings. Load it "
                    f"with those that it was trained with. {error}"
                ) from error
        return self


def shim_of(model: Model) -> NetworkShim:
    shim = model.shims[0]
    assert isinstance(shim, NetworkShim)
    return shim
