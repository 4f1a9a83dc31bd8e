"""The time and peak memory of each public feature, on a small and a large input. Run it on an idle machine."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cyclopts
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet
from imblearn.pipeline import make_pipeline

import gan_fraud
from benchmarks.common import RESULTS, record, timed
from gan_fraud.boosters import booster


def command(*words: Any) -> dict[str, float]:
    """Run gan-fraud. Memory is the peak, over time, of the sum of its processes' proportional set sizes."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([Path(sys.executable).with_name("gan-fraud"), *map(str, words)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_full_info().pss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.25)
    if process.returncode:
        raise RuntimeError(f"gan-fraud {words[0]} failed")
    return {"seconds": time.perf_counter() - start, "peak_gb": peak / 1e9}


def in_python(csv: Path, folder: Path) -> Iterator[tuple[str, float]]:
    X, seconds = timed(lambda: gan_fraud.read_table(csv))
    yield "read_table, CSV", seconds
    y, sampler = X.pop("Class"), gan_fraud.GANOverSampler(random_state=0, verbose=False)
    held, frauds = gan_fraud.GANOverSampler(rejection="drs", random_state=0, verbose=False).fit(X, y), X[y == 1]
    calls = {
        "fit_resample": lambda: sampler.fit_resample(X, y),
        "pipeline with LightGBM": lambda: make_pipeline(sampler, booster("lightgbm")).fit(X, y),
        "sample 100,000": lambda: sampler.sample(10**5),
        "sample 100,000, drs": lambda: held.sample(10**5),
        "sample 100,000, mh": lambda: held.set_params(rejection="mh").sample(10**5),
        "save and load": lambda: (sampler.save(folder / "model.gan"), gan_fraud.load(folder / "model.gan")),
        "fidelity": lambda: gan_fraud.fidelity(frauds[::2], frauds[1::2], sampler.sample(250)),
        "AugmentedClassifier.fit": lambda: gan_fraud.AugmentedClassifier(random_state=0, verbose=False).fit(X, y),
        "sweep, one split": lambda: gan_fraud.sweep(X, y, n_splits=1, verbose=False),
    }
    for name, call in calls.items():
        yield name, timed(call)[1]


def growth() -> Iterator[dict[str, Any]]:
    """A default fit_resample on a mixed table, then at ten times the rows, and at ten times the columns."""
    for n_rows, n_columns in ((20_000, 20), (200_000, 20), (20_000, 200)):
        rng = np.random.default_rng(0)
        X = pd.DataFrame(rng.lognormal(size=(n_rows, n_columns)).round(2))
        for name in X.columns[::4]:
            X[name] = pd.Categorical(rng.choice(list("abcde"), n_rows))
        y, sampler = rng.random(n_rows) < 0.02, gan_fraud.GANOverSampler(random_state=0, verbose=False)
        seconds = timed(lambda: sampler.fit_resample(X, y))[1]  # noqa: B023
        tracemalloc.start()
        sampler.set_params(n_steps=64).fit_resample(X, y)
        yield {
            "rows": n_rows,
            "columns": n_columns,
            "seconds": seconds,
            "peak_mb": tracemalloc.get_traced_memory()[1] / 1e6,
        }
        tracemalloc.stop()


def streaming(cards: pd.DataFrame, n_rows: int, folder: Path) -> dict[str, float]:
    """Augment `n_rows` card-like rows, and check that each comes back intact."""
    source, out, rng = folder / "big.parquet", folder / "bigger.parquet", np.random.default_rng(0)
    with pyarrow.parquet.ParquetWriter(source, pa.Schema.from_pandas(cards), use_dictionary=False) as writer:
        for _ in range(n_rows // 500_000):
            rows = cards.sample(500_000, replace=True, random_state=rng)
            jitter = {
                name: rows[name] + 0.01 * rng.standard_normal(len(rows), "float32") for name in rows.filter(like="V")
            }
            writer.write_table(pa.Table.from_pandas(rows.assign(**jitter), writer.schema, preserve_index=False))
    result = command("augment", source, "--target", "Class", "--out", out)
    for name in cards:
        before, after = (pyarrow.parquet.read_table(path, columns=[name])[name] for path in (source, out))
        if not before.equals(after[: len(before)]):
            raise RuntimeError(f"Real values of {name} changed")
    return result


def main(*, data: Path | None = None, rows: int = 30_000_000, out: Path = RESULTS) -> None:
    """Small is the embedded sample, and large is creditcard.parquet under `data`."""
    tables = {"small": pd.concat(gan_fraud.load_creditcard(), axis=1)}
    tables |= {"large": pd.read_parquet(data / "creditcard.parquet")} if data else {}
    results = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for size, table in tables.items():
            csv, parquet = folder / f"{size}.csv", folder / f"{size}.parquet"
            table.to_csv(csv, index=False)
            table.to_parquet(parquet)
            results += [{"feature": name, "input": size, "seconds": s} for name, s in in_python(csv, folder)]
            commands = {
                "gan-fraud augment, CSV": ("augment", csv, "--out", folder / "more.csv"),
                "gan-fraud augment, Parquet": ("augment", parquet, "--out", folder / "more.parquet"),
                "gan-fraud compare": ("compare", parquet, "--out", folder / size),
            }
            results += [
                {"feature": n, "input": size} | command(*words, "--target", "Class") for n, words in commands.items()
            ]
        record("compare_cards", pd.read_csv(folder / size / "summary.csv"), out)
        results.append(
            {"feature": "gan-fraud augment, Parquet", "input": f"{rows:,} rows"} | streaming(table, rows, folder)
        )
    record("features", results, out)
    record("growth", list(growth()), out)


if __name__ == "__main__":
    cyclopts.run(main)
