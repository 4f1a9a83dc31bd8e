"""What gives the label away is found, and what is only a good sign of fraud is not."""

import numpy as np
import pandas as pd
import pytest

from gan_fraud.comparison.leaks import leaks

N_ROWS = 3000


@pytest.fixture
def y(rng):
    return (rng.random(N_ROWS) < 0.04).astype(int)


@pytest.fixture
def honest(y, rng):
    """A strong signal, gaps that are commoner among frauds, sparse flags, and an entity."""
    columns = {
        "risk": 2.5 * y + rng.normal(size=N_ROWS),
        "amount": rng.lognormal(4, 1, N_ROWS).round(2),
        "phone age": np.where(rng.random(N_ROWS) < 0.05 + 0.4 * y, np.nan, rng.random(N_ROWS)),
        "new device": (rng.random(N_ROWS) < 0.003 + 0.3 * y).astype(float),
        "abroad": (rng.random(N_ROWS) < 0.003).astype(float),
        "country": pd.Categorical(rng.choice(["FR", "DE", "ES"], N_ROWS)),
        "merchant": pd.Categorical(rng.integers(1000, size=N_ROWS)),
        "blank": np.full(N_ROWS, np.nan),
    }
    return pd.DataFrame(columns)


def test_an_honest_table_raises_nothing(honest, y):
    assert leaks(honest, y) == []


def test_one_column(honest, y, rng):
    columns = {
        "refund": y * rng.normal(size=N_ROWS),
        "status": pd.Categorical(np.where(y, "chargeback", rng.choice(["paid", "open"], N_ROWS))),
        "review score": y + rng.random(N_ROWS),
    }
    found = leaks(honest.assign(**columns), y)
    assert len(found) == 3 and all(f"{name!r} gives the label away" in text for name, text in zip(columns, found))


@pytest.mark.parametrize("dtype", ["float64", "category"])
@pytest.mark.parametrize("state", ["empty", "filled in"])
def test_being_empty_or_filled_in_for_some_frauds(honest, y, rng, state, dtype):
    marked = (y == 1) & (rng.random(N_ROWS) < 0.4)
    column = pd.Series(rng.integers(9, size=N_ROWS)).mask(marked if state == "empty" else ~marked).astype(dtype)
    (notice,) = leaks(honest.assign(note=column), y)
    assert "'note'" in notice and f"it is {state} for {marked.sum() / y.sum():.0%} of frauds" in notice


def test_two_numbers_that_are_equal_for_frauds(honest, y, rng):
    wide = pd.DataFrame(rng.normal(size=(N_ROWS, 60)))
    wide["balance"] = np.where(y, honest.amount, rng.permutation(honest.amount))
    (notice,) = leaks(pd.concat([honest, wide], axis=1), y)
    assert "'amount' and 'balance'" in notice and "are equal for 100% of frauds" in notice


def test_two_categories_that_differ_for_frauds_whatever_their_codes(honest, y):
    moved = honest.country.astype(str).map({"FR": "DE", "DE": "ES", "ES": "FR"})
    settled = pd.Categorical(np.where(y, moved, honest.country), categories=["IT", "FR", "ES", "DE"])
    (notice,) = leaks(honest.assign(settled=settled), y)
    assert "'country' and 'settled'" in notice and "differ" in notice


@pytest.mark.parametrize("start", [0, N_ROWS // 2, N_ROWS - 100])
def test_frauds_in_one_block(honest, start):
    y = np.zeros(N_ROWS, int)
    y[start : start + 100] = 1
    (notice,) = leaks(honest, y)
    assert "order of the rows" in notice
    assert leaks(honest, y, row_order=False) == []


def test_a_few_frauds_among_many_columns_raise_nothing_by_chance(rng):
    y = rng.permutation(np.arange(400) < 10).astype(int)
    table = pd.DataFrame(rng.integers(300, size=(400, 300)), dtype=float).mask(rng.random((400, 300)) < 0.01)
    assert leaks(table, y) == []
