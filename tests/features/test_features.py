"""The same payment gives the same features, however it arrives."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from gan_fraud.checks import Notice
from gan_fraud.datasets import payments
from gan_fraud.features import Features


@pytest.fixture(scope="module")
def table():
    X, _ = payments(1000)
    return X.assign(
        branch=(X.terminal_id % 7).map("{:03}".format),
        mcc=pd.Series(np.where(X.logins > 2, 7995, 5411), dtype="category").where(X.index % 9 > 0),
        score=(X.amount / 7).astype("float32"),
        online=X.channel == "web",
        zoned=X.paid_at.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        day=X.paid_at.dt.strftime("%Y%m%d").astype(int),
        born=pd.Timestamp("1950") + pd.to_timedelta(X.customer_id * 250, unit="D"),
    )


def epoch_counts(table, unit):
    dates = table[["paid_at", "zoned", "born"]].items()
    return table.assign(**{name: column.dt.as_unit(unit).astype("int64") for name, column in dates})


ROUTES = {
    "reordered, with an extra column and no identifier": lambda t: t.iloc[:, :0:-1].assign(extra=1),
    "CSV": lambda t: pd.read_csv(io.StringIO(t.to_csv())),
    "CSV as text": lambda t: pd.read_csv(io.StringIO(t.to_csv()), dtype=str),
    "JSON": lambda t: json.loads(t.to_json(orient="records", date_format="iso", double_precision=15)),
    "epoch seconds": lambda t: epoch_counts(t, "s"),
    "epoch milliseconds": lambda t: epoch_counts(t, "ms"),
    "local clock times": lambda t: t.assign(zoned=t.zoned.dt.tz_localize(None)),
    "records": lambda t: t.to_dict("records"),
    "array": lambda t: t.to_numpy(object),
    "polars": pl.from_pandas,
}


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_gives_the_same_features(table, route):
    features = Features.fit(table)
    assert_frame_equal(features.transform(ROUTES[route](table)), features.transform(table), check_exact=True)


@pytest.mark.parametrize("route", ["CSV", "CSV as text", "JSON", "records", "local clock times"])
def test_one_record_gives_the_same_features_as_its_table(table, route):
    features = Features.fit(table)
    rows = ROUTES[route](table.head(20))
    records = rows if isinstance(rows, list) else rows.to_dict("records")
    expected = features.transform(table.head(20))
    for name in features.levels:
        expected[name] = expected[name].cat.codes.replace(-1, np.nan)
    np.testing.assert_array_equal([features.row(record) for record in records], expected.to_numpy(float))


def test_a_column_with_nothing_recognised_is_announced(table):
    features = Features.fit(table)
    shouted = table.assign(city=table.city.str.upper())
    with pytest.warns(Notice, match="'city'"):
        assert features.transform(shouted).city.isna().all()
    assert features.unseen(shouted)["city"] == len(table) and features.unseen(shouted)["mcc"] == 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="amount"), "lack the column 'amount'"),
        (lambda t: t.assign(amount="much"), "'amount' must hold numbers"),
        (lambda t: t.assign(paid_at="yesterday"), "'paid_at' must hold dates"),
        (lambda t: t.assign(paid_at=45352), "'paid_at' must hold dates"),
        (lambda t: t.to_numpy()[:, :3], "3 features"),
    ],
)
def test_bad_rows_are_refused_by_name(table, spoil, message):
    with pytest.raises(ValueError, match=message):
        Features.fit(table).transform(spoil(table))
