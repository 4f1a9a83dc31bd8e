"""`where=`."""

import numpy as np
import pandas as pd
import pytest

from gan_fraud import GANOverSampler
from gan_fraud.sampler import class_model

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")


@pytest.fixture(scope="module")
def table():
    """500 frauds, five of them travel, and every web payment without a PIN."""
    rng = np.random.default_rng(0)
    n = 1500
    channel = rng.choice(["web", "shop"], n)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 10**5, n), unit="min")
    X = pd.DataFrame(
        {
            "claim_id": np.arange(n),
            "category": np.where(np.arange(n) % 100 == 0, "travel", rng.choice(["food", "gas"], n)),
            "mcc": pd.Categorical(rng.choice([5411, 7995], n)),
            "channel": channel,
            "pin": np.where(channel == "web", np.nan, rng.integers(1, 4, n)),
            "amount": rng.lognormal(5, 1, n).round(2),
            "price": rng.choice([9.99, 19.99], n).astype("float32"),
            "online": rng.random(n) < 0.5,
            "day": times.strftime("%Y%m%d").astype(int),
            "zoned": times.tz_localize("Asia/Tokyo"),
        }
    )
    return X, np.arange(n) < 500


@pytest.fixture(scope="module")
def sampler(table):
    return GANOverSampler(n_steps=10, random_state=0).fit(*table)


def test_a_kind_that_is_one_fraud_in_a_hundred_comes_exact_and_varied(sampler):
    rows = sampler.sample(500, where={"category": "travel"})
    assert rows.category.tolist() == ["travel"] * 500
    assert rows.amount.nunique() > 400
    assert rows.claim_id.is_unique


@pytest.mark.parametrize(
    ("where", "check"),
    [
        ({"amount": (500, None), "channel": "web"}, lambda rows: (rows.amount >= 500) & rows.pin.isna()),
        ({"amount": ("100", "120.5")}, lambda rows: rows.amount.between(100, 120.5)),
        ({"category": ["gas", "travel"]}, lambda rows: rows.category != "food"),
        ({"mcc": "7995"}, lambda rows: rows.mcc == 7995),
        ({"pin": [1, 3]}, lambda rows: rows.pin.isin([1, 3])),
        ({"pin": None}, lambda rows: rows.channel == "web"),
        ({"price": 9.99}, lambda rows: rows.price < 10),
        ({"online": True}, lambda rows: rows.online),
        ({"day": (20240201, "2024-02-10")}, lambda rows: rows.day.between(20240201, 20240210)),
        ({"zoned": (None, "2024-01-03")}, lambda rows: rows.zoned <= pd.Timestamp("2024-01-03", tz="Asia/Tokyo")),
    ],
)
def test_values_lists_and_ranges(sampler, where, check):
    rows = sampler.sample(100, where=where)
    assert len(rows) == 100
    assert check(rows).all()


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"amuont": 1}, "Did you mean 'amount'"),
        ({"category": "boats"}, "No real row of this class has 'category' = 'boats'"),
        ({"category": ("food", "gas")}, "no range"),
        ({"amount": (10**6, None)}, "the real rows of this class run from"),
        ({"amount": (200, 100)}, "No row can have 'amount'"),
        ({"amount": (1, 2, 3)}, r"is \(low, high\)"),
        ({"amount": "much"}, "must hold numbers"),
        ({"claim_id": 7}, "only names a row"),
        ({"channel": "web", "pin": 2}, "impossible or very rare"),
    ],
)
def test_an_impossible_condition_names_the_cause(sampler, where, message, monkeypatch):
    monkeypatch.setattr(class_model, "MAX_CHUNK_ROWS", 2000)
    with pytest.raises(ValueError, match=message):
        sampler.sample(10, where=where)


def test_added_rows_come_in_bounded_chunks(sampler, table, monkeypatch):
    monkeypatch.setattr(class_model, "MAX_CHUNK_ROWS", 2000)
    chunks = [rows for _, rows in sampler.added_rows(*table, {True: 3000}, where={"channel": "web"})]
    assert max(map(len, chunks)) <= 2000
    assert pd.concat(chunks).channel.tolist() == ["web"] * 3000


@pytest.mark.parametrize("price", [10.3, 10.1 + 0.2])
def test_a_price_is_found_with_or_without_the_noise_of_arithmetic(quick, price):
    rng = np.random.default_rng(0)
    prices = np.where(rng.random(400) < 0.3, 10.1 + 0.2, rng.lognormal(3, 1, 400).round(2))
    sampler = quick().fit(pd.DataFrame({"price": prices}), np.arange(400) < 150)
    assert sampler.sample(5, where={"price": price}).price.tolist() == [10.3] * 5
