"""Showing the scores of `docrel evaluate`."""

from collections.abc import Mapping
from typing import Any

from .terminal import counted, print_table

_METRICS = {
    "": "all facts",
    "ign_": "Ign: without training facts",
    "intra_": "within a sentence",
    "inter_": "across sentences",
    "evidence_": "evidence",
    "kb_": "by KB id",
    "semeval_": "SemEval macro",
}
_COUNTS = ("gold", "predicted", "correct")


def print_scores(scores: Mapping[str, Any]) -> None:
    """The labels first, so that the totals are what stays on the screen."""
    print_table(
        ("label", "P", "R", "F1", *_COUNTS),
        (
            (label, *_percentages(row), *(f"{row[key]:,}" for key in _COUNTS))
            for label, row in scores["per_label"].items()
        ),
        text_columns=1,
    )
    if len(near := scores["by_score"]) > 1:
        shares = (
            (key, f"{100 * row['p']:.1f}", f"{row['predicted']:,}") for key, row in near.items()
        )
        print_table(("score near", "P", "predicted"), shares, text_columns=1)
    rows = [
        (name, *_percentages(scores, prefix))
        for prefix, name in _METRICS.items()
        if scores[prefix + "f1"] is not None
    ]
    if scores["first_evidence_p"] is not None:
        rows.append(("first evidence sentence", f"{100 * scores['first_evidence_p']:.2f}", "", ""))
    counts = scores["counts"]
    title = f"{counted(counts['documents'], 'document')}; facts: " + ", ".join(
        f"{counts[key]:,} {key}" for key in _COUNTS
    )
    first = "score"
    if scores["threshold"] is not None:
        first = f"with gold entities, threshold {scores['threshold']:.3f}"
    print_table((first, "P", "R", "F1"), rows, text_columns=1, title=title)
    if scores["end_to_end"]:
        rows = [(name, *_percentages(found)) for name, found in scores["end_to_end"].items()]
        print_table(("with predicted entities", "P", "R", "F1"), rows, text_columns=1)


def _percentages(scores: Mapping[str, Any], prefix: str = "") -> list[str]:
    return [f"{100 * scores[prefix + key]:.2f}" for key in ("p", "r", "f1")]
