"""Properties that hold for arbitrary mixed frames."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal

from gan_fraud import GANOverSampler, load
from gan_fraud.sampler.encoding import Encoder

DATES = st.datetimes(pd.Timestamp("1900").to_pydatetime(), pd.Timestamp("2100").to_pydatetime())
VALUES = {
    "int64": st.integers(-(2**63), 2**63 - 1),
    "uint64": st.integers(0, 2**64 - 1),
    "Int16": st.none() | st.integers(-(2**15), 2**15 - 1),
    "float64": st.floats(allow_infinity=False),
    "float32": st.floats(allow_infinity=False, width=32),
    "double[pyarrow]": st.none() | st.integers(0, 10**7).map(lambda cents: cents / 100),
    "bool": st.booleans(),
    "boolean": st.none() | st.booleans(),
    "string": st.none() | st.text(max_size=3),
    "category": st.none() | st.sampled_from(["a", "b", "é"]),
    "datetime64[us]": st.none() | DATES,
    "timedelta64[s]": st.integers(0, 10**6).map(lambda seconds: pd.Timedelta(seconds=seconds)),
}


@st.composite
def frames(draw):
    n, dtypes = draw(st.integers(14, 20)), draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=5))
    columns = [pd.Series(draw(st.lists(VALUES[dtype], min_size=n, max_size=n)), dtype=dtype) for dtype in dtypes]
    return pd.DataFrame({f"c{i}": column for i, column in enumerate(columns)})


def as_floats(column):
    return (column - pd.Timestamp(0)).dt.total_seconds() if column.dtype.kind == "M" else column.astype("float64")


@settings(max_examples=60)
@given(frames())
def test_decoding_undoes_encoding(table):
    encoder = Encoder.fit(table, [name for name, column in table.items() if column.dtype.kind in "ObU"])
    decoded = encoder.decode(encoder.encode(table))
    assert_series_equal(decoded.dtypes, table.dtypes)
    for name, column in table.items():
        if column.dtype.kind in "iufM" and column.count():  # the matrix is float32: exact to a share of the range
            real, back = as_floats(column) / 4, as_floats(decoded[name]) / 4
            np.testing.assert_allclose(back, real, atol=1e-5 * (real.max() - real.min()) + 1e-300)
        else:
            assert_series_equal(decoded[name], column)


@settings(max_examples=25)
@given(table=frames())
def test_resampling_and_saving_keep_any_frame(table, tmp_path_factory):
    y = np.arange(len(table)) < 6
    sampler = GANOverSampler(n_steps=2, pos_label=True, random_state=0)
    resampled, _ = sampler.fit_resample(table, y)
    assert_frame_equal(resampled[: len(table)], table, check_exact=True)
    for name, column in resampled[len(table) :].items():
        real, new = table[name][y].dropna(), column.dropna()
        assert (
            new.isin(real) if column.dtype.kind in "ObU" else new.between(real.min(), real.max())
        ).all() or new.empty
    path = tmp_path_factory.mktemp("model") / "any.gan"
    sampler.save(path)
    assert_frame_equal(load(path).sample(5, 1), sampler.sample(5, 1), check_exact=True)
