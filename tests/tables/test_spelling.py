"""Numbers, dates and codes held as text."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gan_fraud.tables.spelling import parse_column


def parse(*cells, name="x", **options):
    return parse_column(pd.Series(cells, name=name), **options)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("¥1,200.5", 1200.5),
        ("R$ 1.200,50", 1200.5),
        ("USD -12.50", -12.5),
        ("-USD 12.50", -12.5),
        ("12.50 gbp", 12.5),
        ("CHF 1'234.50", 1234.5),
        ("1\N{NO-BREAK SPACE}234,50 zł", 1234.5),
        ("kr. 12,50", 12.5),
        ("₹12,34,567.80", 1234567.8),
        ("$(12.50)", -12.5),
        ("\N{MINUS SIGN}12.5", -12.5),
        ("+12.5", 12.5),
        ("-3.5 %", -3.5),
        ("12.5 kg", 12.5),
        ("1.25E+3", 1250),
        ("€5", 5),
        ("-inf", float("-inf")),
    ],
)
def test_numbers(cell, value):
    assert parse(cell, cell)[0].tolist() == [value, value]


@pytest.mark.parametrize("blank", [".", "--", "na", "Null", r"\N", "#N/A", " ", None])
@pytest.mark.parametrize("cell", ["1.5", "7", "2024-01-31", "true"])
def test_blanks_are_missing(cell, blank):
    values, _ = parse(cell, blank)
    assert values.dtype.kind in "fiMb"
    assert values.isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12/22/2024 12:03 AM", "2024-12-22 00:03"),
        ("12/22/2024 8:03:01pm", "2024-12-22 20:03:01"),
        ("01-FEB-24", "2024-02-01"),
        ("01FEB2024:10:00:00", "2024-02-01 10:00"),
        ("Mon Feb  5 10:00:00 2024", "2024-02-05 10:00"),
        ("20240102T030405Z", "2024-01-02 03:04:05+00:00"),
        ("20240102 03:04:05", "2024-01-02 03:04:05"),
        ("1 september 2024", "2024-09-01"),
        ("2024年1月2日", "2024-01-02"),
        ("2024-01-02T03:04:05Z", "2024-01-02 03:04:05+00:00"),
        ("2024-01-02 03:04:05.1230000 +01:00", "2024-01-02 02:04:05.123+00:00"),
        ("2024-01-02 03:04:05 UTC", "2024-01-02 03:04:05+00:00"),
    ],
)
def test_dates(cell, value):
    values, spelling = parse(cell)
    assert values[0] == pd.Timestamp(value)
    assert parse(*spelling.write(values))[0][0] == values[0]


@pytest.mark.parametrize(
    "cells",
    [
        ("+447911123456", "447911123457"),
        ("+44 791 112 345", "+33 612 345 678"),
        ("+44", "+1"),
        ("555 123 456", "555 234 567"),
        ("T20240131", "T20240201"),
        ("192.168.100.200", "172.160.100.101", "10.0.0.1"),
        ("CAD1001", "CAD1002"),
        ("INV 1001", "INV 1002"),
        ("R-104", "R-105"),
        ("iOS 11.3", "iOS 12.1"),
        ("3 years", "5 years"),
        ("40-47-84", "20-11-05", "30-10-12"),
        ("1.2.10", "2.10.11"),
        ("10:30:15", "11:45:10"),
        ("NA", "ZA"),
        ("26 to 30", "31 to 35"),
    ],
)
def test_codes_and_words_stay_text(cells):
    assert parse(*cells)[0].tolist() == list(cells)


@pytest.mark.parametrize(
    ("usual", "stray"),
    [("1.5", "pending"), ("12", "twelve"), ("$5", "5 or 6"), ("2024-01-31", "0"), ("2024-01-31", "2024-02-30")],
)
@pytest.mark.parametrize("place", [0, 17])
def test_a_stray_cell_is_named(usual, stray, place):
    cells = [usual] * 40
    cells[place] = stray
    with pytest.raises(ValueError, match=f"row {place}: '{stray}'"):
        parse(*cells)


def test_invoice_numbers_with_a_prefix_here_and_there_are_text_and_say_so():
    values, spelling = parse("536365", "536366", "C536379")
    assert values.tolist() == ["536365", "536366", "C536379"]
    assert "'C536379'" in spelling.note


@pytest.mark.parametrize("cell", ["3 März 2024", "Sept 3rd, 2024", "2024-01-02 03:04:05 EST", "12.50CR"])
def test_an_unknown_spelling_is_announced(cell):
    assert "is read as text" in parse(cell)[1].note


def test_mixed_currencies_are_announced():
    assert "$, €" in parse("$1.50", "€2.50")[1].note


def test_a_two_digit_year_that_may_be_first_is_refused():
    with pytest.raises(ValueError, match="year first"):
        parse("24/02/13", "24/02/14", "24/03/01")


def test_a_birth_is_never_in_the_future():
    next_year = pd.Timestamp.now().year + 1
    cell = f"13/02/{next_year % 100}"
    assert parse(cell, name="expiry")[0][0].year == next_year
    assert parse(cell, name="dob")[0][0].year == next_year - 100


def test_digits_are_dates_when_expected():
    assert parse("20240131")[0][0] == 20240131
    assert parse("20240131", expect="datetime")[0][0] == pd.Timestamp("2024-01-31")


def test_an_accent_is_one_letter_however_it_is_stored():
    assert parse("Café", "Cafe\N{COMBINING ACUTE ACCENT}")[0].tolist() == ["Café", "Café"]


@settings(max_examples=40)
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_floats_are_read_exactly(numbers):
    assert parse(*map(repr, numbers), decimal=".")[0].tolist() == numbers
