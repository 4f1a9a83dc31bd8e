import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from gan_fraud import GANOverSampler
from gan_fraud.game.training import Examples, Settings, train

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def quick():
    """Makes samplers that train for a few steps only."""
    return lambda *args, **params: GANOverSampler(*args, **{"n_steps": 10, "random_state": 0} | params)


@pytest.fixture
def trained():
    """Trains a stack of GANs for a few steps, one for each seed."""

    def run(variant, seeds=(0,), blocks=(), **settings):
        rng = np.random.default_rng(0)
        real, legitimate = (
            np.hstack([numbers, *(np.eye(n)[rng.integers(n, size=80)] for n in blocks)], dtype="float32")
            for numbers in rng.normal(size=(2, 80, 4)) + [[[0]], [[1]]]
        )
        stack = [Examples(real, legitimate, list(blocks), np.random.default_rng(seed)) for seed in seeds]
        return train(variant, stack, Settings(**{"n_steps": 8, "precision": "float32"} | settings))

    return run


@pytest.fixture
def check_both_modes():
    """Asserts that rows fall in the two modes of `two_modes`, in the right shares."""

    def check(rows):
        shares = [(np.linalg.norm(rows - centre, axis=1) < 2).mean() for centre in ([-3, 2], [3, -2])]
        assert shares == pytest.approx([0.7, 0.3], abs=0.08) and sum(shares) > 0.97

    return check


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def numeric(rng):
    """300 rows, the first 60 of them frauds."""
    y = pd.Series((np.arange(300) < 60).astype(int), name="fraud")
    return pd.DataFrame(rng.normal(size=(300, 3)) + y.to_numpy()[:, None], columns=["a", "b", "amount"]), y


@pytest.fixture
def mixed(numeric, rng):
    """The same labels, with a column of nearly every kind."""
    X, y = numeric
    n = len(y)

    def gappy(values, dtype):
        return pd.Series(values).astype(dtype).mask(rng.random(n) < 0.2)

    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 10**5, n), unit="min")
    words = rng.choice(["web", "shop", "phone"], n)
    columns = {
        "float32": X.a.astype("float32"),
        "cents": rng.lognormal(3, 1, n).round(2),
        "huge": 2**62 + 7 * rng.integers(0, 40, n),
        "unsigned": rng.integers(0, 9, n).astype("uint8"),
        "Int64": gappy(rng.integers(0, 50, n), "Int64"),
        "Float64": gappy(X.b, "Float64"),
        "arrow int": gappy(rng.integers(0, 50, n), "int32[pyarrow]"),
        "arrow text": gappy(words, "string[pyarrow]"),
        "bool": rng.random(n) < 0.3,
        "boolean": gappy(rng.random(n) < 0.3, "boolean"),
        "str": words,
        "object": gappy(words, object),
        "category": gappy(words, pd.CategoricalDtype(["shop", "web", "phone", "unused"], ordered=True)),
        "bins": pd.cut(X.amount, 3),
        "time": times,
        "zoned": gappy(times.tz_localize("UTC").tz_convert("Europe/Paris"), "datetime64[ns, Europe/Paris]"),
        "date": times.date,
        "wait": pd.to_timedelta(rng.integers(0, 500, n), unit="s"),
        "empty": np.nan,
    }
    return pd.DataFrame(columns), y
