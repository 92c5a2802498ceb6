"""Precision against recall, as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import DocRelError
from ..formats import open_output

_KINDS = ("png", "svg", "pdf")


def plot_kind(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in _KINDS:
        raise DocRelError(
            f"The name of a plot must end in .png, .svg or .pdf, and {path} does not."
        )
    return kind


def precision_recall(
    facts: Sequence[tuple[float, bool]], gold: int
) -> tuple[np.ndarray, np.ndarray]:
    """From each predicted fact's score and whether it is right, a point for each threshold."""
    scores, hits = np.array(sorted(facts, reverse=True), dtype=float).reshape(-1, 2).T
    last = np.flatnonzero(np.diff(scores, append=-1))
    correct = hits.cumsum()[last]
    return correct / (last + 1), correct / max(1, gold)


def write_plot(facts: Sequence[tuple[float, bool]], scores: dict, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 5), dpi=150, layout="constrained")
    axes = figure.subplots()
    precision, recall = precision_recall(facts, scores["counts"]["gold"])
    axes.plot(recall, precision, label="every threshold")
    axes.plot(scores["r"], scores["p"], "o", label=f"as scored: F1 {100 * scores['f1']:.1f}")
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.01))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    with open_output(path) as stream:
        figure.savefig(stream, format=plot_kind(path))
