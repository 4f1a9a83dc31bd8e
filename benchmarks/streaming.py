"""The peak memory of `gan-fraud score` as the file grows: python -m benchmarks.streaming"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.common import RESULTS, record
from gan_fraud import AugmentedClassifier
from gan_fraud.boosters import booster
from gan_fraud.datasets import payments

COLUMNS = ["payment_id", "terminal_id", "channel", "amount"]
N_TREES = 20  # more would add to the time, not to the memory
ALERT_BUDGET = 0.001
BLOCK_ROWS = 1_000_000  # a file is copies of one block, which is also a usual size for a Parquet row group
SECONDS_BETWEEN_LOOKS = 0.05
WRITERS = {"CSV": (".csv", pyarrow.csv.CSVWriter), "Parquet": (".parquet", pyarrow.parquet.ParquetWriter)}


def train(path: Path) -> pa.Table:
    """Save a small model of the simulated payments at `path`, and return a block of rows for it to score."""
    X, y = payments()
    X = X[COLUMNS]
    estimator = booster("lightgbm").set_params(n_estimators=N_TREES)
    model = AugmentedClassifier(estimator, augment=False, objective="alerts", target=ALERT_BUDGET, random_state=0)
    model.fit(X, y).save(path)
    return pa.Table.from_pandas(X.sample(BLOCK_ROWS, replace=True, random_state=0), preserve_index=False)


def peak_memory(*words: object) -> tuple[int, str]:
    """The most resident bytes that gan-fraud has while it runs these words, and what it prints."""
    command = [sys.executable, "-c", "from gan_fraud.cli import main; main()", *map(str, words)]
    peak = 0
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(SECONDS_BETWEEN_LOOKS)
        return peak, process.stdout.read()


def measure(folder: Path, sizes: list[int]) -> Iterator[dict[str, object]]:
    """A result for each format and each number of blocks."""
    model = folder / "fraud.model"
    block = train(model)
    for name, (ending, writer) in WRITERS.items():
        source = folder / f"payments{ending}"
        for n_blocks in sizes:
            with writer(source, block.schema) as file:
                for _ in range(n_blocks):
                    file.write_table(block)
            n_rows = n_blocks * BLOCK_ROWS
            peak, printed = peak_memory("score", model, source, "--out", folder / f"scored{ending}")
            if f"{n_rows:,} rows" not in printed:
                raise RuntimeError(f"gan-fraud score did not write all the rows of {name}")
            yield {"format": name, "rows": n_rows, "file_gb": source.stat().st_size / 1e9, "peak_gb": peak / 1e9}


def main(*, millions: int = 30, out: Path = RESULTS) -> None:
    """Score one million rows, and then `millions` of them, from CSV to CSV and from Parquet to Parquet."""
    with TemporaryDirectory() as folder:
        record("streaming", list(measure(Path(folder), sorted({1, millions}))), out)


if __name__ == "__main__":
    cyclopts.run(main)
