"""Studies whose truth is known: draw a table from a population, fit four boosters on its splits, keep their scores."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import lightgbm
import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, StratifiedShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import quantile_transform

from gan_fraud.boosters.metrics import Scoring

FRAUD_RATES = {"creditcard": 0.05, "ethereum_accounts": 0.2, "taiwan_default": 0.15, "online_shoppers": 0.1}
MODELS = ("none", "reseeded", "smote", "one column fewer")
SCORING = Scoring(fpr=0.01, alert_cost=10)
N_SPLITS = 5
N_COLUMNS = 8  # the columns that separate the classes best; more would only cost time
FRESH_FRAUDS = 1000
ROWS_PER_CARD = 4
SMALL = {"num_iterations": 25, "learning_rate": 0.2, "num_leaves": 12, "max_bin": 31, "min_data_in_leaf": 10}
FULL_SIZE = {"num_iterations": 150, "learning_rate": 0.08, "num_leaves": 31, "max_bin": 127}
SHARED = {"objective": "binary", "lambda_l2": 5, "feature_fraction": 0.5, "verbose": -1, "num_threads": 1}


@dataclass(frozen=True)
class Setting:
    """One kind of study."""

    table: str
    n_frauds: int
    design: str = "folds"  # or "time-ordered", "grouped", or "real rows" for folds of real rows and full-size boosters

    @property
    def n_fresh_frauds(self) -> int:
        """The frauds among the new rows that each study adds to the truth. Real ones are too few for more."""
        return self.n_frauds if self.design == "real rows" else max(FRESH_FRAUDS, self.n_frauds)


@dataclass
class Rows:
    X: np.ndarray
    y: np.ndarray
    units: np.ndarray  # rows of one card share a number
    amounts: np.ndarray


@cache
def real_rows(data: Path, table: str) -> tuple[np.ndarray, np.ndarray]:
    """A table's distinct rows as normal scores, best column first, and their labels."""
    frame = pd.read_parquet(next(data.rglob(f"{table}.parquet"))).select_dtypes("number").dropna().drop_duplicates()
    y = frame.pop("Class" if "Class" in frame else "target").to_numpy(int)
    ranks = frame.rank(pct=True)
    separation = (ranks[y == 1].mean() - ranks[y == 0].mean()).abs()
    best = frame[separation.nlargest(N_COLUMNS).index].to_numpy(float)
    return quantile_transform(best, output_distribution="normal", random_state=0), y


@cache
def mixtures(data: Path, table: str) -> list[GaussianMixture]:
    """A Gaussian mixture for each class of a table: a population like it, with as many rows as we wish."""
    X, y = real_rows(data, table)
    return [GaussianMixture(12, reg_covar=0.05, random_state=0).fit(X[y == label][:5000]) for label in (0, 1)]


def draw(data: Path, setting: Setting, n_frauds: int, rng: np.random.Generator, side: int) -> Rows:
    """Rows in random order. Real rows come from one `side` of the table, so that study and truth share none."""
    copies = ROWS_PER_CARD if setting.design == "grouped" else 1
    rate = FRAUD_RATES[setting.table]
    counts = [round(n_frauds * (1 - rate) / rate / copies), n_frauds // copies]
    if setting.design == "real rows":
        X, y = real_rows(data, setting.table)
        orders = [rng.permutation(np.flatnonzero(y == label)) for label in (0, 1)]
        parts = [X[order[::side][:count]] for order, count in zip(orders, counts)]
    else:
        fitted = mixtures(data, setting.table)
        parts = [m.set_params(random_state=rng.integers(2**31)).sample(count)[0] for m, count in zip(fitted, counts)]
    units = np.repeat(rng.permutation(sum(counts)), copies)
    X = np.vstack(parts)[units]
    if copies > 1:
        X += rng.normal(scale=0.1, size=X.shape)  # a card's payments are alike, but not equal
    y = np.repeat([0, 1], counts)[units]
    return Rows(X, y, units, rng.lognormal(4, 1, len(y)))


def smote(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows, and two new frauds for each real one, each on the line to one of its five nearest neighbours."""
    frauds = X[y == 1]
    neighbours = NearestNeighbors(n_neighbors=5).fit(frauds).kneighbors(return_distance=False)
    origins = np.tile(np.arange(len(frauds)), 2)
    ends = neighbours[origins, rng.integers(5, size=len(origins))]
    added = frauds[origins] + rng.random((len(origins), 1)) * (frauds[ends] - frauds[origins])
    return np.vstack([X, added]), np.concatenate([y, np.ones(len(added))])


def fit_models(X: np.ndarray, y: np.ndarray, size: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """A booster for each of `MODELS`, each with a seed of its own."""
    without_best = X.copy()
    without_best[:, 0] = 0
    training_sets = [(X, y), (X, y), smote(X, y, rng), (without_best, y)]
    models = {}
    for name, rows in zip(MODELS, training_sets):
        params = SHARED | size | {"seed": int(rng.integers(2**31)), "force_col_wise": True}
        models[name] = lightgbm.train(params, lightgbm.Dataset(*rows))
    return models


def splits_of(rows: Rows, design: str, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    if design == "hold-outs":
        return list(StratifiedShuffleSplit(N_SPLITS, test_size=0.3, random_state=seed).split(rows.X, rows.y))
    if design == "time-ordered":
        return list(TimeSeriesSplit(N_SPLITS, test_size=len(rows.y) // 10).split(rows.X))
    if design == "grouped":
        return list(StratifiedGroupKFold(N_SPLITS).split(rows.X, rows.y, rows.units))
    return list(StratifiedKFold(N_SPLITS).split(rows.X, rows.y))


def run_study(data: Path, setting: Setting, seed: int, hold_outs: bool) -> dict[str, Any]:
    """One table's labels and test probabilities, and the scores of one split's models on fresh rows.

    With `hold_outs`, the same table is split five times into 70% and 30%, in place of the setting's own design.
    """
    rows = draw(data, setting, setting.n_frauds, np.random.default_rng(seed), side=1)
    if setting.design == "real rows":
        fresh = draw(data, setting, setting.n_fresh_frauds, np.random.default_rng(seed), side=-1)
    else:
        fresh = draw(data, setting, setting.n_fresh_frauds, np.random.default_rng([seed, 1]), side=1)
    rng = np.random.default_rng([seed, 2])
    size = FULL_SIZE if setting.design == "real rows" else SMALL
    splits = splits_of(rows, "hold-outs" if hold_outs else setting.design, seed)
    study: dict[str, Any] = {"y": rows.y, "units": rows.units, "amounts": rows.amounts, "probabilities": []}
    study["splits"] = [test for _, test in splits]
    study["n_train"] = [len(train) for train, _ in splits]
    for number, (train, test) in enumerate(splits):
        models = fit_models(rows.X[train], rows.y[train], size, rng)
        study["probabilities"].append({name: m.predict(rows.X[test], num_threads=1) for name, m in models.items()})
        if number == seed % N_SPLITS:  # each split in turn, since in time order they train on different amounts
            tests = {name: (fresh.y, m.predict(fresh.X, num_threads=1), fresh.amounts) for name, m in models.items()}
            study["fresh"] = {name: SCORING(test) for name, test in tests.items()}
    return study


def cached_study(cache_dir: Path, data: Path, setting: Setting, seed: int, hold_outs: bool) -> dict[str, Any]:
    """`run_study`, kept on disk, so that a change to the intervals needs no fitting."""
    path = cache_dir / f"{setting.table} {setting.n_frauds} {setting.design} {seed} {hold_outs}.joblib"
    if not path.exists():
        cache_dir.mkdir(parents=True, exist_ok=True)
        joblib.dump(run_study(data, setting, seed, hold_outs), path)
    return joblib.load(path)
