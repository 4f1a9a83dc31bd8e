"""A user's estimator, fitted through a `Learner`, is the model that it would be alone."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomTreesEmbedding,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from gan_fraud.boosters import STRONG, booster
from gan_fraud.boosters.copies import parts, unfitted
from gan_fraud.boosters.fitting import Learner, Rows, fit_classifier
from gan_fraud.tables.splits import Splitter

N = 600
RNG = np.random.default_rng(0)
X = pd.DataFrame({"amount": RNG.normal(size=N), "age": RNG.normal(size=N), "shop": RNG.integers(12, size=N)})
Y = (X.amount + 2 * (X.shop % 3 == 0) + RNG.normal(size=N) > 2.5).to_numpy(int)
TEXT = np.where(Y, "fraud", "ok")  # the fraud sorts first
WEIGHTS = RNG.uniform(0.1, 3, N)
WITH_ID = X.assign(claim_id=range(N))[["claim_id", *X]]


def lightgbm(**params):
    return LGBMClassifier(**{"n_estimators": 10, "n_jobs": 1, "verbose": -1} | params)


def xgboost(**params):
    return XGBClassifier(**{"n_estimators": 10, "n_jobs": 1} | params)


def catboost(**params):
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return CatBoostClassifier(**{"iterations": 10, "learning_rate": 0.3} | quiet | params)


def histogram(**params):
    return HistGradientBoostingClassifier(**{"max_iter": 10, "random_state": 0} | params)


def features(learner, raw=X):
    """Numbers and categories, with the kinds that the learner declares."""
    kinds = learner.column_kinds
    return raw.astype({name: "category" if kinds.get(name) == "category" else float for name in raw})


def alone(estimator, labels=Y, fraud=1, raw=X, **arguments):
    model = unfitted(estimator).fit(raw, labels, **arguments)
    return model.predict_proba(raw)[:, list(model.classes_).index(fraud)]


def through_learner(estimator, labels=Y, fraud=1, written_for=X, raw=X, **options):
    learner = Learner.of(estimator, written_for, labels, fraud)
    table = features(learner, raw)
    return learner.fit(table, Y, **options).probability(table)


def logistic_loss(y, margin):
    p = expit(margin)
    return p - y, p * (1 - p)


@pytest.mark.parametrize(
    "estimator",
    [
        catboost(cat_features=[2]),
        catboost(cat_features=["shop"]),
        lightgbm(categorical_feature=[2], min_data_per_group=10),
        lightgbm(cat_column="2", min_data_per_group=10),
        histogram(categorical_features=["shop"]),
        histogram(categorical_features=[False, False, True]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*keyword has been found")
def test_declared_categories_are_honoured(estimator):
    assert Learner.of(estimator, X, Y, 1).column_kinds == {"shop": "category"}
    np.testing.assert_allclose(through_learner(estimator), alone(estimator), atol=1e-6)


@pytest.mark.parametrize(
    "estimator",
    [
        lightgbm(monotone_constraints=[-1, 0, 0]),
        lightgbm(class_weight={"fraud": 9, "ok": 1}),
        lightgbm(scale_pos_weight=0.1),
        catboost(class_weights={"fraud": 9, "ok": 1}),
        catboost(class_names=["ok", "fraud"], class_weights=[1, 9]),
        catboost(monotone_constraints={"amount": -1}),
        histogram(monotonic_cst={"amount": -1}),
        LogisticRegression(class_weight={"fraud": 9}),
    ],
)
def test_settings_that_refer_to_a_class_keep_their_meaning_when_the_fraud_sorts_first(estimator):
    expected = alone(estimator, TEXT, "fraud")
    for learner in (Learner.of(estimator, X, TEXT, "fraud"), Learner.of(estimator, X, TEXT, "fraud").fraud_last()):
        fitted = learner.fit(X.astype(float), Y)
        np.testing.assert_allclose(fitted.probability(X.astype(float)), expected, atol=1e-6)
        np.testing.assert_allclose(expit(fitted.log_odds(X.astype(float))), expected, atol=1e-6)


def test_xgboost_keeps_a_fraud_that_is_labelled_0_and_makes_a_text_label_1():
    estimator = xgboost(scale_pos_weight=0.2, monotone_constraints=(-1, 0, 0))
    np.testing.assert_allclose(through_learner(estimator, 1 - Y, 0), alone(estimator, 1 - Y, 0))
    np.testing.assert_allclose(through_learner(estimator, TEXT, "fraud"), alone(estimator))


def test_a_booster_that_treats_both_classes_alike_can_have_the_fraud_last():
    fitted = Learner.of(lightgbm(), X, TEXT, "fraud").fraud_last().fit(X, Y)
    np.testing.assert_allclose(fitted.estimator.predict_proba(X)[:, 1], alone(lightgbm(), TEXT, "fraud"))


@pytest.mark.parametrize(
    ("with_id", "without"),
    [
        (lightgbm(monotone_constraints=[0, 0, 1, 0]), lightgbm(monotone_constraints=[0, 1, 0])),
        (lightgbm(interaction_constraints="[0,1],[2,3]"), lightgbm(interaction_constraints=[[0], [1, 2]])),
        (lightgbm(feature_contri=[1, 0.1, 1, 1]), lightgbm(feature_contri=[0.1, 1, 1])),
        (xgboost(monotone_constraints="(0,0,1)"), xgboost(monotone_constraints=(0, 1, 0))),
        (xgboost(interaction_constraints="[[1],[2,3]]"), xgboost(interaction_constraints="[[0],[1,2]]")),
        (catboost(cat_features=[0, 3]), catboost(cat_features=[2])),
        (catboost(ignored_features=[0, 1]), catboost(ignored_features=[0])),
        (
            catboost(per_float_feature_quantization=["1:border_count=2"]),
            catboost(per_float_feature_quantization=["0:border_count=2"]),
        ),
        (histogram(interaction_cst=[{1}, {2, 3}]), histogram(interaction_cst=[{0}, {1, 2}])),
        (
            RandomForestClassifier(5, monotonic_cst=[0, 0, 1, 0], random_state=0),
            RandomForestClassifier(5, monotonic_cst=[0, 1, 0], random_state=0),
        ),
        (
            VotingClassifier([("a", lightgbm(monotone_constraints=[0, 0, 1, 0])), ("b", xgboost())], voting="soft"),
            VotingClassifier([("a", lightgbm(monotone_constraints=[0, 1, 0])), ("b", xgboost())], voting="soft"),
        ),
    ],
)
def test_settings_by_position_follow_their_columns_when_an_identifier_is_dropped(with_id, without):
    np.testing.assert_allclose(through_learner(with_id, written_for=WITH_ID), alone(without), atol=1e-6)


def test_a_derived_column_is_unconstrained():
    wider = X.assign(hour=X.amount.round())
    scores = through_learner(lightgbm(monotone_constraints=[-1, 0, 0]), raw=wider)
    np.testing.assert_allclose(scores, alone(lightgbm(monotone_constraints=[-1, 0, 0, 0]), raw=wider))
    assert Learner.of(lightgbm(monotone_constraints=[-1, 0, 0]), X, Y, 1).constrained_columns == {"amount"}


@pytest.mark.parametrize("make", [xgboost, catboost])
def test_settings_by_name_work_beside_a_name_that_boosters_refuse(make):
    odd = X.rename(columns={"amount": "größe [€]"})
    estimator = make(monotone_constraints={"age": 1})
    np.testing.assert_allclose(through_learner(estimator, written_for=odd, raw=odd), alone(estimator), atol=1e-6)


def test_xgboost_with_named_constraints_still_predicts_after_set_params():
    estimator = xgboost(monotone_constraints={"age": 1}, interaction_constraints=[["amount", "shop"], ["age"]])
    model = Learner.of(estimator, X, Y, 1).fit(X, Y).estimator.set_params(n_jobs=2)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], alone(estimator))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (catboost(cat_features=["shops"]), "Did you mean 'shop'"),
        (catboost(cat_features=[7]), "position 7, and X has 3 columns"),
        (catboost(text_features=["shop"]), "text_features are not supported"),
    ],
)
def test_a_setting_that_cannot_be_followed_is_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        through_learner(estimator)


def scaled(classifier):
    return make_pipeline(StandardScaler(), classifier)


@pytest.mark.parametrize(
    ("estimator", "argument"),
    [
        (lightgbm(), "sample_weight"),
        (catboost(), "sample_weight"),
        (scaled(LogisticRegression()), "logisticregression__sample_weight"),
        (VotingClassifier([("a", lightgbm()), ("b", LogisticRegression())], voting="soft"), "sample_weight"),
        (StackingClassifier([("a", lightgbm()), ("b", LogisticRegression())], cv=2), "sample_weight"),
        (CalibratedClassifierCV(lightgbm(), cv=2), "sample_weight"),
        (GridSearchCV(lightgbm(), {"num_leaves": [3, 7]}, cv=2), "sample_weight"),
    ],
)
def test_weights_reach_the_classifier(estimator, argument):
    scores = through_learner(estimator, weights=WEIGHTS)
    np.testing.assert_allclose(scores, alone(estimator, **{argument: WEIGHTS}), atol=1e-6)
    assert np.abs(scores - alone(estimator)).max() > 0.01


def test_weights_reach_a_pipeline_inside_a_vote():
    vote = VotingClassifier([("a", scaled(LogisticRegression())), ("b", lightgbm())], voting="soft")
    line = alone(scaled(LogisticRegression()), logisticregression__sample_weight=WEIGHTS)
    trees = alone(lightgbm(), sample_weight=WEIGHTS)
    np.testing.assert_allclose(through_learner(vote, weights=WEIGHTS), (line + trees) / 2, atol=1e-6)


def test_weights_work_when_the_user_has_switched_metadata_routing_on():
    expected = through_learner(scaled(LogisticRegression()), weights=WEIGHTS)
    with sklearn.config_context(enable_metadata_routing=True):
        np.testing.assert_allclose(through_learner(scaled(LogisticRegression()), weights=WEIGHTS), expected)


def test_weights_are_refused_by_a_classifier_that_takes_none():
    with pytest.raises(TypeError, match="takes no sample_weight"):
        through_learner(scaled(KNeighborsClassifier()), weights=WEIGHTS)


def test_a_pipeline_sees_the_columns_and_types_that_it_was_written_for():
    when = pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(RNG.integers(10**6, size=N), "s")
    raw = WITH_ID.assign(shop="shop " + X.shop.astype(str), when=when)
    columns = make_column_transformer(
        ("drop", ["claim_id"]),
        (StandardScaler(), [1, 2]),
        (OneHotEncoder(), make_column_selector(dtype_exclude=["number", "category", "datetimetz"])),
        (FunctionTransformer(lambda dates: dates.dt.hour.to_frame()), "when"),
    )
    pipeline = make_pipeline(columns, LogisticRegression(max_iter=500))
    seconds = (when - pd.Timestamp(0, tz="UTC")).total_seconds()
    table = X.assign(shop=raw.shop.astype("category"), when=seconds, derived=1.0)
    fitted = Learner.of(pipeline, raw, Y, 1).fit(table, Y)
    np.testing.assert_allclose(fitted.probability(table), alone(pipeline, raw=raw), atol=1e-6)


def test_catboost_with_a_list_of_categories_works_inside_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(), catboost(cat_features=["shop"]))
    np.testing.assert_allclose(through_learner(pipeline), alone(catboost(cat_features=["shop"])), atol=1e-6)


def test_a_pipeline_that_met_no_gap_gets_none_for_an_unseen_level():
    raw = X.assign(shop="shop " + X.shop.astype(str))
    pipeline = make_pipeline(FunctionTransformer(), catboost(cat_features=["shop"]))
    table = raw.astype({"shop": "category"})
    fitted = Learner.of(pipeline, raw, Y, 1).fit(table, Y)
    expected = unfitted(pipeline).fit(raw, Y).predict_proba(raw.assign(shop="new"))[:, 1]
    np.testing.assert_allclose(fitted.probability(table.assign(shop=table.shop.where(Y < 0))), expected, atol=1e-6)


def test_lightgbm_reads_an_ordered_category_as_ranks():
    raw = X.assign(shop=pd.Categorical(X.shop, ordered=True))
    table = X.astype({"shop": "category"})
    estimator = lightgbm(monotone_constraints=[0, 0, -1])
    np.testing.assert_allclose(Learner.of(estimator, raw, Y, 1).fit(table, Y).probability(table), alone(estimator))


def test_bagged_boosters_get_a_matrix_and_a_frozen_step_is_left_alone():
    table = X.assign(shop=pd.Categorical("shop " + X.shop.astype(str)))
    assert fit_classifier(BaggingClassifier(lightgbm(), 2), table, Y).form.dense
    embedding = RandomTreesEmbedding(2, n_jobs=2).fit(X)
    through_learner(make_pipeline(FrozenEstimator(embedding), LogisticRegression()))
    assert embedding.n_jobs == 2 and embedding.random_state is None


@pytest.mark.parametrize(("repeats", "stops"), [(1, False), (20, True)])
def test_a_histogram_booster_decides_on_early_stopping_by_its_real_rows(repeats, stops):
    real = pd.concat([X] * repeats, ignore_index=True)
    y = np.tile(Y, repeats)
    learner = Learner.of(histogram(max_iter=2), real, y, 1)
    rest, held = learner.set_aside(Splitter(y, np.arange(len(y))), seed=0)
    rows = np.resize(rest, 11_000)
    fitted = learner.fit(real.iloc[rows], 0.1 + 0.8 * y[rows], stopping=Rows(real.iloc[held], y[held]))
    assert fitted.estimator.do_early_stopping_ == (len(held) > 0) == stops


def test_a_histogram_booster_takes_a_category_with_more_levels_than_bins():
    table = X.assign(shop=pd.Categorical(np.arange(N) % 300))
    assert fit_classifier(histogram(), table, Y).estimator.is_categorical_.tolist() == [False, False, True]


def test_a_forest_keeps_the_gaps_that_it_can_read():
    gappy = X.assign(age=X.age.where(Y == 0))
    forest = RandomForestClassifier(5, random_state=0)
    np.testing.assert_allclose(through_learner(forest, raw=gappy), alone(forest, raw=gappy))


EARLY_STOPPERS = [
    lightgbm(n_estimators=500, early_stopping_rounds=3),
    xgboost(n_estimators=500, early_stopping_rounds=3),
    catboost(iterations=500, early_stopping_rounds=3),
]


@pytest.mark.parametrize("estimator", EARLY_STOPPERS)
@pytest.mark.filterwarnings("ignore:.*'eval_set' is deprecated")
def test_early_stopping_watches_the_rows_that_it_is_given(estimator):
    expected = unfitted(estimator).fit(X[:400], Y[:400], eval_set=[(X[400:], Y[400:])]).predict_proba(X)[:, 1]
    for model in (estimator, make_pipeline(FunctionTransformer(), estimator)):
        fitted = Learner.of(model, X, Y, 1).fit(X[:400], Y[:400], stopping=Rows(X[400:], Y[400:]))
        np.testing.assert_allclose(fitted.probability(X), expected, atol=1e-6)


@pytest.mark.parametrize("estimator", [*EARLY_STOPPERS, histogram(max_iter=500, early_stopping=True)])
def test_early_stopping_on_real_rows_keeps_out_misleading_soft_labels(estimator):
    learner = Learner.of(estimator, X, Y, 1)
    misleading = np.where(Y, 0.01, 0.99)[:400]
    even = np.r_[np.flatnonzero(Y[400:])[:25], np.flatnonzero(1 - Y[400:])[:25]] + 400
    fitted = learner.fit(X[:400], misleading, stopping=Rows(X.iloc[even], Y[even], WEIGHTS[even]))
    assert np.ptp(fitted.log_odds(X)) < 5  # left to run, it would span the labels' 9.2


def test_early_stopping_with_no_rows_to_watch_is_refused():
    with pytest.raises(ValueError, match="stop early"):
        through_learner(EARLY_STOPPERS[0])


@pytest.mark.parametrize(
    "estimator",
    [
        lightgbm(objective=logistic_loss),
        scaled(lightgbm(objective=logistic_loss)),
        xgboost(objective=logistic_loss),
        xgboost(objective="binary:logitraw"),
        catboost(loss_function="MultiClass"),
        LinearSVC(),
    ],
)
@pytest.mark.parametrize("labels", [Y, 1 - Y])
def test_scores_are_those_of_fraud_whatever_the_objective(estimator, labels):
    fitted = Learner.of(estimator, X, labels, labels[Y == 1][0]).fit(X, Y)
    probability = fitted.probability(X)
    assert sklearn.metrics.roc_auc_score(Y, probability) > 0.75
    np.testing.assert_allclose(expit(fitted.log_odds(X)), probability, atol=1e-6)


def test_every_spelling_of_threads_keeps_to_the_budget():
    members = [
        ("a", lightgbm(num_threads=8)),
        ("b", scaled(xgboost(nthread=8))),
        ("c", catboost(thread_count=8)),
        ("d", RandomForestClassifier(3, n_jobs=-1)),
    ]
    vote = VotingClassifier(members, voting="soft", n_jobs=4)
    fitted = Learner.of(vote, X, Y, 1).fit(X, Y, threads=1).estimator
    names = ("n_jobs", "num_threads", "nthread", "thread_count")
    settings = [part.get_params(deep=False) for part in parts([fitted, *fitted.estimators_])]
    assert {own[name] for own in settings for name in names if name in own} == {1}
    assert members[0][1].get_params()["num_threads"] == 8


@pytest.mark.parametrize("name", STRONG)
def test_a_booster_that_learned_soft_labels_is_an_ordinary_classifier(name):
    table = pd.DataFrame({"group": np.repeat([0.0, 1.0], 200), "shop": pd.Categorical(["a", "b"] * 200)})
    fitted = fit_classifier(booster(name), table, np.repeat([0.2, 0.7], 200))
    model = pickle.loads(pickle.dumps(fitted.estimator))
    inputs = fitted.form.transform(table.iloc[[0, -1]])
    assert type(model) is type(booster(name))
    assert list(model.classes_) == list(model.predict(inputs)) == [0, 1]
    np.testing.assert_allclose(model.predict_proba(inputs)[:, 1], [0.2, 0.7], atol=0.02)


def test_class_weights_apply_to_soft_labels():
    table = pd.DataFrame({"group": np.repeat([0.0, 1.0], 200)})
    learner = Learner.of(lightgbm(n_estimators=100, class_weight={"fraud": 4, "ok": 1}), table, TEXT, "fraud")
    fitted = learner.fit(table, np.repeat([0.2, 0.5], 200))
    np.testing.assert_allclose(fitted.probability(table)[[0, -1]], [0.5, 0.8], atol=0.01)
