"""Reading files as people save them."""

import gzip
import zipfile
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from pandas.testing import assert_frame_equal

from gan_fraud import read_table
from gan_fraud.checks import Notice

pytestmark = pytest.mark.filterwarnings("ignore:The header of")

INPUTS = Path(__file__).parent / "inputs"
CLEAN = "account,amount,day,note,fraud\n007,1234.5,2024-02-01,a b,0\n012,3.25,2024-02-13,NA,1\n120,,2024-03-09,,0\n"
SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("3.25", '"3,25"'),
    "thousands": CLEAN.replace("1234.5", '"$1,234.50"'),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Claims, first quarter\n\n" + CLEAN,
    "padded title": "Claims,,,,\n,,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n").replace("\n012", "\n,,,,\n  \n012"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "failed formula": CLEAN.replace("120,", "120,#DIV/0!"),
    "whole numbers with a point": CLEAN.replace(",0\n", ",0.0\n").replace(",1\n", ",1.0\n"),
    "no final newline": CLEAN.strip(),
    "day first": CLEAN.replace("2024-02-01", "1/2/2024")
    .replace("2024-02-13", "13-02-2024")
    .replace("2024-03-09", "09.03.24"),
    "month first": CLEAN.replace("2024-02-01", "2/1/2024")
    .replace("2024-02-13", "2/13/2024")
    .replace("2024-03-09", "3/9/2024"),
    "spaces before quotes": CLEAN.replace(",", ", ").replace("1234.5", '"1,234.5"'),
    "separators after rows only": CLEAN.replace("\n", ",\n").replace("fraud,", "fraud"),
    "lone carriage returns": CLEAN.replace("\n", "\r"),
    "a line for Excel": "sep=;\n" + CLEAN.replace(",", ";"),
    "month names": CLEAN.replace("2024-02-01", "1 Feb 2024").replace("2024-02-13", '"February 13, 2024"'),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return read


def test_the_clean_file(read):
    table = read(CLEAN)
    assert table.account.tolist() == ["007", "012", "120"]
    assert table.note[:2].tolist() == ["a b", "NA"]
    assert table.amount[:2].tolist() == [1234.5, 3.25]
    assert table.amount.isna()[2]
    assert table.day[1] == pd.Timestamp("2024-02-13")
    assert table.fraud.dtype == "int64"


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms_equal_the_clean_file(read, name):
    assert_frame_equal(read(SAVED[name]), read(CLEAN))


def test_compressed_encoded_and_parquet(read):
    clean = read(CLEAN)
    assert_frame_equal(read(gzip.compress(CLEAN.encode()), "table [1].csv.gz"), clean)
    assert_frame_equal(read(CLEAN.encode("utf-16"), encoding="utf-16"), clean)
    assert_frame_equal(read(clean.to_parquet(), "table.parquet"), clean, check_dtype=False)


def test_long_numbers_stay_exact(read):
    table = read("big,card\n9007199254740993,123456789012345678901\n,5\n")
    assert table.big[0] == 9007199254740993
    assert table.card[0] == "123456789012345678901"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\na,b\nz,w\n", "line 3 repeats the header"),
        ("a,a,b\n1,2,3\n", "two columns named 'a'"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "line 4 has 3 fields"),
        ("a;b\n1.234;0\n2.500;1\n", "line 2: '1.234'.*--decimal"),
        ("a,b\n" + "1.5,0\n" * 20 + "about 2.5,1\n", "line 22: 'about 2.5' is not a number"),
        ("a,b\n01/02/2024,0\n", "line 2: '01/02/2024'.*--dayfirst"),
        ("a,b\né,1\n".encode("cp1252"), "--encoding"),
    ],
)
def test_errors_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_corrupt_labels_are_named_by_line(read):
    lines = ["Title", "", "note,Fraud", '"two', 'lines",0', *(f"x,{i % 2}" for i in range(60)), "", 'x,"1""2020"', "x,"]
    with pytest.raises(ValueError, match="""2 missing or corrupt labels.*line 67: '1"2020'; line 68: ''"""):
        read("\n".join(lines), target=" fraud")


def as_typed(name):
    """The column x of a file in inputs/, as text."""
    return pd.read_csv(INPUTS / name, dtype=str, keep_default_na=False).x


@pytest.mark.parametrize("name", ["amount_brackets", "amount_trailing_minus", "amount_rupee", "percent"])
def test_amounts_are_numbers_with_their_signs(name):
    typed = as_typed(f"{name}.csv")
    size = typed.str.replace(r"[^\d.]", "", regex=True).astype(float)
    expected = size.mask(typed.str.contains("[(-]"), -size)
    assert read_table(INPUTS / f"{name}.csv").x.tolist() == expected.tolist()


@pytest.mark.parametrize(("name", "blank"), [("missing_backslash_n", r"\N"), ("date_one_zero", "0000-00-00")])
def test_usual_blanks_are_missing(name, blank):
    column = read_table(INPUTS / f"{name}.csv").x
    assert column.dtype.kind in "fM"
    assert column.isna().any()
    assert column.isna().tolist() == (as_typed(f"{name}.csv") == blank).tolist()


@pytest.mark.parametrize(("name", "form"), [("date_far", "%Y-%m-%d"), ("date_pm_first", "%m/%d/%Y %I:%M %p")])
def test_dates(name, form):
    expected = [datetime.strptime(cell, form) for cell in as_typed(f"{name}.csv")]
    assert read_table(INPUTS / f"{name}.csv").x.tolist() == expected


def test_two_digit_births_are_in_the_past():
    with pytest.warns(Notice, match="'15/01/55' is read as 1955-01-15"):
        assert read_table(INPUTS / "birth_two_digits.csv").x.dt.year.between(1955, 1985).all()


def test_sort_codes_stay_text_unless_declared_dates():
    with pytest.warns(Notice, match="is read as a code"):
        assert read_table(INPUTS / "sort_code.csv", dayfirst=True).x.tolist() == as_typed("sort_code.csv").tolist()
    with pytest.warns(Notice, match="two digits"):
        assert read_table(INPUTS / "sort_code.csv", column_kinds={"x": "datetime"}).x[0] == datetime(2005, 11, 20)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("open_quote.csv", "quote in line 252"),
        ("stray_quotes.csv", "quote in line 22"),
        ("amount_one_word.csv", "line 79: 'pending'"),
        ("labels_unknown.csv", r"30 missing or corrupt labels.*line 2: '\?'"),
        ("two_members.zip", "holds 2 files"),
        ("truncated.csv.gz", "cut short"),
    ],
)
def test_damaged_files_are_refused_in_one_line(name, message):
    with pytest.raises(ValueError, match=message) as error:
        read_table(INPUTS / name, "fraud")
    assert "\n" not in str(error.value)


def test_a_declared_category_is_never_refused():
    column = read_table(INPUTS / "amount_one_word.csv", column_kinds={"X": "category"}).x
    assert column.tolist() == as_typed("amount_one_word.csv").tolist()


def test_labels_are_one_class_whatever_their_case():
    with pytest.warns(Notice, match="'y' as 'Y'"):
        labels = read_table(INPUTS / "labels_mixed_case.csv", "fraud").fraud
    assert labels.value_counts().to_dict() == {"N": 180, "Y": 20}


@pytest.mark.parametrize("foot", ["Total,150,12", "Grand total,150,1", ",150,12"])
def test_a_row_of_totals_is_named(read, foot):
    lines = ["shop,amount,fraud", *(f"tv,1.5,{int(i < 12)}" for i in range(100)), foot]
    with pytest.raises(ValueError, match="line 102"):
        read("\n".join(lines), target="fraud")


def test_a_merchant_named_total_is_a_row(read):
    assert len(read("shop,amount\nTotal,1.5\nShell,2\nTotal,3\n")) == 3


@pytest.mark.parametrize("n_rows", [3, 199, 400])
def test_semicolons_with_line_breaks_in_cells(read, n_rows):
    table = read("amount;note;fraud\n" + '1,5;"a, b\nc, d";0\n' * n_rows)
    assert table.to_numpy().tolist() == [[1.5, "a, b\nc, d", 0]] * n_rows


def test_a_header_with_a_cell_too_few_is_not_passed_over(read):
    with pytest.raises(ValueError, match="line 2 has 3 fields and the header 2"):
        read("amount,fraud\nfirst,1.5,0\nsecond,2.5,1\nthird,3.5,0\n")


def test_a_clear_column_settles_an_unclear_one(read):
    table = read("paid;filed;fee;amount\n01/02/2024;13/02/2024;1.234;2,5\n")
    assert table.paid[0] == datetime(2024, 2, 1)
    assert table.fee[0] == 1234


def test_an_archive_from_a_mac(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "claims.zip", "w") as archive:
        archive.writestr("claims.csv", CLEAN)
        archive.writestr("__MACOSX/._claims.csv", "")
    assert_frame_equal(read_table(tmp_path / "claims.zip"), read(CLEAN))


def test_a_workbook_equals_the_clean_file(read, tmp_path):
    rows = [
        ["Claims"],
        ["account", "amount", "day", "note", "fraud"],
        ["007", 1234.5, date(2024, 2, 1), "a b", 0],
        ["012", "3.25", "2024-02-13", "NA", 1],
        ["120", None, datetime(2024, 3, 9), None, 0],
    ]
    with xlsxwriter.Workbook(tmp_path / "claims.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
        book.add_worksheet("Rates").write_column(0, 0, ["rate", 1.234])
    with pytest.warns(Notice, match="For 'Rates', give --sheet"):
        assert_frame_equal(read_table(tmp_path / "claims.xlsx"), read(CLEAN))
    assert read_table(tmp_path / "claims.xlsx", sheet="Rates").rate.tolist() == [1.234]


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "workbook"), ("a.parquet", "Parquet"), ("a.json", "Save")])
def test_a_file_that_is_not_what_its_name_says(read, name, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN, name)


def test_parquet_files_that_differ_are_merged(tmp_path):
    first = pd.DataFrame({"amount": pd.array([1.5], "Float32"), "shop": pd.Categorical(["tv"])})
    second = pd.DataFrame({"shop": ["web"], "amount": [0.1], "card": [2**60 + 1]})
    for folder, rows in {"branch=007/fraud=0": first, "branch=120/fraud=1": second}.items():
        (tmp_path / folder).mkdir(parents=True)
        rows.to_parquet(tmp_path / folder / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert read_table(tmp_path).to_dict("list") == {
        "amount": [1.5, 0.1],
        "shop": ["tv", "web"],
        "card": [None, 2**60 + 1],
        "branch": ["007", "120"],
        "fraud": [0, 1],
    }


def test_parquet_files_that_cannot_be_merged_name_the_column(tmp_path):
    pd.DataFrame({"branch": [7]}).to_parquet(tmp_path / "0.parquet")
    pd.DataFrame({"branch": ["007"]}).to_parquet(tmp_path / "1.parquet")
    with pytest.raises(ValueError, match="branch"):
        read_table(tmp_path)


def test_a_stored_index_is_no_column(tmp_path):
    pd.DataFrame({"amount": [1.5, 2.5, 0.5]}, index=[7, 3, 4]).to_parquet(tmp_path / "0.parquet")
    pd.DataFrame({"amount": [3.5, 4.5, 0.5], "fee": 1}, index=[9, 1, 2]).to_parquet(tmp_path / "1.parquet")
    assert read_table(tmp_path / "0.parquet").columns.tolist() == ["amount"]
    assert read_table(tmp_path).columns.tolist() == ["amount", "fee"]


def test_parquet_labels_are_checked_too(read):
    with pytest.raises(ValueError, match=r"row 3: '\?'"):
        read(pd.DataFrame({"fraud": ["N", "Y", "?", "N"]}).to_parquet(), "table.parquet", target="fraud")
