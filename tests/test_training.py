"""The loop, the variants and rejection."""

import numpy as np
import pytest
import torch
from scipy.stats import kstest, norm

from gan_fraud import GANOverSampler
from gan_fraud.datasets import two_modes
from gan_fraud.game import make_variant, variant_names
from gan_fraud.game.rejection import DRS, MH
from gan_fraud.game.training import Settings


@pytest.mark.parametrize("variant", variant_names())
def test_defaults_recover_both_modes(check_both_modes, variant):
    X, y = two_modes()
    plain, held = (GANOverSampler(variant, rejection=rule, random_state=0).fit(X, y) for rule in (None, "drs"))
    for rows in (plain.sample(2000), held.sample(2000), held.set_params(rejection="mh").sample(2000)):
        check_both_modes(rows)


@pytest.mark.parametrize("variant", ["siamese", "triplet", "classifier"])
def test_auxiliary_gradient_reaches_the_generator(trained, variant):
    off, again, on = (trained(make_variant(variant, {"weight": w}))[0].generator.network[0] for w in (0, 0, 1))
    assert np.array_equal(off, again) and np.abs(on - off).max() > 1e-4


@pytest.mark.parametrize("variant", variant_names())
def test_a_stack_trains_each_member_as_if_alone(trained, variant):
    alone, stacked = trained(make_variant(variant), [1])[0], trained(make_variant(variant), [0, 1, 2])[1]
    for name, losses in alone.history.items():
        np.testing.assert_allclose(stacked.history[name], losses, atol=1e-3)


def test_training_improves_a_textbook_generator(numeric):
    X, y = numeric

    def error(n_steps):
        sampler = GANOverSampler(recipe="textbook", n_steps=n_steps, random_state=0).fit(X, y)
        return (sampler.sample(2000).describe() - X[y == 1].describe()).loc[["mean", "std"]].abs().max(axis=None)

    assert error(400) < 0.4 < error(0)


def test_length_follows_the_data():
    assert Settings().steps_for(40) < Settings().steps_for(400) < Settings().steps_for(100_000) <= 5000


def test_divergence_is_an_error(quick, numeric):
    with pytest.raises(FloatingPointError, match="learning rate"):
        quick(learning_rate=1e30).fit_resample(*numeric)


def test_rejection_is_bounded_when_almost_nothing_is_accepted(rng):
    def propose(n):
        calls.append(n)
        rows = rng.normal(size=(n, 1))
        return rows, 500 * rows[:, 0]

    calls = []
    rows, rate = DRS().draw(propose, 1000, np.zeros(1), rng)
    assert len(rows) == 1000 and rate == pytest.approx(0.05, abs=0.01) and sum(calls) < 40_000
    rows, rate = MH().draw(propose, 1000, np.array([1e9]), rng)  # no chain can leave its real row
    assert len(rows) == 1000 and rate == 0 and rows.mean() > 1.5


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_named(quick, numeric):
    with pytest.raises(ValueError, match="'cuda' is not available"):
        quick(device="cuda").fit(*numeric)


def test_rejection_spends_few_proposals_and_keeps_the_target(rng):
    proposed = []

    def propose(n):
        proposed.append(n)
        x = rng.normal(size=n)
        return x[:, None], 0.8 * x - 0.32  # the target is N(0.8, 1)

    def cost(rule, n=50_000):
        proposed.clear()
        rows, _ = rule.draw(propose, n, 0.8 * rng.normal(0.8, 1, 5000) - 0.32, rng)
        assert len(rows) == n and kstest(rows[:, 0], norm(0.8, 1).cdf).statistic < 0.02
        return sum(proposed) / n

    assert cost(DRS()) < cost(DRS(tolerance=0)) / 2
    assert cost(MH()) < MH().steps / 2
