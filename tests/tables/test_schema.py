"""What each column is taken for."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_series_equal

from gan_fraud.datasets import payments
from gan_fraud.tables.kinds import describe
from gan_fraud.tables.schema import Schema

N = 3000
RNG = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 400, N), unit="D"))
COUNTER = np.arange(N)
RESTARTED = np.r_[np.arange(N - 200), np.arange(200)]


def gappy(values):
    return pd.Series(values).mask(RNG.random(N) < 0.1)


COLUMNS = [
    ("x", COUNTER, "identifier"),
    ("x", COUNTER[::-1] * 10, "identifier"),
    ("x", COUNTER.astype(float), "identifier"),
    ("x", RNG.permutation(COUNTER)[:2000], "identifier"),
    ("x", RESTARTED, "identifier"),
    ("x", RNG.permutation(RESTARTED), "identifier"),
    ("x", COUNTER % 300, "identifier"),
    ("x", np.cumsum(RNG.integers(1, 900, N)), "identifier"),
    ("claim_id", np.r_[COUNTER, RNG.choice(COUNTER, 900)], "identifier"),
    ("claim_id", RNG.integers(0, 10**9, N), "identifier"),
    ("policy_no", RNG.integers(10**7, 10**8, N), "identifier"),
    ("x", [f"tx{i}" for i in COUNTER], "identifier"),
    ("TERMINAL_ID", RNG.integers(0, N // 13, N), "entity"),
    ("TERMINAL_ID", RNG.permutation(COUNTER // 13), "entity"),
    ("TERMINAL_ID", pd.Categorical(RNG.integers(0, N // 13, N)), "entity"),
    ("customer_id", COUNTER % 300, "entity"),
    ("customer_id", np.sort(RNG.integers(0, 1000, N)), "entity"),
    ("sellerId", gappy(RNG.integers(0, 500, N)), "entity"),
    ("merchant", RNG.integers(0, 500, N), "entity"),
    ("x", [f"m{i}" for i in RNG.integers(0, 1500, N)], "entity"),
    ("login_num", RNG.geometric(0.004, N), "number"),
    ("login_num", RNG.integers(0, 3000, N), "number"),
    ("num_cards", RNG.poisson(3, N), "number"),
    ("new_customer", RNG.integers(0, 2, N), "number"),
    ("x", np.sort(RNG.lognormal(12, 1, N).astype(int)), "number"),
    ("x", RNG.choice([1999, 2499, 4999, 9900], N), "number"),
    ("x", RNG.integers(1990, 2024, N), "number"),
    ("hour", COUNTER % 24, "number"),
    ("x", [f"{amount:.2f}" for amount in RNG.lognormal(3, 1, N)], "number"),
    ("x", [Decimal(int(cents)) / 100 for cents in RNG.integers(0, 10**6, N)], "number"),
    ("x", RNG.choice(RNG.integers(1001, 99999, 200), N), "entity"),
    ("zip", RNG.integers(100, 140, N), "category"),
    ("x", RNG.choice([5411, 5812, 7995], N), "category"),
    ("x", pd.Categorical(RNG.integers(0, 5, N)), "category"),
    ("x", RNG.random(N) < 0.5, "category"),
    ("x", DAYS.dt.strftime("%Y-%m-%dT%H:%M:%S"), "datetime"),
    ("x", DAYS.dt.strftime("%d/%m/%Y"), "datetime"),
    ("x", DAYS.dt.strftime("%Y%m%d"), "datetime"),
    ("x", gappy(DAYS.dt.strftime("%Y%m%d").astype(int)), "datetime"),
    ("x", DAYS.dt.date, "datetime"),
    ("unix_time", 1_700_000_000 + np.sort(RNG.integers(0, 10**7, N)), "datetime"),
]


@pytest.mark.parametrize(("name", "values", "kind"), COLUMNS, ids=[f"{c[0]}-{c[2]}" for c in COLUMNS])
def test_kinds(name, values, kind):
    assert describe(pd.Series(values, name=name)).kind == kind


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("x", [f"user{i}@example.org" for i in range(100)], "email"),
        ("x", ["4111111111111111", "5555555555554444"] * 50, "card"),
        ("cc_num", 4 * 10**15 + RNG.integers(0, 10**14, 100), "card"),
        ("date_of_birth", DAYS.dt.strftime("%Y-%m-%d"), "birth date"),
    ],
)
def test_personal_details(name, values, role):
    assert describe(pd.Series(values, name=name)).role == role


@pytest.mark.parametrize(
    "values",
    [
        gappy(DAYS.dt.strftime("%d/%m/%Y")),
        DAYS.dt.strftime("%Y%m%d").astype(int),
        gappy(DAYS.dt.strftime("%Y%m%d").astype(int)),
        pd.Series(1_700_000_000_123 + RNG.integers(0, 10**10, N), name="ts"),
        pd.Series(["12,5", "3,25", None], dtype=object),
    ],
)
def test_respelling_undoes_reading(values):
    column = describe(values)
    typed = column.read(values)
    assert typed.dtype != values.dtype
    assert_series_equal(column.respell(typed, values.dtype), values, check_names=False)


@pytest.mark.parametrize("kind", ["number", "category", "entity", "identifier", "datetime"])
def test_a_given_kind_is_obeyed(kind):
    table = pd.DataFrame({"digits": DAYS.dt.strftime("%Y%m%d").astype(int), "text": DAYS.dt.strftime("%Y%m%d")})
    schema = Schema.infer(table, dict.fromkeys(table, kind))
    assert set(schema.kinds.values()) == {kind}
    assert not schema.notices()


@pytest.mark.parametrize("kind", ["number", "datetime"])
def test_a_kind_that_cannot_be_obeyed_names_the_value(kind):
    with pytest.raises(ValueError, match="'note'.*'soon'"):
        Schema.infer(pd.DataFrame({"note": ["soon", "later"]}), {"note": kind})


def test_ambiguous_dates_are_announced():
    schema = Schema.infer(pd.DataFrame({"day": ["01/02/2024", "03/02/2024"] * 20}))
    assert "day or the month" in schema.notices()[0]


def test_the_event_time_is_not_a_date_about_the_customer():
    X, _ = payments(2000)
    born = pd.Timestamp("1950") + pd.to_timedelta(RNG.integers(0, 18_000, 2000), unit="D")
    X = X.assign(x=born, account_opened=X.paid_at - pd.Timedelta("9D"), wait=datetime.timedelta(1))
    assert Schema.infer(X.sample(frac=1, random_state=0)).time == "paid_at"
    assert Schema.infer(X.drop(columns="paid_at")).time is None


def test_undeclared_codes_can_be_seen_as_numbers():
    X, _ = payments(2000)
    kinds = Schema.infer(X, {"postcode": "category"}).with_codes_as_numbers().kinds
    assert [kinds[name] for name in ("terminal_id", "postcode", "payment_id")] == ["number", "category", "identifier"]
