"""The model file."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors
import safetensors.numpy
from pandas.testing import assert_frame_equal

from gan_fraud import load
from gan_fraud.game import variant_names

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gan"


@pytest.mark.parametrize("variant", variant_names())
def test_a_loaded_sampler_gives_the_same_rows(quick, mixed, path, variant):
    X, y = mixed
    sampler = quick(variant, rejection="drs").fit(X, y)
    sampler.save(path)
    loaded, extra = load(path), {"legitimate": X[y == 0]}
    assert_frame_equal(loaded.sample(20, 1, **extra), sampler.sample(20, 1, **extra), check_exact=True)
    assert_frame_equal(loaded.resample(X, y)[0], sampler.resample(X, y)[0], check_exact=True)


def test_containers_are_remembered(quick, numeric, path):
    for X in (numeric[0].to_numpy("float32"), pl.from_pandas(numeric[0])):
        quick().fit(X, numeric[1]).save(path)
        assert type(load(path).sample(2)) is type(X)


def test_no_real_row_is_stored(quick, numeric, path):
    X, y = numeric
    sampler = quick("cwgan_nonfraud", rejection="mh").fit(X, y)
    sampler.save(path)
    encoded = sampler.models_[1].synthesizer.encoder.encode(X)
    for row in [*X.to_numpy(), *X.to_numpy("float32"), *encoded[y == 1]]:
        assert row.tobytes() not in path.read_bytes()
    with pytest.raises(ValueError, match="legitimate="):
        load(path).sample(1)


def test_version_1_still_opens():
    rows = load(FIXTURES / "version1.gan").sample(8, random_state=1)
    dtypes = {"items": "Int64", "channel": "category", "note": "string[python]", "day": "datetime64[ns, UTC]"}
    expected = pd.read_csv(FIXTURES / "version1_rows.csv").astype(dtypes)
    assert_frame_equal(rows, expected, rtol=1e-3)


def test_bad_files_are_refused(quick, numeric, path, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    quick().fit(*numeric).save(path)
    good, weights = path.read_bytes(), {"w": np.zeros(2)}
    unknown = {"format": "gan-fraud", "version": "1", "state": '{"Popen": {"dict": []}}'}
    files = [
        (good[: len(good) // 2], "truncated"),
        (b"", "truncated"),
        (pickle.dumps(Trap()), "not a gan-fraud model"),
        (safetensors.numpy.save(weights), "another kind"),
        (good.replace(b'"version":"2"', b'"version":"3"'), "upgrade gan-fraud"),
        (safetensors.numpy.save(weights, unknown), "cannot be read"),
    ]
    for content, message in files:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            load(path)
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_keeps_the_old_file(quick, numeric, path):
    path.write_bytes(b"old")
    X = numeric[0].assign(odd=[frozenset([i % 2]) for i in range(300)])
    with pytest.raises(TypeError, match="cannot be saved"):
        quick().fit(X, numeric[1]).save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]
