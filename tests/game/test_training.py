"""The training loop, for every variant and both recipes."""

import numpy as np
import pytest
import torch

from gan_fraud import GANOverSampler
from gan_fraud.datasets import overlapping, two_modes
from gan_fraud.game import make_variant, variant_names
from gan_fraud.game.networks import evaluate
from gan_fraud.game.settings import Settings
from gan_fraud.game.training import Examples, Start, train


def shifted_start(seed=0):
    """Starting rows that are 0.5 too low in the first column, which alone may move."""
    rng = np.random.default_rng(seed)
    real = rng.normal(0, 0.3, (300, 2)).astype("float32")
    rows = rng.normal([-0.5, 0], 0.3, (1000, 2)).astype("float32")
    movable = np.tile([True, False], (1000, 1))
    return Examples(real, real - 3, [], rng, Start(rows, movable))


@pytest.mark.parametrize("name", variant_names())
def test_every_variant_corrects_a_poor_start(name):
    variant = make_variant(name)
    examples = shifted_start()
    [trained] = train(variant, [examples], Settings(n_steps=80))
    rows = examples.start.rows
    conditions = variant.condition(trained.groups.nearest(rows), examples.legitimate[np.arange(1000) % 300])
    moves = evaluate(trained.generator, np.hstack([rows, conditions]))
    assert moves[:, 0].mean() == pytest.approx(0.45, abs=0.25)
    assert np.abs(moves[:, 1]).mean() < 0.2


def test_a_checkpoint_is_the_generator_at_that_step():
    settings = Settings(n_steps=20, recipe="textbook")
    [stopped] = train(make_variant("wgan_gp"), [shifted_start()], Settings(n_steps=8, recipe="textbook"))
    [continued] = train(make_variant("wgan_gp"), [shifted_start()], settings, checkpoints=[8])
    assert list(continued.generators) == [8, 20]
    np.testing.assert_array_equal(continued.generators[8][0], stopped.generator[0])
    assert not np.array_equal(continued.generator[0], stopped.generator[0])


def test_a_stack_trains_each_member_as_if_alone():
    settings = Settings(n_steps=8, precision="float32")
    [alone] = train(make_variant("cwgan_kmeans"), [shifted_start(1)], settings)
    stack = train(make_variant("cwgan_kmeans"), [shifted_start(seed) for seed in range(3)], settings)
    np.testing.assert_allclose(stack[1].history["critic"], alone.history["critic"], atol=1e-3)


def test_training_finds_both_modes_from_noise(check_both_modes):
    def rows(n_steps):
        sampler = GANOverSampler("cwgan_kmeans", recipe="textbook", n_steps=n_steps, random_state=0)
        return sampler.fit(*two_modes()).sample(2000)

    check_both_modes(rows(500))
    with pytest.raises(AssertionError):
        check_both_modes(rows(0))


@pytest.mark.parametrize("variant", variant_names())
def test_training_keeps_both_modes_of_the_start(check_both_modes, variant):
    sampler = GANOverSampler(variant, n_steps=60, random_state=0).fit(*two_modes())
    assert sampler.n_steps_ == len(sampler.history_) == 60
    check_both_modes(sampler.sample(2000))


def rows_by_weight(variant, weights):
    samplers = [GANOverSampler(variant, variant_params={"weight": w}, n_steps=150, random_state=0) for w in weights]
    return [sampler.fit(*overlapping()).sample(2000) for sampler in samplers]


@pytest.mark.parametrize("variant", ["triplet", "classifier"])
def test_an_auxiliary_loss_moves_rows_away_from_legitimate_ones(variant):
    without, weighted = rows_by_weight(variant, [0, 5])
    assert weighted.x1.mean() > without.x1.mean() + 0.15


def test_the_siamese_loss_moves_rows():
    without, weighted = rows_by_weight("siamese", [0, 5])
    assert (weighted - without).abs().mean(axis=None) > 0.05


def test_length_follows_the_data():
    assert Settings().steps_for(40) < Settings().steps_for(4000) < Settings().steps_for(100_000) <= 5000


def test_divergence_is_an_error(quick, numeric):
    with pytest.raises(FloatingPointError, match="learning rate"):
        quick(learning_rate=1e30).fit_resample(*numeric)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_named(quick, numeric):
    with pytest.raises(ValueError, match="'cuda' is not available"):
        quick(device="cuda").fit(*numeric)
