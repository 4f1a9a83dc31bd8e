"""The time and peak memory of each public feature, on a small and a large input. Run it on an idle machine."""

import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cyclopts
import numpy as np
import pandas as pd
import psutil

import gan_fraud
from benchmarks.common import RESULTS, record, timed
from gan_fraud import AugmentedClassifier, GANOverSampler
from gan_fraud.checks import Notice
from gan_fraud.tables.rules import Rules

N_SAMPLED = 100_000
POLL_SECONDS = 0.25
COMMAND = [sys.executable, "-c", "from gan_fraud.cli import main; main()"]

app = cyclopts.App(help=__doc__)


def run_command(*words: object) -> dict[str, float]:
    """Run gan-fraud. Memory is the peak, over time, of the sum of its processes' proportional set sizes."""
    start = time.perf_counter()
    peak = 0
    process = psutil.Popen([*COMMAND, *map(str, words)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):  # a worker may end while it is being measured
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(POLL_SECONDS)
    if process.returncode:
        raise RuntimeError(f"gan-fraud {words[0]} failed")
    return {"seconds": time.perf_counter() - start, "peak_gb": peak / 1e9}


def time_features(table: pd.DataFrame, folder: Path) -> Iterator[dict[str, Any]]:
    """Each call and command on the card payments in `table`. Later ones use what earlier ones fitted or wrote."""
    csv = folder / "cards.csv"
    parquet = folder / "cards.parquet"
    table.to_csv(csv, index=False)
    table.to_parquet(parquet)
    X = table.drop(columns="Class")
    y = table["Class"]
    frauds = X[y == 1]
    sampler = GANOverSampler(random_state=0, verbose=False)
    model = AugmentedClassifier(random_state=0, verbose=False)

    calls = {
        "read_table, CSV": lambda: gan_fraud.read_table(csv),
        "fit_resample": lambda: sampler.fit_resample(X, y),
        f"sample {N_SAMPLED:,} rows": lambda: sampler.sample(N_SAMPLED),
        "fidelity": lambda: gan_fraud.fidelity(frauds[::2], frauds[1::2], sampler.sample(len(frauds))),
        "AugmentedClassifier.fit": lambda: model.fit(X, y),
        "predict_proba, every row": lambda: model.predict_proba(X),
    }
    for name, call in calls.items():
        yield {"feature": name, "seconds": timed(call)[1]}

    model.save(folder / "fraud.model")
    commands = {
        "gan-fraud augment, CSV": ("augment", csv, "--target", "Class", "--out", folder / "more.csv"),
        "gan-fraud augment, Parquet": ("augment", parquet, "--target", "Class", "--out", folder / "more.parquet"),
        "gan-fraud score, no reasons": (
            "score",
            folder / "fraud.model",
            csv,
            "--reasons",
            0,
            "--out",
            folder / "s.csv",
        ),
    }
    for name, words in commands.items():
        yield {"feature": name} | run_command(*words)


def record_features(name: str, table: pd.DataFrame, out: Path) -> None:
    with TemporaryDirectory() as folder:
        record(name, list(time_features(table, Path(folder))), out)


@app.command
def small(*, out: Path = RESULTS) -> None:
    """Time each feature on the embedded sample."""
    record_features("features_small", pd.concat(gan_fraud.load_creditcard(), axis=1), out)


@app.command
def large(*, data: Path, out: Path = RESULTS) -> None:
    """Time each feature on creditcard.parquet, in the folder `data`."""
    record_features("features_large", pd.read_parquet(data / "creditcard.parquet"), out)


SHAPES = ((20_000, 20), (200_000, 20), (20_000, 200), (5_000, 2_000))
N_FRAUDS = 400


def mixed_table(n_rows: int, n_columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Random amounts, with every fourth column a category."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(size=(n_rows, n_columns)).round(2))
    for name in X.columns[::4]:
        X[name] = pd.Categorical(rng.choice(list("abcde"), n_rows))
    return X, rng.permutation(n_rows) < N_FRAUDS


def time_shape(n_rows: int, n_columns: int) -> dict[str, float]:
    """A default fit_resample, and the search for rules that is part of it."""
    X, y = mixed_table(n_rows, n_columns)
    sampler = GANOverSampler(random_state=0, verbose=False)
    _, seconds = timed(partial(sampler.fit_resample, X, y))
    _, rules_seconds = timed(partial(Rules.find, X[y], sampler.schema_, X[~y]))
    return {"rows": n_rows, "columns": n_columns, "seconds": seconds, "rules_seconds": rules_seconds}


@app.command
def growth(*, out: Path = RESULTS) -> None:
    """Time the sampler as the rows and the columns grow."""
    record("growth", [time_shape(*shape) for shape in SHAPES], out)


@app.default
def everything(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Run every part. The large input needs `data`."""
    small(out=out)
    if data:
        large(data=data, out=out)
    growth(out=out)


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    app()
