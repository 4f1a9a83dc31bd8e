"""What the benchmarks share: their data, their timer, the last release, and how they record a result."""

import io
import json
import os
import platform
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import torch

from gan_fraud import load_creditcard, read_table
from gan_fraud.comparison.report import write_csv
from gan_fraud.game.networks import has_bfloat16
from gan_fraud.tables.schema import Schema

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "nbs" / "studies" / "results"
RELEASE = "a739d1d"  # the commit of version 0.1.0
LABELS = ("Class", "target", "FraudFound_P", "is_fraud", "TX_FRAUD")


def find_sets(data: Path | None) -> list[Path | None]:
    """The tables under `data`, or None for the embedded sample."""
    return [None] if data is None else sorted(p for p in data.rglob("*") if p.suffix in (".parquet", ".csv"))


def set_name(path: Path | None) -> str:
    return "card sample" if path is None else path.stem


def _read(path: Path) -> pd.DataFrame:
    """A CSV file's label is read as text, so that a damaged label costs its row and not the run."""
    if path.suffix != ".csv":
        return read_table(path)
    header = pd.read_csv(path, nrows=0).columns
    return read_table(path, column_kinds={name: "category" for name in LABELS if name in header})


def load_set(path: Path | None) -> tuple[pd.DataFrame, pd.Series]:
    """A table without its identifiers, its exact duplicates, or rows whose label is neither 0 nor 1."""
    table = pd.concat(load_creditcard(), axis=1) if path is None else _read(path)
    target = next(name for name in LABELS if name in table)
    table = table[table[target].astype(str).isin(["0", "1"])]
    table = table.drop(columns=Schema.infer(table).names("identifier")).drop_duplicates()
    return table.drop(columns=target), table[target].astype(int)


def timed(work: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> tuple[Any, float]:
    """The result of `work`, and the seconds that it took by `clock`. `time.process_time` gives CPU seconds."""
    start = clock()
    result = work()
    return result, clock() - start


def unpack_release() -> Path:
    """A folder that holds the `gan_fraud` package of the last release, taken from this repository's history."""
    folder = ROOT / "out" / f"release-{RELEASE}"
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE, "gan_fraud"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def run_in_release(code: str, *arguments: object) -> str:
    """What Python `code` prints when `gan_fraud` is the last release. Give paths among `arguments` as absolute ones."""
    folder = unpack_release()
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}, text=True)


def record(name: str, rows: Any, out: Path, gpu: bool = False) -> None:
    """Print a table, and write it beside a note of the command and the machine."""
    table = pd.DataFrame(rows)
    write_csv(table, out / f"{name}.csv")
    module = sys.modules["__main__"].__spec__.name
    words = ["DATA" if before == "--data" else word for before, word in zip(sys.argv, sys.argv[1:])]
    card = f"{torch.cuda.get_device_name()}, " if gpu else ""
    note = {
        "command": " ".join(["python -m", module, *words]),
        "hardware": f"{card}{torch.cpu.get_capabilities()['cpu_name']}, {joblib.cpu_count()} cores, "
        f"{'with' if has_bfloat16() else 'no'} bfloat16, {platform.system()}",
        "software": ", ".join(f"{package} {version(package)}" for package in ("torch", "lightgbm", "pandas")),
    }
    (out / f"{name}.json").write_text(json.dumps(note, indent=1) + "\n")
    print(table.round(3).to_string(max_rows=80), flush=True)
