"""Thresholds, on simulated scores whose true probabilities are known."""

import numpy as np
import pytest
from scipy.special import expit

from gan_fraud.boosters.thresholds import AlertRule, best_threshold
from gan_fraud.checks import Notice


def simulated(n_rows, seed):
    """Calibrated probabilities, and labels drawn from them: about 3% frauds."""
    rng = np.random.default_rng(seed)
    probabilities = expit(rng.normal(-10, 5, n_rows))
    return probabilities, (rng.random(n_rows) < probabilities).astype(int)


@pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
def test_a_precision_floor_holds_on_new_rows():
    new, _ = simulated(200_000, seed=1000)
    thresholds = [AlertRule("precision", 0.8).tuned(*simulated(3000, seed)).threshold for seed in range(100)]
    precisions = np.array([new[new >= threshold].mean() for threshold in thresholds if threshold < 1])
    assert len(precisions) >= 90
    assert (precisions >= 0.8).mean() >= 0.85
    assert precisions.mean() < 0.9


def test_a_floor_that_is_out_of_reach_is_reported():
    probabilities, y = simulated(3000, seed=0)
    with pytest.warns(Notice, match="precision of at least 0.5 is out of reach"):
        rule = AlertRule("precision", 0.5).tuned(probabilities, np.roll(y, 1))
    assert not rule.alerts(np.array([1.0])).any()
    assert "out of reach" in str(rule)


def test_equal_scores_are_never_parted():
    scores = np.repeat([0.9, 0.5, 0.1], [2, 10, 88])
    assert (scores >= best_threshold(np.zeros(100), scores, "alerts", 0.05)).sum() == 2


def test_a_budget_of_whole_rows_is_spent_to_the_last():
    scores = np.arange(100.0)
    assert (scores >= best_threshold(np.zeros(100), scores, "alerts", 0.29)).sum() == 29  # 0.29 * 100 < 29 in floats


@pytest.mark.parametrize(("objective", "target"), [("f1", None), ("alerts", 0.02), ("cost", 0.2)])
def test_counts_mean_repeated_rows(objective, target):
    probabilities, y = simulated(2000, seed=0)
    counts = np.where(y, 1, 5)
    repeated = AlertRule(objective, target).tuned(probabilities.repeat(counts), y.repeat(counts))
    assert AlertRule(objective, target).tuned(probabilities, y, counts=counts) == repeated


def test_each_rows_own_amount_costs_less_than_any_one_threshold():
    probabilities, y = simulated(50_000, seed=0)
    amounts = np.random.default_rng(1).lognormal(3, 1.5, len(y))
    rule = AlertRule("cost", 10, amount="amount").tuned(probabilities, y, amounts)

    def cost(alerts):
        return 10 * alerts.sum() + amounts[(y == 1) & ~alerts].sum()

    by_amount = rule.alerts(probabilities, amounts)
    assert cost(by_amount) < 0.9 * cost(probabilities >= rule.threshold)
    assert amounts[by_amount].min() >= 10


@pytest.mark.parametrize(("objective", "target"), [("alerts", None), ("alerts", 5), ("cost", -1), ("cost", np.nan)])
def test_a_target_must_suit_its_objective(objective, target):
    with pytest.raises(ValueError, match="needs a target"):
        best_threshold(np.array([0, 1]), np.array([0.1, 0.9]), objective, target)
