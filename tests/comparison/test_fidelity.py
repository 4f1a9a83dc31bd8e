"""Fidelity: real rows score as real however customers fall, and each kind of fault is seen."""

import json

import numpy as np
import pandas as pd
import pytest

from gan_fraud import fidelity

N_CUSTOMERS = 240
ROWS_EACH = 6


@pytest.fixture(scope="module")
def frauds():
    """Runs of frauds on one customer's card, at 150 merchants."""
    rng = np.random.default_rng(0)
    customer = np.repeat(np.arange(N_CUSTOMERS), ROWS_EACH)
    merchant = rng.integers(150, size=len(customer))
    table = pd.DataFrame({"customer": [f"customer {number}" for number in customer]})
    table["income"] = rng.lognormal(10, 1, N_CUSTOMERS).round()[customer]
    table["home"] = rng.normal(45, 5, N_CUSTOMERS).round(3)[customer]
    table["merchant"] = [f"merchant {number}" for number in merchant]
    table["price"] = rng.lognormal(rng.normal(4, 1, 150)[merchant], 0.2).round(2)
    table["fee"] = rng.uniform(0, 90, len(table)).round(2)
    return table.assign(total=(table.price + table.fee).round(2))


def in_three(table):
    table = table.sample(frac=1, random_state=0)
    return table[::3], table[1::3], table[2::3]


def shuffle(table, name):
    return table.assign(**{name: np.random.default_rng(0).permutation(table[name])})


def test_the_last_digit_of_a_float_makes_no_difference(frauds):
    computed = frauds.assign(total=frauds.price + frauds.fee, postage=0.1 * (frauds.index % 4))
    train, held_out, _ = in_three(computed)
    exact = fidelity(train, held_out, train)
    rounded = fidelity(train, held_out, train.round({"total": 2, "postage": 2}))
    assert rounded.copies == pytest.approx(1, abs=0.01)
    assert rounded.attrs["columns"]["postage"] == exact.attrs["columns"]["postage"]


@pytest.mark.parametrize("division", ["at random", "in turn", "by customer"])
def test_real_rows_cannot_be_detected(frauds, division):
    positions = np.arange(len(frauds))
    part = {
        "at random": np.random.default_rng(0).integers(3, size=len(frauds)),
        "in turn": positions % 3,
        "by customer": positions // ROWS_EACH % 3,
    }[division]
    scores = fidelity(*(frauds[part == i] for i in range(3)))
    assert 0.38 < scores.detection_auc < 0.62
    assert 0.38 < scores.closer_share < 0.62
    assert scores.broken_rules < 0.05


def test_a_merchant_with_the_wrong_prices_is_seen(frauds):
    train, held_out, fresh = in_three(frauds)
    assert fidelity(pd.concat([train, fresh]), held_out, shuffle(fresh, "merchant")).detection_auc > 0.7


def test_too_few_merchants_are_seen(frauds):
    train, held_out, fresh = in_three(frauds)
    few = fresh[fresh.merchant.isin(fresh.merchant[:8])].sample(400, replace=True, random_state=0)
    assert fidelity(train, held_out, few).detection_auc > 0.9


def test_broken_rules_are_named_and_detected(frauds):
    train, held_out, fresh = in_three(frauds)
    scores = fidelity(train, held_out, fresh.assign(total=fresh.total + np.arange(len(fresh)) % 2 * 0.01))
    assert scores.broken_rules == pytest.approx(0.5, abs=0.03)
    assert scores.detection_auc > 0.68
    broken = {rule["rule"]: rule["broken"] for rule in scores.attrs["rules"]}
    assert broken["total = price + fee"] == 0.5
    json.dumps(scores.attrs)


def test_copies_of_rows_and_of_values(frauds):
    train, held_out, fresh = in_three(frauds)
    copied = fidelity(pd.concat([train, fresh]), held_out[:200], train)
    assert copied.copies == 1
    assert copied.closer_share == 1
    values = fidelity(train, held_out, fresh.assign(fee=train.fee.to_numpy())).attrs["copied_values"]
    assert values["fee"]["generated"] == 1
    assert values["fee"]["held_out"] < 0.15
    assert values["price"]["generated"] < 0.15


def test_the_closer_share_allows_for_more_training_rows():
    train, held_out, fresh = (np.random.default_rng(n).normal(size=(n, 4)) for n in (1600, 400, 1000))
    assert fidelity(train, held_out, fresh).closer_share == pytest.approx(0.5, abs=0.06)


def test_made_up_values_are_not_held_against_the_rows(frauds):
    real = frauds.assign(email=frauds.customer.str.replace(" ", "") + "@mail.test", row_id=np.arange(len(frauds)))
    train, held_out, fresh = in_three(real)
    new = fresh.assign(email=[f"user{i}@example.com" for i in range(len(fresh))], row_id=fresh.row_id + 10**6)
    scores = fidelity(train, held_out, new)
    assert scores.detection_auc < 0.62
    assert scores.attrs["copied_values"]["email"]["generated"] == 0


def test_a_table_of_a_few_categories():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(list("xyz"), 1200, p=[0.7, 0.2, 0.1]) for name in "ab"})
    assert fidelity(*in_three(table)).detection_auc < 0.58
    even = pd.DataFrame({name: rng.choice(list("xyz"), 400) for name in "ab"})
    assert fidelity(table[:400], table[400:800], even).detection_auc > 0.7


def test_the_smallest_tables_and_bad_ones(frauds):
    train, held_out, fresh = in_three(frauds)
    assert 0 <= fidelity(train[:5], held_out[:5], fresh[:5]).detection_auc <= 1
    with pytest.raises(ValueError, match="at least 5 rows"):
        fidelity(train, held_out[:4], fresh)
    with pytest.raises(ValueError, match="same columns"):
        fidelity(train, held_out, fresh.drop(columns="fee"))


@pytest.mark.parametrize("convert", [lambda days: pd.to_datetime(days, unit="D"), lambda days: days * 86_400.0])
def test_blurred_birth_dates_break_no_rule(frauds, convert):
    rng = np.random.default_rng(0)
    train, held_out, fresh = in_three(frauds.assign(dob=np.repeat(rng.integers(9000, size=N_CUSTOMERS), ROWS_EACH)))
    fresh = fresh.assign(dob=fresh.dob + rng.integers(1, 180, len(fresh)))
    scores = fidelity(*(rows.assign(dob=convert(rows.dob)) for rows in (train, held_out, fresh)))
    assert scores.broken_rules < 0.05
    assert scores.detection_auc < 0.62


def test_a_row_counter_that_was_made_up_is_left_out(frauds):
    counted = frauds.assign(txn=np.random.default_rng(0).choice(10**5, len(frauds), replace=False))
    train, held_out, other = in_three(counted)
    scores = fidelity(train, held_out, other.assign(txn=other.txn + 10**14))
    assert scores.detection_auc < 0.62
    assert fidelity(train, held_out, other.assign(txn=other.txn + 10**14), {"txn": "number"}).detection_auc > 0.95


def test_single_precision_breaks_no_equation(frauds):
    train, held_out, other = in_three(frauds[["price", "fee", "total"]].assign(rate=frauds.fee / frauds.price))
    assert fidelity(train, held_out, other.astype("float32")).broken_rules < 0.02
    assert fidelity(train, held_out, other.assign(total=other.total + 0.05)).broken_rules > 0.95


def test_generated_whole_numbers_may_come_as_text(frauds):
    cents = np.random.default_rng(0).choice(10**5, len(frauds), replace=False)
    train, held_out, other = in_three(frauds[["price"]].assign(cents=cents))
    as_text = fidelity(train, held_out, other.astype({"cents": str}))
    assert as_text.attrs["columns"] == fidelity(train, held_out, other).attrs["columns"]
