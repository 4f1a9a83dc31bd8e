"""AugmentedClassifier, as its users call it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score, brier_score_loss, precision_score, roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from gan_fraud import AugmentedClassifier, load
from gan_fraud.augmented import trials
from gan_fraud.augmented.teacher import Teacher
from gan_fraud.boosters import booster
from gan_fraud.checks import Notice
from gan_fraud.datasets import payments, tilted

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
SMALL = {"n_estimators": 30, "learning_rate": 0.2}


@pytest.fixture
def brief_teachers(monkeypatch):
    """For tests of what the teacher's quality does not bear on."""
    monkeypatch.setattr(trials, "Teacher", lambda rows, rng, effort=1.0: Teacher(rows, rng, 0.1))
    monkeypatch.setattr("gan_fraud.augmented.teacher.MIN_NETWORK_STEPS", 0)
    monkeypatch.setattr(trials, "ADDED_ROWS", (1000, 1000))


def serial(estimator=None, **params):
    return AugmentedClassifier(estimator, **{"n_jobs": 1, "random_state": 0, "verbose": False} | params)


def plain(estimator, **params):
    """With no teacher, for what does not depend on one."""
    return serial(estimator, augment=False, **params)


def claims(n_rows, seed=0):
    """About 8% frauds, likelier with a larger `amount` and in every third `shop`, which is an integer."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"amount": rng.normal(size=n_rows), "shop": rng.integers(30, size=n_rows)})
    X["noise"] = rng.normal(size=n_rows)
    log_odds = -5.5 + 2 * X.amount + 3 * (X.shop % 3 == 0)
    return X, (rng.random(n_rows) < expit(log_odds)).to_numpy(int)


def fraud_probabilities(model, X):
    return model.predict_proba(X)[:, list(model.classes_).index(model.positive_class_)]


def expected_failures(_):
    reason = "repeated rows are copies that share a fold, so the folds differ from those of weighted rows"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@parametrize_with_checks([plain(LogisticRegression(), cv=2)], expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_lifts_a_booster_is_calibrated_and_deploys_as_plain_numbers():
    model = serial(booster("lightgbm")).fit(*tilted(2000))
    X, y = tilted(40_000, seed=1)
    before = booster("lightgbm").set_params(n_jobs=1).fit(*tilted(2000)).predict_proba(X)[:, 1]
    after = fraud_probabilities(model, X)
    assert average_precision_score(y, after) > average_precision_score(y, before) + 0.03
    assert brier_score_loss(y, after) < brier_score_loss(y, before)
    assert after.mean() == pytest.approx(y.mean(), rel=0.3)
    validated = model.search_.average_precision
    assert validated["soft labels"] > validated["nothing"]
    assert model.validation_["average_precision"] == validated["soft labels"]
    assert model.validation_["plain_average_precision"] == validated["nothing"]

    raw = model.estimator_.predict_proba(X)[:, 1]
    slope, intercept = model.calibration_
    assert_allclose(expit(slope * logit(raw) + intercept), after)
    assert_array_equal(raw >= model.raw_threshold_, model.predict(X))


def test_the_default_goes_from_a_log_to_a_saved_model(brief_teachers, tmp_path):
    X, y = payments(6000)
    with pytest.warns(Notice, match="time order, by 'paid_at'"):
        model = serial(objective="alerts", target=0.05).fit(X[:4500], y[:4500].map({1: "bad", 0: "good"}))
    new = X[4500:]
    assert model.validation_["split"] == "time-ordered"
    assert set(model.predict(new)) == {"bad", "good"}
    assert roc_auc_score(y[4500:], fraud_probabilities(model, new)) > 0.6  # terminals tampered with later are unknown

    importances = model.feature_importances_
    assert importances.index.equals(X.columns)
    assert importances.sum() == pytest.approx(1)
    assert importances.amount > importances.postcode
    assert importances.payment_id == 0

    model.save(tmp_path / "fraud.model")
    loaded = load(tmp_path / "fraud.model")
    assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
    assert_array_equal(loaded.predict(new), model.predict(new))
    assert loaded.feature_importances_.equals(importances)

    inputs = pickle.loads(pickle.dumps(model.inputs_))
    raw = model.estimator_.predict_proba(inputs.transform(new))[:, 1]
    assert_array_equal(raw >= model.raw_threshold_, model.predict(new) == "bad")


@pytest.mark.parametrize("estimator", ["xgboost", "catboost", RandomForestClassifier(10), RidgeClassifier()], ids=str)
def test_columns_of_every_dtype_with_any_classifier(mixed, estimator, brief_teachers):
    X, y = mixed
    X = X.rename(columns={"cents": "amount [€], net"}).assign(reference=[f"tx{i}" for i in range(300)])
    model = serial(estimator, cv=2).fit(X, y.map({1: "bad", 0: "good"}))
    probabilities = fraud_probabilities(model, X.assign(str="never seen"))
    assert roc_auc_score(y, probabilities) > 0.7
    assert_allclose(fraud_probabilities(model, X.iloc[3].to_dict()), fraud_probabilities(model, X)[3], rtol=1e-9)


@pytest.mark.parametrize("restart", [None, 1000], ids=["running", "restarting"])
def test_a_row_counter_in_a_table_sorted_by_label_is_left_out(restart):
    X, y = claims(3000)
    order = np.argsort(y, kind="stable")
    counter = np.arange(3000) % (restart or 3000)
    with pytest.warns(Notice, match="identifiers: 'row'"):
        model = plain(LGBMClassifier(**SMALL)).fit(X.iloc[order].assign(row=counter), y[order])
    new, _ = claims(3000, seed=1)
    assert 0.03 < model.predict(new.assign(row=3000 + counter)).mean() < 0.15


def test_rows_logged_twice_do_not_flatter_the_precision():
    X, y = claims(3000)
    twice = pd.concat([X, X]).assign(log_id=np.random.default_rng(0).permutation(6000))
    memoriser = LGBMClassifier(n_estimators=40, learning_rate=0.3, num_leaves=128, min_child_samples=2)
    model = plain(memoriser, objective="precision", target=0.4).fit(twice, np.r_[y, y])
    new, new_y = claims(20_000, seed=1)
    assert precision_score(new_y, model.predict(new)) > 0.4
    on_new_rows = average_precision_score(new_y, fraud_probabilities(model, new))
    assert model.validation_["average_precision"] == pytest.approx(on_new_rows, abs=0.1)


def test_values_decide_what_a_column_is():
    X, y = claims(3000)
    X = X.assign(login_num=np.random.default_rng(0).poisson(2 + 6 * y))
    assert plain(LGBMClassifier(**SMALL)).fit(X, y).feature_importances_.idxmax() == "login_num"


def test_a_few_categorical_columns_are_not_copies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(list("abcd"), 6000) for name in ("channel", "device")})
    risky = (X.channel == "a") & (X.device == "b")
    y = rng.random(6000) < np.where(risky, 0.5, 0.01)
    model = plain(LGBMClassifier(**SMALL)).fit(X, y)
    assert fraud_probabilities(model, X[risky]).mean() == pytest.approx(0.5, abs=0.06)


def test_pos_label_makes_the_commoner_class_the_fraud():
    X, y = claims(1000)
    model = plain(LogisticRegression(), pos_label="yes", objective="alerts", target=0.1)
    model.fit(X, np.where(y, "no", "yes"))
    assert model.positive_class_ == "yes"
    assert (model.predict(X) == "yes").mean() == pytest.approx(0.1, abs=0.03)


def test_catboost_keeps_its_cat_features_also_when_cloned(brief_teachers):
    model = clone(serial(CatBoostClassifier(**SMALL, cat_features=["shop"]), cv=2)).fit(*claims(1500))
    assert model.estimator_.get_cat_feature_indices() == [1]


def log_loss_objective(y, margins, weights):
    probabilities = expit(margins)
    weights = 1 if weights is None else weights
    return weights * (probabilities - y), weights * probabilities * (1 - probabilities)


ENCODER = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["shop"]), (StandardScaler(), ["amount"]))
ESTIMATORS = {
    "class weights by text label": LGBMClassifier(**SMALL, class_weight={"fraud": 5, "ok": 1}),
    "categories by position": HistGradientBoostingClassifier(max_iter=30, categorical_features=[2]),
    "early stopping": XGBClassifier(n_estimators=500, learning_rate=0.5, early_stopping_rounds=3),
    "own objective": LGBMClassifier(**SMALL, objective=log_loss_objective),
    "pipeline": make_pipeline(ENCODER, LogisticRegression()),
    "voting": VotingClassifier([("a", LGBMClassifier(**SMALL)), ("b", LogisticRegression())], voting="soft"),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators_work_as_they_are_beside_an_identifier_with_a_fraud_that_sorts_first(name, brief_teachers):
    X, y = claims(800)
    X.insert(0, "claim_id", [f"C{i}" for i in range(800)])
    model = serial(ESTIMATORS[name], cv=2).fit(X, np.where(y, "fraud", "ok"))
    new, new_y = claims(5000, seed=1)
    probabilities = fraud_probabilities(model, new)
    assert roc_auc_score(new_y, probabilities) > 0.85
    assert probabilities.mean() == pytest.approx(new_y.mean(), rel=0.35)


@pytest.mark.parametrize(
    ("estimator", "labels"),
    [
        (LGBMClassifier(**SMALL, monotone_constraints=[0, -1, 0, 0]), ["ok", "fraud"]),  # class 1 is "ok"
        (XGBClassifier(**SMALL, monotone_constraints={"amount": 1}), [0, 1]),
    ],
    ids=["by position, reversed", "by name"],
)
def test_monotone_constraints_hold_in_the_saved_model(estimator, labels, brief_teachers, tmp_path):
    X, y = claims(800)
    X.insert(0, "claim_id", [f"C{i}" for i in range(800)])
    serial(estimator, cv=2).fit(X, np.array(labels)[y]).save(tmp_path / "fraud.model")
    rising = pd.DataFrame({"amount": np.linspace(-3, 3, 200), "shop": 3, "noise": 0.0})
    probabilities = fraud_probabilities(load(tmp_path / "fraud.model"), rising)
    assert (np.diff(probabilities) >= 0).all()
    assert probabilities[-1] > probabilities[0] + 0.3


def test_rows_of_weight_zero_teach_nothing():
    X, y = claims(4000)
    ignored = np.arange(4000) < 2000
    wrong = np.where(ignored, X.amount < -1.3, y)
    model = plain(LogisticRegression()).fit(X, wrong, sample_weight=np.where(ignored, 0, 1))
    assert roc_auc_score(y, fraud_probabilities(model, X)) > 0.9
    assert model.validation_["rows"] == 2000


def test_weights_that_undo_sampling_or_balance_the_classes_leave_the_budget_right():
    X, y = claims(20_000)
    new, new_y = claims(20_000, seed=1)
    kept = (y == 1) | (np.arange(20_000) % 5 == 0)
    for rows, weights in [(kept, np.where(y, 1, 5)), (slice(5000), compute_sample_weight("balanced", y))]:
        model = plain(LogisticRegression(), objective="alerts", target=0.05)
        model.fit(X[rows], y[rows], sample_weight=weights[rows])
        assert model.predict(new).mean() == pytest.approx(0.05, rel=0.15)
        assert fraud_probabilities(model, new).mean() == pytest.approx(new_y.mean(), rel=0.15)


def test_a_budget_holds_when_the_fold_models_spread_their_scores_otherwise():
    X, y = claims(6000)
    new, _ = claims(30_000, seed=1)
    shrunk = LogisticRegression(C=0.001)  # the fewer its rows, the closer its scores lie together
    model = plain(shrunk, objective="alerts", target=0.05).fit(X, y, time=np.arange(6000))
    assert model.predict(new).mean() == pytest.approx(0.05, rel=0.15)


def test_a_budget_is_spent_when_the_folds_students_cling_to_their_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(34_000, 8))
    y = rng.random(len(X)) < expit(X.sum(axis=1) / 3 - 3.3)  # a weak signal, so that most of a fit is memory
    model = serial(objective="alerts", target=0.05).fit(X[:4000], y[:4000])
    assert model.n_added_ > 0
    assert model.predict(X[4000:]).mean() == pytest.approx(0.05, rel=0.2)


def test_a_budget_is_spent_when_the_tampered_terminals_have_been_mended(brief_teachers):
    X, y = payments()
    past = X.paid_at < "2024-04-16"
    assert y[~past].mean() < y[past].mean() / 2
    model = serial(objective="alerts", target=0.03).fit(X[past], y[past])
    assert model.predict(X[~past]).mean() == pytest.approx(0.03, rel=0.4)


@pytest.mark.parametrize("by_name", [True, False])
def test_the_cost_objective_reads_each_new_rows_amount(by_name):
    X, y = claims(3000)
    X["value"] = np.random.default_rng(1).lognormal(3, 1.5, 3000)
    model = plain(LogisticRegression(), objective="cost", target=10).fit(X, y, amounts="value" if by_name else X.value)
    assert not model.predict(X.assign(value=3)).any()
    assert_array_equal(model.predict(X.assign(value=1000)), fraud_probabilities(model, X.assign(value=1000)) >= 0.01)


def test_the_threshold_can_be_set_by_hand_or_on_recent_rows():
    X, y = claims(2000)
    model = plain(LogisticRegression()).fit(X[:1000], y[:1000])
    assert model.set_threshold(X[1000:], objective="alerts", target=0.2).predict(X[1000:]).mean() == 0.2
    model.threshold_ = 0.9
    assert_array_equal(model.predict(X), fraud_probabilities(model, X) >= 0.9)


@pytest.mark.parametrize("cv", [None, GroupKFold(3)], ids=str)
def test_other_ways_to_give_folds(cv):
    X, y = claims(1000)
    order = np.argsort(y, kind="stable")
    model = plain(LogisticRegression(), cv=cv).fit(X.iloc[order], y[order], groups=cv and "shop")
    assert model.validation_["frauds"] == y.sum()


def test_too_few_frauds_still_give_a_model_and_a_budget():
    X, _ = claims(1000)
    y = X.amount >= X.amount.nlargest(4).min()
    with pytest.warns(Notice, match="4 frauds are too few"):
        model = serial(LogisticRegression(), objective="alerts", target=0.05).fit(X, y)
    assert model.predict(X).mean() == 0.05
    assert model.validation_ == {}


def test_bad_arguments(numeric):
    X, y = numeric
    with pytest.raises(TypeError, match="no sample_weight"):
        serial(KNeighborsClassifier()).fit(X, y)
    with pytest.raises(ValueError, match="needs a target"):
        serial(objective="precision").fit(X, y)
    with pytest.raises(ValueError, match="Did you mean 'amount'"):
        serial().fit(X, y, amounts="amuont")
    with pytest.raises(ValueError, match="zero for every row of one class"):
        serial().fit(X, y, sample_weight=1 - y)
