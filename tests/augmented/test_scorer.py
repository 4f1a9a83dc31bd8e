"""The scorer: the same scores from any kind of rows, from a saved file and from ONNX."""

import io
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from gan_fraud import load
from gan_fraud.augmented import scorer as scorer_module
from gan_fraud.augmented.scorer import Scorer
from gan_fraud.augmented.trees import trees_of
from gan_fraud.boosters.fitting import Learner, Rows
from gan_fraud.boosters.thresholds import AlertRule
from gan_fraud.checks import Notice
from gan_fraud.datasets import payments
from gan_fraud.features.derived import DAY, Clock, Derived, Deviation, Elapsed, Lookup
from gan_fraud.features.table import Features

FIXTURES = Path(__file__).parents[1] / "fixtures" / "classifiers"
CALIBRATION = (0.8, 0.3)
N_TRAINING = 4000
SMALL = {"n_estimators": 25}


def log_loss_objective(y, margins):
    probabilities = expit(margins)
    return probabilities - y, probabilities * (1 - probabilities)


BOOSTERS = {
    "lightgbm": LGBMClassifier(**SMALL, min_data_per_group=5, cat_smooth=1),
    "xgboost": XGBClassifier(**SMALL, min_child_weight=0.1),
    "catboost": CatBoostClassifier(**SMALL, learning_rate=0.2),
}
UNUSUAL_BOOSTERS = {
    "lightgbm, zero as missing": LGBMClassifier(**SMALL, zero_as_missing=True),
    "lightgbm, own objective": LGBMClassifier(**SMALL, objective=log_loss_objective),
    "lightgbm, forest": LGBMClassifier(**SMALL, boosting_type="rf", subsample=0.5, subsample_freq=1),
    "lightgbm, stops early": LGBMClassifier(learning_rate=0.5, early_stopping_round=3),
    "lightgbm, no split": LGBMClassifier(**SMALL, min_child_samples=N_TRAINING),
    "xgboost, zero as missing": XGBClassifier(**SMALL, missing=0),
    "xgboost, dropout": XGBClassifier(n_estimators=10, booster="dart", rate_drop=0.3),
    "xgboost, stops early": XGBClassifier(learning_rate=0.9, early_stopping_rounds=3),
    "catboost, no categories": CatBoostClassifier(**SMALL, learning_rate=0.2),
    "catboost, no categories, gaps last": CatBoostClassifier(**SMALL, learning_rate=0.2, nan_mode="Max"),
}
OTHERS = {
    "linear": LogisticRegression(solver="liblinear"),
    "xgboost, two margins": XGBClassifier(n_estimators=2, objective="multi:softprob", num_class=2),
    "catboost, two margins": CatBoostClassifier(n_estimators=2, loss_function="MultiClass"),
}


@cache
def mixed_rows():
    """Payments with gaps, a flag, a second date and a name that boosters refuse."""
    X, y = payments(2 * N_TRAINING)
    rng = np.random.default_rng(0)
    X["opened"] = X.paid_at.dt.floor("D") - pd.to_timedelta(rng.integers(0, 900, len(X)) // (1 + 9 * y), "D")
    X["balance [€]"] = rng.normal(-30 * y, 50).astype("float32")
    X["abroad"] = X.country != "France"
    for name in ["amount", "channel", "opened"]:
        X[name] = X[name].mask(rng.random(len(X)) < 0.05)
    order = rng.permutation(len(X))
    return X.iloc[order], y.to_numpy()[order]


@pytest.fixture
def new_rows():
    """Rows that no model here was trained on, some with new categories or with gaps where training had none."""
    rows = mixed_rows()[0].iloc[N_TRAINING:].copy()
    rows.loc[rows.index[::7], "city"] = "Atlantis"
    rows.loc[rows.index[::9], "terminal_id"] = 99_999
    rows.loc[rows.index[::11], "balance [€]"] = np.nan
    return rows


def every_kind_of_derived(features, table, y, keep_categories):
    rates = pd.Series(y).groupby(table.terminal_id, observed=False).mean()
    usual = np.arcsinh(table.amount).groupby(table.city, observed=False).mean()
    added = [
        Lookup("terminal rate", "terminal_id", np.r_[rates, y.mean()]),
        Clock("hour", "paid_at", step=3600, period=24),
        Clock("weekday", "opened", step=DAY, period=7, offset=3 * DAY),
        Elapsed("age", "opened", "paid_at"),
        Deviation("unusual", "city", {"amount": 1.0, "balance [€]": -0.1}, np.r_[usual, np.nan]),
    ]
    return Derived(["terminal_id", "opened"] if keep_categories else list(features.levels), added)


@cache
def trained(name, fraud_label=1):
    """A scorer, and the fitted estimator inside it."""
    X, y = (part[:N_TRAINING] for part in mixed_rows())
    features = Features.fit(X)
    derived = every_kind_of_derived(features, features.transform(X), y, "no categories" not in name)
    table = derived.transform(features.transform(X))
    learner = Learner((BOOSTERS | UNUSUAL_BOOSTERS | OTHERS)[name], labels=(1 - fraud_label, fraud_label))
    fitted = learner.fit(table[:3000], y[:3000], stopping=Rows(table[3000:], y[3000:], None))
    model = trees_of(fitted, table) or fitted
    return Scorer(
        features, derived, model, np.array([0, 1]), fraud_label, CALIBRATION, AlertRule(threshold=0.1)
    ), fitted


def scorer_of(name, **changes):
    return replace(trained(name)[0], **changes)


def fraud_probabilities(model, rows):
    return model.predict_proba(rows)[:, 1]


@pytest.mark.parametrize("name", BOOSTERS | UNUSUAL_BOOSTERS | OTHERS)
def test_scores_are_the_estimators_own_once_calibrated(name, new_rows):
    scorer, fitted = trained(name)
    log_odds = fitted.log_odds(scorer.derived.transform(scorer.features.transform(new_rows)))
    assert_array_equal(fraud_probabilities(scorer, new_rows), expit(0.8 * log_odds + 0.3))


@pytest.mark.parametrize("name", [*BOOSTERS, "linear"])
def test_a_payment_gets_one_score_however_it_arrives(name, new_rows):
    scorer = scorer_of(name)
    rows = new_rows.head(120)
    expected = fraud_probabilities(scorer, rows)
    from_json = json.loads(rows.to_json(orient="records", date_format="iso"))
    tables = [
        rows.iloc[:, ::-1].assign(note="extra").drop(columns="payment_id"),
        pd.read_csv(io.StringIO(rows.to_csv(index=False))),
        pd.read_csv(io.StringIO(rows.to_csv(index=False)), dtype=str),
        rows.astype({"postcode": float, "customer_id": float}),
        rows.to_dict("records"),
        from_json,
    ]
    for table in tables:
        assert_allclose(fraud_probabilities(scorer, table), expected, rtol=1e-12)
        assert_allclose(fraud_probabilities(scorer, table[:9]), expected[:9], rtol=1e-9)
    for records in (rows.to_dict("records"), from_json):
        one_by_one = [fraud_probabilities(scorer, record)[0] for record in records[:40]]
        assert_allclose(one_by_one, expected[:40], rtol=1e-9)


def test_blocks_change_nothing(new_rows, monkeypatch):
    scorer = scorer_of("lightgbm")
    whole = scorer.score_rows(new_rows.head(500))
    monkeypatch.setattr(scorer_module, "BLOCK_CELLS", 300)
    pd.testing.assert_frame_equal(scorer.score_rows(new_rows.head(500)), whole)


def test_no_rows_and_missing_columns(new_rows):
    scorer = scorer_of("lightgbm")
    assert scorer.predict_proba(new_rows.head(0)).shape == (0, 2)
    assert scorer.score_rows(new_rows.head(0)).empty
    assert scorer.explain(new_rows.head(0)).empty
    incomplete = new_rows.drop(columns="amount")
    for rows in (incomplete, incomplete.iloc[0].to_dict()):
        with pytest.raises(ValueError, match="lack the column 'amount'"):
            scorer.predict(rows)


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_saved_model_scores_exactly_as_it_did(name, new_rows, tmp_path):
    scorer = scorer_of(name, rule=AlertRule("cost", 10.0, np.inf, "amount"))
    scorer.save(tmp_path / "fraud.model")
    for copy in (load(tmp_path / "fraud.model"), pickle.loads(pickle.dumps(scorer))):
        pd.testing.assert_frame_equal(copy.score_rows(new_rows), scorer.score_rows(new_rows), check_exact=True)


def test_loading_and_scoring_import_neither_torch_nor_other_boosters(new_rows, tmp_path):
    scorer_of("lightgbm").save(tmp_path / "fraud.model")
    script = (
        "import json, sys, gan_fraud\n"
        "gan_fraud.load(sys.argv[1]).score_rows(json.loads(sys.argv[2]))\n"
        "assert not {'torch', 'xgboost', 'catboost', 'onnx'} & set(sys.modules)"
    )
    records = new_rows.head(2).to_json(orient="records", date_format="iso")
    subprocess.run([sys.executable, "-c", script, tmp_path / "fraud.model", records], check=True)


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_file_of_format_2_gives_the_scores_that_it_gave(name):
    rows = pd.read_csv(FIXTURES / "rows.csv")
    expected = pd.read_csv(FIXTURES / f"{name}_scores.csv", keep_default_na=False)
    scores = load(FIXTURES / f"{name}.model").score_rows(rows)
    pd.testing.assert_frame_equal(scores, expected, check_dtype=False, rtol=1e-5)


@pytest.mark.parametrize("name", OTHERS)
def test_other_classifiers_are_refused_by_name(name, new_rows, tmp_path):
    scorer = scorer_of(name)
    kind = type(OTHERS[name]).__name__
    with pytest.raises(TypeError, match=f"{kind} cannot be saved"):
        scorer.save(tmp_path / "fraud.model")
    with pytest.raises(TypeError, match=f"{kind} cannot be exported"):
        scorer.to_onnx(tmp_path / "fraud.onnx")
    with pytest.raises(TypeError, match=f"{kind} cannot explain"):
        scorer.explain(new_rows)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fraud_label", [0, 1])
@pytest.mark.parametrize("name", BOOSTERS)
def test_shares_add_up_to_the_log_odds_of_fraud(name, fraud_label, new_rows):
    scorer, _ = trained(name, fraud_label)
    rows = new_rows.head(150)
    shares = scorer.explain(rows)
    assert shares.index.equals(rows.index)
    assert shares.columns.equals(rows.columns)
    assert not shares.payment_id.any()
    assert shares.amount.corr(rows.amount) > 0.3
    probabilities = expit(shares.sum(axis=1) + shares.attrs["baseline"])
    assert_allclose(probabilities, scorer.predict_proba(rows)[:, fraud_label], rtol=1e-4)


def test_reasons_name_the_users_columns_for_alerts_only(new_rows):
    scorer = scorer_of("lightgbm")
    scores = scorer.score_rows(new_rows)
    assert_array_equal(scores.alert, scorer.predict(new_rows))
    assert_array_equal(scores.reasons != "", scores.alert)
    reasons = scores.reasons[scores.alert].str.split("; ")
    assert reasons.str.len().max() == 3
    assert_array_equal(reasons.str[0], scorer.explain(new_rows[scores.alert]).idxmax(axis=1))
    assert "terminal_id" in set(reasons.explode())  # which the booster sees only through its fraud rate


def test_set_threshold_meets_a_budget_without_labels(new_rows):
    scorer = scorer_of("lightgbm")
    before = scorer.predict_proba(new_rows)
    assert scorer.set_threshold(new_rows, objective="alerts", target=0.05).predict(new_rows).mean() == 0.05
    assert scorer.alert_rate_ == 0.05
    assert scorer.set_threshold(new_rows.head(1000)).predict(new_rows.head(1000)).mean() == 0.05
    assert_array_equal(scorer.predict_proba(new_rows), before)


def test_set_threshold_checks_its_labels(new_rows):
    scorer = scorer_of("lightgbm")
    y = mixed_rows()[1][N_TRAINING:]
    for labels, message in [(None, "needs labelled rows"), (0 * y, "some frauds"), (2 * y, "label 2"), (y[1:], "rows")]:
        with pytest.raises(ValueError, match=message):
            scorer.set_threshold(new_rows, labels, "precision", 0.5)
    assert scorer.threshold_ == 0.1
    alerts = scorer.set_threshold(new_rows, y.astype(str), "precision", 0.5).predict(new_rows)
    assert 0.5 <= y[alerts == 1].mean() < 0.65


def test_no_review_costs_more_than_its_payment(new_rows):
    scorer = scorer_of("lightgbm").set_threshold(new_rows, objective="cost", target=10, amounts="amount")
    known = new_rows.dropna(subset="amount")
    worth_it = fraud_probabilities(scorer, known) * known.amount >= 10
    assert_array_equal(scorer.predict(known), worth_it)
    assert scorer.predict(known[worth_it].iloc[0].to_dict()) == [1]

    with pytest.warns(Notice, match="Pass them to `predict`"):
        scorer.set_threshold(known, amounts=known.amount + 5)
    assert not scorer.predict(known, amounts=np.full(len(known), 3)).any()
    assert_array_equal(scorer.predict(known), fraud_probabilities(scorer, known) >= scorer.threshold_)


def run_onnx(scorer, rows, path):
    scorer.to_onnx(path)
    session = onnxruntime.InferenceSession(path)
    feed = {}
    for given in session.get_inputs():
        column = rows[given.name]
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp("1970-01-01")).dt.total_seconds()
        is_text = given.type == "tensor(string)"
        feed[given.name] = (
            column.astype(object).fillna("").map(str).to_numpy(object) if is_text else column.to_numpy(float)
        )
    return session.run(None, feed)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", *UNUSUAL_BOOSTERS])
def test_onnx_gives_the_same_scores_and_alerts(name, new_rows, tmp_path):
    scorer = scorer_of(name)
    probabilities, alerts = run_onnx(scorer, new_rows.astype({"postcode": float}), tmp_path / "fraud.onnx")
    assert_allclose(probabilities, fraud_probabilities(scorer, new_rows), atol=1e-5)
    assert_array_equal(alerts, scorer.predict(new_rows))


def test_onnx_with_the_fraud_as_class_0_and_each_rows_own_amount(new_rows, tmp_path):
    scorer = replace(trained("xgboost", fraud_label=0)[0], rule=AlertRule("cost", 10.0, 0.1, "amount"))
    probabilities, alerts = run_onnx(scorer, new_rows, tmp_path / "fraud.onnx")
    assert_allclose(probabilities, scorer.predict_proba(new_rows)[:, 0], atol=1e-5)
    assert_array_equal(alerts, scorer.predict(new_rows) == 0)


def test_onnx_refuses_what_catboost_cannot_export(tmp_path):
    with pytest.raises(TypeError, match="CatBoost cannot export a model with categorical columns"):
        scorer_of("catboost").to_onnx(tmp_path / "fraud.onnx")
