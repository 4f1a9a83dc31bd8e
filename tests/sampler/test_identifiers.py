"""Identifiers, emails and card numbers are made up, and birth dates are blurred."""

import datetime
import pickle
import re
import uuid

import numpy as np
import pandas as pd
import pytest

from gan_fraud.sampler.identifiers import Identifiers, blur_birth_dates
from gan_fraud.tables.evidence import passes_luhn
from gan_fraud.tables.schema import Schema

N_ROWS = 200
NUMBERS = np.random.default_rng(0).permutation(N_ROWS)
CARDS = 4_111_111_111_110_000 + 37 * NUMBERS
REAL = {
    "counter": ("row_id", pd.Series(NUMBERS + 48_211)),
    "int32": ("row_id", pd.Series(NUMBERS + 48_211, dtype="int32")),
    "nullable": ("row_id", pd.Series(NUMBERS + 48_211, dtype="Int64")),
    "float": ("row_id", pd.Series(NUMBERS + 48_211.0)),
    "arrow": ("row_id", pd.Series(NUMBERS + 48_211, dtype="int64[pyarrow]")),
    "hash": ("row_id", pd.Series(np.random.default_rng(0).integers(2**64, size=N_ROWS, dtype=np.uint64))),
    "reference": ("claim", pd.Series([f"CLM-{number:04}" for number in NUMBERS])),
    "uuid": ("claim", pd.Series([str(uuid.uuid5(uuid.NAMESPACE_OID, str(number))) for number in NUMBERS])),
    "free text": ("claim", pd.Series([f"payment number {number}" for number in NUMBERS])),
    "email": ("contact", pd.Series([f"customer{number % 30}@mail.test" for number in NUMBERS])),
    "card": ("card", pd.Series(CARDS)),
    "card as text": ("card", pd.Series([f"4111-1111-1111-{number % 50:04}" for number in NUMBERS])),
}


def fit(name, values):
    table = values.to_frame(name)
    return Identifiers.fit(table, Schema.infer(table, {name: "identifier"} if name in ("row_id", "claim") else None))


def draw(identifiers, seed=0, n=2000, first=0):
    return identifiers.draw(n, np.random.default_rng(seed), first).iloc[:, 0]


@pytest.mark.parametrize("case", REAL)
def test_values_are_new_distinct_and_not_stored(case):
    name, real = REAL[case]
    identifiers = fit(name, real)
    new = pd.concat([draw(identifiers, seed) for seed in range(2)])
    assert new.dtype == real.dtype
    assert new.is_unique
    assert not new.isin(real).any()
    assert not any(re.search(rf"\b{re.escape(str(value))}\b", repr(identifiers)) for value in real)
    assert draw(identifiers, n=0).empty


@pytest.mark.parametrize(
    "case, pattern",
    [
        ("reference", r"CLM-\d+"),
        ("uuid", r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
        ("email", r"[\w.]+@example\.com"),
        ("card", r"9000\d{12}"),
        ("card as text", r"9000(-\d{4}){3}"),
    ],
)
def test_values_look_the_part(case, pattern):
    new = draw(fit(*REAL[case])).astype(str)
    assert new.str.fullmatch(pattern).all()
    if "card" in case:
        assert new.str.replace("-", "").map(passes_luhn).all()


def test_a_categorical_column_does_not_keep_its_levels():
    name, real = REAL["email"]
    identifiers = fit(name, real.astype("category"))
    assert b"mail.test" not in pickle.dumps(identifiers)
    assert draw(identifiers).is_unique


def test_missing_values_keep_their_share():
    name, real = REAL["email"]
    assert 0.2 < draw(fit(name, real.mask(NUMBERS < 50))).isna().mean() < 0.3


def test_a_small_type_is_counted_out_until_it_is_full():
    identifiers = fit("row_id", pd.Series(NUMBERS, dtype="int16"))
    assert pd.concat([draw(identifiers), draw(identifiers, first=2000)]).is_unique
    with pytest.raises(ValueError, match="identifiers"):
        draw(identifiers, first=32_000)


@pytest.mark.parametrize(
    "convert",
    [
        lambda dates: dates,
        lambda dates: dates.dt.as_unit("s").dt.tz_localize("America/Chicago"),
        lambda dates: dates.dt.date,
        lambda dates: dates.astype("date32[pyarrow]"),
    ],
)
def test_birth_dates_keep_only_their_year(convert):
    dates = pd.Series(datetime.datetime(1950, 1, 1) + pd.to_timedelta(97 * NUMBERS, "D")).mask(NUMBERS == 0)
    table = pd.DataFrame({"dob": convert(dates), "paid": dates})
    blurred = blur_birth_dates(table, Schema.infer(table), np.random.default_rng(0))
    pd.testing.assert_series_equal(blurred.dtypes, table.dtypes)
    assert blurred.paid.equals(dates)
    assert table.dob.equals(convert(dates))
    assert blurred.dob.isna().equals(dates.isna())
    assert [date.year for date in blurred.dob.dropna()] == [date.year for date in dates.dropna()]
    assert (blurred.dob.dropna() != table.dob.dropna()).all()
    assert blurred.dob.dropna().isin(table.dob).mean() < 0.04  # by chance, one day in 97 is somebody's
