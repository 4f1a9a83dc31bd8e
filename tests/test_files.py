"""Reading files as people save them, and the card data's download."""

import functools
import gzip
import hashlib
import http.server
import threading

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gan_fraud import datasets, load_creditcard, read_table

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
    assert table.account.tolist() == ["007", "012", "120"] and table.note[:2].tolist() == ["a b", "NA"]
    assert table.amount[:2].tolist() == [1234.5, 3.25] and table.amount.isna()[2]
    assert table.day[1] == pd.Timestamp("2024-02-13") and table.fraud.dtype == "int64"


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
    assert table.big[0] == 9007199254740993 and table.card[0] == "123456789012345678901"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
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


def test_the_embedded_sample():
    X, y = load_creditcard()
    assert X.shape == (20_492, 30) and y.sum() == 492 and datasets.is_sample(X)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file on a loopback server, standing in for the full data."""
    file = tmp_path / "served.csv"
    file.write_text("Time,Amount,Class\n0,1.5,0\n1,2.5,1\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(datasets, "CARD_URL", f"http://127.0.0.1:{server.server_port}/served.csv")
        monkeypatch.setattr(datasets, "CARD_SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
        monkeypatch.setenv("GAN_FRAUD_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("GAN_FRAUD_CARDS", raising=False)
        yield file
        server.shutdown()


def test_the_full_data_is_downloaded_once(served):
    assert load_creditcard(full=True)[1].tolist() == [0, 1]
    served.unlink()
    assert load_creditcard(full=True)[0].Amount.tolist() == [1.5, 2.5]


@pytest.mark.parametrize("spoil", [lambda file: file.unlink(), lambda file: file.write_text("Class\n1\n")])
def test_a_failed_download_says_how_to_supply_the_file(served, spoil):
    spoil(served)
    with pytest.raises(OSError, match="Kaggle.*GAN_FRAUD_CARDS"):
        load_creditcard(full=True)
    assert not list((served.parent / "cache").iterdir())
