"""What the relation component and the entity finder share as spaCy pipes."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from safetensors import SafetensorError
from spacy.pipeline import TrainablePipe
from spacy.training import Example, validate_examples
from thinc.api import Optimizer, set_dropout_rate

from ..errors import DocRelError


class NetworkPipe(TrainablePipe):
    """A pipe whose model wraps a torch network with an output for each of its labels."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the references. New labels and entity types are added."""
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        if any(len(example.predicted) for example in examples):
            set_dropout_rate(self.model, drop)
            losses[self.name] += self._backprop(examples)
            if sgd not in (None, False):
                self.finish_update(sgd)
        return losses

    def _backprop(self, examples: list[Example]) -> float:
        """Add these examples' gradient to the model's, and return their loss."""
        raise NotImplementedError

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        try:
            super().from_disk(path, exclude=exclude)
            is_whole = {"cfg", "model"}.isdisjoint(exclude)
            if is_whole and len(self.labels) != self.model.attrs["label_count"]:
                raise ValueError("its file cfg does not list the model's labels")
        except DocRelError as error:
            raise DocRelError(f"{path}: {error}") from error
        except (ValueError, KeyError, TypeError, zlib.error, SafetensorError) as error:
            raise DocRelError(
                f"The component in {path} is damaged or cut short, or was saved with another "
                f"architecture than the config's ({error}). Copy or install the pipeline again."
            ) from error
        return self
