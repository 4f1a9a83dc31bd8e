"""The container that samplers and classifiers are saved in."""

import datetime
import json
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from dateutil import tz

from gan_fraud import GANOverSampler, load, storage


@dataclass
class Weights:
    name: str
    values: np.ndarray


RECORDS = storage.named(Weights)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "example.model"


@pytest.fixture
def content(path):
    """The bytes of a small, whole file."""
    storage.write(path, "classifier", Weights("slopes", np.arange(1.0, 41.0)), RECORDS)
    return path.read_bytes()


def saved_and_read(path, value):
    storage.write(path, "classifier", value, RECORDS)
    return storage.read(path).state(RECORDS)


@pytest.mark.parametrize(
    "value",
    [
        {(1, "a"): [None, True, 2**70], 7: -np.inf},
        b"\x00\xff",
        pd.Interval(0, 5),
        datetime.date(2024, 2, 29),
        np.datetime64("2024-02-29T12:00:00.000000001"),
        pd.CategoricalDtype(["b", "a"], ordered=True),
        pd.DatetimeTZDtype("us", "Europe/Paris"),
        pd.DatetimeTZDtype("ns", "UTC"),
        pd.Int64Dtype(),
    ],
    ids=str,
)
def test_values_come_back(path, value):
    assert saved_and_read(path, value) == value


@pytest.mark.parametrize(
    "array", [np.array(2.5), np.arange(6).reshape(2, 3).T, np.array(["no", "yes"]), np.array([1, "a"], object)], ids=str
)
def test_arrays_come_back(path, array):
    np.testing.assert_array_equal(saved_and_read(path, array), array, strict=True)


@pytest.mark.parametrize("index", [pd.Index([7995, 5411]), pd.Index(["shop", "web"]), pd.Index([], int)], ids=str)
def test_indexes_come_back(path, index):
    pd.testing.assert_index_equal(saved_and_read(path, index), index)


def test_the_document_is_strict_json(path):
    assert np.isnan(saved_and_read(path, [np.nan])[0])
    json.loads(storage.read(path).document, parse_constant=pytest.fail)


@pytest.mark.parametrize("zone", [tz.gettz("Europe/Paris"), tz.tzutc(), tz.tzoffset(None, 19800)], ids=str)
def test_a_sampler_with_a_dateutil_time_zone_opens(numeric, path, zone):
    X, y = numeric
    X = X.assign(paid=pd.date_range("2024-03-01", periods=len(X), freq="311min", tz="UTC").tz_convert(zone))
    sampler = GANOverSampler(n_steps=1, random_state=0).fit(X, y)
    sampler.save(path)
    before = sampler.sample(20, random_state=1).paid
    after = load(path).sample(20, random_state=1).paid
    assert after.map(pd.Timestamp.isoformat).tolist() == before.map(pd.Timestamp.isoformat).tolist()


def test_a_fixed_offset_may_have_any_name(path):
    dtype = pd.DatetimeTZDtype("s", tz.tzoffset("IST", 19800))
    assert saved_and_read(path, dtype).tz.utcoffset(None) == datetime.timedelta(hours=5, minutes=30)


def test_a_file_with_its_second_half_zeroed_is_refused(path):
    storage.write(path, "classifier", np.arange(1.0, 1000.0), RECORDS)
    content = path.read_bytes()
    half = len(content) // 2
    path.write_bytes(content[:half].ljust(len(content), b"\0"))
    with pytest.raises(ValueError, match="does not match its checksum"):
        storage.read(path)


def test_no_flipped_bit_goes_unnoticed(path, content):
    for position in range(len(content)):
        damaged = bytearray(content)
        damaged[position] ^= 1
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="example.model"):
            storage.read(path)


def test_a_file_cannot_pass_for_version_1_to_skip_its_checksum(path, content):
    path.write_bytes(content.replace(b'"version":"2"', b'"version":"1"'))
    with pytest.raises(ValueError, match="damaged"):
        storage.read(path)


def test_other_files_are_refused_with_the_cause(path, content):
    files = {
        content[: len(content) // 2]: "truncated",
        b"": "truncated",
        safetensors.numpy.save({"w": np.zeros(2)}): "another kind",
        content.replace(b'"version":"2"', b'"version":"3"'): "upgrade gan-fraud",
    }
    for other, message in files.items():
        path.write_bytes(other)
        with pytest.raises(ValueError, match=message):
            storage.read(path)
    with pytest.raises(FileNotFoundError, match="No such file"):
        storage.read(path.with_name("absent"))
    with pytest.raises(IsADirectoryError, match="is a folder"):
        storage.read(path.parent)


def test_reading_runs_no_code_and_builds_only_the_listed_records(path, content, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(ValueError, match="cannot be read.*Weights"):
        storage.read(path).state({})
    path.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ValueError, match="not a gan-fraud model"):
        storage.read(path)
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_keeps_the_old_file(path, content):
    with pytest.raises(TypeError, match="frozenset cannot be saved"):
        storage.write(path, "classifier", frozenset(), RECORDS)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [content]
