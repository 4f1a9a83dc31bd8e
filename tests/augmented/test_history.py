"""Statistics of entities and dates: what they may know, and when they are kept."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit

from gan_fraud.augmented.columns import candidates, choose_columns, combine
from gan_fraud.augmented.history import ColumnPlan, EntityHistory
from gan_fraud.boosters.fitting import Rows
from gan_fraud.datasets import payments
from gan_fraud.features import Features
from gan_fraud.tables.splits import Splitter

N_ROWS = 2000
PLAN = ColumnPlan(["shop"], [EntityHistory("shop", "shop", {"amount": {"amount": 1.0}}, half_life=10)])


@pytest.fixture
def shops(rng):
    table = pd.DataFrame({"shop": pd.Categorical(rng.integers(100, size=N_ROWS)), "amount": rng.lognormal(size=N_ROWS)})
    return table, rng.binomial(1, 0.1, N_ROWS)


def test_a_rows_statistics_use_only_labels_older_than_the_gap(shops, rng):
    table, y = shops
    days = rng.uniform(0, 100, N_ROWS)

    def statistics(labels):
        return PLAN.training_table(table, Splitter(labels, np.arange(N_ROWS), times=days, gap=7), seed=0)

    before = statistics(y)
    for day in (20, 50, 70):
        after = statistics(np.where(days >= day, 1 - y, y))
        assert_frame_equal(before[days <= day + 7], after[days <= day + 7])
        assert not before[days > day + 20].equals(after[days > day + 20])


def test_a_row_does_not_see_the_label_of_its_copy(rng):
    shop = np.tile(np.arange(500), 2)
    y = np.tile(rng.binomial(1, 0.2, 500), 2)
    table = pd.DataFrame({"shop": pd.Categorical(shop), "amount": 1.0})
    assert_allclose(PLAN.training_table(table, Splitter(y, units=shop), seed=0)["shop (fraud rate)"], 0)


def test_new_rows_use_every_label_and_an_unseen_entity_is_average(shops):
    table, y = shops
    derived = PLAN.fit(table, Splitter(y, np.arange(N_ROWS)))
    new = derived.transform(pd.DataFrame({"shop": pd.Categorical([3, None], dtype=table.shop.dtype), "amount": 5.0}))
    own = (table.shop == 3).to_numpy()
    assert_allclose(np.expm1(new["shop (rows)"]), [own.sum(), 0])
    assert new["shop (fraud rate)"][1] == 0
    usual = np.median(np.arcsinh(table.amount[own & (y == 0)]))
    assert_allclose(new["shop (deviation of amount)"], [np.arcsinh(5) - usual, np.nan])


def test_the_recent_rate_forgets_old_frauds():
    table = pd.DataFrame({"shop": pd.Categorical(["mended", "breached"] * 100), "amount": 1.0})
    days = np.arange(200) / 2
    y = np.where(table.shop == "mended", days < 10, days >= 90).astype(int)
    new = PLAN.fit(table, Splitter(y, np.arange(200), times=days)).transform(table.head(2))
    assert new["shop (fraud rate)"].nunique() == 1
    assert new["shop (recent fraud rate)"][0] < 0 < new["shop (recent fraud rate)"][1]


def chosen(X, y, **options):
    features = Features.fit(X)
    rows = Rows(features.transform(X), np.asarray(y))
    splitter = Splitter.of(X, rows.y, features.schema, **options)
    base, groups = candidates(rows, features.schema, splitter.times)
    return choose_columns(rows, splitter, splitter.folds(3, seed=0), base, groups, seed=0)


def test_validation_keeps_the_entity_that_matters_and_drops_noise(rng):
    X = pd.DataFrame({name: rng.integers(200, size=6000).astype(str) for name in ("seller", "agent")}).radd("id ")
    X["amount"] = rng.normal(size=6000)
    y = rng.random(6000) < expit(-4.5 + X.amount + 3.5 * X.seller.str.endswith("7"))
    plan = chosen(X, y.astype(int))
    assert plan.dropped == ["seller", "agent"]
    assert [entity.column for entity in plan.entities] == ["seller"]


def test_a_timestamp_gives_way_to_what_carries_into_the_future(rng):
    paid_at = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.uniform(0, 90, 6000)), unit="D")
    age = rng.uniform(0, 200, 6000)
    X = pd.DataFrame({"paid_at": paid_at, "opened": paid_at - pd.to_timedelta(age, unit="D")})
    X["day"] = (X.paid_at - X.paid_at[0]).dt.days + 0.5
    y = rng.random(6000) < expit(-5 + 3 * (paid_at.hour < 4) + 4 * (age < 10))
    plan = chosen(X, y.astype(int), time="paid_at")
    assert sorted(plan.dropped) == ["day", "paid_at"]
    assert {"paid_at (hour)", "paid_at (days since opened)"} <= {column.name for column in plan.calendar}


def test_declared_columns_stay_and_nothing_is_derived_from_constrained_ones():
    X, y = payments(12_000)
    X["amount"] *= 1 + X.customer_id % 20
    features = Features.fit(X)
    table = features.transform(X)

    def sources(**options):
        plan = combine(*candidates(Rows(table, y.to_numpy()), features.schema, None, **options))
        derived = plan.fit(table, Splitter(np.arange(len(X)) % 2, np.arange(len(X))))
        return plan.dropped, {source for column in derived.added for source in column.sources}

    dropped, read = sources()
    assert "terminal_id" in dropped and "amount" in read
    dropped, read = sources(declared=["terminal_id"], constrained=["amount", "paid_at"])
    assert "terminal_id" not in dropped and "terminal_id" in read
    assert not read & {"amount", "paid_at"}


def test_numbers_and_small_categories_get_no_derived_columns(rng):
    X = pd.DataFrame({"amount": rng.normal(size=500), "channel": rng.choice(["web", "shop"], 500)})
    assert chosen(X, rng.binomial(1, 0.1, 500)) == ColumnPlan()
