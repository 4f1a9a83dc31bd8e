"""What one default fit of AugmentedClassifier costs: its time against the last release's, and its memory."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import cyclopts
import numpy as np
import pandas as pd

from benchmarks.common import RESULTS, ROOT, find_sets, load_set, record, run_in_release, set_name

TIMED_TABLES = ("mammography", "creditcard")  # beside the embedded sample
CARD_COPIES = 10
JITTER = 0.05  # in standard deviations, so that the copies are distinct rows

FIT = """
import json, resource, sys, time, warnings
import catboost, lightgbm, pandas as pd, pyarrow
from gan_fraud import AugmentedClassifier

warnings.simplefilter("ignore")
for path in sys.argv[1:]:
    X = pd.read_pickle(path)
    y = X.pop("label")
    start = time.process_time()
    AugmentedClassifier(n_jobs=1, random_state=0, verbose=False).fit(X, y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"cpu_seconds": time.process_time() - start, "peak_gb": peak / 1e9}))
"""


def run_here(code: str, *arguments: object) -> str:
    """What Python `code` prints in a new process, with this version of the package."""
    return subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], cwd=ROOT, text=True)


def speed(data: Path | None, folder: Path) -> list[dict[str, object]]:
    """The CPU seconds of a fit by each version, on a few tables."""
    paths = [None, *(path for path in find_sets(data) if set_name(path) in TIMED_TABLES)]
    files = [folder / set_name(path) for path in paths]
    for path, file in zip(paths, files):
        X, y = load_set(path)
        X.assign(label=y).to_pickle(file)
    rows = []
    for path, old, new in zip(paths, run_in_release(FIT, *files).splitlines(), run_here(FIT, *files).splitlines()):
        before = json.loads(old)["cpu_seconds"]
        now = json.loads(new)["cpu_seconds"]
        rows.append({"data": set_name(path), "release_seconds": before, "seconds": now, "ratio": before / now})
    return rows


def memory(data: Path | None, folder: Path) -> list[dict[str, object]]:
    """The peak memory of a process that holds ten jittered copies of the card data, and fits to them."""
    path = next(path for path in find_sets(data) if "card" in set_name(path))
    X, y = load_set(path)
    rng = np.random.default_rng(0)
    copies = [(X + JITTER * X.std().to_numpy() * rng.normal(size=X.shape)).astype(X.dtypes) for _ in range(CARD_COPIES)]
    table = pd.concat(copies, ignore_index=True).assign(label=np.tile(y, CARD_COPIES))
    table.to_pickle(folder / "cards")
    size = {"data": set_name(path), "rows": len(table), "table_gb": table.memory_usage().sum() / 1e9}
    return [size | json.loads(run_here(FIT, folder / "cards"))]


def main(part: Literal["speed", "memory"], *, data: Path | None = None, out: Path = RESULTS) -> None:
    """Measure one of the two."""
    with TemporaryDirectory() as folder:
        rows = {"speed": speed, "memory": memory}[part](data, Path(folder))
    record(f"fitting_{part}", rows, out)


if __name__ == "__main__":
    cyclopts.run(main)
