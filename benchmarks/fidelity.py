"""How real each generator's rows look: trained on 70% of the frauds, and measured against the rest."""

import signal
import warnings
from pathlib import Path
from typing import Any

import cyclopts
from sklearn.model_selection import train_test_split

from benchmarks.common import RESULTS, find_sets, load_set, record, set_name, timed
from benchmarks.peers import PEERS
from gan_fraud import GANOverSampler, fidelity
from gan_fraud.comparison.methods import resample
from gan_fraud.comparison.scheduling import run_tasks
from gan_fraud.features import Features

OURS: dict[str, dict[str, Any]] = {
    "default": {},
    "float32": {"precision": "float32"},
    "no training steps": {"n_steps": 0},
    "textbook recipe": {"recipe": "textbook"},
}
CARDS_ONLY = ("textbook recipe", "SMOTE", "ForestDiffusion", "ctdGAN")
PATIENCE = 90  # seconds that ForestDiffusion and ctdGAN get to fit


def _out_of_time(*_: Any) -> None:
    raise TimeoutError


def run(_: None, task: tuple[Path | None, int, str]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    path, seed, name = task
    place, (table, labels) = {"data": set_name(path), "split": seed, "generator": name}, load_set(path)
    raw, held, y, y_held = train_test_split(table, labels.to_numpy(), test_size=0.3, stratify=labels, random_state=seed)
    features, n = Features.fit(raw), int(y_held.sum())
    X, held = features.transform(raw), features.transform(held[y_held == 1])
    if name in OURS:
        if name == "textbook recipe":  # it takes values as they are, so it needs them scaled
            raw, X, held = ((rows - X[y == 1].mean()) / X[y == 1].std() for rows in (X, X, held))
        sampler, seconds = timed(lambda: GANOverSampler(random_state=seed, verbose=False, **OURS[name]).fit(raw, y))
        rows = features.transform(sampler.sample(n))
    elif name == "SMOTE":
        (rows, _y), seconds = timed(lambda: resample("smote", X, y, seed))
        rows = rows[len(X) :].head(n)
    else:
        signal.signal(signal.SIGALRM, _out_of_time)
        signal.alarm(PATIENCE if name in CARDS_ONLY else 0)
        try:
            sample, seconds = timed(lambda: PEERS[name](X, y, seed))
        except TimeoutError:
            return place | {"fit_s": PATIENCE}
        finally:
            signal.alarm(0)
        rows = sample(n)
    measures = fidelity(X[y == 1], held, rows, random_state=seed).to_dict()
    return place | {"fit_s": seconds} | measures


def main(*, data: Path | None = None, splits: int = 3, jobs: int | None = None, out: Path = RESULTS) -> None:
    """Measure ours on `splits` splits of each table, and the slower peers on the first."""
    tasks = [
        (path, seed, name)
        for path in find_sets(data)
        for name in [*OURS, "SMOTE", *PEERS]
        for seed in range(10, 10 + (1 if name in PEERS else splits))
        if name not in CARDS_ONLY or "card" in set_name(path)
    ]
    record("fidelity", run_tasks(run, None, tasks, jobs, cache_dir=Path("out", "fidelity")), out)


if __name__ == "__main__":
    cyclopts.run(main)
