"""Scoring in production: its speed, its agreement with ONNX, and how well thresholds hold on new rows."""

import json
import statistics
import timeit
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cyclopts
import numpy as np
import onnxruntime
import pandas as pd

from benchmarks.common import RESULTS, find_sets, load_set, record, run_in_release, set_name, timed
from gan_fraud import AugmentedClassifier, load
from gan_fraud.augmented.learning import learn
from gan_fraud.augmented.scorer import Scorer
from gan_fraud.augmented.tuning import RealRows, tuned
from gan_fraud.boosters.thresholds import AlertRule, best_threshold
from gan_fraud.datasets import payments
from gan_fraud.features.table import Features
from gan_fraud.tables.splits import Splitter

app = cyclopts.App()
BOOSTERS = ("lightgbm", "xgboost", "catboost")
SERIAL = {"n_jobs": 1, "random_state": 0, "verbose": False}


def wide_payments(n_rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """The simulated log, widened to 30 columns by 14 numbers and 6 categories."""
    X, y = payments(n_rows)
    rng = np.random.default_rng(0)
    numbers = {f"number_{i}": rng.normal(0.3 * y, 1).round(3) for i in range(14)}
    categories = {f"category_{n}": rng.integers(n, size=n_rows).astype(str) for n in (3, 5, 10, 20, 30, 50)}
    return X.assign(**numbers, **{name: np.char.add("v", codes) for name, codes in categories.items()}), y


# Speed

CALLS = 200
ONE_ROW_IN_RELEASE = f"""
import statistics, sys, timeit, warnings
import pandas as pd
from gan_fraud import AugmentedClassifier
warnings.simplefilter("ignore")
X = pd.read_parquet(sys.argv[1])
model = AugmentedClassifier("lightgbm", **{SERIAL}).fit(X, X.pop("fraud"))
row = X.head(1)
print(1000 * statistics.median(timeit.repeat(lambda: model.predict_proba(row), number=1, repeat={CALLS})))
"""


def median_ms(call: Any) -> float:
    return 1000 * statistics.median(timeit.repeat(call, number=1, repeat=CALLS))


def ready_input(model: AugmentedClassifier, rows: pd.DataFrame) -> Any:
    """What the bare booster scores fastest: a matrix with codes for categories, or for CatBoost a typed frame."""
    table = model.inputs_.transform(rows)
    if model.inputs_.form.library == "catboost":
        return table
    columns = [
        values.cat.codes.replace(-1, np.nan) if values.dtype == "category" else values for _, values in table.items()
    ]
    return np.column_stack(columns)


def bare_scores(model: AugmentedClassifier, ready: Any) -> Any:
    if model.inputs_.form.library == "lightgbm":
        return model.estimator_.booster_.predict(ready, num_threads=1)
    if model.inputs_.form.library == "xgboost":
        return model.estimator_.get_booster().inplace_predict(ready, validate_features=False)
    return model.estimator_.predict_proba(ready, thread_count=1)


def time_booster(name: str, X: pd.DataFrame, y: pd.Series, many: pd.DataFrame) -> dict[str, Any]:
    model = AugmentedClassifier(name, **SERIAL).fit(X, y)
    row = X.head(1)
    [payment] = json.loads(row.to_json(orient="records", date_format="iso"))
    ready = ready_input(model, many)
    return {
        "booster": name,
        "dict_ms": median_ms(lambda: model.predict_proba(payment)),
        "frame_ms": median_ms(lambda: model.predict_proba(row)),
        "rows": len(many),
        "seconds": timed(lambda: model.predict_proba(many))[1],
        "bare_seconds": timed(lambda: bare_scores(model, ready))[1],
    }


@app.command
def speed(*, rows: int = 1_000_000, out: Path = RESULTS) -> None:
    """Time one row and many, on one thread, beside the last release and the bare booster. Use an idle machine."""
    X, y = wide_payments(5000)
    many = X.sample(rows, replace=True, random_state=0, ignore_index=True)
    results = pd.DataFrame([time_booster(name, X, y, many) for name in BOOSTERS])
    with TemporaryDirectory() as folder:
        path = Path(folder, "payments.parquet")
        X.assign(fraud=y).to_parquet(path)
        results.loc[results.booster == "lightgbm", "release_ms"] = float(run_in_release(ONE_ROW_IN_RELEASE, path))
    record("serving_speed", results, out)


# Agreement

TOLERANCE = 1e-4
MAX_TRAINING_ROWS = 4000
MAX_NEW_ROWS = 30_000
MIXED_TABLES = ("fraud_oracle", "sparkov_sample", "sales_reports")


def onnx_probabilities(scorer: Scorer, rows: pd.DataFrame, path: Path) -> np.ndarray:
    """What onnxruntime gives. Categories go in as the table's own text."""
    scorer.to_onnx(path)
    numbers = scorer.features.transform(rows)
    feed = {
        name: rows[name].map(str).fillna("").to_numpy(object)
        if name in scorer.features.levels
        else numbers[name].to_numpy(float)
        for name in scorer.columns
    }
    return onnxruntime.InferenceSession(path).run(["fraud_probability"], feed)[0]


def agreement_of(name: str, X: pd.DataFrame, y: pd.Series) -> dict[str, Any]:
    order = np.random.default_rng(0).permutation(len(X))
    train, new = np.split(order[: MAX_TRAINING_ROWS + MAX_NEW_ROWS], [min(MAX_TRAINING_ROWS, len(X) // 2)])
    model = AugmentedClassifier(name, **SERIAL).fit(X.iloc[train], y.iloc[train])
    rows = X.iloc[new]
    fitted = model.predict_proba(rows)[:, 1]
    with TemporaryDirectory() as folder:
        model.save(Path(folder, "fraud.model"))
        loaded = load(Path(folder, "fraud.model"))
        result = {
            "booster": name,
            "rows": len(rows),
            "saved_equal": (loaded.predict_proba(rows)[:, 1] == fitted).mean(),
        }
        if name == "catboost" and loaded.model.texts:  # which its exporter does not take
            return result
        errors = abs(onnx_probabilities(loaded, rows, Path(folder, "fraud.onnx")) - fitted)
    return result | {"onnx_within": (errors <= TOLERANCE).mean(), "onnx_largest_ppm": 1e6 * errors.max()}


@app.command
def agreement(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """How often a saved file and an ONNX graph give the fitted model's scores, on rows that it never saw."""
    tables = {"payments": wide_payments(20_000)}
    tables |= {set_name(path): load_set(path) for path in find_sets(data) if set_name(path) in MIXED_TABLES}
    results = [{"data": table, **agreement_of(name, *tables[table])} for table in tables for name in BOOSTERS]
    record("serving_agreement", results, out)


# Thresholds

BUDGETS = (0.01, 0.02, 0.05)
FLOORS = (0.5, 0.8)
FRAUD_COUNTS = (50, 150)
TRAINING_SHARE = 0.4  # of the legitimate rows: the rest are the new ones
MAX_LEGITIMATE = 8000
LARGE_TABLES = (
    *("creditcard", "fraud_oracle", "sparkov_sample", "sales_reports"),
    *("taiwan_default", "online_shoppers", "letter", "mammography", "card sample"),
)


def draw_rows(y: np.ndarray, n_frauds: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Training rows with `n_frauds`, the other rows, and the weights that give those the same fraud rate."""
    frauds = rng.permutation(np.flatnonzero(y == 1))
    legitimate = rng.permutation(np.flatnonzero(y == 0))
    n_legitimate = min(int(TRAINING_SHARE * len(legitimate)), MAX_LEGITIMATE)
    train = rng.permutation(np.r_[frauds[:n_frauds], legitimate[:n_legitimate]])
    new = np.r_[frauds[n_frauds:], legitimate[n_legitimate:][:MAX_NEW_ROWS]]
    weights = np.where(y[new], n_frauds / y[new].sum(), n_legitimate / (1 - y[new]).sum())
    return train, new, weights


def threshold_run(X: pd.DataFrame, y: np.ndarray, n_frauds: int, in_time: bool, seed: int) -> Iterator[dict[str, Any]]:
    """The steps of `AugmentedClassifier.fit`, with one training shared by all the objectives.

    The rows are in random order, so with `in_time` the folds are time-ordered while the distribution stays the same.
    """
    train, new, weights = draw_rows(y, n_frauds, np.random.default_rng(seed))
    rows = X.iloc[train]
    features = Features.fit(rows)
    splitter = Splitter.of(rows, y[train], features.schema, np.arange(len(train)) if in_time else False)
    real = RealRows(features.transform(rows), y[train], np.ones(len(train)), None, splitter)
    learned = learn(None, real.table, real.y, features.schema, splitter, seed=seed, verbose=False)
    untuned = Scorer(features, learned.derived, learned.fitted, np.array([0, 1]), 1)
    scorer = tuned(untuned, learned, real, seed)
    probabilities = scorer.predict_proba(X.iloc[new])[:, 1]
    others = {"validation rows": scorer.calibrated(learned.log_odds), "training rows": scorer.predict_proba(rows)[:, 1]}

    for objective, target in [*(("alerts", budget) for budget in BUDGETS), *(("precision", floor) for floor in FLOORS)]:
        thresholds = {
            "equated": tuned(replace(untuned, rule=AlertRule(objective, target)), learned, real, seed).threshold_
        }
        if objective == "alerts":
            thresholds |= {how: best_threshold(scores, scores, objective, target) for how, scores in others.items()}
        for how, threshold in thresholds.items():
            alerts = probabilities >= threshold
            yield {
                "validated": len(learned.rows),
                "objective": objective,
                "target": target,
                "how": how,
                "alert_rate": np.average(alerts, weights=weights),
                "precision": np.average(y[new][alerts], weights=weights[alerts]) if alerts.any() else np.nan,
            }


@app.command
def thresholds(*, data: Path | None = None, first_seed: int = 100, repeats: int = 1, out: Path = RESULTS) -> None:
    """The alert rate and the precision on new rows of the same distribution, for each budget and floor."""
    cases = [(n_frauds, in_time) for n_frauds in FRAUD_COUNTS for in_time in (False, True)] * repeats
    results = []
    for path in find_sets(data):
        if set_name(path) not in LARGE_TABLES:
            continue
        X, y = load_set(path)
        for seed, (n_frauds, in_time) in enumerate(cases, first_seed):
            case = {"data": set_name(path), "seed": seed, "frauds": n_frauds, "time_ordered": in_time}
            results += [case | result for result in threshold_run(X, y.to_numpy(), n_frauds, in_time, seed)]
    record("serving_thresholds", results, out)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    app()
