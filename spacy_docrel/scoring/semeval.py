"""The official score of SemEval-2010 task 8.

A fact has the bare label and holds the direction in its arguments: "Cause-Effect(e2,e1)" is
Cause-Effect from head e2 to tail e1. So a reversed fact is a wrong prediction of its label and a
missed one, which is how the official scorer counts it.
"""

from collections.abc import Mapping
from statistics import fmean

from .counts import Counts

_NO_RELATION = "Other"
_LABELS = {
    "Cause-Effect",
    "Component-Whole",
    "Content-Container",
    "Entity-Destination",
    "Entity-Origin",
    "Instrument-Agency",
    "Member-Collection",
    "Message-Topic",
    "Product-Producer",
}


def semeval_macro(per_label: Mapping[str, Counts]) -> tuple[float, ...] | None:
    """Mean P, R and F1 over the gold's labels; None unless those are SemEval's."""
    scored = {
        label: counts
        for label, counts in per_label.items()
        if counts.gold and label != _NO_RELATION
    }
    if not scored or not scored.keys() <= _LABELS:
        return None
    return tuple(map(fmean, zip(*(counts.prf for counts in scored.values()), strict=True)))
