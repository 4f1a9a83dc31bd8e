"""Lift in average precision over a well-configured booster, on stratified 70/30 splits without duplicates."""

import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import cyclopts
import numpy as np
import pandas as pd
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.metrics import average_precision_score, brier_score_loss
from sklearn.model_selection import ParameterSampler, StratifiedKFold, train_test_split

from benchmarks.common import RESULTS, find_sets, load_set, record, set_name
from benchmarks.peers import PEERS
from gan_fraud import AugmentedClassifier, GANOverSampler
from gan_fraud.augmented.distillation import Recipe
from gan_fraud.boosters import booster
from gan_fraud.boosters.fitting import balancing_weights, fit_classifier
from gan_fraud.comparison.methods import resample
from gan_fraud.comparison.scheduling import run_tasks
from gan_fraud.features import Features

CARDS = {"reg_lambda": 5, "min_child_weight": 1}
SMALL = {"n_estimators": 300, "learning_rate": 0.05, "reg_lambda": 1, "min_child_weight": 0.1}
SMALL |= {"colsample_bytree": 0.7, "subsample": 0.8, "subsample_freq": 1}
ABLATIONS = {
    "no search": Recipe(),
    "no search, no GAN": Recipe("mixtures"),
    "no search, no teacher": Recipe(labels="origin", weight=0.15),
}
SPACE = {
    "learning_rate": loguniform(0.02, 0.2),
    "num_leaves": [4, 8, 16, 31, 63],
    "min_child_samples": [5, 10, 20, 50],
    "min_child_weight": loguniform(0.01, 3),
    "reg_lambda": loguniform(0.3, 30),
    "colsample_bytree": [0.3, 0.5, 0.7, 1.0],
    "extra_trees": [False, True],
}
Scored = Iterator[tuple[str, Any, dict[str, Any]]]  # a method, its function from rows to probabilities, and notes


def _augmented(model: Any, X: pd.DataFrame, y: np.ndarray, seed: int, data: Any = None) -> tuple[Any, Any]:
    start, augmented = time.process_time(), AugmentedClassifier(model, n_jobs=1, random_state=seed, verbose=False)
    data = augmented._fit(X, y, curriculum=data)
    notes = {"chosen": augmented.search_.index[0], "cpu_seconds": time.process_time() - start}
    return ("augmented", lambda rows: augmented.predict_proba(rows)[:, 1], notes), data


def main_part(model: Any, X: pd.DataFrame, y: np.ndarray, seed: int) -> Scored:
    """AugmentedClassifier, its ablations, and the usual oversamplers."""
    scored, data = _augmented(model, X, y, seed)
    yield scored
    for name, recipe in ABLATIONS.items():
        yield name, recipe.fit(model, X, y, data.lessons[None], seed=seed).probability, {}
    yield "class_weight", fit_classifier(model, X, y, balancing_weights(y), seed).probability, {}
    samplers = {"ros": "ros", "smote": "smote", "adasyn": "adasyn"}
    for name, sampler in (
        samplers | {"classifier+drs": GANOverSampler("classifier", rejection="drs", verbose=False)}
    ).items():
        with suppress(ValueError):  # ADASYN takes no categories
            yield name, fit_classifier(model, *resample(sampler, X, y, seed), seed=seed).probability, {}


def ctgan_part(model: Any, X: pd.DataFrame, y: np.ndarray, seed: int) -> Scored:
    """One CTGAN row for each fraud."""
    rows = pd.concat([X, PEERS["CTGAN"](X, y, seed)(int(y.sum()))], ignore_index=True)
    yield "ctgan", fit_classifier(model, rows, np.r_[y, y[y == 1]], seed=seed).probability, {}


def tuned_part(model: Any, X: pd.DataFrame, y: np.ndarray, seed: int, budget: float) -> Scored:
    """A random search over the booster's own parameters, from the reference ones, for `budget` seconds of CPU."""
    end, tried = time.process_time() + budget, []
    folds = list(StratifiedKFold(3, shuffle=True, random_state=seed).split(X, y))
    for params in [{}, *ParameterSampler(SPACE, 500, random_state=seed)]:
        candidate = clone(model).set_params(**params)
        scores = [
            average_precision_score(y[b], fit_classifier(candidate, X.iloc[a], y[a], seed=seed).probability(X.iloc[b]))
            for a, b in folds
        ]
        tried.append((np.mean(scores), candidate))
        if time.process_time() > end:
            break
    best = max(tried, key=lambda pair: pair[0])[1]
    yield "tuned booster", fit_classifier(best, X, y, seed=seed).probability, {"trials": len(tried)}


def run(part: str, task: tuple[Path | None, int, float]) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    path, seed, budget = task
    table, labels = load_set(path)
    X, X_test, y, y_test = train_test_split(table, labels.to_numpy(), test_size=0.3, stratify=labels, random_state=seed)
    X, X_test = map(Features.fit(X).transform, (X, X_test))
    reference = booster("lightgbm", (CARDS if "card" in set_name(path) else SMALL) | {"verbose": -1})
    rows, data = [], None
    for name in ("xgboost", "catboost") if part == "boosters" else ("lightgbm",):
        model = reference if name == "lightgbm" else booster(name)
        if part == "boosters":
            scored, data = _augmented(model, X, y, seed, data)
            methods = [scored]
        else:
            extra = [budget] if part == "tuned" else []
            methods = {"main": main_part, "ctgan": ctgan_part, "tuned": tuned_part}[part](model, X, y, seed, *extra)
        for method, predict, notes in [("none", fit_classifier(model, X, y, seed=seed).probability, {}), *methods]:
            p = predict(X_test)
            scores = {"average_precision": average_precision_score(y_test, p), "brier": brier_score_loss(y_test, p)}
            place = {"data": set_name(path), "split": seed, "classifier": name, "method": method}
            rows.append(place | scores | {"n_train": len(y), "n_test": len(y_test)} | notes)
    return rows


def main(
    part: Literal["main", "ctgan", "tuned", "boosters"],
    *,
    data: Path | None = None,
    splits: int = 10,
    first_seed: int = 30,
    jobs: int | None = None,
    out: Path = RESULTS,
) -> None:
    """Run one part of the study. `tuned` takes its time budgets from the results of `main`."""
    sets = [p for p in find_sets(data) if p is None or p.suffix == ".parquet" or "oracle" in p.stem]
    sets = [p for p in sets if part != "boosters" or "card" in set_name(p) or "oracle" in set_name(p)]
    budgets = pd.read_csv(out / "lift_main.csv").groupby("data").cpu_seconds.mean() if part == "tuned" else {}
    tasks = [(p, seed, budgets.get(set_name(p), 0)) for seed in range(first_seed, first_seed + splits) for p in sets]
    results = run_tasks(run, part, tasks, jobs, cache_dir=Path("out", "lift"))
    record(f"lift_{part}", [row for rows in results for row in rows], out)


if __name__ == "__main__":
    cyclopts.run(main)
