"""Identifiers, entities, spelled dates, codes and personal data, through the sampler."""

import dateutil.tz
import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier

from gan_fraud import load
from gan_fraud.checks import Notice
from gan_fraud.sampler import fitting

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")


def test_a_running_id_does_not_change_a_pipelines_alert_rate(quick, rng):
    X = pd.DataFrame({"claim_id": np.arange(6000), "a": rng.normal(size=6000), "b": rng.normal(size=6000)})
    y = (X.a + rng.normal(0, 0.5, 6000) > 1.8).astype(int)

    def alert_rate(columns):
        pipeline = make_pipeline(quick(), LGBMClassifier(n_estimators=40, n_jobs=1, verbose=-1))
        return pipeline.fit(X[columns][:3000], y[:3000]).predict(X[columns][3000:]).mean()

    assert alert_rate(["claim_id", "a", "b"]) == pytest.approx(alert_rate(["a", "b"]), abs=0.02)


def test_added_rows_take_identifiers_from_rows_of_any_class(quick, numeric):
    X, y = numeric
    X = X.assign(row=np.arange(300), reference=[f"tx{i}" for i in range(300)])
    with pytest.warns(Notice, match="'row', 'reference'"):
        new = quick(multiplier=3).fit_resample(X, y)[0][300:]
    assert new.reference.isin(X.reference).all()
    assert (new.row < 60).mean() == pytest.approx(0.2, abs=0.1)


def test_an_entity_stays_a_feature(quick, rng):
    terminals = rng.integers(0, 300, 4000)
    X = pd.DataFrame({"TERMINAL_ID": terminals, "amount": rng.lognormal(size=4000)})
    sampler = quick().fit(X, terminals % 30 == 0)
    assert sampler.schema_.kinds["TERMINAL_ID"] == "entity"
    assert set(sampler.sample(500).TERMINAL_ID) == set(range(0, 300, 30))


@pytest.mark.parametrize(
    ("date_format", "dtype"),
    [("%Y-%m-%d", object), ("%Y-%m-%dT%H:%M:%S", "string"), ("%d/%m/%Y", object), ("%Y%m%d", "int64")],
)
def test_dates_come_back_valid_and_spelled_as_they_came(quick, numeric, rng, date_format, dtype):
    X, y = numeric
    dates = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, 300), unit="s"))
    X = X.assign(filed=dates.dt.strftime(date_format).astype(dtype))
    new = quick().fit(X, y).sample(500).filed
    assert new.dtype == X.filed.dtype
    assert pd.to_datetime(new.astype(str), format=date_format).between("2020", "2023-03-04").all()
    assert new.isin(X.filed).mean() < 0.5


def test_a_zone_that_arrow_cannot_name(quick, numeric, tmp_path):
    X, y = numeric
    X = X.assign(paid=pd.date_range("2024", periods=300, freq="7h", tz=dateutil.tz.tzoffset("IST", 19800)))
    quick().fit(X, y).save(tmp_path / "model.gan")
    assert load(tmp_path / "model.gan").sample(50).paid.between(X.paid[0], X.paid[59]).all()


def test_postcodes_exist(quick, numeric, rng):
    X, y = numeric
    X = X.assign(postcode=rng.choice(rng.integers(10_000, 99_999, 80), 300))
    assert quick().fit(X, y).sample(500).postcode.isin(X.postcode).all()


@pytest.fixture
def people(numeric, rng):
    X, y = numeric
    person = rng.integers(0, 100, 300)
    born = pd.Timestamp("1950") + pd.to_timedelta(rng.integers(0, 18_000, 100), unit="D")
    X = X.assign(
        card_number=rng.integers(4 * 10**15, 5 * 10**15, 100)[person],
        email=pd.Categorical([f"person.{i}@bank.test" for i in person]),
        dob=born[person].strftime("%Y-%m-%d"),
    )
    return X, y


def test_sampled_rows_hold_no_real_persons_data(quick, people):
    X, y = people
    sampler = quick().fit(X, y)
    first = sampler.sample(500)
    second = sampler.sample(500)
    for name in ["card_number", "email"]:
        assert not first[name].isin(X[name]).any()
        assert not first[name].isin(second[name]).any()
    assert first.dob.isin(X.dob).mean() < 0.03


def test_a_model_file_holds_no_real_persons_data(quick, people, tmp_path):
    X, y = people
    quick().fit(X, y).save(tmp_path / "model.gan")
    content = (tmp_path / "model.gan").read_bytes()
    for value in X[["card_number", "email", "dob"]].astype(str).to_numpy().ravel():
        assert value.encode() not in content


def test_added_rows_keep_the_cards_of_their_class(quick, people):
    X, y = people
    resampled, _ = quick().fit_resample(X, y)
    assert resampled.card_number[300:].isin(X.card_number[y == 1]).all()
    assert resampled.dtypes.equals(X.dtypes)


def test_a_table_of_identifiers_alone(quick, numeric):
    X = pd.DataFrame({"reference": [f"tx{i}" for i in range(300)]})
    assert len(quick(rejection="drs").fit_resample(X, numeric[1])[0]) == 360


def test_pos_label_settles_a_close_call(quick, numeric):
    X, _ = numeric
    y = (np.arange(300) < 165).astype(int)
    X = X + 100 * y[:, None]
    with pytest.warns(Notice, match="The rarest label, 0, is taken as the fraud"):
        assert quick().fit(X, y).sample(20).a.max() < 50
    sampler = quick(pos_label=1)
    with pytest.warns(Notice, match="No rows are added"):
        assert len(sampler.fit_resample(X, y)[0]) == 300
    assert sampler.sample(20).a.min() > 50


def test_pos_label_picks_one_of_several_rare_classes(quick, numeric):
    y = np.repeat(["stolen", "skimmed", "ok"], [40, 20, 240])
    assert quick(pos_label="stolen").fit_resample(numeric[0], y)[1][300:].tolist() == ["stolen"] * 40


def test_a_multiplier_of_zero_trains_nothing(quick, mixed, monkeypatch):
    monkeypatch.delattr(fitting, "train")
    monkeypatch.delattr(fitting, "Chains")
    X, y = mixed
    sampler = quick(multiplier=0)
    pd.testing.assert_frame_equal(sampler.fit_resample(X, y)[0], X)
    assert sampler.n_steps_ == len(sampler.history_) == len(sampler.rules_) == 0
    with pytest.raises(ValueError, match="multiplier was 0"):
        sampler.sample(1)
