"""The classical oversamplers agree with imbalanced-learn, and take tables that it cannot."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE
from scipy.stats import energy_distance

from gan_fraud.comparison.classical import adasyn, neighbours, smote


@pytest.mark.parametrize(("ours", "theirs", "other"), [(smote, SMOTE, ADASYN), (adasyn, ADASYN, SMOTE)])
def test_rows_are_distributed_as_imbalanced_learns_are(rng, ours, theirs, other):
    is_fraud = np.arange(1000) < 60
    table = pd.DataFrame(rng.normal(size=(1000, 3)) + 1.5 * is_fraud[:, None])
    table /= table[is_fraud].std()  # imbalanced-learn measures distance on the raw columns
    rows = ours(table, is_fraud, 20_000, rng).to_numpy()

    def distance(sampler):
        made, _ = sampler(sampling_strategy={1: 20_060}, random_state=0).fit_resample(table.to_numpy(), 1 * is_fraud)
        return max(energy_distance(rows[:, column], made[1000:, column]) for column in range(3))

    assert distance(theirs) < 0.03 < distance(other)


@pytest.mark.parametrize("method", [smote, adasyn])
def test_memory_is_bounded_with_thousands_of_merchants(rng, method):
    table = pd.DataFrame({"amount": rng.random(100_000), "merchant": pd.Categorical(rng.integers(3000, size=100_000))})
    is_fraud = np.arange(100_000) < 300
    tracemalloc.start()
    rows = method(table, is_fraud, 99_400, rng)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 400e6
    assert len(rows) == 99_400 and rows.merchant.isin(table.merchant[is_fraud]).all()


def test_gaps_keep_their_share_and_the_unit_of_a_column_does_not_matter(rng):
    table = pd.DataFrame({"a": rng.normal(size=400), "b": np.where(rng.random(400) < 0.3, np.nan, rng.random(400))})
    everyone = np.ones(400, bool)
    rows = smote(table, everyone, 5000, np.random.default_rng(0))
    assert rows.b.isna().mean() == pytest.approx(table.b.isna().mean(), abs=0.04)
    in_cents = smote(table.assign(a=128 * table.a), everyone, 5000, np.random.default_rng(0))
    np.testing.assert_allclose(in_cents.b, rows.b)


def test_a_row_is_never_its_own_neighbour_even_among_copies():
    assert not (neighbours(np.zeros((20, 2)), np.arange(20)) == np.arange(20)[:, None]).any()


def test_adasyn_says_why_it_has_nothing_to_do(rng):
    with pytest.raises(ValueError, match="no fraud has a legitimate row"):
        adasyn(pd.DataFrame({"a": np.r_[rng.random(20), 99 + rng.random(50)]}), np.arange(70) < 20, 10, rng)
