"""Training on a GPU. These skip where there is none."""

import os
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone

from gan_fraud import GANOverSampler
from gan_fraud.datasets import two_modes
from gan_fraud.game import make_variant, variant_names
from gan_fraud.game.settings import Settings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


# Adam turns a gradient that is only rounding into a full step, so at the default rate a mixed stack soon drifts apart.
@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [
        ({}, {"atol": 1e-2}),
        ({"learning_rate": 1e-4}, {"atol": 1e-3, "rtol": 1e-3}),
        ({"learning_rate": 1e-4, "seeds": [0, 1, 2], "blocks": [2, 7]}, {"atol": 1e-3, "rtol": 1e-3}),
    ],
    ids=["default rate", "numbers", "mixed stack"],
)
@pytest.mark.parametrize("variant", variant_names())
def test_the_gpu_matches_the_cpu(trained, variant, settings, tolerance):
    stacks = (trained(make_variant(variant), n_steps=12, device=device, **settings) for device in ("cpu", "cuda"))
    for cpu, gpu in zip(*stacks):
        for name, losses in cpu.history.items():
            np.testing.assert_allclose(gpu.history[name], losses, **tolerance)


@pytest.mark.parametrize("variant", variant_names())
def test_the_graph_matches_ordinary_steps_exactly(trained, variant, monkeypatch):
    settings = {"seeds": [0, 1, 2], "blocks": [2, 7], "n_steps": 150, "device": "cuda"}
    replayed = trained(make_variant(variant), **settings)
    monkeypatch.setattr("gan_fraud.game.training._Replay", lambda step, device: step)
    for ours, plain in zip(replayed, trained(make_variant(variant), **settings)):
        np.testing.assert_equal(ours.history, plain.history)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("variant", variant_names())
def test_a_whole_fit_keeps_both_modes(check_both_modes, variant, precision):
    rows = GANOverSampler(variant, device="cuda", precision=precision, random_state=0).fit(*two_modes()).sample(2000)
    check_both_modes(rows)


@pytest.mark.parametrize("variant", variant_names())
def test_the_graph_matches_ordinary_steps_from_a_start_of_trees(quick, mixed, variant, monkeypatch):
    replayed = quick(variant, device="cuda", n_steps=100).fit(*mixed)
    monkeypatch.setattr("gan_fraud.game.training._Replay", lambda step, device: step)
    pd.testing.assert_frame_equal(replayed.history_, quick(variant, device="cuda", n_steps=100).fit(*mixed).history_)


def test_the_default_mends_smooth_dependence(rng):
    parts = rng.normal(size=(1200, 4))
    X = np.column_stack([parts, parts.sum(axis=1) + rng.normal(0, 0.2, 1200)])

    def misfit(n_steps):
        sampler = GANOverSampler(n_steps=n_steps, device="cuda", random_state=0).fit(X, np.arange(1200) < 300)
        rows = sampler.sample(2000)
        return (rows[:, 4] - rows[:, :4].sum(axis=1)).std()

    assert misfit(None) < 0.8 * misfit(0)


def test_the_same_seed_gives_the_same_weights(trained):
    first, second = (trained(make_variant("wgan_gp"), blocks=[3, 50, 200], n_steps=200, device="cuda") for _ in "12")
    assert all(map(np.array_equal, first[0].generator, second[0].generator))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_fits_side_by_side_match_a_fit_alone(quick, mixed, backend):
    sampler = quick("classifier", device="cuda", n_steps=100)
    alone = clone(sampler).fit(*mixed).sample(200)
    for fitted in joblib.Parallel(4, backend)(joblib.delayed(clone(sampler).fit)(*mixed) for _ in range(12)):
        pd.testing.assert_frame_equal(fitted.sample(200), alone)


def test_a_model_loads_without_a_gpu(quick, mixed, tmp_path):
    sampler = quick(device="cuda", rejection="drs", critic="neural").fit(*mixed)
    sampler.save(tmp_path / "model")
    code = "import gan_fraud, sys; gan_fraud.load(sys.argv[1]).sample(50, 0).to_pickle(sys.argv[2])"
    command = [sys.executable, "-c", code, tmp_path / "model", tmp_path / "rows"]
    subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)
    pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / "rows"), sampler.sample(50, 0))


def test_repeated_fits_hold_no_more_memory(quick, numeric):
    def held(fits):
        for _ in range(fits):
            quick(device="cuda").fit(*numeric)
        return torch.cuda.memory_reserved()

    assert held(2) + 2**24 >= held(40)


def test_a_fit_leaves_the_random_state_alone(quick, numeric):
    before = torch.cuda.get_rng_state()
    quick(device="cuda").fit(*numeric)
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_auto_takes_the_gpu_for_long_fits_only():
    assert Settings().hardware(400, 30, 1)[0] == "cpu"
    assert Settings(n_steps=5000, critic_layers=(512, 256, 128)).hardware(400, 30, 1)[0] == "cuda"


def test_a_card_that_is_not_there_is_named(quick, numeric):
    with pytest.raises(ValueError, match="'cuda:99' is not available"):
        quick(device="cuda:99").fit(*numeric)
