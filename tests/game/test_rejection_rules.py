"""DRS and MH, on normal distributions whose density ratio is known."""

import numpy as np
import pytest
from scipy.stats import kstest, norm

from gan_fraud.game.rejection import DRS, MH, Calibration


class Shifted:
    """Proposes from N(0, 1), with the exact log ratios for a target of N(mean, 1)."""

    def __init__(self, mean):
        self.mean = mean
        self.rng = np.random.default_rng(0)
        self.n_proposed = 0

    def log_ratio(self, values):
        return self.mean * values - self.mean**2 / 2

    def propose(self, n):
        self.n_proposed += n
        values = self.rng.normal(size=n)
        return values, self.log_ratio(values)

    def draw(self, rule, n):
        starts = self.log_ratio(self.rng.normal(self.mean, 1, 5000))
        return rule.draw(self.propose, n, starts, self.rng)

    def error(self, rows):
        """The largest error in the share of rows below any value. With one crossing, that is the total variation."""
        return kstest(rows, norm(self.mean).cdf).statistic


@pytest.mark.parametrize(("rule", "most_proposals"), [(DRS(), 10), (MH(), 16)])
def test_a_near_target_is_recovered_with_few_proposals(rule, most_proposals):
    problem = Shifted(0.8)
    result = problem.draw(rule, 50_000)
    assert len(result.rows) == 50_000
    assert problem.error(result.rows) < 0.02
    assert result.bias <= 0.01
    assert problem.n_proposed < most_proposals * 50_000


def test_the_lower_ceiling_saves_most_proposals():
    assert Shifted(0.8).draw(DRS(), 20_000).rate > 2 * Shifted(0.8).draw(DRS(tolerance=0), 20_000).rate


@pytest.mark.parametrize("rule", [DRS(), MH()])
def test_a_far_target_is_nearly_reached(rule):
    assert Shifted(2).draw(rule, 5000).rows.mean() > 1.75


@pytest.mark.parametrize("floor", [0.01, 0.05, 0.3])
def test_drs_reports_the_bias_of_its_floor(floor):
    problem = Shifted(2)
    result = problem.draw(DRS(floor=floor), 10_000)
    assert result.bias == pytest.approx(problem.error(result.rows), abs=0.04)
    assert result.bias > 0.03


@pytest.mark.parametrize("steps", [4, 32, 128])
def test_mh_reports_a_bound_on_the_bias_of_its_cap(steps):
    problem = Shifted(2)
    result = problem.draw(MH(steps), 10_000)
    assert result.bias / 3 < problem.error(result.rows) < result.bias + 0.01


def test_a_chosen_percentile_is_not_reported_as_bias():
    result = Shifted(0.8).draw(DRS(percentile=80), 5000)
    assert abs(result.rows.mean() - 0.8) > 0.1
    assert result.bias == 0


def test_drs_is_bounded_when_almost_nothing_would_be_accepted():
    problem = Shifted(500)
    result = problem.draw(DRS(), 1000)
    assert len(result.rows) == 1000
    assert problem.n_proposed < 120 * 1000
    assert 0.9 < result.bias <= 1


def test_a_chain_that_never_moves_returns_a_generated_row():
    problem = Shifted(500)
    result = problem.draw(MH(), 1000)
    assert (result.rate, result.bias) == (0, 1)
    assert problem.n_proposed == 2 * MH().steps * 1000
    assert 2 < result.rows.mean() < 3  # the best of its proposals, and nowhere near a real row


@pytest.mark.parametrize(
    ("rule", "options"), [(DRS, {"floor": 0}), (DRS, {"percentile": 101}), (DRS, {"tolerance": 1}), (MH, {"steps": 0})]
)
def test_options_out_of_range_are_refused(rule, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rule(**options)


def test_calibration_drops_a_slope_that_chance_could_explain():
    fake = norm.ppf(np.linspace(0.001, 0.999, 4000))
    real = norm(0.2).ppf(np.linspace(0.02, 0.98, 30))
    assert Calibration.fit(real, fake).slope == 0
    assert Calibration.fit(real, fake, shrink=False).slope == pytest.approx(0.2, abs=0.05)
