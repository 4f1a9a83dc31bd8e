"""Rules: each kind is found and repaired, chance is not taken for one, and nothing private is kept."""

import dataclasses
import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from gan_fraud.tables.rules import RECORDS, Rules
from gan_fraud.tables.schema import Schema


def days(numbers):
    return pd.to_timedelta(numbers, "D")


def claims(n=300, seed=0):
    """A table with one rule of each kind."""
    rng = np.random.default_rng(seed)
    city = rng.integers(40, size=n)
    table = pd.DataFrame({"city": [f"city {number}" for number in city]})
    table["state"] = pd.Categorical([f"state {number % 7}" for number in city])
    table["lat"] = (30 + 0.4137 * city).round(4)
    table["shop_lat"] = (table.lat + rng.uniform(-1, 1, n)).round(4)
    table["age"] = rng.integers(18, 70, n)
    table["band"] = pd.cut(table.age, [0, 25, 40, 60, 99]).astype(str)
    table["accident"] = pd.Timestamp("2024-01-01") + days(rng.integers(0, 365, n))
    table["filed"] = table.accident + days(rng.integers(0, 15, n))
    table["weekday"] = table.accident.dt.day_name()
    table["parts"] = rng.lognormal(5, 1, n).round(2)
    table["labour"] = rng.lognormal(5, 1, n).round(2)
    table["total"] = (table.parts + table.labour).round(2)
    table["smallest"] = rng.lognormal(3, 1, n).round(2)
    table["largest"] = (table.smallest * (1 + rng.exponential(1, n))).round(2)
    table["plan"] = rng.choice(["basic", "plus", "gold"], n)
    lows = table.plan.map({"basic": 10, "plus": 40, "gold": 70})
    table["premium"] = (lows + rng.uniform(0, 50, n)).round(2)
    return table.join(pd.get_dummies(pd.Series(rng.choice(["app", "mail", "phone"], n)), prefix="via", dtype=int))


def shuffled(table, seed=0):
    """What the worst generator makes: every column on its own."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: column.sample(frac=1, random_state=rng).array for name, column in table.items()})


def mend(table, least_share=0.9, **options):
    """The rules of `table`, and its shuffled rows after repair."""
    rules = Rules.find(table, **options)
    assert rules.holds(table).all()
    broken = shuffled(table)
    assert not rules.holds(broken).all()
    repaired = rules.repair(broken, np.random.default_rng(0))
    pd.testing.assert_series_equal(repaired.dtypes, table.dtypes)
    assert rules.holds(repaired).mean() >= least_share
    return rules, repaired[rules.holds(repaired)]


def pairs(table, *names):
    return set(table[list(names)].itertuples(index=False))


@pytest.mark.parametrize("seed", range(3))
def test_each_kind_is_kept(seed):
    real = claims(seed=seed)
    rules, new = mend(real)
    assert set(rules.table().kind) == {"lookup", "one-hot", "range", "sum", "order", "gap"}
    assert pairs(new, "city", "state", "lat") <= pairs(real, "city", "state", "lat")
    assert pairs(new, "age", "band") <= pairs(real, "age", "band")
    assert (new.weekday == new.accident.dt.day_name()).all()
    assert (new.shop_lat - new.lat).abs().max() <= 1
    assert (new.filed - new.accident).between(days(0), days(14)).all()
    assert np.allclose(new.total, new.parts + new.labour, rtol=0, atol=1e-9)
    assert (new.smallest <= new.largest).all()
    assert (new.premium - new.plan.map({"basic": 10, "plus": 40, "gold": 70})).between(0, 50).all()
    assert (new.filter(like="via_").sum(axis=1) == 1).all()


def test_repair_keeps_grids_ranges_and_spread():
    real = claims()
    _, new = mend(real)
    for name in ["total", "premium", "largest"]:
        assert (new[name] == new[name].round(2)).all()
        assert new[name].between(real[name].min(), real[name].max()).all()
    assert (new.filed == new.filed.dt.normalize()).all()
    assert (new.filed - new.accident).value_counts(normalize=True).max() < 0.15
    assert new.premium.value_counts().max() <= 3


def test_rows_that_obey_are_left_alone():
    real = claims().set_axis(range(900, 600, -1))
    rules = Rules.find(real)
    pd.testing.assert_frame_equal(rules.repair(real, np.random.default_rng(0)), real)
    assert rules.repair(real[:0], np.random.default_rng(0)).empty


def test_repair_does_not_change_its_argument():
    broken = shuffled(claims())
    Rules.find(claims()).repair(broken, np.random.default_rng(0))
    pd.testing.assert_frame_equal(broken, shuffled(claims()))


def test_determined_columns_are_filled_in():
    real = claims()
    rules = Rules.find(real)
    assert {"state", "lat", "band", "weekday"} == set(rules.determined)
    filled = rules.repair(real.drop(columns=rules.determined), np.random.default_rng(0))
    pd.testing.assert_frame_equal(filled[real.columns], real)
    with pytest.raises(ValueError, match="'total'"):
        rules.holds(real.drop(columns="total"))


def test_a_lookup_keeps_its_exceptions_and_the_coarser_column():
    real = claims()[["city", "state", "parts"]]
    real.loc[real.index[real.city == "city 0"][:2], "state"] = "state 1"
    rules, new = mend(real)
    assert "1 of its 40 values" in rules.table().rule[0]
    assert pairs(new, "city", "state") <= pairs(real, "city", "state")
    assert new.state.equals(shuffled(real).state)


def test_two_keys_that_fix_one_column():
    rng = np.random.default_rng(0)
    kind = rng.integers(5, size=400)
    real = pd.DataFrame({"kind": kind, "shop": 5 * rng.integers(8, size=400) + kind})
    real = real.assign(item=5 * rng.integers(6, size=400) + kind).map("level {}".format)
    _, new = mend(real, least_share=1)
    assert pairs(new, "shop", "kind") <= pairs(real, "shop", "kind")
    assert pairs(new, "item", "kind") <= pairs(real, "item", "kind")


def test_bands_of_a_number_that_never_repeats():
    amounts = np.random.default_rng(0).lognormal(4, 1, 300).round(2)
    edges = [0, 20, 100, 450, np.inf]
    _, new = mend(pd.DataFrame({"amount": amounts, "band": pd.cut(amounts, edges).astype(str)}))
    assert (pd.cut(new.amount, edges).astype(str) == new.band).all()


def test_missing_values():
    rng = np.random.default_rng(0)
    real = claims()
    for name in ["parts", "labour", "total", "filed", "largest", "premium", "shop_lat"]:
        real[name] = real[name].mask(rng.random(len(real)) < 0.1)
    _, new = mend(real)
    assert ((new.total - new.parts - new.labour).dropna().abs() < 1e-9).all()
    assert (new.filed - new.accident).dropna().between(days(0), days(14)).all()
    assert not (new.smallest > new.largest).any()
    assert 0.05 < new.total.isna().mean() < 0.15


def test_a_total_that_skips_missing_parts():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.uniform(1, 99, (300, 3)).round(2), columns=list("abc")).mask(rng.random((300, 3)) < 0.1)
    real["total"] = real.sum(axis=1).round(2)
    _, new = mend(real)
    assert np.allclose(new.total, new[list("abc")].sum(axis=1))


def test_a_column_that_exists_for_one_level():
    real = claims()[["plan", "parts", "labour"]]
    real["parts"] = real.parts.where(real.plan == "gold")
    _, new = mend(real)
    assert new.parts[new.plan != "gold"].isna().all()


@pytest.mark.parametrize(
    "formula, error",
    [
        ("a", 0),
        ("1.2 * a", 0.011),
        ("a - b + 100", 1e-9),
        ("a * n", 1e-9),
        ("a / n", 0.0051),
        ("a * b / 100", 0.0051),
    ],
)
def test_equations(formula, error):
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.uniform(10, 900, (200, 3)).round(2), columns=list("abc")).assign(n=rng.integers(1, 9, 200))
    real["result"] = real.eval(formula).round(2)
    rules, new = mend(real, least_share=0.8)
    assert (new.result - new.eval(formula)).abs().max() <= error


def test_a_sum_of_many_terms():
    real = pd.DataFrame(np.random.default_rng(0).poisson(4, (300, 20))).add_prefix("month ")
    _, new = mend(real.assign(total=real.sum(axis=1)))
    assert (new.total == new.filter(like="month").sum(axis=1)).all()


def test_days_between_two_dates():
    real = claims()[["accident", "filed"]]
    _, new = mend(real.assign(wait=(real.filed - real.accident).dt.days))
    assert (new.wait == (new.filed - new.accident).dt.days).all()


@pytest.mark.parametrize("drop_first", [False, True])
def test_flags_in_any_order(drop_first):
    rng = np.random.default_rng(0)
    labels = pd.DataFrame({name: rng.choice(list("wxyz"), 400) for name in "ab"})
    flags = pd.get_dummies(labels, drop_first=drop_first).sample(frac=1, axis=1, random_state=0)
    _, new = mend(flags)
    for name in "ab":
        assert set(new.filter(like=f"{name}_").sum(axis=1)) == ({0, 1} if drop_first else {1})


@pytest.mark.parametrize(
    "convert",
    [
        lambda numbers: numbers.astype("int16"),
        lambda numbers: numbers.astype("UInt32"),
        lambda numbers: (numbers / 100).astype("float32"),
        lambda numbers: numbers.astype("int64[pyarrow]"),
        lambda numbers: numbers.map(lambda number: Decimal(number).scaleb(-2)),
        lambda numbers: numbers.map(lambda number: datetime.date(2020, 1, 1) + datetime.timedelta(number)),
        lambda numbers: pd.to_datetime(numbers, unit="h", utc=True).dt.tz_convert("Asia/Tokyo").dt.as_unit("s"),
        lambda numbers: pd.to_timedelta(numbers, "s"),
    ],
)
def test_types(convert):
    rng = np.random.default_rng(0)
    start = pd.Series(rng.integers(0, 900, 300))
    real = pd.DataFrame({"start": convert(start), "stop": convert(start + rng.integers(0, 20, 300))})
    _, new = mend(real)
    assert (new.start <= new.stop).all()
    assert type(new.stop.iloc[0]) is type(real.stop.iloc[0])


def unrelated(n, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(rng.uniform(0, 3, 12), 1, (n, 12)).round(2)).add_prefix("amount ")
    for i in range(6):
        table[f"count {i}"] = rng.poisson(0.2 + i, n)
        table[f"flag {i}"] = rng.random(n) < 0.05 * (i + 1)
        table[f"label {i}"] = rng.zipf(1.3 + 0.4 * i, n).astype(str)
    return table.assign(day=pd.Timestamp("2024-01-01") + days(rng.integers(0, 365, n)))


@pytest.mark.parametrize("n", [6, 15, 40, 300])
def test_unrelated_columns_have_no_rules(n):
    assert [rule for seed in range(4) for rule in Rules.find(unrelated(n, seed)).table().rule] == []


def test_rows_logged_twice_are_no_evidence():
    assert Rules.find(pd.concat([unrelated(60, 0)] * 3), Schema.infer(unrelated(60, 0))).table().empty


def test_dependence_is_not_a_rule():
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=500)
    table = pd.DataFrame(rng.normal(size=(500, 1)) + level[:, None] + rng.normal(0, 0.3, (500, 8)))
    assert Rules.find(table.assign(level=level.astype(str))).table().empty


def test_other_rows_are_evidence_only_where_they_obey():
    table = claims(3000)[["city", "state", "smallest", "largest"]]
    schema = Schema.infer(table)
    few = table[:14]
    assert Rules.find(few, schema).table().empty
    assert Rules.find(few, schema, shuffled(table[14:])).table().empty
    found = Rules.find(few, schema, table[14:])
    assert found.table().kind.tolist() == ["lookup", "order"]
    assert set(found.scales["city"].levels) == set(few.city)


def test_rules_among_two_thousand_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (300, 2000)).round(2))
    table[1500] = (table[3] + table[700]).round(2)
    table[1900] = (table[40] + rng.uniform(0, 2, 300)).round(2)
    found = Rules.find(table).table()
    assert {frozenset(columns) for columns in found["columns"]} == {frozenset([1500, 3, 700]), frozenset([1900, 40])}


def stored_values(value):
    """Everything that a model file would hold of `value`."""
    if dataclasses.is_dataclass(value):
        assert type(value) in RECORDS
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    return [leaf for item in value for leaf in stored_values(item)] if isinstance(value, list) else [value]


def test_nothing_private_is_stored():
    rng = np.random.default_rng(0)
    person = rng.integers(40, size=400)
    table = pd.DataFrame({"customer": [f"person {number}" for number in person], "town": (person % 9).astype(str)})
    table["email"] = [f"person{number}@mail.test" for number in person]
    table["card"] = 4_000_000_000_000_000 + 7919 * person
    table["birth_date"] = pd.Timestamp("1950-01-01") + days(411 * person + person % 7)
    table["opened"] = table.birth_date + days(rng.integers(6500, 9000, 400))
    rules, new = mend(table)
    assert (new.opened - new.birth_date).min() >= days(6500)
    assert new.birth_date.equals(shuffled(table).birth_date[new.index])
    private = {*table.email, *table.card, *table.birth_date, *table.birth_date.dt.as_unit("us").astype("int64")}
    assert not private.intersection(stored_values(rules))


def test_columns_that_are_equal_under_a_condition():
    real = claims()[["plan", "smallest", "largest"]]
    real["largest"] = real.largest.mask(real.plan == "basic", real.smallest)
    _, new = mend(real, least_share=0.8)
    assert (new.smallest == new.largest)[new.plan == "basic"].all()
    assert (new.smallest == new.largest)[new.plan != "basic"].mean() < 0.05


def test_a_steady_ratio_stays_steady():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"seconds": rng.lognormal(5, 1, 300).round(1)})
    real["scanned"] = (real.seconds * rng.lognormal(0, 0.1, 300)).round(2)
    real["rate"] = (real.scanned / real.seconds).round(5)
    rough = real.assign(scanned=(real.scanned * rng.lognormal(0, 0.3, 300)).round(2))
    rules = Rules.find(real)
    repaired = rules.repair(rough, rng)
    assert rules.holds(repaired).mean() > 0.95
    assert (repaired.rate - real.rate).abs().median() < 0.01


def test_a_birth_date_is_moved_to_suit_an_age():
    rng = np.random.default_rng(0)
    person = rng.integers(80, size=400)
    real = pd.DataFrame({"customer": [f"person {number}" for number in person]})
    real["birth_date"] = pd.Timestamp("1950-01-01") + days(rng.integers(18_000, size=80)[person])
    real["age"] = ((pd.Timestamp("2024-06-01") - real.birth_date).dt.days // 365.25).astype(int)
    _, new = mend(real)
    assert ((pd.Timestamp("2024-06-01") - new.birth_date).dt.days // 365.25 == new.age).mean() > 0.97
    assert new.birth_date.dt.month.nunique() >= 9
    assert new.birth_date.isin(real.birth_date).mean() < 0.06


@pytest.mark.filterwarnings("error")
def test_extreme_and_empty_columns_are_passed_over():
    rng = np.random.default_rng(0)
    real = claims().assign(huge=rng.choice([1e308, -1e308, np.inf, 1.0], 300), empty=np.nan)
    _, new = mend(real)
    assert new.huge.equals(shuffled(real).huge[new.index])


@pytest.mark.parametrize(("surgery_price", "has_range"), [(2500, True), (140, False)])
def test_a_rare_kind_keeps_its_own_prices_only_if_they_lie_far_from_the_rest(surgery_price, has_range):
    rng = np.random.default_rng(0)
    is_surgery = rng.random(6000) < 0.04
    procedures = np.where(is_surgery, "surgery", rng.choice(["visit", "scan"], 6000))
    prices = np.where(is_surgery, surgery_price, 100) * rng.lognormal(0, 0.3, 6000)
    table = pd.DataFrame({"procedure": procedures, "price": prices.round(2)})
    rules = Rules.find(table[:300], others=table[300:])
    assert rules.table().kind.tolist() == ["range"] * has_range

    cheap_surgeries = table[:300].assign(procedure="surgery")
    assert (rules.repair(cheap_surgeries, rng).price.min() > 500) == has_range


def test_a_computed_total_is_no_key():
    rng = np.random.default_rng(0)
    orders = pd.DataFrame(
        {"quantity": rng.geometric(0.55, 9000), "price": rng.lognormal(3.3, 0.9, 9000).round() + 0.99}
    )
    orders["total"] = orders.quantity * orders.price
    rules = Rules.find(orders[:200], others=orders[200:])
    assert "lookup" not in set(rules.table().kind)
    assert "total = quantity * price" in set(rules.table().rule)


def test_an_implication_that_holds_both_ways_keeps_its_share():
    real = claims(1000)[["plan", "parts", "labour", "smallest"]]
    real.loc[:99, ["plan", "parts", "labour"]] = ["none", np.nan, np.nan]
    _, new = mend(real, least_share=0.75)
    assert (new.plan == "none").equals(new.parts.isna())
    assert (new.plan == "none").equals(new.labour.isna())
    assert (new.plan == "none").mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("function", [np.log, np.log1p, np.log10, np.sqrt])
@pytest.mark.parametrize("decimals", [3, 17])
def test_a_function_of_an_amount(function, decimals):
    real = claims()[["parts", "labour", "total"]]
    real.loc[::7, ["parts", "total"]] = np.nan
    real["scaled"] = function(real.total).round(decimals)
    rules, new = mend(real, least_share=0.8)
    assert f"scaled = {function.__name__}(total)" in set(rules.table().rule)
    np.testing.assert_allclose(new.scaled, function(new.total), atol=0.001)


@pytest.mark.parametrize("has_net", [False, True])
@pytest.mark.parametrize("n_own", [25, 300])
def test_a_fee_has_a_rate_for_each_plan(has_net, n_own):
    real = claims(2000)[["plan", "parts", "age"]]
    share = real.plan.map({"basic": 0.029, "plus": 0.005, "gold": 0})
    real["fee"] = (share * real.parts + 0.3 * (real.plan == "basic")).round(2)
    if has_net:
        real["net"] = (real.parts - real.fee).round(2)
    _, new = mend(real[:n_own], least_share=0.7, others=real[n_own:])
    for plan, expected in {"basic": 0.029 * new.parts + 0.3, "plus": 0.005 * new.parts}.items():
        assert (new.fee - expected)[new.plan == plan].abs().max() < 0.011


def test_whole_days_between_a_date_and_a_time():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(
        {"asked": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300 * 86_400, size=300), "s")}
    )
    real["ordered"] = (real.asked - days(rng.integers(40, size=300))).dt.normalize()
    real["waited"] = (real.asked - real.ordered).dt.days
    rules, new = mend(real, least_share=0.5)
    assert any(rule.startswith("waited = asked - ordered") for rule in rules.table().rule)
    assert (new.waited == (new.asked - new.ordered).dt.days).all()


def test_a_sum_is_not_restated_as_a_rate():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"created": rng.integers(2, size=300), "received": rng.integers(1, 200, 300)})
    real["sent"] = rng.integers(1, 200, 300) * (1 - real.created)
    real["total"] = real.created + real.received + real.sent
    kinds = set(Rules.find(real).table().kind)
    assert "sum" in kinds and "rate" not in kinds
