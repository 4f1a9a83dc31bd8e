"""The one splitter."""

import numpy as np
import pandas as pd
import pytest

from gan_fraud.datasets import payments
from gan_fraud.tables.copies import copies
from gan_fraud.tables.schema import Schema
from gan_fraud.tables.splits import Splitter


def splitter(X, y, **options):
    return Splitter.of(X, np.asarray(y), Schema.infer(X), **options)


@pytest.fixture(scope="module")
def log():
    return payments(4000)


@pytest.mark.parametrize("seed", range(5))
def test_folds_test_every_row_once_and_share_the_frauds(log, seed):
    X, y = log
    folds = splitter(X, y, time=False).folds(5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    assert np.ptp([y[test].sum() for _, test in folds]) <= 1

    rest, held = splitter(X, y, time=False).hold_out(0.3, seed)
    assert len(rest) + len(held) == len(y)
    assert abs(y[held].sum() - 0.3 * y.sum()) <= 1 and abs(len(held) - 0.3 * len(y)) <= 1


def test_rows_logged_twice_under_different_ids_stay_together(log):
    X, y = (pd.concat([part, part], ignore_index=True) for part in log)
    X["payment_id"] = X.index
    shuffler = splitter(X, y, time=False)
    for train, test in [*shuffler.folds(3, 0), shuffler.hold_out(0.3, 0)]:
        assert not set(train % 4000) & set(test % 4000)


@pytest.mark.parametrize("levels", [(4, 5, 6), (20, 30, 10), (300,)])
def test_a_few_categories_are_not_copies(rng, levels):
    X = pd.DataFrame({f"c{i}": rng.integers(n, size=5000).astype(str) for i, n in enumerate(levels)})
    assert X.duplicated().mean() > 0.3
    assert len(set(copies(X))) == 5000


def test_categories_that_fix_each_other_are_not_copies(rng):
    city = rng.integers(200, size=5000)
    X = pd.DataFrame({"city": city, "state": city // 4, "postcode": 7 * city, "channel": rng.integers(3, size=5000)})
    y = (rng.random(5000) < 0.1).astype(int)
    assert len(set(copies(X, y=y))) == 5000 > len(set(copies(X)))


def test_groups_stay_on_one_side_and_so_do_copies_across_groups(log):
    X, y = log
    members = np.r_[X.customer_id, X.customer_id + 10_000]
    X, y = (pd.concat([part, part], ignore_index=True) for part in log)
    grouped = splitter(X, y, groups=members)
    assert grouped.how == "grouped"
    for train, test in grouped.folds(3, 0):
        assert not set(members[train] % 10_000) & set(members[test] % 10_000)


@pytest.mark.parametrize("spell", [lambda t: t, lambda t: t.astype(str), lambda t: t.dt.strftime("%Y%m%d").astype(int)])
def test_a_log_is_split_in_time_order_by_default(log, spell):
    X, y = (part.sample(frac=1, random_state=0).reset_index(drop=True) for part in log)
    ordered = splitter(X.assign(paid_at=spell(X.paid_at)), y)
    assert ordered.how == "time-ordered" and "time=False" in ordered.notice
    for train, test in [*ordered.folds(3, 0), ordered.hold_out(0.3, 0)]:
        assert X.paid_at[train].max() < X.paid_at[test].min() and y[test].sum() > 10


def test_the_gap_holds_within_a_subset_too(log):
    X, y = log
    ordered = splitter(X, y, gap="3D")
    rest, test = ordered.hold_out(0.3, 0)
    train, validation = ordered.subset(rest).hold_out(0.2, 0)
    for before, after in ((rest, test), (rest[train], rest[validation])):
        assert pd.Timedelta("3D") <= X.paid_at[after].min() - X.paid_at[before].max() < pd.Timedelta("4D")


def test_frauds_from_one_short_spell_are_shuffled_with_a_notice(log):
    shuffler = splitter(log[0], np.arange(4000) < 100)
    assert shuffler.how == "stratified" and "too few" in shuffler.notice


def test_rows_with_no_event_time_are_only_trained_on(log):
    X, y = log
    X = X.assign(paid_at=X.paid_at.mask(X.index % 50 == 0))
    train, test = splitter(X, y).hold_out(0.3, 0)
    assert X.paid_at[test].notna().all() and len(train) + len(test) == len(y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gap": 3}, "must be a duration"),
        ({"gap": "-1D"}, "cannot be negative"),
        ({"time": "amount", "gap": "2D"}, "must be a number"),
        ({"time": False, "gap": "2D"}, "needs a time column"),
        ({"time": "city"}, "'city' must hold numbers"),
        ({"time": [1, 2]}, "2 entries for 4000 rows"),
        ({"groups": "customer"}, "Did you mean 'customer_id'"),
    ],
)
def test_bad_options(log, options, message):
    with pytest.raises(ValueError, match=message):
        splitter(*log, **options)
