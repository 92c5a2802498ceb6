import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_docrel.scoring import best_threshold, calibrate, fit_calibration, precision_table


def overconfident(seed, count=20_000):
    """Scores whose log odds are twice the true ones, plus 1; the true chances; and outcomes."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 2, count)
    chances = 1 / (1 + np.exp(-odds))
    return 1 / (1 + np.exp(-2 * odds - 1)), chances, rng.random(count) < chances, rng


@pytest.mark.parametrize("listed", [1.0, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_calibration_finds_the_true_chances(seed, listed):
    scores, chances, true, rng = overconfident(seed)
    curve = fit_calibration(scores, true & (rng.random(len(true)) < listed), listed)
    assert np.abs(scores - chances).mean() > 0.1
    assert np.abs(calibrate(scores, curve) - chances).mean() < 0.02


def test_scores_that_say_nothing_at_one_end_still_add_up_to_the_right_facts():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 10, 2000)
    scores, correct = 1 / (1 + np.exp(-odds)), rng.random(2000) < np.where(odds > 10, 0.2, 0.5)
    curve = fit_calibration(scores, correct, 1.0)
    assert calibrate(scores, curve).sum() == pytest.approx(correct.sum(), abs=2)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=30))
def test_calibration_keeps_the_order_on_any_data(candidates):
    scores, correct = map(np.array, zip(*sorted(candidates), strict=True))
    calibrated = calibrate(scores, fit_calibration(scores, correct, 1.0))
    assert (np.diff(calibrated) >= 0).all() and 0 <= calibrated[0] <= calibrated[-1] <= 1


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1, max_size=30))
def test_each_threshold_is_the_lowest_that_gives_its_precision(candidates):
    scores, correct = map(np.array, zip(*candidates, strict=True))
    table = dict(map(tuple, precision_table(scores / 8, correct, 1.0)))
    for target in np.arange(1, 101) / 100:
        enough = [
            s for s in scores if correct[scores >= s].sum() / (1 + (scores >= s).sum()) >= target
        ]
        assert (target in table) == bool(enough)
        if enough:
            lower = max(scores[scores < min(enough)], default=min(enough))
            assert table[target] == (min(enough) + lower) / 16


def test_gold_with_half_the_facts_gives_about_the_same_threshold():
    _, chances, true, rng = overconfident(0)
    listed = true & (rng.random(len(true)) < 0.5)
    whole = best_threshold(chances, true, true.sum())
    estimate = best_threshold(chances, listed, listed.sum(), listed_share=0.5)
    assert estimate.threshold == pytest.approx(whole.threshold, abs=0.1)
    assert estimate.f1 == pytest.approx(whole.f1, abs=0.02)
