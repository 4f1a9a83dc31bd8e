"""The model file."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors
import safetensors.numpy
from pandas.testing import assert_frame_equal

from gan_fraud import load

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gan"


@pytest.mark.filterwarnings("ignore:Rejection reached its bound")
@pytest.mark.parametrize(
    "params",
    [
        {"variant": "cwgan_kmeans"},
        {"variant": "cwgan_nonfraud"},
        {"variant": "siamese"},
        {"n_steps": 0},
        {"variant": "gan", "recipe": "textbook", "rejection": "mh", "rejection_params": {"steps": 2}},
        {"recipe": "textbook", "rejection": "drs", "rejection_params": {"floor": 0.5}, "critic": "neural"},
    ],
)
def test_a_loaded_sampler_gives_the_same_rows(quick, mixed, path, params):
    X, y = mixed
    sampler = quick(**params).fit(X, y)
    sampler.save(path)
    loaded = load(path)
    options = {"random_state": 1, "legitimate": X[y == 0]}
    assert_frame_equal(loaded.sample(20, **options), sampler.sample(20, **options), check_exact=True)
    assert_frame_equal(loaded.resample(X, y)[0], sampler.resample(X, y)[0], check_exact=True)
    assert_frame_equal(loaded.rules_, sampler.rules_)
    assert loaded.n_steps_ == sampler.n_steps_


def test_containers_are_remembered(quick, numeric, path):
    for X in (numeric[0].to_numpy("float32"), pl.from_pandas(numeric[0])):
        quick().fit(X, numeric[1]).save(path)
        assert type(load(path).sample(2)) is type(X)


def test_most_real_values_are_not_stored_and_no_legitimate_row_is(quick, numeric, path):
    X, y = numeric
    X = pd.concat([X + shift for shift in np.linspace(0, 1, 5)])
    y = np.tile(y, 5)
    quick("cwgan_nonfraud", rejection="mh").fit(X, y).save(path)
    stored = np.concatenate([array.ravel() for array in safetensors.numpy.load_file(path).values()])
    is_stored = np.isin(X, stored)
    assert is_stored[y == 1].mean() < 0.2
    assert not is_stored[y == 0].any()
    with pytest.raises(ValueError, match="legitimate="):
        load(path).sample(1)


def test_the_file_does_not_keep_the_order_of_the_rows(quick, numeric, path):
    X, y = numeric
    quick().fit(X.assign(shop=[f"shop {i // 2 * 7 % 150:03}" for i in range(300)]), y).save(path)
    model = load(path).models_[1]
    shops = model.encoder.columns[-1].levels
    assert shops == sorted(shops)
    for chain in model.synthesizer.chains.chains:
        for tree in chain:
            for leaf in np.split(tree.contents, tree.sizes.cumsum()[:-1]):
                assert len(leaf) >= 3
                assert leaf.tolist() == sorted(leaf)


def test_a_format_1_sampler_takes_conditions():
    sampler = load(FIXTURES / "release" / "default.gan")
    rows = sampler.sample(30, where={"channel": "web", "filed": ("2024-02-01", None)})
    assert rows.channel.tolist() == ["web"] * 30
    assert rows.filed.min() >= pd.Timestamp("2024-02-01", tz="UTC")
    assert sampler.n_steps_ == 40


def test_version_1_still_opens():
    rows = load(FIXTURES / "version1.gan").sample(8, random_state=1)
    dtypes = {"items": "Int64", "channel": "category", "note": "string[python]", "day": "datetime64[ns, UTC]"}
    expected = pd.read_csv(FIXTURES / "version1_rows.csv").astype(dtypes)
    assert_frame_equal(rows, expected, rtol=1e-3)


def test_a_failed_save_keeps_the_old_file(quick, numeric, path):
    path.write_bytes(b"old")
    X = numeric[0].assign(odd=[frozenset([i % 2]) for i in range(300)])
    with pytest.raises(TypeError, match="cannot be saved"):
        quick().fit(X, numeric[1]).save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]
