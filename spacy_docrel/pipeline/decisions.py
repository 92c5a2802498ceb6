"""Which of a model's outputs are facts: the schema's limits, calibration and the threshold."""

import math
import traceback
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from spacy.language import Language

from ..annotation import Entity, Relation
from ..errors import DocRelError
from ..ml import NO_CANDIDATE, Loss, PairScores, Sieve
from ..scoring import UNCALIBRATED, calibrate
from .decoding import decode
from .labels import Inventory

# Nearly all candidates have a raw score under this, and tuning need not hold them.
LEAST_TUNED = 0.005
_RAW_SCORES = 1 / (1 + np.exp(np.arange(-8, 16, 1 / 16)))
UNTUNED = {"tuned_threshold": 0.5, "calibration": UNCALIBRATED, "precision_thresholds": []}


class Decider:
    """Keeps what is tuned on dev in the component's `cfg`, and the user's settings apart."""

    def __init__(self, cfg: dict[str, Any], inventory: Inventory, loss: Loss) -> None:
        cfg.update(UNTUNED)
        self._cfg, self.inventory, self.loss = cfg, inventory, loss
        self.fixed_threshold: float | None = None
        self.target_precision: float | None = None

    def threshold(self) -> float:
        if self.fixed_threshold is not None:
            return self.fixed_threshold
        table = self._cfg["precision_thresholds"]
        if self.target_precision is None:
            return self._cfg["tuned_threshold"]
        for precision, threshold in table:
            if precision >= self.target_precision:
                return threshold
        if inside_evaluate():
            # Training goes on, and may yet reach it.
            return 1.0
        reason = (
            f"The best on its dev data was {table[-1][0]}. Ask for less"
            if table
            else "None was measured on dev data. Train it with `spacy train`"
        )
        raise DocRelError(
            f"The model cannot promise a precision of {self.target_precision}. {reason}, or set "
            "a threshold."
        )

    def relations(
        self, scores: PairScores, entities: Sequence[Entity], raw: np.ndarray
    ) -> tuple[Relation, ...]:
        """The facts whose `raw` scores reach the threshold once they are calibrated."""
        rows, columns = np.nonzero(raw >= self._least_score())
        calibrated = calibrate(raw[rows, columns], self._cfg["calibration"])
        kept = calibrated >= self.threshold()
        facts = zip(*(array[kept].tolist() for array in (rows, columns, calibrated)), strict=True)
        return decode(scores, facts, entities, self.inventory.labels)

    def sieve(self, entities: Sequence[Entity], *, tuning: bool) -> Sieve | None:
        """Passes the pairs for which a label that their types allow may reach the threshold."""
        least, reverses = self._least_score(), self.inventory.schema.reverses
        # Where logits bear on other facts' scores, those must not change with the threshold.
        if tuning or self.loss.labels_compete or reverses:
            least = min(least, LEAST_TUNED)
        if not (least and entities):
            return None
        roles = self.inventory.roles(entities)
        if reverses:
            roles |= [label in reverses for label in self.inventory.labels]
        return partial(_may_be_facts, roles, math.log(least / (1 - least)))

    def _least_score(self) -> float:
        return _just_too_low(self.threshold(), *self._cfg["calibration"])

    def raw_scores(self, scores: PairScores, entities: Sequence[Entity]) -> np.ndarray:
        """(P, R) uncalibrated. A fact and its reverse share a score, and a symmetric one is one."""
        if not len(scores.logits):
            return np.zeros(scores.logits.shape)
        labels, schema = self.inventory.labels, self.inventory.schema
        paired = [
            (labels.index(label), labels.index(reverse))
            for label, reverse in schema.reverses.items()
            if label in labels and reverse in labels
        ]
        columns, partners = np.array(paired, dtype=np.int64).reshape(-1, 2).T
        mirror = np.ix_(scores.features.reverse_rows(), partners)
        heads, tails = scores.features.pairs.T
        as_head, as_tail = self.inventory.roles(entities)
        allowed = as_head[heads] & as_tail[tails]
        here, there = allowed[:, columns], allowed[mirror]
        allowed[:, columns] = np.where(columns == partners, here | there, here & there)

        # Before the loss reads them, so that where labels compete, a forbidden one cannot win.
        logits = np.where(allowed, scores.logits, -np.inf)
        logits[:, columns] = (logits[:, columns] + logits[mirror]) / 2
        raw = self.loss.probabilities(replace(scores, logits=logits))
        raw[:, columns] = np.maximum(raw[:, columns], raw[mirror])
        for column in columns[columns == partners]:
            ranks = [schema.rank(labels[column], entity) for entity in entities]
            places = np.argsort(sorted(range(len(ranks)), key=ranks.__getitem__))
            allowed[:, column] &= places[heads] < places[tails]
        return np.where(allowed, raw, NO_CANDIDATE)


@lru_cache(maxsize=8)
def _just_too_low(threshold: float, *curve: float) -> float:
    """A raw score that does not quite reach the threshold."""
    return float(_RAW_SCORES[calibrate(_RAW_SCORES, list(curve)) < threshold].max(initial=0))


def _may_be_facts(
    roles: np.ndarray, least_logit: float, pairs: np.ndarray, logits: np.ndarray
) -> np.ndarray:
    allowed = roles[0, pairs[:, 0]] & roles[1, pairs[:, 1]]
    return (allowed & (logits >= least_logit)).any(1)


def checked_share(name: str, value: float | None) -> float | None:
    if value is not None and not 0 <= float(value) <= 1:
        raise DocRelError(f"The {name} must be from 0 to 1, or null, not {value}.")
    return None if value is None else float(value)


def inside_evaluate() -> bool:
    """Whether `nlp.evaluate` is running, which spaCy tells a component in no other way.

    It runs the pipeline on bare text, and one without a `ner` must still be able to train.
    """
    return any(
        frame.f_code is Language.evaluate.__code__ for frame, _ in traceback.walk_stack(None)
    )
