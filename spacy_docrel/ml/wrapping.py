"""A Thinc model around an encoder layer and a torch network, and changing its sizes."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy.tokens import Doc
from thinc.api import Model

from .shim import BuildArchitecture, NetworkShim, Precision, shim_of

# Type 0 is for tokens outside entities, and the learned types follow these two.
UNKNOWN_TYPE = 1


def wrap_network(
    name: str,
    forward: Callable,
    encoder: Model,
    architecture: BuildArchitecture,
    precision: Precision,
) -> Model:
    """Give it labels and types with the functions below, then `initialize` with sample Docs."""
    return Model(
        name,
        forward,
        init=_initialize,
        layers=[encoder],
        shims=[NetworkShim(encoder.attrs["build"], architecture, precision)],
        attrs={"dropout_rate": 0.0, "type_count": UNKNOWN_TYPE + 1, "label_count": 0},
    )


def _initialize(model: Model, X: list[Doc], Y: Any = None) -> None:
    encoder = model.layers[0].initialize(X=X)
    sizes = model.attrs["type_count"], model.attrs["label_count"]
    shim_of(model).build(encoder.attrs["spec"], *sizes, pretrained=True)


def select_labels(model: Model, old: Sequence[str], new: Sequence[str]) -> None:
    """Change the model's labels. Those in both lists keep their weights."""
    model.attrs["label_count"] = len(new)
    if shim_of(model).is_built:
        rows = {label: row for row, label in enumerate(old)}
        shim_of(model).select_labels([rows.get(label) for label in new])


def add_type(model: Model) -> None:
    model.attrs["type_count"] += 1
    if shim_of(model).is_built:
        shim_of(model).add_type()
