"""The command line."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from pandas.testing import assert_frame_equal

from gan_fraud import load_creditcard, read_table
from gan_fraud.cli import main
from gan_fraud.reproduction import experiments as reproduction
from gan_fraud.reproduction import papers


@pytest.fixture(autouse=True)
def claims(tmp_path, monkeypatch):
    """A small file with awkward spellings, in the working folder."""
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{i:06};{i % 41},50;{i % 28 + 1}.3.2024;{['=1+1', 'NA', ''][i % 3]};{'no' if i % 5 else 'yes'}"
        for i in range(200)
    ]
    (tmp_path / "claims.csv").write_text("\n".join(["account;amount;day;note;Fraud", *rows]) + "\n")
    return tmp_path / "claims.csv"


def run(command):
    main(command.split())


def test_compare(tmp_path, capsys):
    run("compare claims.csv --target fraud --methods ros --classifiers lightgbm --splits 2 --amount AMOUNT --jobs 1")
    assert "With lightgbm" in capsys.readouterr().out and "cost" in pd.read_csv("out/scores.csv")
    assert "embedded sample" not in (tmp_path / "out/report.html").read_text()


def test_the_report_says_when_it_ran_on_the_sample(tmp_path):
    run("compare --methods none --classifiers lightgbm --splits 1 --jobs 1")
    assert "flatters precision" in (tmp_path / "out/report.html").read_text()


def test_augment_keeps_real_rows_as_typed(claims, tmp_path):
    run("augment claims.csv --target fraud --out more.csv --steps 5")
    written, real = (tmp_path / "more.csv").read_text().splitlines(), claims.read_text().splitlines()
    assert written[:201] == [real[0] + ";synthetic", *(line + ";0" for line in real[1:])]
    new = read_table("more.csv")[200:]
    assert len(new) == 40 and set(new.Fraud) == {"yes"} and set(new.synthetic) == {1}
    assert new.amount.between(0.5, 40.5).all() and set(new.day.dt.month) == {3}
    assert new.account.str.startswith("synthetic-").all()


@pytest.mark.parametrize("out", ["more.csv.gz", "more.tsv", "more.parquet"])
def test_augment_writes_other_formats(claims, out):
    run(f"augment claims.csv --target fraud --out {out} --steps 5")
    assert_frame_equal(read_table(out)[:200].drop(columns="synthetic"), read_table(claims), check_dtype=False)


def test_augment_streams_a_parquet_folder(mixed, tmp_path):
    X, y = mixed
    table = X.drop(columns="bins").assign(fraud=y, row=np.arange(300), note="=1+1")
    (tmp_path / "parts").mkdir()
    for i in range(3):
        table[100 * i : 100 * i + 100].to_parquet(f"parts/{i}.parquet", index=False, row_group_size=30)
    run("augment parts --target fraud --out more.parquet --steps 5 --variant cwgan_nonfraud")
    assert (
        pyarrow.parquet.read_schema("more.parquet").types[:-1] == pyarrow.parquet.read_schema("parts/0.parquet").types
    )
    written = read_table("more.parquet")
    assert_frame_equal(written[:300].drop(columns="synthetic"), read_table("parts"), check_exact=True)
    assert written.synthetic.sum() == written.fraud[300:].sum() == 60 and written.row.is_unique
    run("augment parts --target fraud --out more.csv --steps 5")
    assert set(pd.read_csv("more.csv").note) == {"'=1+1"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare nowhere.csv --target fraud", "No such file"),
        ("compare claims.csv", "--target"),
        ("compare claims.csv --target fruad", "Did you mean 'Fraud'"),
        ("compare one.csv --target fraud", "one class"),
        ("compare one.parquet --target fraud", "Parquet"),
        ("augment claims.csv --target fraud --out ./claims.csv", "would overwrite"),
        ("augment claims.csv --target fraud --out link.csv", "would overwrite"),
        ("augment claims.csv --target fraud --out new.csv --marker note", "already has"),
        ("augment one.csv --target fraud --out new.csv", "one class"),
        ("reproduce pandey", "Did you mean 'pandey2020'"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(claims, tmp_path, command, message):
    for name in ("one.csv", "one.parquet"):
        (tmp_path / name).write_text("a,fraud\n1,0\n2,0\n")
    (tmp_path / "link.csv").symlink_to(claims)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match=message) as error:
        run(command)
    assert "\n" not in error.value.code and {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_help_loads_no_numerical_library():
    script = "import sys, gan_fraud.cli; assert not {'numpy', 'pandas', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("paper", "n_methods"), [("elkafhali2022", 5), ("pandey2020", 13)])
def test_reproduce(paper, n_methods, tmp_path, monkeypatch):
    X, y = load_creditcard()
    monkeypatch.setattr(reproduction, "load_creditcard", lambda: (X[::20], y[::20]))
    for variant in papers.PANDEY_STEPS:
        monkeypatch.setitem(papers.PANDEY_STEPS, variant, 120)
    run(f"reproduce {paper} --splits 1 --jobs 1")
    assert pd.read_csv(f"out/{paper}/repeated.csv").method.nunique() == n_methods
    assert "short run" in (tmp_path / "out" / paper / "report.html").read_text()
