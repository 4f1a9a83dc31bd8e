"""AugmentedClassifier's average precision on untouched test rows, beside plain boosters, SMOTE and its ablations."""

import json
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import cyclopts
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, brier_score_loss
from sklearn.model_selection import train_test_split

from benchmarks.common import RESULTS, ROOT, find_sets, load_set, record, set_name, timed
from gan_fraud import AugmentedClassifier, read_table
from gan_fraud.augmented.distillation import Distillation, DistillationSet
from gan_fraud.augmented.learning import DEFAULT_STUDENT, final_set
from gan_fraud.boosters import booster
from gan_fraud.boosters.fitting import Learner, fit_classifier
from gan_fraud.comparison import train
from gan_fraud.features import Features

CACHE = ROOT / "out" / "lift"
TEST_SHARE = 0.3
REAL_TABLES = (
    *("sales_reports", "handbook_sim", "ethereum_accounts", "self_checkout"),
    *("fraud_oracle", "online_shoppers", "taiwan_default"),
)
LEFT_OUT = ("sparkov_sample",)  # a second simulated log, which only the fidelity study uses
CAPPED = ("online_shoppers", "taiwan_default")  # their positives are far commoner than frauds, so most are left out
CAPS = {1: 700, 0: 20_000}
LOG_COLUMNS = ["CUSTOMER_ID", "TERMINAL_ID", "TX_AMOUNT"]  # another of handbook_sim's is the rule that made the label
LOG_STEP = 0.02  # each split of that log ends this share of it earlier than the one before
LABELLED_SHARE = 0.2  # of the training rows, where the others stand in for unlabelled ones

LONG = {"n_estimators": 400, "learning_rate": 0.05}
CARD_LIGHTGBM = {"reg_lambda": 5, "min_child_weight": 1, "verbose": -1}
SMALL_LIGHTGBM = {"n_estimators": 300, "learning_rate": 0.05, "reg_lambda": 1, "min_child_weight": 0.1}
SMALL_LIGHTGBM |= {"colsample_bytree": 0.7, "subsample": 0.8, "subsample_freq": 1, "verbose": -1}

Scored = Iterator[tuple[str, np.ndarray, dict[str, Any]]]  # a method, its probabilities for the test rows, and notes

read_once = cache(read_table)
load_once = cache(load_set)


@dataclass
class Split:
    """One table's training and test rows."""

    path: Path | None
    seed: int
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    times: np.ndarray | None = None

    @property
    def name(self) -> str:
        return set_name(self.path)

    @property
    def student(self) -> Any:
        """The estimator to give AugmentedClassifier: none on the real tables, and a fixed LightGBM on the others."""
        if self.name in REAL_TABLES:
            return None
        return booster("lightgbm", CARD_LIGHTGBM if "card" in self.name else SMALL_LIGHTGBM)


def split_log(path: Path, seed: int) -> Split:
    """Earlier payments to train on, and the next 30% of the log to test on."""
    log = read_once(path)
    end = round(len(log) * (1 - LOG_STEP * (seed % 10)))
    start = end - round(TEST_SHARE * len(log))
    X = log[LOG_COLUMNS]
    y = log.TX_FRAUD.to_numpy(int)
    return Split(path, seed, X[:start], y[:start], X[start:end], y[start:end], log.TX_TIME_SECONDS.to_numpy()[:start])


def split_table(path: Path | None, seed: int) -> Split:
    """A stratified split without duplicates, or a split in time order for the log."""
    if set_name(path) == "handbook_sim":
        return split_log(path, seed)
    X, labels = load_once(path)
    y = labels.to_numpy()
    if set_name(path) in CAPPED:
        rng = np.random.default_rng(seed)
        kept = np.concatenate([rng.permutation(np.flatnonzero(y == label))[:cap] for label, cap in CAPS.items()])
        X = X.iloc[kept]
        y = y[kept]
    X, X_test, y, y_test = train_test_split(X, y, test_size=TEST_SHARE, stratify=y, random_state=seed)
    return Split(path, seed, X, y, X_test, y_test)


def plain_part(split: Split) -> Scored:
    """Boosters with native categories and nothing added."""
    boosters = {"lightgbm": split.student or booster("lightgbm"), "catboost": booster("catboost")}
    if split.name in REAL_TABLES:
        boosters["catboost"].set_params(**LONG)
        boosters["xgboost"] = booster("xgboost")
    if split.name in ("sales_reports", "handbook_sim"):  # its own defaults also combine entities with other columns
        boosters["default catboost"] = booster("catboost", LONG | {"verbose": 0})
    features = Features.fit(split.X)
    table = features.transform(split.X)
    test_table = features.transform(split.X_test)
    for name, model in boosters.items():
        yield name, fit_classifier(model, table, split.y, seed=split.seed).probability(test_table), {}


def smote_part(split: Split) -> Scored:
    """LightGBM, with one SMOTE row for each fraud."""
    model = train(split.X, split.y, "smote", split.student or "lightgbm", random_state=split.seed)
    yield "smote", model.predict_proba(split.X_test)[:, 1], {}


def fit_augmented(split: Split, **options: Any) -> tuple[AugmentedClassifier, dict[str, Any]]:
    """A fitted AugmentedClassifier, and notes on its fit."""
    model = AugmentedClassifier(split.student, n_jobs=1, random_state=split.seed, verbose=False)
    _, seconds = timed(lambda: model.fit(split.X, split.y, time=split.times, **options), time.process_time)
    return model, {"chosen": model.search_.index[0], "cpu_seconds": seconds}


def from_source(data: DistillationSet, source: str) -> DistillationSet:
    """`data` with only the rows that `source` put in the pool."""
    kept = data.pool.index == source
    return replace(
        data, pool=data.pool[kept], pool_log_odds=data.pool_log_odds[kept], n_rows=min(data.n_rows, kept.sum())
    )


def augmented_part(split: Split) -> Scored:
    """AugmentedClassifier, then single fits of its student that share its teacher and differ in the rows added."""
    teachers: dict[Any, Any] = {}
    model, notes = fit_augmented(split, teachers=teachers)
    yield "augmented", model.predict_proba(split.X_test)[:, 1], notes

    (teachings,) = teachers.values()
    data = final_set(teachings)
    test_table = teachings[None].derived.transform(model.inputs_.features.transform(split.X_test))
    student = Learner(split.student or booster("lightgbm", DEFAULT_STUDENT))
    single_fit = Distillation(steered_share=0, twicing=False)
    ablations = {
        "both sources": data,
        "mixtures only": from_source(data, "mixtures"),
        "no rows": replace(data, n_rows=0),
    }
    for name, rows in ablations.items():
        yield name, single_fit.fit(student, rows, seed=split.seed).probability(test_table), {}
    if teachings[None].derived.added:
        plain = fit_classifier(booster("lightgbm"), *data.real, seed=split.seed)
        yield "derived columns only", plain.probability(test_table), {}


def autogluon_part(split: Split) -> Scored:
    """AutoGluon's ensemble, and one LightGBM distilled from it. Each step may take half the time of our own fit."""
    if split.name not in REAL_TABLES:
        return
    from autogluon.tabular import TabularPredictor  # only the peers' environment has it

    seconds = scores("augmented", split.path, split.seed)[0]["cpu_seconds"]
    features = Features.fit(split.X)
    table = features.transform(split.X).assign(label=split.y)
    test_table = features.transform(split.X_test)
    with TemporaryDirectory() as folder:
        predictor = TabularPredictor("label", eval_metric="average_precision", path=folder, verbosity=0)
        start = time.process_time()
        predictor.fit(table, time_limit=seconds / 2, num_cpus=1, num_gpus=0)
        ensemble = predictor.model_best
        students = predictor.distill(time_limit=seconds / 2, hyperparameters={"GBM": {"ag_args_fit": {"num_cpus": 1}}})
        notes = {"cpu_seconds": time.process_time() - start}
        for name, model in {"autogluon ensemble": ensemble, "autogluon distilled": students[0]}.items():
            yield name, predictor.predict_proba(test_table, model)[1].to_numpy(), notes


def unlabelled_part(split: Split) -> Scored:
    """With and without unlabelled rows: the sales that nobody inspected, or most of another table's training rows."""
    if split.name == "sales_reports":
        unlabelled = read_once(split.path).query("target == -1")
    elif split.name in ("ethereum_accounts", "online_shoppers"):
        X, unlabelled, y, _ = train_test_split(
            split.X, split.y, train_size=LABELLED_SHARE, stratify=split.y, random_state=split.seed
        )
        split = replace(split, X=X, y=y)
    else:
        return
    for name, rows in {"without": None, "with": unlabelled}.items():
        model, notes = fit_augmented(split, unlabelled=rows)
        yield name, model.predict_proba(split.X_test)[:, 1], notes


PARTS: dict[str, Callable[[Split], Scored]] = {
    "plain": plain_part,
    "smote": smote_part,
    "augmented": augmented_part,
    "autogluon": autogluon_part,
    "unlabelled": unlabelled_part,
}


def scores(part: str, path: Path | None, seed: int) -> list[dict[str, Any]]:
    """The scores of one part on one split, from the cache if they are there."""
    file = CACHE / f"{part}-{set_name(path)}-{seed}.json"
    if not file.exists():
        split = split_table(path, seed)
        place = {"data": split.name, "split": seed, "n_train": len(split.y), "n_test": len(split.y_test)}
        rows = []
        for method, probabilities, notes in PARTS[part](split):
            average_precision = average_precision_score(split.y_test, probabilities)
            brier = brier_score_loss(split.y_test, probabilities.clip(0, 1))  # AutoGluon's student is a regressor
            rows.append(place | {"method": method, "average_precision": average_precision, "brier": brier} | notes)
        CACHE.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(rows))
    return json.loads(file.read_text())


def main(
    part: Literal["plain", "smote", "augmented", "autogluon", "unlabelled"],
    *,
    data: Path | None = None,
    splits: int = 10,
    first_seed: int = 50,
    out: Path = RESULTS,
) -> None:
    """Run one part of the study. Finished splits are kept in out/lift: delete that folder when the code changes."""
    warnings.simplefilter("ignore")
    paths = [path for path in find_sets(data) if set_name(path) not in LEFT_OUT]
    seeds = range(first_seed, first_seed + splits)
    record(f"lift_{part}", [row for seed in seeds for path in paths for row in scores(part, path, seed)], out)


if __name__ == "__main__":
    cyclopts.run(main)
