"""compare: honest splits, any table, the user's own model, and fair counts."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTENC, BorderlineSMOTE
from imblearn.under_sampling import ClusterCentroids, RandomUnderSampler
from lightgbm import LGBMClassifier
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from gan_fraud import AugmentedClassifier, GANOverSampler, compare, sweep
from gan_fraud.augmented import trials
from gan_fraud.augmented.teacher import Teacher
from gan_fraud.boosters.copies import unfitted
from gan_fraud.comparison import generated, train, training
from gan_fraud.comparison.methods import DEFAULT_METHODS
from gan_fraud.datasets import payments

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
SERIAL = {"n_jobs": 1, "n_splits": 2}
SMALL = LGBMClassifier(n_estimators=20, verbose=-1)


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    """Makes teachers brief, and leaves out the fidelity measures, which have tests of their own."""
    monkeypatch.setattr(trials, "Teacher", lambda rows, rng, effort=1.0: Teacher(rows, rng, 0.1))
    monkeypatch.setattr(trials, "ADDED_ROWS", (1000, 1000))
    monkeypatch.setattr(generated, "fidelity", Mock(side_effect=ValueError))


@pytest.fixture
def spy():
    """A classifier that keeps, for each fit, the tables that it is trained, tested and validated on."""

    class Spy(ClassifierMixin, BaseEstimator):
        seen = []
        weights = []

        def fit(self, X, y, sample_weight=None):
            self.seen.append([X])
            self.weights.append(sample_weight)
            return self

        def predict_proba(self, X):
            self.seen[-1].append(X)
            return np.full((len(X), 2), 0.5)

    return Spy()


def probabilities(result, method="none"):
    return [r["probabilities"] for r in result.records if r["kind"] == "score" and r["method"] == method]


# The baseline is the user's model


def own_estimators(fraud, other):
    catboost = {"iterations": 8, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
    encode = make_column_transformer((OneHotEncoder(), ["terminal_id"]), remainder=StandardScaler())
    return [
        LGBMClassifier(n_estimators=8, colsample_bytree=0.5, verbose=-1, class_weight={fraud: 4, other: 1}),
        LGBMClassifier(n_estimators=8, verbose=-1, monotone_constraints=[1, 0, 0], scale_pos_weight=3),
        LGBMClassifier(n_estimators=8, verbose=-1, categorical_feature=[1], min_data_per_group=5),
        CatBoostClassifier(cat_features=["terminal_id"], **catboost),
        CatBoostClassifier(monotone_constraints={"amount": -1}, **catboost),
        HistGradientBoostingClassifier(max_iter=8, categorical_features=[1], early_stopping=True, random_state=0),
        RandomForestClassifier(5, class_weight={fraud: 4, other: 1}, random_state=0),
        make_pipeline(encode, LogisticRegression()),
        XGBClassifier(n_estimators=8, subsample=0.7, monotone_constraints={"amount": 1}, scale_pos_weight=2),
    ]


@settings(max_examples=36, deadline=None, derandomize=True)
@given(
    which=st.integers(0, 8),
    names=st.sampled_from([(1, 0), (0, 1), ("fraud", "ok"), ("yes", "no"), (True, False), (-1, 1)]),
    weighted=st.booleans(),
    seed=st.integers(0, 99),
)
@pytest.mark.filterwarnings("ignore:.*keyword has been found")
def test_none_scores_as_the_estimator_does_alone(which, names, weighted, seed):
    fraud, other = names
    estimator = own_estimators(fraud, other)[which]
    if isinstance(estimator, XGBClassifier) and {fraud, other} != {0, 1}:
        fraud, other = 0, 1  # alone, it takes no other labels
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(400, size=400), "D")
    X = pd.DataFrame({"amount": rng.normal(size=400), "terminal_id": rng.integers(100, 108, 400)})
    X["filed"] = days.strftime("%Y%m%d").astype(int)
    y = np.where(X.amount + X.terminal_id % 2 + rng.normal(size=400) > 1.8, fraud, other)
    weights = rng.uniform(0.2, 3, 400) if weighted else None
    learn, test = np.split(rng.permutation(400), [300])

    result = compare(X, y, [], [estimator], cv=[(learn, test)], validation_size=0, sample_weight=weights, n_jobs=1)

    argument = "logisticregression__sample_weight" if hasattr(estimator, "steps") else "sample_weight"
    model = unfitted(estimator).fit(X.iloc[learn], y[learn], **({argument: weights[learn]} if weighted else {}))
    expected = model.predict_proba(X.iloc[test])[:, list(model.classes_).index(fraud)]
    np.testing.assert_allclose(probabilities(result)[0], expected, atol=1e-6)


def test_a_pipeline_sees_text_that_training_never_saw(rng):
    names = rng.integers(250, size=600)
    X = pd.DataFrame({"id": range(600), "shop": [f"{'ab'[name % 2]} shop {name}" for name in names]})
    y = rng.random(600) < 0.05 + 0.3 * (names % 2)
    initial = FunctionTransformer(lambda table: table.shop.str.startswith("a").to_frame())
    pipeline = make_pipeline(initial, LogisticRegression())
    result = compare(X, y, [], [pipeline], cv=[(np.arange(400), np.arange(400, 600))], validation_size=0, n_jobs=1)
    np.testing.assert_allclose(probabilities(result)[0], pipeline.fit(X[:400], y[:400]).predict_proba(X[400:])[:, 1])


def test_a_named_booster_takes_an_entity_as_a_category_and_beats_one_that_takes_it_as_a_number(rng):
    terminal = rng.integers(150, size=4000)
    y = rng.random(4000) < np.where(rng.random(150) < 0.1, 0.5, 0.01)[terminal]
    X = pd.DataFrame({"row_id": range(4000), "terminal_id": terminal, "amount": rng.random(4000)})
    classifiers = {"champion": LGBMClassifier(n_estimators=3, num_leaves=4), "challenger": "lightgbm"}
    result = compare(X, y, ["ros"], classifiers, baseline="champion", **SERIAL)
    assert result.schema.kind.tolist() == ["identifier", "entity", "number"]
    summary = result.summary()
    measured = summary.average_precision - summary.average_precision["champion", "none"]
    np.testing.assert_allclose(summary.difference["challenger"], measured["challenger"])
    assert summary.verdict["challenger", "none"] == "better"


@pytest.mark.parametrize("validation_size", [0, 0.2])
def test_early_stopping_watches_real_rows_that_no_method_trains_on(numeric, monkeypatch, validation_size):
    X, y = numeric
    calls = []
    fit = XGBClassifier.fit

    def watched(model, table, labels, eval_set, **arguments):
        calls.append((table, eval_set[0][0]))
        return fit(model, table, labels, eval_set=eval_set, **arguments)

    monkeypatch.setattr(XGBClassifier, "fit", watched)
    model = XGBClassifier(n_estimators=50, early_stopping_rounds=2)
    compare(X, y, ["smote", "ros"], [model], validation_size=validation_size, **SERIAL)
    assert len(calls) == 6
    for table, stopping in calls:
        assert stopping.a.isin(X.a).all() and not stopping.a.isin(table.a).any()


def test_pos_label_settles_which_class_is_the_fraud(rng):
    X = pd.DataFrame({"a": rng.normal(size=400)})
    y = (X.a > -0.15).astype(int)
    result = compare(X, y, ["smote"], [SMALL], pos_label=1, **SERIAL)
    assert "of class 1 (5" in result.description
    assert (result.tested.y == y).all() and result.scores.roc_auc.min() > 0.95


def test_weights_reach_every_method_and_a_column_of_them_is_no_feature(numeric, quick, spy):
    X, y = numeric
    methods = ["class_weight", "smote", quick(), BorderlineSMOTE(), RandomUnderSampler(), ClusterCentroids()]
    result = compare(X.assign(w=np.where(y, 7.0, 2.0)), y, methods, [spy], sample_weight="w", n_splits=1, n_jobs=1)
    assert all("w" not in tables[0] for tables in spy.seen)
    none, balanced, *resampled = spy.weights
    assert set(none) == {2, 7} and all(set(weights) == {2, 7} for weights in resampled)
    assert balanced[none == 7].sum() / balanced[none == 2].sum() == pytest.approx(7 / 2)
    assert "cannot be followed" in result.skipped["ClusterCentroids"]


# Splits


def test_no_method_beats_chance_on_random_labels_with_repeats(rng, quick):
    X = np.tile(rng.normal(size=(600, 5)), (3, 1))
    y = np.tile(rng.random(600) < 0.1, 3)
    methods = {name: quick(name) if "gan" in name else name for name in DEFAULT_METHODS}
    result = compare(X, y, methods, [SMALL], **SERIAL)
    assert set(result.scores.method) == set(DEFAULT_METHODS)
    assert result.scores.groupby("method").roc_auc.mean().max() < 0.62
    assert "better" not in set(result.summary().verdict)
    leaky = compare(X, y, [], [SMALL], cv=[(np.arange(1200), np.arange(1200, 1800))], n_jobs=1)
    assert leaky.scores.roc_auc.min() > 0.8  # so the test above would catch a leak


def test_test_rows_touch_nothing_that_is_fitted(numeric, quick, spy):
    X, y = numeric
    is_test = np.arange(300) % 3 == 0
    options = {"cv": [(~is_test, is_test)], "preprocess": MinMaxScaler(), "n_jobs": 1}
    for table in (X, X.mul(np.where(is_test, 50, 1), axis=0)):
        compare(table, y, ["smote", quick("triplet", rejection="drs")], [spy], **options)
    assert len(spy.seen) == 6
    for (trained, tested, validated), (again, _, _) in zip(spy.seen[:3], spy.seen[3:]):
        assert_frame_equal(trained, again)
        assert len(tested) == 100 and not validated.a.isin(trained.a).any()


def test_every_row_is_tested_once_unless_a_test_size_is_given(numeric, spy):
    def tested(**options):
        return compare(*numeric, [], [spy], n_jobs=1, **options).tested.splits

    assert sorted(np.concatenate(tested())) == sorted(np.concatenate(tested(n_splits=3))) == list(range(300))
    assert [len(rows) for rows in tested(n_splits=3, test_size=0.1)] == [30, 30, 30]
    assert [len(rows) for rows in tested(n_splits=1)] == [90]
    assert [len(rows) for rows in tested(cv=StratifiedKFold(2))] == [150, 150]
    assert len(tested(n_splits=40)) == 40  # more than the frauds could fill as folds


@pytest.fixture
def dated(numeric, rng):
    X, y = numeric
    return X.assign(day=pd.Timestamp("2024") + pd.to_timedelta(rng.permutation(300), unit="D")), y


def test_a_table_with_an_event_time_is_split_by_it_and_says_so(dated, spy):
    result = compare(*dated, [], [spy], **SERIAL)
    assert "time order" in result.notices[-1] and "time-ordered" in result.description
    assert all(trained.day.max() < tested.day.min() for trained, tested, _ in spy.seen)
    assert "stratified" in compare(*dated, [], [spy], time=False, **SERIAL).description
    trained, tested, _ = spy.seen[-1]
    assert trained.day.max() > tested.day.min()


def test_in_time_order_generated_rows_are_not_judged_against_later_frauds(monkeypatch):
    monkeypatch.undo()
    X, y = payments(6000)
    result = compare(X[["paid_at", "amount"]], y, ["ros"], [SMALL], **SERIAL)
    assert "time-ordered" in result.description and len(result.scores) == 4
    assert result.fidelity.detection_auc["ros"] < 0.8


def test_a_gap_is_left_before_each_window(dated, spy):
    compare(*dated, [], [spy], time="day", gap="10D", **SERIAL)
    for trained, tested, validated in spy.seen:
        assert trained.day.max() < validated.day.min()
        assert tested.day.min() - validated.day.max() > 10 * 86_400


def test_groups_stay_on_one_side(numeric, spy):
    X, y = numeric
    owner = np.arange(300) % 50
    compare(X.assign(owner=owner, twin=owner + 0.5), y, [], [spy], groups="owner", **SERIAL)
    for trained, tested, validated in spy.seen:
        assert "owner" not in trained
        assert not set(tested.twin) & {*trained.twin, *validated.twin}


# Methods


def test_the_named_oversamplers_add_the_same_number_of_rows(numeric):
    methods = ["ros", "smote", "adasyn", "wgan_gp", "smote_balanced", "wgan_gp_balanced"]
    X, y = numeric
    learn = np.arange(300) % 3 > 0
    result = compare(X, y, methods, [SMALL], cv=[(learn, ~learn)], validation_size=0, n_jobs=1)
    n_frauds = y[learn].sum()
    assert result.scores.rows_added.tolist() == [0, *[n_frauds] * 4, *[200 - 2 * n_frauds] * 2]


def test_augmented_gets_the_raw_columns_and_the_time_and_reports_its_rows(monkeypatch):
    X, y = payments(3000)
    fits = []
    fit = AugmentedClassifier.fit

    def watched(model, rows, labels, **options):
        fits.append((model, rows, options))
        return fit(model, rows, labels, **options)

    monkeypatch.setattr(AugmentedClassifier, "fit", watched)
    classifiers = {
        "champion": SMALL,
        "wide": unfitted(SMALL).set_params(num_leaves=50),
        "ours": AugmentedClassifier(SMALL, cv=2),
    }
    methods = {"smote": "smote", "augmented": AugmentedClassifier(cv=2)}
    result = compare(X, y, methods, classifiers, baseline="champion", gap="2D", n_splits=1, n_jobs=1)

    scores = result.scores.set_index(["classifier", "method"])
    assert scores.loc["ours"].index.tolist() == ["none"]
    rows = [("champion", "augmented"), ("wide", "augmented"), ("ours", "none")]
    assert scores.rows_added[rows].tolist() == [model.n_added_ for model, _, _ in fits]
    assert fits[0][2]["teachers"] is fits[1][2]["teachers"]
    for model, table, options in fits:
        assert table.dtypes.equals(X.dtypes) and model.schema_.kinds["payment_id"] == "identifier"
        assert options["gap"] == 2 * 86_400 and model.validation_["split"] == "time-ordered"


def test_a_mixed_table_with_awkward_names_and_text_labels(mixed, quick, tmp_path, monkeypatch):
    monkeypatch.undo()
    X, y = mixed
    hostile = "<script>alert('$x^$')</script>"
    X = X.rename(columns={"float32": hostile, "cents": "amount [€], net", "category": "类别"})
    X = X.assign(**{"<i>code</i>": np.where(y, "chargeback", "none")})
    methods = {"smote": "smote", "ros": "ros", "=gan": quick()}
    result = compare(X, y.map({1: "<u>yes", 0: "no"}), methods, amount="amount [€], net", n_splits=1, n_jobs=1)
    assert len(result.scores) == 4 * 3 and not result.skipped and len(result.fidelity) == 3
    assert result.scores[["average_precision", "cost_tuned"]].notna().all(axis=None)
    assert "gives the label away" in result.notices[0]
    page = result.save(tmp_path).read_text()
    assert not any(tag in page + result._repr_html_() for tag in ("<script", "<i>", "<u>", 'src="http'))
    assert "'=gan" in (tmp_path / "scores.csv").read_text()


def test_dates_are_read_once_although_the_early_rows_do_not_show_that_the_day_is_first(numeric, quick, rng):
    X, y = numeric
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.integers(14, size=300), "D")
    X = X.assign(paid=days.strftime("%d/%m/%Y"), posted=days.strftime("%Y%m%d").astype(int))
    methods = [quick(), AugmentedClassifier(augment=False)]
    result = compare(X, y, methods, [SMALL], time="paid", n_splits=1, n_jobs=1)
    assert not result.skipped and result.scores.roc_auc.min() > 0.7


def test_any_sampler_and_classifier(numeric):
    classifiers = [LogisticRegression(), KNeighborsClassifier()]
    result = compare(*numeric, [BorderlineSMOTE(), "class_weight"], classifiers, **SERIAL)
    assert len(result.summary()) == 5
    assert result.skipped == {"class_weight": "KNeighborsClassifier takes no sample weights"}


def test_a_sampler_keeps_its_categories_when_an_identifier_is_dropped(numeric, spy):
    X, y = numeric
    X = pd.DataFrame({"row_id": range(300), "size": 10 * (np.arange(300) % 3), "a": X.a})
    compare(X, y, [SMOTENC([1])], [spy], n_splits=1, n_jobs=1)
    resampled = spy.seen[1][0]
    assert set(resampled["size"]) == {0, 10, 20} and not resampled.a.isin(X.a).all()


def test_a_method_that_runs_out_of_memory_is_skipped(numeric):
    class Greedy(BorderlineSMOTE):
        def fit_resample(self, X, y):
            raise MemoryError

    result = compare(*numeric, [Greedy(), "ros"], [SMALL], **SERIAL)
    assert result.skipped == {"Greedy": "MemoryError"} and set(result.scores.method) == {"none", "ros"}


def test_pandas_output_from_scikit_learn_changes_no_score(quick):
    X, y = payments(3000)

    def scores():
        methods = ["smote", "adasyn", quick(), AugmentedClassifier(cv=2)]
        return compare(X, y, methods, ["lightgbm"], n_splits=1, n_jobs=1).scores

    with sklearn.config_context(transform_output="pandas"):
        configured = scores()
    assert configured.method.nunique() == 5
    assert_frame_equal(configured, scores())


def test_a_sweep_fits_one_generator_for_each_split(numeric, quick, monkeypatch):
    fitted = []
    fit = training.fit_together

    def counted(samplers, tables):
        fitted.extend(samplers)
        fit(samplers, tables)

    monkeypatch.setattr(training, "fit_together", counted)
    classifiers = [SMALL, LogisticRegression()]
    scores = sweep(*numeric, quick(), classifiers=classifiers, validation_size=0, test_size=0.3, **SERIAL).scores
    assert len(fitted) == 2
    assert scores.groupby("multiplier").rows_added.max().to_dict() == {0: 0, 0.25: 10, 0.5: 21, 1: 42, 2: 84, 4: 126}


@pytest.mark.parametrize("method", ["class_weight", "smote_balanced", GANOverSampler(n_steps=5)])
def test_train_gives_the_model_that_compare_scored(method):
    X, y = payments(3000)
    learn = np.arange(3000) < 2000
    result = compare(X, y, {"it": method}, ["lightgbm"], cv=[(learn, ~learn)], validation_size=0, n_jobs=1)
    model = train(X[learn], y[learn], method, "lightgbm")
    np.testing.assert_allclose(model.predict_proba(X[~learn])[:, 1], probabilities(result, "it")[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["smot"]}, "Did you mean 'smote'"),
        ({"methods": [AugmentedClassifier("xgboost")]}, "belongs among the classifiers"),
        ({"classifiers": ["lightgmb"]}, "Did you mean 'lightgbm'"),
        ({"baseline": "xgbost"}, "Did you mean 'xgboost'"),
        ({"amount": "Amount"}, "Did you mean 'amount'"),
        ({"time": np.arange(300)}, "need both classes"),
        ({"time": "a", "gap": "2D"}, "must be a number"),
        ({"gap": 3}, "needs a time column"),
        ({"cv": 5}, "give n_splits"),
        ({"budget": 50}, "a share of the rows"),
        ({"test_size": 30}, "between 0 and 1"),
        ({"sample_weight": -np.ones(300)}, "cannot be negative"),
        ({"pos_label": "fraud"}, "No row has the label"),
    ],
)
def test_bad_options(numeric, options, message):
    with pytest.raises(ValueError, match=message):
        compare(*numeric, **options)


def test_a_gan_that_kept_no_training_is_named(numeric):
    methods = {"start": GANOverSampler(n_steps=0), "trained": GANOverSampler(n_steps=3)}
    result = compare(*numeric, methods, {"line": LogisticRegression()}, n_splits=2, n_jobs=1, verbose=False)
    assert "kept no training steps: start." in str(result)
