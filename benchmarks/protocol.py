"""How the fidelity study splits a table, runs a peer and scores its rows. The scores use none of the package's code."""

import hashlib
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold, cross_val_score
from xgboost import XGBClassifier

from benchmarks.common import ROOT, find_sets, load_set, set_name, timed
from benchmarks.peers import PEERS, Coded, as_floats, is_category

MIN_FRAUDS = 300  # with fewer, the detector's AUC is mostly noise
MAX_FRAUDS = 5000
MAX_LEGITIMATE = 10_000
TRAINING_SHARE = 0.6
LEFT_OUT = ("handbook_sim",)  # one of its columns is the rule that made the label
MAX_MEASURED_ROWS = 2000  # for the closer share, whose cost grows with the square of the rows
PEER_CACHE = ROOT / "out" / "peers"


@dataclass
class Split:
    """One table's frauds, divided into those that a generator learns from and those that it is measured against."""

    name: str
    seed: int
    train: pd.DataFrame
    held_out: pd.DataFrame
    legitimate: pd.DataFrame

    def labelled(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The training frauds and the legitimate rows, with their labels."""
        X = pd.concat([self.train, self.legitimate], ignore_index=True)
        return X, np.repeat([1, 0], [len(self.train), len(self.legitimate)])


def splits(data: Path | None, seeds: range) -> Iterator[Split]:
    """A split for each seed, of each table under `data` that has enough frauds."""
    for path in find_sets(data):
        if set_name(path) in LEFT_OUT:
            continue
        X, y = load_set(path)
        if y.sum() < MIN_FRAUDS:
            continue
        for seed in seeds:
            rng = np.random.default_rng(seed)
            frauds = X.iloc[rng.permutation(np.flatnonzero(y == 1))[:MAX_FRAUDS]].reset_index(drop=True)
            legitimate = X.iloc[rng.permutation(np.flatnonzero(y == 0))[:MAX_LEGITIMATE]]
            n_train = round(TRAINING_SHARE * len(frauds))
            yield Split(set_name(path), seed, frauds[:n_train], frauds[n_train:], legitimate)


def peer_rows(peer: str, split: Split) -> tuple[pd.DataFrame, float]:
    """As many rows from a peer as are held out, and its CPU seconds to fit. Both are cached by the training rows."""
    fingerprint = hashlib.sha256(Coded.of(split.train).matrix.astype(np.float32).tobytes()).hexdigest()[:12]
    path = PEER_CACHE / f"{split.name}-{split.seed}-{peer}-{fingerprint}.parquet"
    if not path.exists():
        with warnings.catch_warnings(action="ignore"):
            sample, seconds = timed(lambda: PEERS[peer](*split.labelled(), split.seed), time.process_time)
            rows = sample(len(split.held_out))
        rows.attrs["fit_s"] = seconds
        PEER_CACHE.mkdir(parents=True, exist_ok=True)
        rows.to_parquet(path)
    rows = pd.read_parquet(path)
    return rows, rows.attrs.pop("fit_s")


def _stacked(*tables: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The tables, one under another, as a matrix of numbers and codes, and which of its columns are codes."""
    table = pd.concat(tables, ignore_index=True)
    categories = np.array([is_category(column) for _, column in table.items()])
    return np.column_stack([as_floats(column) for _, column in table.items()]), categories


def detection_auc(real: pd.DataFrame, generated: pd.DataFrame) -> float:
    """The 3-fold ROC AUC of a default XGBoost that tells `real` rows from as many generated ones."""
    matrix, categories = _stacked(real, generated[: len(real)])
    is_real = np.arange(len(matrix)) < len(real)
    detector = XGBClassifier(enable_categorical=True, feature_types=np.where(categories, "c", "q").tolist(), n_jobs=1)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return float(cross_val_score(detector, matrix, is_real, cv=folds, scoring="roc_auc").mean())


def closer_share(train: pd.DataFrame, held_out: pd.DataFrame, generated: pd.DataFrame) -> float:
    """The share of generated rows that are nearer to a training row than to any of as many held-out rows."""
    n = min(len(train), len(held_out))
    matrix, categories = _stacked(train[:n], held_out[:n], generated[:MAX_MEASURED_ROWS])
    ranks = pd.DataFrame(matrix[:, ~categories]).rank(pct=True).fillna(-1).to_numpy()
    distances = cdist(ranks[2 * n :], ranks[: 2 * n], "cityblock")
    for codes in matrix[:, categories].T:
        distances += codes[2 * n :, None] != codes[: 2 * n]
    to_train = distances[:, :n].min(axis=1)
    to_held_out = distances[:, n:].min(axis=1)
    return float(np.where(to_train == to_held_out, 0.5, to_train < to_held_out).mean())
