"""Each kind of table that users bring, and the right result for it."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import sparse

from gan_fraud import GANOverSampler


@pytest.mark.filterwarnings("ignore:Rejection reached its bound")
@pytest.mark.parametrize(
    "params",
    [
        {"variant": "cwgan_nonfraud", "rejection": "drs"},
        {"variant": "triplet"},
        {"variant": "cwgan_kmeans", "recipe": "textbook", "rejection": "drs", "critic": "neural"},
    ],
)
def test_real_rows_are_untouched_and_dtypes_kept(quick, mixed, params):
    X, y = mixed
    before = X.copy(deep=True)
    X_res, y_res = quick(**params).fit_resample(X, y)
    assert_frame_equal(X, before)
    assert_frame_equal(X_res[:300], X, check_exact=True)
    assert_series_equal(y_res[:300], y)
    assert len(X_res) == 360


def test_synthetic_values_are_valid(quick, mixed):
    X, y = mixed
    real, new = X[y == 1], quick().fit(X, y).sample(4000)
    assert_series_equal(new.dtypes, X.dtypes)
    for name in [
        "float32",
        "cents",
        "huge",
        "unsigned",
        "Int64",
        "Float64",
        "arrow int",
        "time",
        "zoned",
        "date",
        "wait",
    ]:
        assert new[name].dropna().between(real[name].dropna().min(), real[name].dropna().max()).all(), name
    assert new.cents.nunique() > 500 and (new.cents == new.cents.round(2)).all()
    assert ((new.huge - 2**62) % 7 == 0).all() and (new.time.dt.second == 0).all()
    for name in ["arrow text", "boolean", "str", "object", "category", "bins"]:
        assert set(new[name].dropna()) == set(real[name].dropna()), name
    np.testing.assert_allclose(new.isna().mean(), real.isna().mean(), atol=0.04)
    assert new.loc[:, real.notna().all()].notna().all(axis=None)


@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.decimal128(9, 2))])
def test_decimals(quick, numeric, dtype):
    X = pd.DataFrame({"amount": pd.Series([Decimal(f"{v:.2f}") for v in numeric[0].amount], dtype=dtype)})
    new = quick().fit(X, numeric[1]).sample(100).amount
    assert new.dtype == dtype and all(value.as_tuple().exponent == -2 for value in new)


def test_cents_with_rounding_noise_stay_cents(quick, numeric):
    new = quick().fit(numeric[0].round(2) * 5, numeric[1]).sample(500)
    np.testing.assert_allclose(new, new.round(2), rtol=1e-12)


def test_point_mass_and_time_of_day(quick, numeric, rng):
    X, y = numeric
    nights = pd.to_timedelta(rng.integers(0, 60, 300), unit="D") + pd.to_timedelta(
        rng.integers(0, 240, 300), unit="min"
    )
    X = X.assign(amount=np.where(np.arange(300) % 3, X.amount.abs(), 0), time=pd.Timestamp("2024-01-01") + nights)
    new = quick().fit(X, y).sample(5000)
    assert (new.amount == 0).mean() == pytest.approx(1 / 3, abs=0.04) and new.amount.min() == 0
    assert (new.time.dt.hour < 4).mean() > 0.9


def test_gaps_do_not_distort_the_values_that_are_there(quick, rng):
    X = pd.DataFrame({"a": np.where(rng.random(2000) < 0.5, np.nan, rng.random(2000)), "b": rng.random(2000)})
    new = quick().fit(X, np.arange(2000) < 600).sample(8000).a
    np.testing.assert_allclose(
        new.quantile([0.1, 0.3, 0.4, 0.6, 0.7]), X.a[:600].quantile([0.1, 0.3, 0.4, 0.6, 0.7]), atol=0.04
    )


def test_dependence_survives(rng):
    kind = rng.choice(["atm", "web", "shop"], 2000, p=[0.5, 0.3, 0.2])
    amount = pd.Series(kind).map({"atm": 100, "web": 10, "shop": 1000}) * rng.uniform(1, 2, 2000)
    X = pd.DataFrame({"kind": kind, "online": kind == "web", "amount": amount, "noise": rng.choice(list("abcd"), 2000)})
    X["pin"] = np.where(X.online, np.nan, rng.integers(1, 4, 2000))
    new = GANOverSampler(n_steps=50, random_state=0).fit(X, np.arange(2000) < 300).sample(3000)
    assert (new.online == (new.kind == "web")).mean() > 0.97 and (new.online == new.pin.isna()).mean() > 0.97
    assert (pd.cut(new.amount, [0, 50, 500, 5000], labels=["web", "atm", "shop"]) == new.kind).mean() > 0.97


def test_only_categories_and_constants_within_the_class(quick, numeric, rng):
    y = numeric[1]
    X = pd.DataFrame({"free": rng.choice(list("xyz"), 300), "own": np.where(y, "kept", rng.choice(["p", "q"], 300))})
    new = quick().fit(X, y).sample(200)
    assert set(new.free) == set("xyz") and set(new.own) == {"kept"}
    constant = pd.DataFrame({"own": X.own, "rate": np.where(y, 0.1, 5.0)})
    assert quick(rejection="mh").fit(constant, y).sample(9).drop_duplicates().to_numpy().tolist() == [["kept", 0.1]]


def test_many_categories_stay_bounded(quick, rng):
    X = pd.DataFrame({"shop": rng.integers(0, 5000, 60_000)})
    y = np.arange(60_000) < 500
    sampler = quick(column_kinds={"shop": "category"}).fit(X, y)
    assert sampler.models_[True].encoder.width == 16
    shops = sampler.sample(2000).shop
    assert shops.isin(X.shop[y]).all()
    assert shops.nunique() > 300


@pytest.mark.parametrize(
    ("fraud", "other", "dtype"),
    [("fraud", "ok", object), ("fraud", "ok", "string"), ("fraud", "ok", "category"), (True, False, bool),
     (True, False, "boolean"), (1, 0, "Int8"), (1, 0, "int64[pyarrow]"), (0, 1, int), (1.0, -1.0, float)],
)  # fmt: skip
def test_labels_keep_their_dtype(quick, numeric, fraud, other, dtype):
    y = numeric[1].map({1: fraud, 0: other}).astype(dtype)
    y_res = quick().fit_resample(numeric[0], y)[1]
    assert y_res.dtype == y.dtype and y_res[300:].tolist() == [fraud] * 60


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.assign(b=X.b.mask(X.index == 299, np.inf)), y), "'b' holds infinity"),
        (lambda X, y: (sparse.csr_array(X.assign(b=-np.inf)), y), "1 holds infinity"),
        (lambda X, y: (X, y.astype("Int64").mask(y.index < 2)), "2 missing labels"),
        (lambda X, y: (X, y * 0), "one class, 0, in all 300 rows"),
        (lambda X, y: (X[57:], y[57:]), "Class 1 has 3 rows, and at least 6"),
        (lambda X, y: (X, y[1:]), "300 rows and y has 299"),
        (lambda X, y: (np.zeros((300, 2001)), y), "Too many columns"),
    ],
)
def test_bad_tables_name_the_cause(quick, numeric, spoil, message):
    with pytest.raises(ValueError, match=message):
        quick(n_steps=10**9).fit(*spoil(*numeric))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"variant": "wgan-gp"}, "Did you mean 'wgan_gp'"),
        ({"rejection": "DRS"}, "Did you mean 'drs'"),
        ({"column_kinds": {"amuont": "number"}}, "Did you mean 'amount'"),
        ({"column_kinds": {"amount": "categorical"}}, "Did you mean 'category'"),
        ({"variant": "triplet", "variant_params": {"wieght": 2}}, "Did you mean 'weight'"),
        ({"sampling_strategy": {1: 10**9}}, "Too many synthetic rows"),
    ],
)
@pytest.mark.filterwarnings("ignore:After over-sampling")
def test_bad_options_fail_before_training(quick, numeric, params, message):
    with pytest.raises(ValueError, match=message):
        quick(n_steps=10**9, **params).fit(*numeric)


@pytest.mark.parametrize("batch_size", [1, 7, 500])
def test_few_rows_and_any_batch_size(quick, numeric, batch_size):
    X, y = (part[54:] for part in numeric)
    sampler = quick(batch_size=batch_size).fit(X, y)
    assert len(sampler.history_) == 10 and sampler.sample(50).a.nunique() > 20


@pytest.mark.filterwarnings("ignore:Rejection reached its bound")
@pytest.mark.parametrize(("rejection", "params"), [(None, None), ("drs", {"floor": 0.2}), ("mh", {"steps": 3})])
def test_exactly_the_rows_asked_for(quick, numeric, rejection, params):
    sampler = quick(recipe="textbook", rejection=rejection, rejection_params=params).fit(*numeric)
    assert [len(sampler.sample(n)) for n in (0, 1, 777)] == [0, 1, 777]
    assert (sampler.acceptance_rate_ < 1) == (rejection is not None)
    with pytest.raises(ValueError, match="Too many synthetic rows"):
        sampler.sample(10**12)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(range(900, 0, -3), name="row"),
        pd.date_range("2024", periods=300),
        pd.MultiIndex.from_product([range(100), list("abc")]),
    ],
)
def test_real_rows_keep_their_index(quick, numeric, index):
    sampler = quick()
    X, y = sampler.fit_resample(*(part.set_axis(index) for part in numeric))
    assert X.index[:300].tolist() == index.tolist() and X.index.is_unique and X.index.equals(y.index)
    assert sampler.synthetic_mask_.tolist() == [False] * 300 + [True] * 60


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_arrays_come_back_as_given(quick, numeric, container):
    X, sampler = container(numeric[0].to_numpy("float32")), quick("cwgan_nonfraud")
    for rows in (sampler.fit_resample(X, numeric[1].to_numpy())[0], sampler.sample(4)):
        assert type(rows) is type(X) and rows.dtype == np.float32


def test_polars(quick, mixed):
    X = pl.from_pandas(mixed[0].drop(columns=["bins", "empty"]))
    X = X.with_columns(enum=pl.col("str").cast(pl.Enum(["web", "shop", "phone"])))
    X_res, y_res = quick().fit_resample(X, pl.Series("fraud", mixed[1]))
    assert X_res.schema == X.schema and X_res[:300].equals(X) and y_res.sum() == 120


def test_odd_column_labels(quick, numeric):
    for columns in (["a", "a", 3], pd.MultiIndex.from_tuples([("x", 1), ("x", 2), ("y", 1)])):
        X = numeric[0].set_axis(columns, axis=1)
        X_res = quick().fit_resample(X, numeric[1])[0]
        assert X_res.columns.equals(X.columns) and X_res.notna().all(axis=None)
