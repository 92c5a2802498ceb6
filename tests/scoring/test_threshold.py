import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_docrel.scoring import best_threshold


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    candidates=st.lists(st.tuples(st.integers(0, 8), st.booleans()), max_size=15),
    unreachable=st.integers(0, 3),
)
def test_no_other_threshold_is_better(candidates, unreachable):
    scores = np.array([score / 8 for score, _ in candidates])
    correct = np.array([is_correct for _, is_correct in candidates], dtype=bool)
    gold = int(correct.sum()) + unreachable
    best = best_threshold(scores, correct, gold)
    if not correct.any():
        assert best is None
        return

    def f1(threshold):
        return 2 * correct[scores >= threshold].sum() / ((scores >= threshold).sum() + gold)

    assert best.f1 == pytest.approx(f1(best.threshold)) == max(map(f1, scores))
    assert best.p == correct[scores >= best.threshold].mean()


def test_the_threshold_lies_midway_and_the_highest_of_equals_wins():
    scores, correct = np.array([0.9, 0.7, 0.5, 0.3]), np.array([1, 0, 0, 1])
    assert best_threshold(scores, correct, 2).threshold == pytest.approx(0.8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_neighbouring_scores_are_still_separated(dtype):
    scores = np.array([0.5, np.nextafter(dtype(0.5), dtype(1))], dtype=dtype)
    best = best_threshold(scores, np.array([False, True]), 1)
    assert (scores >= best.threshold).tolist() == [False, True]
