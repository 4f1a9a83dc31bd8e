"""Writing tables, and replacing files safely."""

import csv
import signal
import stat
import subprocess
import sys
import zipfile
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from gan_fraud import read_table
from gan_fraud.runtime import atomic
from gan_fraud.tables import writing
from gan_fraud.tables.writing import check_output, write_tables

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and signals")


def test_awkward_cells_stay_in_their_row(tmp_path):
    cells = ["a\rb", "a\nb", 'say "no"', "a,b", " padded ", ""]
    write_tables([pa.table({"a,b": cells, "n": range(6)})], tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["a,b", *cells]


@pytest.mark.parametrize("ending", ["csv.gz", "csv.bz2", "tsv.xz", "csv.zip", "csv.zst", "XLSX", "parquet"])
def test_every_format_reads_back(tmp_path, ending):
    table = pa.table({"branch": ["007"], "amount": [0.1], "paid": [datetime(2024, 1, 2, 3, 4, 5)], "online": [True]})
    out = check_output(tmp_path / f"out.{ending}")
    write_tables([table, table], out)
    assert read_table(out).to_dict("records") == table.to_pylist() * 2
    assert list(tmp_path.iterdir()) == [out]


def test_a_workbook_keeps_as_text_what_it_would_run_or_change(tmp_path):
    row = {"note": "=1+1", "card": 4111111111111111, "born": date(1890, 1, 2), "at": datetime(2024, 1, 2, tzinfo=UTC)}
    write_tables([pa.Table.from_pylist([row])], tmp_path / "out.xlsx")
    sheet = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    cells = sheet.to_python()[1]
    assert cells == [str(value) for value in row.values()]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_rows_past_a_workbooks_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MAX_SHEET_ROWS", 3)
    with pytest.raises(ValueError, match="at most 3 rows"):
        write_tables([pa.table({"n": [1, 2, 3]})], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.json", "out.xls", "out", "out.parquet.gz"])
def test_an_unknown_ending_is_refused(name, tmp_path):
    with pytest.raises(ValueError, match="no ending that can be written"):
        check_output(tmp_path / name)


@posix_only
def test_an_old_files_mode_and_links_are_kept(tmp_path):
    private = tmp_path / "private.csv"
    private.touch(0o600)
    (tmp_path / "link.csv").symlink_to(private)
    with atomic(tmp_path / "link.csv") as scratch:
        scratch.write_text("new")
        assert stat.S_IMODE(scratch.parent.stat().st_mode) == 0o700
    assert private.read_text() == "new"
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@posix_only
def test_nothing_stays_after_sigterm(tmp_path):
    script = """
import signal, sys
from gan_fraud.runtime import atomic
with atomic(sys.argv[1]) as scratch:
    scratch.write_text("half")
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out.csv"]).returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())
