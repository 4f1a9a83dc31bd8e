"""The command line as a whole, `compare` and `reproduce`."""

import html
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gan_fraud import load, load_creditcard
from gan_fraud.cli import main
from gan_fraud.datasets import payments
from gan_fraud.reproduction import experiments, papers

QUICK = "--methods none --classifiers lightgbm --splits 2 --jobs 1"


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    """A payment log in the working folder, with a column that cannot be read."""
    monkeypatch.chdir(tmp_path)
    X, y = payments(1500)
    table = X.assign(fee=["pending"] + ["$1.50"] * 1499, Fraud=y.map({0: "no", 1: "yes"}))
    table.drop(columns="fee").to_csv("log.csv", index=False)
    table.to_csv("May's log.csv", sep=";", index=False)


def run(command):
    main(shlex.split(command))


def test_compare_prints_the_schema_and_goes_by_time(capsys):
    run(f"compare log.csv --target fraud --amount AMOUNT {QUICK}")
    printed = capsys.readouterr().out
    assert re.search("payment_id +identifier", printed)
    assert "time-ordered" in printed
    assert "cost" in pd.read_csv("out/scores.csv")
    assert "embedded sample" not in Path("out/report.html").read_text()


def test_the_reports_command_trains_with_the_same_options(capsys):
    run(f"""compare "May's log.csv" --target fraud --fraud yes --drop fee --no-time --budget 5% {QUICK}""")
    assert "time-ordered" not in capsys.readouterr().out
    command = html.unescape(re.search("gan-fraud train [^<]*", Path("out/report.html").read_text())[0])
    words = shlex.split(command)[1:]
    main(words)
    scorer = load(words[words.index("--out") + 1])
    assert (scorer.rule.objective, scorer.rule.target) == ("alerts", 0.05)
    assert "fee" not in scorer.columns
    assert scorer.validation_["split"] == "stratified"


def test_compare_announces_a_close_call_once(numeric, capsys):
    numeric[0].assign(row=range(300), fraud=[1] * 165 + [0] * 135).to_csv("close.csv", index=False)
    run(f"compare close.csv --target fraud {QUICK}")
    printed = "".join(capsys.readouterr())
    assert printed.count("The rarest label, 0, is taken as the fraud") == 1
    assert printed.count("Left out of the models as identifiers") == 1


def test_the_report_says_when_it_ran_on_the_sample():
    run("compare --methods none --classifiers lightgbm --splits 1 --jobs 1")
    assert "flatters precision" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare nowhere.csv --target fraud", "No such file"),
        ("compare log.csv", "--target"),
        ("compare log.csv --target fruad", "Did you mean 'Fraud'"),
        ("compare log.csv --target fraud --fraud maybe", "No row has the label 'maybe'"),
        ("compare log.csv --target fraud --time paid_at --no-time", "cannot go with"),
        ("compare log.csv --target fraud --budget 5", "0.01 or 1%"),
        ("compare one.csv --target fraud", "one class"),
        ("compare one.parquet --target fraud", "Parquet"),
        ("augment log.csv --target fraud --out ./log.csv", "would overwrite"),
        ("augment log.csv --target fraud --out link.csv", "would overwrite"),
        ("augment log.csv --target fraud --out new.json", "no ending that can be written"),
        ("augment log.csv --target fraud --out new.csv --marker city", "already has"),
        ("augment log.csv --target fraud --out new.csv --where amount", "COLUMN=VALUE"),
        ("augment log.csv --target fraud --out new.csv --where amount=much", "'much'"),
        ("augment one.csv --target fraud --out new.csv", "one class"),
        ("train log.csv --target fraud --out link.csv", "would overwrite"),
        ("train log.csv --target fraud --out new.model --objective precision", "needs --precision"),
        ("train log.csv --target fraud --out new.model --amount amount --drop amount", "cannot be dropped"),
        ("score log.csv one.csv --out new.csv", "not a gan-fraud model"),
        ("score one.csv log.csv --out one.csv", "would overwrite"),
        ("reproduce pandey", "Did you mean 'pandey2020'"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(tmp_path, command, message):
    for name in ("one.csv", "one.parquet"):
        Path(name).write_text("a,fraud\n1,0\n2,0\n")
    Path("link.csv").symlink_to("log.csv")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match=message) as error:
        run(command)
    assert "\n" not in error.value.code
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_help_loads_no_numerical_library():
    script = """
import sys
from gan_fraud.cli import main
main(["train", "--help"])
assert not {"numpy", "pandas", "torch"} & set(sys.modules)
"""
    assert "--budget" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize(("paper", "n_methods"), [("elkafhali2022", 5), ("pandey2020", 13)])
def test_reproduce(paper, n_methods, monkeypatch):
    X, y = load_creditcard()
    monkeypatch.setattr(experiments, "load_creditcard", lambda: (X[::20], y[::20]))
    for variant in papers.PANDEY_STEPS:
        monkeypatch.setitem(papers.PANDEY_STEPS, variant, 120)
    run(f"reproduce {paper} --splits 1 --jobs 1")
    assert pd.read_csv(f"out/{paper}/repeated.csv").method.nunique() == n_methods
    assert "short run" in Path("out", paper, "report.html").read_text()
