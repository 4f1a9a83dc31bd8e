"""GANOverSampler as imbalanced-learn and scikit-learn expect a sampler to behave."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
import threadpoolctl
import torch
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import check_param_validation, estimator_checks_generator
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

from gan_fraud import GANOverSampler

CHECKS = list(estimator_checks_generator(GANOverSampler(sampling_strategy="auto", n_steps=3, random_state=0)))


@pytest.mark.parametrize(("sampler", "check"), CHECKS, ids=[check.func.__name__ for _, check in CHECKS])
def test_imbalanced_learn_checks(sampler, check):
    check(sampler)


def test_parameters_are_validated():
    check_param_validation("GANOverSampler", GANOverSampler())


def test_pipeline_cross_validation_and_grid_search(quick, numeric):
    pipeline = make_pipeline(quick(), LogisticRegression())
    assert cross_val_score(pipeline, *numeric, scoring="roc_auc", cv=3).mean() > 0.8
    grid = {"ganoversampler__multiplier": [0, 3]}
    search = GridSearchCV(pipeline, grid, scoring="recall", cv=3, n_jobs=2).fit(*numeric)
    assert search.best_params_ == {"ganoversampler__multiplier": 3}


def test_seed_decides_the_rows(quick, mixed):
    sampler = quick()
    first = sampler.fit_resample(*mixed)[0]
    assert_frame_equal(first, clone(sampler).fit_resample(*mixed)[0])
    assert not first.equals(quick(random_state=1).fit_resample(*mixed)[0])
    assert_frame_equal(pickle.loads(pickle.dumps(sampler)).sample(5), sampler.sample(5))
    assert not sampler.sample(5).equals(sampler.sample(5))


@pytest.mark.parametrize("seed", [None, 0])
def test_global_state_is_left_as_found(quick, numeric, seed):
    def state():
        pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
        numpy_state = pickle.dumps(np.random.get_state())  # noqa: NPY002
        return numpy_state, random.getstate(), torch.get_rng_state().tolist(), torch.get_num_threads(), pools

    before = state()
    quick("triplet", rejection="drs", random_state=seed).fit_resample(*numeric)
    assert state() == before and torch.is_grad_enabled()


@pytest.mark.parametrize(
    ("params", "added"),
    [({}, 60), ({"multiplier": 0}, 0), ({"multiplier": 0.25}, 15), ({"multiplier": 99}, 180),
     ({"sampling_strategy": 0.5}, 60), ({"sampling_strategy": {1: 100}, "multiplier": 3}, 40)],
)  # fmt: skip
def test_counts(quick, numeric, params, added):
    X, y = quick(**params).fit_resample(*numeric)
    assert (len(X), y.sum()) == (300 + added, 60 + added)


def test_each_rare_class_gets_its_own_rows(quick, rng):
    y = np.repeat(["ok", "stolen", "skimmed"], [200, 30, 20])
    X = rng.normal(size=(250, 2)) + 100 * (y == "stolen")[:, None] - 100 * (y == "skimmed")[:, None]
    sampler = quick()
    X_res, y_res = sampler.fit_resample(X, y)
    assert pd.Series(y_res).value_counts().to_dict() == {"ok": 200, "stolen": 60, "skimmed": 40}
    assert X_res[y_res == "stolen"].min() > 90 and X_res[y_res == "skimmed"].max() < -90
    assert sampler.sample(5).max() < -90 < 90 < sampler.sample(5, label="stolen").min()


def test_sample_weights_are_refused_or_extended(quick, numeric):
    X, y = numeric
    sampler, weights = quick(), np.where(y, 3.0, 1.0)
    with pytest.raises(ValueError, match="extend_weights"):
        sampler.fit_resample(X, y, sample_weight=weights)
    _, y_res = sampler.fit_resample(X, y)
    np.testing.assert_array_equal(sampler.extend_weights(weights), np.where(y_res, 3.0, 1.0))


def test_a_failed_fit_leaves_no_stale_model(quick, numeric):
    sampler = quick().fit(*numeric)
    with pytest.raises(ValueError, match="one class"):
        sampler.fit(numeric[0], np.zeros(300))
    with pytest.raises(NotFittedError):
        sampler.sample(1)


@pytest.mark.parametrize(("verbose", "shown"), [(True, True), (False, False), (None, False)])
def test_progress_bar(quick, numeric, capsys, verbose, shown):
    quick(verbose=verbose).fit(*numeric)
    assert ("Training" in capsys.readouterr().err) == shown
