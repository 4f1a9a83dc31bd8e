"""compare: honest splits, any table, and a safe report."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import BorderlineSMOTE
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from gan_fraud import compare, sweep
from gan_fraud.comparison import tasks as cells
from gan_fraud.comparison.methods import DEFAULT_METHODS

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
SERIAL = {"n_jobs": 1, "n_splits": 2}


@pytest.fixture
def spy():
    """A classifier that keeps the tables it is fitted on and asked about."""

    class Spy(ClassifierMixin, BaseEstimator):
        seen = []

        def fit(self, X, y):
            self.seen.append([X])
            return self

        def predict_proba(self, X):
            self.seen[-1].append(X)
            return np.full((len(X), 2), 0.5)

    return Spy()


def test_no_method_beats_chance_on_random_labels_with_repeats(rng):
    X, y = np.tile(rng.normal(size=(700, 5)), (3, 1)), np.tile(rng.random(700) < 0.1, 3)
    result = compare(X, y, [*DEFAULT_METHODS, "augmented"], ["lightgbm"], n_splits=3, n_jobs=1)
    assert result.scores.groupby("method").roc_auc.mean().max() < 0.6
    assert "no method is clearly better" in result.verdict()
    leaky = compare(X, y, ["none"], ["lightgbm"], cv=[(np.arange(1400), np.arange(1400, 2100))], n_jobs=1)
    assert leaky.scores.roc_auc.min() > 0.8  # so the test above would catch a leak


def test_test_rows_touch_nothing_that_is_fitted(numeric, quick, spy):
    X, y = numeric
    test = np.arange(0, 300, 3)
    options = {"cv": [(np.setdiff1d(np.arange(300), test), test)], "n_jobs": 1}
    for table in (X, X.mask(np.isin(X.index, test)[:, None].repeat(3, 1), X * 50)):
        compare(table, y, ["smote", quick("triplet", rejection="drs")], [spy], **options)
    for (train, scored, validation), (again, _, _) in zip(spy.seen[:3], spy.seen[3:]):
        assert_frame_equal(train, again)
        assert scored.a.tolist() == X.a[test].tolist() and not validation.a.isin(train.a).any()


def test_time_and_group_splits(numeric, spy, rng):
    X, y = numeric
    X = X.assign(day=pd.Timestamp("2024") + pd.to_timedelta(rng.permutation(300), unit="D"), owner=np.arange(300) % 50)
    compare(X, y, [], [spy], time="day", gap="10D", **SERIAL)
    for train, test, validation in spy.seen:
        assert train.day.max() < validation.day.min() and test.day.min() - validation.day.max() > 10 * 86_400
    compare(X.assign(copy=X.owner), y, [], [spy], groups="owner", **SERIAL)
    for train, test, validation in spy.seen[2:]:
        assert "owner" not in train and not set(test["copy"]) & {*train["copy"], *validation["copy"]}


def test_mixed_table_with_awkward_names_and_text_labels(mixed, quick, tmp_path):
    X, y = mixed
    hostile = "<script>alert('$x^$')</script>"
    X = X.rename(columns={"float32": hostile, "cents": "amount [€], net", "category": "类别"})
    X = X.assign(**{"<i>code</i>": np.where(y, "chargeback", "none")})
    result = compare(
        X,
        y.map({1: "<u>yes", 0: "no"}),
        {"smote": "smote", "ros": "ros", "=gan": quick()},
        amount="amount [€], net",
        **SERIAL,
    )
    assert len(result.scores) == 2 * 3 * 3 and result.scores[["average_precision", "cost_tuned"]].notna().all(axis=None)
    assert "missing numbers" in result.skipped["smote"] and "gives the label away" in result.notices[0]
    page = result.save(tmp_path).read_text()
    assert page.index("gives the label away") < page.index("With xgboost") < page.index("<img")
    assert not any(tag in page + result._repr_html_() for tag in ("<script", "<i>", "<u>", 'src="http'))
    assert "'=gan" in (tmp_path / "scores.csv").read_text() and len(list((tmp_path / "figures").iterdir())) == 4


@pytest.mark.parametrize("columns", [["cents", "category"], ["str", "category"]])
def test_smote_suits_the_columns_and_adasyn_says_why_not(mixed, columns):
    result = compare(mixed[0][columns], mixed[1], ["smote", "adasyn"], ["lightgbm"], **SERIAL)
    assert set(result.scores.method) == {"none", "smote"} and "adasyn could not run: it cannot interpolate" in str(
        result
    )


def test_any_sampler_and_classifier(numeric):
    classifiers = [LogisticRegression(), KNeighborsClassifier()]
    result = compare(*numeric, [BorderlineSMOTE(), "class_weight"], classifiers, **SERIAL)
    assert len(result.summary()) == 5 and result.skipped == {
        "class_weight": "KNeighborsClassifier takes no sample weights"
    }


def test_a_sweep_fits_one_generator_for_each_split(numeric, quick, monkeypatch):
    fitted, fit = [], cells.fit_together
    monkeypatch.setattr(
        cells, "fit_together", lambda samplers, tables: (fitted.extend(samplers), fit(samplers, tables))
    )
    scores = sweep(
        *numeric, quick(), classifiers=["lightgbm", LogisticRegression()], validation_size=0, **SERIAL
    ).scores
    assert len(fitted) == 2
    assert scores.groupby("multiplier").rows_added.max().to_dict() == {0: 0, 0.25: 10, 0.5: 21, 1: 42, 2: 84, 4: 126}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["smot"]}, "Did you mean 'smote'"),
        ({"classifiers": ["lightgmb"]}, "Did you mean 'lightgbm'"),
        ({"amount": "Amount"}, "Did you mean 'amount'"),
        ({"time": np.arange(300)}, "need both classes"),
        ({"time": "a", "gap": "2D"}, "must be a number"),
        ({"gap": 3}, "needs a time column"),
    ],
)
def test_bad_options(numeric, options, message):
    with pytest.raises(ValueError, match=message):
        compare(*numeric, **options)
