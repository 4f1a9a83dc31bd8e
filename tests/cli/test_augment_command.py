"""`gan-fraud augment`, and `augment_file` under it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from pandas.testing import assert_frame_equal

from gan_fraud import GANOverSampler, read_table
from gan_fraud.boosters import booster
from gan_fraud.cli import main
from gan_fraud.datasets import payments
from gan_fraud.sampler import augment_file as augmenting

INPUTS = Path(__file__).parents[1] / "tables" / "inputs"


@pytest.fixture(autouse=True)
def claims(tmp_path, monkeypatch):
    """A small file with awkward spellings, in the working folder."""
    monkeypatch.chdir(tmp_path)
    notes = ["=1+1", "NA", "", "web  "]
    rows = [f"{i:06};{i % 41},50 €;{i % 28 + 1}.3.2024;{notes[i % 4]};{'no' if i % 5 else 'yes'}" for i in range(200)]
    path = tmp_path / "claims.csv"
    path.write_text("\n".join(["account;amount;day;note;Fraud", *rows]) + "\n", encoding="utf-8")
    return path


def augment(options, out="more.csv"):
    """Run the command, and return what it wrote."""
    main(f"augment {options} --target fraud --out {out} --steps 5".split())
    return read_table(out)


@pytest.mark.parametrize("through", ["file", "python"])
@pytest.mark.parametrize(
    "zone, old, new, pattern",
    [
        ("Europe/Berlin", "", "", r"\+0[12]:00"),
        ("America/New_York", ":00$", "", r"-0[45]"),
        ("Asia/Kolkata", ":30$", "30", r"\+0530"),
        ("UTC", r"\+00:00$", "Z", "Z"),
    ],
)
def test_times_with_an_offset_keep_their_clock_and_their_spelling(through, zone, old, new, pattern):
    seconds = np.random.default_rng(0).integers(200 * 86_400, size=900)
    times = pd.Series(pd.Timestamp("2024-01-01", tz=zone) + pd.to_timedelta(seconds, "s"))
    cells = times.astype(str).str.replace(old, new, regex=True)
    X = pd.DataFrame({"paid_at": cells, "hour": times.dt.hour, "weekday": times.dt.day_name()})
    y = np.arange(900) < 200
    if through == "file":
        X.assign(fraud=y).to_csv("zoned.csv", index=False)
        augment("zoned.csv")
        rows = pd.read_csv("more.csv")[900:]
    else:
        rows = GANOverSampler(n_steps=0, random_state=0).fit(X, y).sample(200)
    assert rows.paid_at.str.fullmatch(r"[\d-]{10} [\d:]{8}" + pattern).all()
    clock = pd.to_datetime(rows.paid_at.str[:19])
    assert clock.dt.hour.tolist() == rows.hour.tolist()
    assert clock.dt.day_name().tolist() == rows.weekday.tolist()


def test_real_rows_stay_as_typed_and_new_ones_are_spelled_alike(claims):
    new = augment("claims.csv")[200:]
    written = Path("more.csv").read_text("utf-8").splitlines()
    header, *real = claims.read_text("utf-8").splitlines()
    assert written[:201] == [header + ";synthetic", *(line + ";0" for line in real)]
    assert new.Fraud.tolist() == ["yes"] * 40
    assert new.synthetic.tolist() == [1] * 40
    assert new.amount.between(0.5, 40.5).all()
    assert set(new.day.dt.month) == {3}
    cells = pd.DataFrame(line.split(";") for line in written[201:])
    assert cells[1].str.fullmatch(r"\d+,\d\d €").all()
    assert set(cells[3]) == {"=1+1", "NA", "", "web  "}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_model_trained_on_the_output_does_not_alert_on_new_ids(suffix):
    X, y = payments(3000)
    table = X[["payment_id", "amount", "logins"]].assign(fraud=y)
    past, future = table[:2000], table[2000:]
    past.to_csv("past.csv", index=False)
    past.to_parquet("past.parquet")
    more = augment(f"past{suffix} --multiplier 3")
    assert more.payment_id.isin(past.payment_id).all()
    model = booster("lightgbm").fit(more[table.columns[:-1]], more.fraud)
    assert model.predict(future.drop(columns="fraud")).mean() < 0.2


@pytest.mark.parametrize("out", ["more.csv.gz", "more.tsv", "more.parquet", "more.xlsx"])
def test_other_formats(claims, out):
    real = augment("claims.csv", out)[:200].drop(columns="synthetic")
    real["note"] = real.note.str.strip()
    assert_frame_equal(real, read_table(claims), check_dtype=False)


@pytest.mark.parametrize("name", ["birth_two_digits.csv", "sort_code.csv"])
def test_a_doubtful_cell_goes_into_parquet_as_it_was(name):
    Path(name).write_bytes((INPUTS / name).read_bytes())
    written = augment(name, "more.parquet")
    assert written.x[:200].tolist() == pd.read_csv(name).x.tolist()
    assert written.x.str.fullmatch(r"\d\d.\d\d.\d\d").all()


def test_a_parquet_folder_is_streamed(mixed):
    X, y = mixed
    table = X.drop(columns="bins").assign(fraud=y, note="=1+1", phone="+447911123456")
    Path("parts").mkdir()
    for i in range(3):
        table[100 * i : 100 * i + 100].to_parquet(f"parts/{i}.parquet", index=False, row_group_size=30)
    written = augment("parts --variant cwgan_nonfraud", "more.parquet")
    types = pyarrow.parquet.read_schema("more.parquet").types
    assert types[:-1] == pyarrow.parquet.read_schema("parts/0.parquet").types
    assert_frame_equal(written[:300].drop(columns="synthetic"), read_table("parts"), check_exact=True)
    assert written.synthetic.tolist() == [0] * 300 + [1] * 60
    assert written.fraud[300:].all()
    as_csv = augment("parts")
    assert set(as_csv.note) == {"'=1+1"}
    assert set(as_csv.phone) == {"+447911123456"}


def test_partitions_and_a_stored_index_keep_their_values(numeric):
    X, y = numeric
    table = X.assign(fraud=y).set_axis(np.random.default_rng(0).normal(size=300))
    for branch, rows in {"007": table[::2], "120": table[1::2]}.items():
        Path(f"parts/branch={branch}").mkdir(parents=True)
        rows.to_parquet(f"parts/branch={branch}/0.parquet")
    written = augment("parts", "more.parquet")
    assert set(written.branch) == {"007", "120"}
    assert written.index.isin(table.index).all()


def test_an_entity_stays_one_though_a_large_table_is_sampled(monkeypatch, capsys):
    monkeypatch.setattr(augmenting, "OTHER_ROWS", 50)
    X, y = payments(3000)
    sellers = [f"seller {i}" for i in np.random.default_rng(0).integers(1200, size=3000)]
    table = X[["payment_id", "amount"]].assign(seller=sellers, fraud=y)
    table.to_parquet("log.parquet")
    new = augment("log.parquet", "more.parquet")[3000:]
    assert len(new) == y.sum()
    assert new.seller.isin(table.seller[y == 1]).all()
    assert "identifiers: 'payment_id'." in capsys.readouterr().err


@pytest.mark.parametrize("source", ["log.csv", "log.parquet"])
def test_where(source):
    X, y = payments(3000)
    X.assign(fraud=y).to_csv("log.csv", index=False)
    X.assign(fraud=y).to_parquet("log.parquet")
    new = augment(f"{source} --where Channel=web,phone amount=50.. paid_at>=2024-03-20")[3000:]
    assert len(new) == y.sum()
    assert set(new.channel) == {"web", "phone"}
    assert new.amount.min() >= 50
    assert new.paid_at.min() >= pd.Timestamp("2024-03-20")


def test_a_close_call_is_announced_and_fraud_settles_it(numeric, capsys):
    numeric[0].assign(fraud=(np.arange(300) < 165).astype(int)).to_csv("close.csv", index=False)
    assert set(augment("close.csv").fraud[300:]) == {0}
    assert "--fraud" in capsys.readouterr().err
    assert len(augment("close.csv --fraud 1")) == 300
    assert "No rows are added" in capsys.readouterr().err


def test_fraud_names_the_one_class_that_gets_rows(numeric):
    numeric[0].assign(fraud=["card"] * 40 + ["identity"] * 20 + ["no"] * 240).to_csv("types.csv", index=False)
    assert augment("types.csv").fraud[300:].value_counts().to_dict() == {"card": 40, "identity": 20}
    assert augment("types.csv --fraud CARD").fraud[300:].tolist() == ["card"] * 40


def test_the_callers_sampler_is_left_alone():
    sampler = GANOverSampler(n_steps=5, column_kinds={"NOTE": "category"}, random_state=0)
    before = dict(vars(sampler))
    assert augmenting.augment_file("claims.csv", "fraud", "more.csv", sampler) == 40
    assert vars(sampler) == before
