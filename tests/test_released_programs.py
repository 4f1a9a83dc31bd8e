"""Programs that follow the README and the guides of version 0.1.0 still run, here on smaller tables."""

import inspect
import pickle
from dataclasses import dataclass
from importlib import import_module

import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
from imblearn.pipeline import Pipeline
from sklearn.model_selection import GridSearchCV

import gan_fraud
from gan_fraud import AugmentedClassifier, GANOverSampler, compare, load_creditcard, read_table
from gan_fraud.cli import main
from gan_fraud.datasets import overlapping, tilted
from gan_fraud.drawings import plot_boundary_shift
from gan_fraud.game import Auxiliary, Variant
from gan_fraud.variants.wgan_gp import WGANGP

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")

IMPORTS = {
    "checks": "MIN_ROWS MIN_ROWS_REJECTION MAX_COLUMNS MAX_ENCODED MAX_CATEGORIES MAX_ROWS MAX_CELLS Notice",
    "boosters": "booster",
    "comparison": "Comparison",
    "datasets": "overlapping tilted tutorial_data",
    "style": "BLUE GREY VERMILION panels",
}
# Each call's parameters: those before the star in order, and the rest by name.
SIGNATURES = {
    "GANOverSampler": "variant * rejection multiplier sampling_strategy variant_params rejection_params holdout "
    "column_kinds n_steps n_critic batch_size learning_rate generator_layers critic_layers recipe precision device "
    "random_state verbose",
    "GANOverSampler.fit": "self X y *",
    "GANOverSampler.resample": "self X y *",
    "GANOverSampler.sample": "self n random_state * label legitimate",
    "GANOverSampler.extend_weights": "self sample_weight *",
    "GANOverSampler.save": "self path *",
    "load": "path *",
    "AugmentedClassifier": "estimator * objective target cv time_budget column_kinds n_jobs scheduler random_state "
    "verbose",
    "AugmentedClassifier.fit": "self X y groups amounts *",
    "compare": "X y methods classifiers * n_splits test_size validation_size time gap groups cv amount alert_cost fpr "
    "k column_kinds preprocess random_state n_jobs scheduler cache_dir verbose",
    "sweep": "X y sampler multipliers classifiers *",
    "fidelity": "train held_out generated column_kinds random_state *",
    "read_table": "path target * sep decimal dayfirst encoding",
    "load_creditcard": "full *",
    "paper_pipeline": "paper variant *",
    "paper_sampler": "paper variant *",
}


@pytest.mark.parametrize("module", IMPORTS)
def test_imports(module):
    assert set(IMPORTS[module].split()) <= set(dir(import_module(f"gan_fraud.{module}")))


@pytest.mark.parametrize("name", SIGNATURES)
def test_parameters(name):
    owner, _, method = name.partition(".")
    call = getattr(gan_fraud, owner)
    parameters = list(inspect.signature(getattr(call, method) if method else call).parameters)
    ordered, named = (part.split() for part in SIGNATURES[name].split("*"))
    assert parameters[: len(ordered)] == ordered
    assert set(named) <= set(parameters)


def test_the_readme(tmp_path):
    X, y = (part[::8] for part in load_creditcard())
    _, y_res = GANOverSampler(random_state=0).fit_resample(X, y)
    assert y_res.sum() == 2 * y.sum()

    result = compare(X, y, ["smote", "wgan_gp"], ["lightgbm"], n_splits=2, n_jobs=1)
    assert "wgan_gp" in str(result) and result.verdict() and result.plot().axes
    assert result.summary().loc[("lightgbm", "smote"), ["difference", "low", "high", "verdict"]].notna().all()
    assert result.save(tmp_path) == tmp_path / "report.html"


def test_the_deploying_guide():
    X, y = tilted(2000)
    model = AugmentedClassifier("lightgbm", objective="alerts", target=0.02, n_jobs=1, random_state=0, verbose=False)
    model.fit(X, y)
    trees = model.estimator_.booster_.model_to_string()
    slope, intercept = model.calibration_

    payments, _ = tilted(5000, seed=1)
    log_odds = lightgbm.Booster(model_str=trees).predict(payments, raw_score=True)
    alerts = 1 / (1 + np.exp(-(slope * log_odds + intercept))) >= model.threshold_
    assert alerts.any() and (alerts == model.predict(payments)).all()

    inputs = pickle.loads(pickle.dumps(model.inputs_))
    assert ((model.estimator_.predict_proba(inputs.transform(payments))[:, 1] >= model.raw_threshold_) == alerts).all()
    assert model.plot_search().axes


def test_the_guide_to_adding_a_variant():
    @dataclass
    class Hinge(WGANGP):
        weight: float = 1.0

        def loss(self, fake, real, legitimate):
            return ((1 - fake).relu() + (1 + legitimate).relu())[..., 0]

        def auxiliary(self):
            return Auxiliary(self.loss, self.weight, layers=(30, 1))

    X, y = overlapping()
    samplers = {w: GANOverSampler(Hinge, variant_params={"weight": w}, random_state=0, verbose=False) for w in (0, 2)}
    rows = {f"weight {w}": sampler.fit(X, y).sample(1000) for w, sampler in samplers.items()}
    assert rows["weight 2"].x1.mean() > rows["weight 0"].x1.mean()
    assert plot_boundary_shift(X, y, rows).axes


def test_a_variant_that_overrides_the_adversarial_loss_and_the_condition():
    @dataclass
    class LeastSquares(Variant):
        def critic_gradient(self, critic, real, fake, mix, width):
            outputs = critic.forward(torch.cat([real, fake], 1))
            errors = outputs[-1].float() - torch.cat([torch.ones_like(mix), torch.zeros_like(mix)], 1)
            critic.set_gradient(outputs, critic.backward(outputs, 2 * errors / errors.shape[1]))
            return lambda: {"critic": errors.square().mean((1, 2))}

        def generator_loss(self, scores):
            return (scores - 1).square().mean((1, 2)), 2 * (scores - 1) / scores.shape[1]

        def groups(self, real, rng):
            return (real[:, 1] > 0).astype(int)

        def condition(self, groups, legitimate):
            return np.eye(2, dtype=np.float32)[groups]

    sampler = GANOverSampler(LeastSquares, recipe="textbook", n_steps=500, learning_rate=3e-4, random_state=0)
    assert sampler.fit(*overlapping()).sample(1000).x1.mean() == pytest.approx(2, abs=0.4)


def test_the_pipeline_guide():
    booster = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    pipeline = Pipeline([("sample", GANOverSampler(n_steps=10, random_state=0)), ("boost", booster)])
    search = GridSearchCV(pipeline, {"sample__multiplier": [0, 4]}, scoring="average_precision", cv=2, refit=False)
    assert search.fit(*overlapping()).cv_results_["mean_test_score"].min() > 0.5


def test_the_guide_to_your_own_csv(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    n = 1500
    claims = pd.DataFrame(
        {
            "claim_id": [f"{i:07}" for i in range(n)],
            "filed": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, n), unit="D"),
            "channel": rng.choice(["web", "phone", "agent", None], n),
            "amount": rng.lognormal(6, 1, n).round(2),
        }
    )
    claims["fraud"] = np.where(np.log(claims.amount) + rng.normal(size=n) > 7.8, "yes", "no")
    claims.to_csv("claims.csv", sep=";", decimal=",", index=False)

    X = read_table("claims.csv", target="fraud")
    y = X.pop("fraud")
    GANOverSampler(random_state=0, verbose=False).fit(X, y).save("fraud.gan")
    assert gan_fraud.load("fraud.gan").sample(4).dtypes.equals(X.dtypes)
    methods = ["smote", "adasyn", "wgan_gp"]
    assert compare(X, y, methods, ["lightgbm"], time="filed", gap="7D", n_splits=3, n_jobs=1, verbose=False).verdict()

    options = "--time filed --gap 7D --amount amount --alert-cost 5 --drop channel --kinds amount=number --jobs 1"
    main(f"compare claims.csv --target fraud --out out --methods ros --classifiers lightgbm {options}".split())
    main(["augment", "claims.csv", "--target", "fraud", "--out", "more.csv"])
    assert (tmp_path / "out" / "report.html").exists()
    assert read_table("more.csv").synthetic.sum() == (y == "yes").sum()
