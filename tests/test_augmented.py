"""AugmentedClassifier."""

import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score, brier_score_loss, precision_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from gan_fraud import AugmentedClassifier
from gan_fraud.augmented import search
from gan_fraud.augmented.distillation import Recipe, make_lesson
from gan_fraud.augmented.teacher import MEMBERS, USUAL_WEIGHTS
from gan_fraud.boosters import booster
from gan_fraud.datasets import tilted

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
SERIAL = {"n_jobs": 1, "random_state": 0}


@pytest.fixture
def lessons(monkeypatch):
    """Makes lessons brief, and lists the rows that each was made from."""
    seen = []

    def brief(table, y, seed, effort=1.0, unseen=None):
        seen.append(table)
        return make_lesson(table, y, seed, 0.03, unseen)

    monkeypatch.setattr(search, "make_lesson", brief)
    return seen


@parametrize_with_checks([AugmentedClassifier(LogisticRegression(), cv=2, **SERIAL)])
def test_scikit_learn_checks(estimator, check, lessons):
    check(estimator)


@pytest.fixture(scope="module")
def fitted():
    return AugmentedClassifier(booster("lightgbm"), random_state=0).fit(*tilted(2000, seed=0))


def test_it_lifts_a_booster_and_is_calibrated(fitted):
    X, y = tilted(40_000, seed=1)
    plain, p = booster("lightgbm").fit(*tilted(2000, seed=0)).predict_proba(X)[:, 1], fitted.predict_proba(X)[:, 1]
    assert average_precision_score(y, p) > average_precision_score(y, plain) + 0.03
    assert brier_score_loss(y, p) < brier_score_loss(y, plain) and p.mean() == pytest.approx(y.mean(), rel=0.3)


def test_it_deploys_as_a_booster_and_plain_numbers(fitted, tmp_path):
    X, _ = tilted(500, seed=2)
    raw, (slope, intercept) = fitted.estimator_.predict_proba(X)[:, 1], fitted.calibration_
    np.testing.assert_allclose(expit(slope * logit(raw) + intercept), fitted.predict_proba(X)[:, 1])
    np.testing.assert_array_equal(raw >= fitted.raw_threshold_, fitted.predict(X))
    (tmp_path / "model").write_bytes(pickle.dumps((fitted.estimator_, fitted.inputs_, X)))
    script = "import pickle, sys; m, i, X = pickle.load(open('model', 'rb')); m.predict(i.transform(X)); "
    subprocess.run([sys.executable, "-c", script + "assert 'torch' not in sys.modules"], cwd=tmp_path, check=True)


def test_a_refit_helps_a_small_booster_and_spares_a_reweighted_one():
    (X, y), (X_test, y_test) = tilted(3000), tilted(20_000, seed=1)
    lesson = make_lesson(X, y.to_numpy(), 0, 0.3)

    def gain(**params):
        model = booster("lightgbm").set_params(**params)
        once, twice = (Recipe(refit=refit).fit(model, X, y.to_numpy(), lesson) for refit in (False, True))
        return np.subtract(*(average_precision_score(y_test, fit.probability(X_test)) for fit in (twice, once)))

    assert gain(n_estimators=10) > 0.02
    assert gain(scale_pos_weight=30) >= 0


def test_the_final_teacher_listens_to_the_members_that_validate_well(rng):
    X = pd.DataFrame(rng.normal(size=(4000, 10)))
    y = (np.floor(4 * X[0]) % 8 == 0).to_numpy(int)  # stripes, which only trees can follow
    data = search.Curriculum(X, y, [(np.arange(2000), np.arange(2000, 4000))], seed=0)
    data.prepare([None, 0], joblib.Parallel(1))
    weights = dict(zip(MEMBERS, data.final().weights))
    assert weights["networks"] < 0.7 * USUAL_WEIGHTS[0] and sum(weights.values()) == pytest.approx(1)
    np.testing.assert_array_equal(data.lessons[0].weights, USUAL_WEIGHTS)


def test_it_adds_nothing_when_the_teacher_is_worse(lessons, rng):
    X = rng.normal(size=(3000, 30))
    y = X @ rng.normal(size=30) > 8  # exactly the model's own form
    model = AugmentedClassifier(LogisticRegression(C=100), **SERIAL).fit(X, y)
    assert not model.recipe_.needs_lesson


@pytest.mark.parametrize(
    "estimator", ["xgboost", "lightgbm", "catboost", RandomForestClassifier(10), RidgeClassifier()], ids=str
)
def test_mixed_tables_with_any_classifier(mixed, lessons, estimator):
    X, y = mixed
    X = X.rename(columns={"cents": "amount [€], net"}).assign(reference=[f"tx{i}" for i in range(300)])
    model = AugmentedClassifier(estimator, cv=2, **SERIAL).fit(X, y.map({1: "bad", 0: "good"}))
    assert len(model.search_) == len(search.CANDIDATES) and model.positive_class_ == "bad"
    p = model.predict_proba(X.assign(str="never seen"))
    assert p[y == 1, 0].mean() > p[y == 0, 0].mean() and set(model.predict(X)) == {"bad", "good"}


def test_validation_rows_are_unseen_by_teachers_and_generators(lessons):
    X, y = tilted(3000)
    cv = TimeSeriesSplit(3, gap=100)
    AugmentedClassifier(LogisticRegression(), cv=cv, **SERIAL).fit(X, y)
    assert [table.index.tolist() for table in lessons[1:]] == [train.tolist() for train, _ in cv.split(X)]
    lessons.clear()
    AugmentedClassifier(LogisticRegression(), **SERIAL).fit(pd.concat([X, X]), pd.concat([y, y]))
    assert all(table.duplicated().mean() == 0.5 for table in lessons)
    lessons.clear()
    AugmentedClassifier(LogisticRegression(), **SERIAL).fit(X, y, groups=X.index // 10)
    assert all((table.groupby(table.index // 10).size() == 10).all() for table in lessons)


def test_a_tiny_budget_skips_the_search(lessons):
    model = AugmentedClassifier(LogisticRegression(), time_budget=0.01, **SERIAL).fit(*tilted())
    assert model.search_.index.tolist() == ["nothing"] and not lessons


def test_thresholds_meet_their_objectives(lessons):
    (X, y), (X_test, y_test) = tilted(20_000), tilted(40_000, seed=1)

    def alerts(objective, target, **extra):
        model = AugmentedClassifier(LogisticRegression(), objective=objective, target=target, **SERIAL)
        return model.fit(X, y, **extra).predict(X_test)

    assert precision_score(y_test, alerts("precision", 0.9)) == pytest.approx(0.9, abs=0.05)
    assert alerts("alerts", 0.1).mean() == pytest.approx(0.1, abs=0.01)
    assert (
        alerts("cost", 1, amounts=np.full(20_000, 100)).sum() > 2 * alerts("cost", 1, amounts=np.full(20_000, 2)).sum()
    )


def test_bad_arguments(numeric):
    with pytest.raises(TypeError, match="no sample_weight"):
        AugmentedClassifier(KNeighborsClassifier()).fit(*numeric)
    with pytest.raises(ValueError, match="needs a target"):
        AugmentedClassifier(objective="precision").fit(*numeric)
