"""What AugmentedClassifier learns: from the teacher, from entities, and never from its validation rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import TimeSeriesSplit

from gan_fraud import AugmentedClassifier
from gan_fraud.augmented import learning, trials
from gan_fraud.augmented.distillation import Distillation, DistillationSet, soften
from gan_fraud.augmented.learning import final_set, useful_jobs
from gan_fraud.augmented.search import fraud_precisions
from gan_fraud.augmented.teacher import WEIGHTS_FOR_NUMBERS, Teacher
from gan_fraud.boosters import booster
from gan_fraud.boosters.fitting import Learner, Rows, fit_classifier
from gan_fraud.datasets import tilted
from gan_fraud.features import Features
from gan_fraud.runtime import job_budget

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
QUICK = {"n_estimators": 40, "learning_rate": 0.2}


def serial(estimator=None, **params):
    return AugmentedClassifier(estimator, n_jobs=1, random_state=0, verbose=False, **params)


def quick(**params):
    return booster("lightgbm").set_params(**QUICK | params)


def score(model, X, y):
    return average_precision_score(y, model.predict_proba(X)[:, 1])


@pytest.fixture
def taught(monkeypatch):
    """Makes teachers brief and pools small, and lists the rows that each teacher saw."""
    seen = []

    def brief_teacher(rows, rng, effort=1.0):
        seen.append(rows.table)
        return Teacher(rows, rng, 0.1)

    monkeypatch.setattr(trials, "Teacher", brief_teacher)
    monkeypatch.setattr("gan_fraud.augmented.teacher.MIN_NETWORK_STEPS", 0)
    monkeypatch.setattr(trials, "ADDED_ROWS", (1000, 1000))
    return seen


@pytest.fixture(scope="module")
def distillation_set():
    X, y = tilted(3000)
    rows = Rows(X, y.to_numpy())
    rng = np.random.default_rng(0)
    return DistillationSet.make(Teacher(rows, rng, 0.3), rows, 3000, rng, n_spare=6000)


def test_the_default_student_beats_a_plain_booster_and_the_best_member_is_heard():
    X, y = tilted(2000)
    test = tilted(20_000, seed=1)
    teachers = {}
    model = serial().fit(X, y, teachers=teachers)
    assert model.n_added_ > 0
    assert score(model, *test) > score(booster("lightgbm").fit(X, y), *test) + 0.1
    assert final_set(*teachers.values()).member_weights[0] > WEIGHTS_FOR_NUMBERS[0] + 0.1  # the networks'


def test_more_cores_are_used_for_a_large_table_or_when_asked():
    assert useful_jobs(None, 99, min_values=100) == 1
    assert useful_jobs(None, 100, min_values=100) == job_budget(None)
    assert useful_jobs(3, 99, min_values=100) == 3
    assert useful_jobs(1, 100, min_values=100) == 1


@pytest.mark.parametrize("augment", [True, False])
def test_a_small_table_is_fitted_on_one_thread_by_default(taught, monkeypatch, augment):
    threads = set()
    configured = Learner._configured
    monkeypatch.setattr(Learner, "_configured", lambda *given: threads.add(given[-1]) or configured(*given))
    monkeypatch.setattr(learning, "job_budget", lambda n_jobs: 4)
    serial(quick(), augment=augment).set_params(n_jobs=None).fit(*tilted(600))
    assert threads == {1}


def test_workers_give_the_model_that_one_process_does():
    X, y = tilted(600)
    alone = serial(quick(), cv=2).fit(X, y)
    with_workers = serial(quick(), cv=2).set_params(n_jobs=2).fit(X, y)
    assert alone.n_added_ > 0
    assert_array_equal(with_workers.predict_proba(X), alone.predict_proba(X))


def test_twicing_helps_a_small_booster(distillation_set):
    X, y = tilted(20_000, seed=1)
    student = Learner(booster("lightgbm").set_params(n_estimators=10))
    once, twice = (Distillation(twicing=twicing).fit(student, distillation_set) for twicing in (False, True))
    assert average_precision_score(y, twice.log_odds(X)) > average_precision_score(y, once.log_odds(X)) + 0.02


def test_twicing_leaves_the_labels_of_real_rows_alone(distillation_set, monkeypatch):
    labels = []
    fit = Learner.fit
    monkeypatch.setattr(Learner, "fit", lambda self, X, y, *rest: labels.append(y) or fit(self, X, y, *rest))
    Distillation(steered_share=0).fit(Learner(quick()), distillation_set)
    n_real = len(distillation_set.real.y)
    first, second = labels
    assert_array_equal(first[:n_real], second[:n_real])
    assert (first[n_real:] != second[n_real:]).mean() > 0.9


def test_steering_mends_the_students_worst_disagreements(distillation_set):
    data = distillation_set
    targets = soften(data.pool_log_odds @ data.member_weights, 2)

    def worst_errors(steered_share):
        student = Distillation(steered_share=steered_share, twicing=False).fit(Learner(quick()), data)
        return np.quantile(np.abs(student.probability(data.pool) - targets), 0.99)

    assert worst_errors(0.5) < 0.95 * worst_errors(0)


def test_a_monotone_constraint_binds_the_student_whatever_the_teacher_says(distillation_set):
    rows = tilted(1)[0].loc[[0] * 50].assign(x1=np.linspace(-3, 3, 50))
    for direction in (1, -1):
        student = Learner(quick(monotone_constraints=[direction] + [0] * 7))
        steps = np.diff(Distillation().fit(student, distillation_set).log_odds(rows))
        assert (direction * steps >= 0).all()


def test_a_class_weight_still_raises_the_students_odds(distillation_set):
    X, _ = tilted(2000, seed=1)
    data = replace(distillation_set, n_rows=500)
    even, weighted = (Distillation().fit(Learner(quick(scale_pos_weight=weight)), data) for weight in (1, 5))
    assert np.mean(weighted.log_odds(X) - even.log_odds(X)) == pytest.approx(np.log(5), abs=0.4)


def test_sample_weights_decide_which_frauds_the_student_learns(taught, rng):
    X = pd.DataFrame(rng.normal(size=(3000, 3)), columns=["a", "b", "c"])
    y = (rng.random(3000) < 0.5 * (X.a.abs() > 1.5)).to_numpy(int)
    sides = pd.DataFrame({"a": [-2.0, 2.0], "b": 0.0, "c": 0.0})
    for sign, favoured in ((-1, 0), (1, 1)):
        weights = np.where((y == 1) & (sign * X.a < 0), 0.02, 1)
        teachers = {}
        serial(quick()).fit(X, y, sample_weight=weights, teachers=teachers)
        student = Distillation().fit(Learner(quick()), final_set(*teachers.values()))
        log_odds = student.log_odds(sides)
        assert log_odds[favoured] > log_odds[1 - favoured] + 0.7


def test_rows_of_no_weight_reach_no_teacher(taught):
    X, y = tilted(2000)
    serial(quick(), cv=2).fit(X, y, sample_weight=X.index % 2)
    assert taught and all((table.index % 2 == 1).all() for table in taught)


def test_validation_rows_are_unseen_by_teachers(taught):
    X, y = tilted(3000)
    cv = TimeSeriesSplit(3, gap=100)
    serial(LogisticRegression(), cv=cv).fit(X, y)
    assert [table.index.tolist() for table in taught[1:]] == [train.tolist() for train, _ in cv.split(X)]

    taught.clear()
    serial(LogisticRegression(), cv=2).fit(pd.concat([X, X]), pd.concat([y, y]))
    assert [table.duplicated().mean() for table in taught] == [0.5] * 3


def test_teachers_are_shared_only_between_fits_of_the_same_rows(taught):
    X, y = tilted(1500)
    teachers = {}
    serial(LogisticRegression(), cv=2).fit(X, y, teachers=teachers)
    shared = serial(quick(), cv=2).fit(X, y, teachers=teachers)
    assert len(taught) == 3
    assert_array_equal(shared.predict_proba(X), serial(quick(), cv=2).fit(X, y).predict_proba(X))

    taught.clear()
    serial(quick(), cv=2).fit(X, y.to_numpy()[::-1], teachers=teachers)
    assert len(taught) == 3


def test_unlabelled_rows_join_the_pool_and_the_likely_frauds_among_them_are_favoured(taught):
    X, y = tilted(2000)
    unlabelled, hidden_labels = tilted(20_000, seed=1)
    teachers = {}
    serial(quick(), cv=2).fit(X, y, unlabelled=unlabelled, teachers=teachers)
    data = final_set(*teachers.values())
    added = unlabelled.x1.isin(data.pool.x1[: data.n_rows])
    assert added.sum() > 500
    assert hidden_labels[added].mean() > 3 * hidden_labels.mean()


def test_it_adds_nothing_when_the_teacher_is_worse(taught, rng):
    X = rng.normal(size=(3000, 30))
    y = X @ rng.normal(size=30) > 8  # exactly the model's own form
    assert serial(LogisticRegression(C=100)).fit(X, y).n_added_ == 0


def test_a_plain_model_of_a_huge_table_trains_on_fewer_rows_and_keeps_its_scale(taught, monkeypatch, rng):
    monkeypatch.setattr(learning, "MAX_FINAL_ROWS", 1000)
    X = rng.normal(size=(6000, 30))
    y = X @ rng.normal(size=30) > 8
    thinned, whole = (serial(LogisticRegression(C=100), cv=2, augment=on).fit(X, y) for on in (True, False))
    assert thinned.n_added_ == 0
    assert not np.array_equal(thinned.estimator_.coef_, whole.estimator_.coef_)
    assert thinned.estimator_.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.2)


def test_a_tiny_budget_skips_the_teacher(taught):
    model = serial(LogisticRegression(), time_budget=0.01).fit(*tilted())
    assert model.search_.index.tolist() == ["nothing"]
    assert not taught


def test_a_generous_budget_changes_nothing(taught):
    X, y = tilted(1500)
    limited, free = (serial(quick(), time_budget=seconds).fit(X, y) for seconds in (1e6, None))
    assert_array_equal(limited.predict_proba(X), free.predict_proba(X))


@pytest.mark.parametrize("in_time_order", [False, True])
def test_random_labels_score_at_chance_with_entities_present(taught, rng, in_time_order):
    sizes = {"customer": 1500, "terminal": 100}
    X = pd.DataFrame({name: rng.integers(size, size=8000).astype(str) for name, size in sizes.items()}).radd("id ")
    X["amount"] = rng.lognormal(size=8000)
    y = rng.binomial(1, 0.1, 8000)
    model = serial(quick()).fit(X[:4000], y[:4000], time=np.arange(4000) if in_time_order else False)
    assert len(model.search_) == 3
    assert model.search_.average_precision.between(0.08, 0.13).all()
    probabilities = model.predict_proba(X[4000:])[:, 1]
    assert roc_auc_score(y[4000:], probabilities) == pytest.approx(0.5, abs=0.05)  # 3 standard errors
    assert probabilities.max() < 0.25


def terminal_log(rng, n_rows=16_000):
    """Payments in time order. Some terminals are compromised for a while, and some customers' amounts are inflated."""
    day = np.sort(rng.uniform(0, 20, n_rows))
    customer = rng.integers(500, size=n_rows)
    terminal = rng.integers(1000, size=n_rows)
    breached_on = np.where(rng.random(1000) < 0.04, rng.uniform(-10, 20, 1000), np.inf)[terminal]
    inflated = rng.random(n_rows) < 0.01
    amount = rng.uniform(5, 100, 500)[customer] * rng.lognormal(0, 0.25, n_rows) * np.where(inflated, 4, 1)
    X = pd.DataFrame({"CUSTOMER_ID": customer, "TERMINAL_ID": terminal, "amount": amount})
    return X, (inflated | (breached_on < day)).astype(int), day


@pytest.mark.parametrize("estimator", [None, "xgboost"])
def test_a_log_of_terminals_beats_lightgbm_with_categories(taught, rng, estimator):
    X, y, day = terminal_log(rng)
    past = day < 15
    model = serial(estimator).fit(X[past], y[past], time=day[past])
    features = Features.fit(X[past])
    plain = fit_classifier(booster("lightgbm"), features.transform(X[past]), y[past])
    plain_score = average_precision_score(y[~past], plain.log_odds(features.transform(X[~past])))
    assert score(model, X[~past], y[~past]) > plain_score + 0.03


def test_a_table_of_one_entity_and_nothing_else(taught, rng):
    seller = rng.integers(100, size=3000)
    y = rng.random(3000) < expit(-4 + 4 * (seller < 10))
    X = pd.DataFrame({"seller": [f"seller {number}" for number in seller]})
    assert roc_auc_score(y, serial(quick()).fit(X, y).predict_proba(X)[:, 1]) > 0.8


def test_precisions_average_to_scikit_learns_figure_with_ties_and_weights(rng):
    y = rng.binomial(1, 0.2, 500)
    scores = (y + rng.normal(size=500)).round(1)
    weights = rng.uniform(0.1, 3, 500)
    precisions = fraud_precisions(Rows(None, y, weights), scores)
    expected = average_precision_score(y, scores, sample_weight=weights)
    assert np.average(precisions, weights=weights[y == 1]) == pytest.approx(expected)
