"""`gan-fraud train` and `gan-fraud score`."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gan_fraud import GANOverSampler, load, read_table
from gan_fraud.cli import main
from gan_fraud.datasets import payments
from gan_fraud.tables import parquet, sheets

PLAIN = "--classifier lightgbm --method none --jobs 1"
ADDED = ["fraud_probability", "alert", "reasons"]


@pytest.fixture(scope="module")
def log():
    """Payments with a code that has leading zeros, and a flag."""
    X, y = payments(3000)
    branch = np.where(X.amount > 80, "007", "120")
    return X.assign(branch=branch, online=X.channel == "web", fraud=y).drop(columns="channel")


@pytest.fixture(scope="module")
def model(log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    log.to_csv(folder / "log.csv", index=False)
    options = f"--target fraud --budget 5% --no-time {PLAIN}".split()
    main(["train", str(folder / "log.csv"), "--out", str(folder / "fraud.model"), *options])
    return str(folder / "fraud.model")


@pytest.fixture
def rows(log, tmp_path, monkeypatch):
    """Rows to score, whose first days could be read either way. They are new.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    rows = log.drop(columns="fraud")[:900:3].reset_index(drop=True)
    rows.to_csv("new.csv", index=False)
    return rows


@pytest.fixture
def score(model):
    def score(source="new.csv", out="scored.csv", *options):
        main(["score", model, source, "--out", out, *options])
        return read_table(out)

    return score


def test_train_prints_what_it_takes_to_trust_the_model(log, rows, capsys):
    log[:1500].to_csv("log.csv", index=False)
    main(["train", "log.csv", "--target", "fraud", "--out", "fraud.model", "--jobs", "1"])
    printed = capsys.readouterr().out
    scorer = load("fraud.model")
    assert re.search("payment_id +identifier", printed)
    assert re.search(f"this model +{scorer.validation_['average_precision']:.3f}", printed)
    assert re.search(f"plain booster +{scorer.validation_['plain_average_precision']:.3f}", printed)
    assert f"{scorer.threshold_:.4g}" in printed
    assert "time-ordered" in printed


@pytest.mark.parametrize(
    ("options", "rule"),
    [("--precision 0.3", ("precision", 0.3, None)), ("--amount AMOUNT --alert-cost 5", ("cost", 5, "amount"))],
)
def test_an_option_chooses_its_objective(log, rows, options, rule):
    log[:1500].to_parquet("log.parquet")
    main(f"train log.parquet --target fraud --out fraud.model --groups customer_id --no-time {PLAIN} {options}".split())
    scorer = load("fraud.model")
    assert (scorer.rule.objective, scorer.rule.target, scorer.rule.amount) == rule
    assert scorer.validation_["split"] == "grouped"


def test_scores_are_the_models_own(model, rows, score, capsys):
    scored = score()
    scorer = load(model)
    assert scored.columns.tolist() == [*rows.columns, *ADDED]
    assert scored.fraud_probability.tolist() == scorer.predict_proba(rows)[:, 1].tolist()
    assert scored.alert.tolist() == scorer.predict(rows).tolist()
    assert scored.alert.any()
    assert scored.reasons.notna().tolist() == (scored.alert == 1).tolist()
    reasons = scored.reasons.dropna().str.split("; ")
    assert reasons.str.len().max() == 3
    assert reasons.str[0].tolist() == scorer.explain(rows[scored.alert == 1]).idxmax(axis=1).tolist()
    assert not capsys.readouterr().err


def german(rows):
    rows.to_csv("saved.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S", index=False)


def american(rows):
    spelled = rows.assign(amount=rows.amount.map("${:,.2f}".format), online=rows.online.astype(int))
    spelled.to_csv("saved.csv", date_format="%m/%d/%y %I:%M:%S %p", index=False)


def rearranged(rows):
    spelled = rows.assign(terminal_id=rows.terminal_id.astype(float), spare="x").iloc[:, ::-1]
    spelled.rename(columns=str.upper).to_csv("saved.csv", quoting=csv.QUOTE_ALL)


@pytest.mark.parametrize("save", [german, american, rearranged])
def test_scores_do_not_depend_on_spelling_or_chunks(rows, score, save, monkeypatch):
    expected = score()[ADDED]
    save(rows)
    monkeypatch.setattr(sheets, "CHUNK_CELLS", 500)
    assert_frame_equal(score("saved.csv")[ADDED], expected, check_exact=True)


def test_parquet_and_xlsx_keep_their_types(rows, score, monkeypatch):
    expected = score()
    rows.to_parquet("new.parquet")
    monkeypatch.setattr(parquet, "BATCH_CELLS", 1000)
    monkeypatch.setattr(sheets, "CHUNK_CELLS", 1000)
    from_parquet = score("new.parquet", "scored.parquet")
    assert_frame_equal(from_parquet[rows.columns], rows, check_exact=True)
    assert from_parquet.fraud_probability.tolist() == expected.fraud_probability.tolist()
    for out in ("typed.parquet", "typed.xlsx"):
        typed = score("new.csv", out)
        assert_frame_equal(typed.drop(columns="reasons"), expected.drop(columns="reasons"), check_dtype=False)


def test_every_cell_stays_as_it_was(model, rows):
    notes = ["=1+1", " padded ", "a\rb", 'say "no", twice', "1.50", ""]
    rows.assign(note=np.resize(notes, len(rows)), amount=rows.amount.map("{:.3f}".format)).to_csv(
        "new.csv", quoting=csv.QUOTE_ALL
    )
    main(["score", model, "new.csv", "--out", "scored.csv"])
    with open("new.csv", newline="") as before, open("scored.csv", newline="") as after:
        assert [row[:-3] for row in csv.reader(after)] == list(csv.reader(before))


def test_rows_unlike_the_training_rows_are_announced(rows, score, capsys):
    rows.assign(amount=rows.amount * 100, city="Atlantis", logins=None).to_csv("new.csv", index=False)
    score()
    notes = capsys.readouterr().err
    assert notes.count("'city'") == 1
    assert "300 rows (100.0%), 'city' has a value that was unseen" in notes
    assert "'logins' is empty" in notes
    assert "The alert rate is" in notes


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(columns=["amount", "city"]), "lacks columns.*'city', 'amount'"),
        (lambda rows: rows.assign(amount=[*rows.amount[:-1], "pending"]), "'amount', line 301: 'pending'"),
        (lambda rows: rows.assign(paid_at="01/02/2024"), "--dayfirst"),
        (lambda rows: rows.assign(paid_at=["13/02/2024"] * 299 + ["02/13/2024"]), "line 301"),
        (lambda rows: rows.assign(paid_at=45322), "'paid_at'"),
        (lambda rows: rows.assign(alert=0), "--prefix"),
    ],
)
def test_rows_that_cannot_be_scored_leave_no_file(rows, score, spoil, message, monkeypatch):
    monkeypatch.setattr(sheets, "CHUNK_CELLS", 1000)
    spoil(rows).to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match=message):
        score()
    assert list(Path().iterdir()) == [Path("new.csv")]


def test_a_prefix_makes_room_for_a_second_model(rows, score):
    score()
    twice = score("scored.csv", "twice.csv", "--prefix", "new_")
    assert twice.new_alert.tolist() == twice.alert.tolist()


def test_a_day_without_rows_is_an_empty_file(model, rows):
    rows[:0].to_parquet("none.parquet")
    main(["score", model, "none.parquet", "--out", "scored.parquet"])
    assert pd.read_parquet("scored.parquet").columns.tolist() == [*rows.columns, *ADDED]


def test_a_sampler_cannot_score(rows, numeric):
    GANOverSampler(n_steps=0).fit(*numeric).save("fraud.gan")
    with pytest.raises(SystemExit, match="holds a sampler"):
        main(["score", "fraud.gan", "new.csv", "--out", "scored.csv"])


def test_score_never_imports_torch(model, rows):
    script = "import sys; from gan_fraud.cli import main; main(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, "score", model, "new.csv", "--out", "scored.csv"], check=True)
    assert len(read_table("scored.csv")) == len(rows)
