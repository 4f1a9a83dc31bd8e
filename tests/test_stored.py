"""What users stored with a release opens in this one, and gives what it gave."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gan_fraud import load

RELEASE = Path(__file__).parent / "fixtures" / "release"
SAMPLERS = ["default", "drs", "mh", "nonfraud"]
FORMS = ["lightgbm", "catboost", "dense"]


@pytest.fixture
def claims():
    table = pd.read_parquet(RELEASE / "claims.parquet").astype({"mcc": "category"})
    return table.drop(columns="fraud"), table.fraud.to_numpy()


def assert_same_rows(rows, file):
    """Processors round differently, so amounts agree to a cent and times to a minute."""
    rows = rows.reset_index(drop=True).astype({"mcc": int})
    expected = pd.read_parquet(RELEASE / file).reset_index(drop=True)
    assert (rows.pop("filed") - expected.pop("filed")).abs().max() <= pd.Timedelta("1min")
    assert_frame_equal(rows, expected, check_dtype=False, rtol=0, atol=0.011)


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_format_1_sampler_gives_the_rows_that_it_gave(claims, name):
    X, y = claims
    rows = load(RELEASE / f"{name}.gan").sample(20, random_state=1, legitimate=X[y == 0])
    assert_same_rows(rows, f"{name}_rows.parquet")


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_format_1_sampler_resamples_as_it_did(claims, name):
    X, y = claims
    rows = load(RELEASE / f"{name}.gan").resample(X, y)[0][len(X) :].head(20)
    learned = [column for column in X if column not in ("claim_id", "reference")]
    expected = pd.read_parquet(RELEASE / f"{name}_resampled.parquet")
    assert_same_rows(rows[learned].join(expected.drop(columns=learned))[X.columns], f"{name}_resampled.parquet")


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_format_1_sampler_can_be_saved_again(claims, name, tmp_path):
    X, y = claims
    load(RELEASE / f"{name}.gan").save(tmp_path / "again.gan")
    rows = load(tmp_path / "again.gan").sample(20, random_state=1, legitimate=X[y == 0])
    assert_same_rows(rows, f"{name}_rows.parquet")


needs_pandas_3 = pytest.mark.skipif(pd.__version__ < "3", reason="the pickles hold indexes of pandas 3")


@needs_pandas_3
@pytest.mark.parametrize("name", FORMS)
def test_pickled_inputs_give_the_table_that_they_gave(claims, name):
    inputs = pickle.loads((RELEASE / f"inputs_{name}.pickle").read_bytes())
    table = pd.DataFrame(inputs.transform(claims[0].head(30))).rename(columns=str)
    expected = pd.read_parquet(RELEASE / f"inputs_{name}.parquet")
    assert table.columns.tolist() == expected.columns.tolist()
    np.testing.assert_array_equal(
        table.astype(object).fillna("").astype(str), expected.astype(object).fillna("").astype(str)
    )


@needs_pandas_3
def test_pickled_inputs_now_go_by_name(claims):
    X, _ = claims
    inputs = pickle.loads((RELEASE / "inputs_lightgbm.pickle").read_bytes())
    respelled = X.iloc[:, ::-1].assign(filed=X.filed.astype(str), mcc=X.mcc.astype(str))
    assert_frame_equal(inputs.transform(respelled), inputs.transform(X))
