"""Speed, each figure a ratio to a baseline in the same run. Run it on an idle machine."""

import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cyclopts
import joblib
import numpy as np
import torch

from benchmarks.common import RESULTS, find_sets, load_set, record, set_name, timed
from benchmarks.peers import PEERS
from benchmarks.textbook import train_textbook
from gan_fraud import GANOverSampler
from gan_fraud.game import make_variant, variant_names
from gan_fraud.game.networks import has_bfloat16, product
from gan_fraud.game.training import Examples, Settings, train
from gan_fraud.runtime import one_thread
from gan_fraud.sampler.oversampler import fit_together

GENERATOR, CRITIC, BATCH, UPDATES = (30, 128, 256, 512, 30), (30, 512, 256, 128, 1), 64, 5


def race(runs: dict[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """Each run's median seconds. They take turns, so that a change in the machine's speed hits them all."""
    seconds = [[timed(run)[1] for run in runs.values()] for _ in range(rounds + 1)]
    return dict(zip(runs, np.median(seconds[1:], axis=0)))


def arithmetic_limit(dtype: torch.dtype) -> float:
    """Milliseconds for a WGAN-GP step's products alone, at the best rate seen for one product."""
    generator, critic = (2 * BATCH * sum(n * m for n, m in zip(s, s[1:])) for s in (GENERATOR, CRITIC))
    operations = critic * (10 * UPDATES + 2) + generator * (UPDATES + 3)
    a, b = torch.randn(1, 384, 512).to(dtype), torch.randn(1, 512, 256).to(dtype)
    return 1000 * operations * min(timed(lambda: product(a, b))[1] for _ in range(300)) / (2 * 384 * 512 * 256)


def unit_scale(X: Any) -> Any:
    return (X - X.min()) / (X.max() - X.min())


def unit_rows(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The frauds and up to 10,000 legitimate rows, scaled to [0, 1]."""
    scaled = unit_scale(X).to_numpy("float32")
    return scaled[y == 1], scaled[y == 0][:10_000]


def paper_step(name: str, real: np.ndarray, legitimate: np.ndarray, n: int, precision: str, device: str) -> Any:
    """A function that takes `n` of our steps at the second paper's sizes."""
    variant = make_variant(name, {"warm_up": 0} if name == "classifier" else {})
    settings = Settings(n, UPDATES, BATCH, 2e-4, GENERATOR[1:-1], CRITIC[1:-1], "textbook", precision, device)
    return partial(train, variant, [Examples(real, legitimate, [], np.random.default_rng(0))], settings, False)


def steps(real: np.ndarray, legitimate: np.ndarray) -> Iterator[dict[str, Any]]:
    """Milliseconds for one generator step with its critic updates, at the second paper's sizes, on one thread."""
    counts = {"textbook": 15, "float32": 60} | ({"bfloat16": 60} if has_bfloat16() else {})
    for name in variant_names():
        runs = {
            "textbook": partial(train_textbook, name, torch.tensor(real), torch.tensor(legitimate), counts["textbook"])
        }
        for precision, n in list(counts.items())[1:]:
            runs[precision] = paper_step(name, real, legitimate, n, precision, "cpu")
        ms = {key: 1000 * seconds / counts[key] for key, seconds in race(runs, 4).items()}
        for precision in list(counts)[1:]:
            limit = arithmetic_limit(getattr(torch, precision)) if name == "wgan_gp" else np.nan
            row = {"variant": name, "precision": precision, "textbook_ms": ms["textbook"], "ours_ms": ms[precision]}
            yield row | {"ratio": ms["textbook"] / ms[precision], "limit_ms": limit}


def fit_stack(tables: list[Any], **params: Any) -> GANOverSampler:
    """Fit a sampler on each table, as one stack, and return the first."""
    samplers = [GANOverSampler(**params | {"random_state": i, "verbose": False}) for i in range(len(tables))]
    fit_together(samplers, tables)
    return samplers[0]


def ratios(X: Any, y: Any) -> Iterator[dict[str, Any]]:
    """Fitting and sampling against CTGAN, ten generators together against in turn, and start-up."""

    def row(what: str, baseline: float, ours: float) -> dict[str, Any]:
        return {"what": what, "baseline_s": baseline, "ours_s": ours, "ratio": baseline / ours}

    with one_thread():
        sample, slow = timed(lambda: PEERS["CTGAN"](X, y, 0))
        sampler, fast = timed(lambda: GANOverSampler(random_state=0, verbose=False).fit(X, y))
        yield row("default fit, against CTGAN", slow, fast)
        yield row(
            "100,000 rows, against CTGAN",
            *race({"peer": lambda: sample(10**5), "ours": lambda: sampler.sample(10**5)}, 3).values(),
        )

    rng = np.random.default_rng(0)
    splits = [
        np.r_[rng.permutation(np.flatnonzero(y))[: int(0.56 * y.sum())], np.flatnonzero(y == 0)[:1000]]
        for _ in range(10)
    ]
    tables = [(X.iloc[rows], y.iloc[rows]) for rows in splits]
    in_turn = timed(lambda: [fit_stack([table]) for table in tables])[1]
    stacks = [joblib.delayed(fit_stack)(tables[i : i + 5]) for i in (0, 5)]
    yield row(
        "ten generators as two stacks on one core, against in turn",
        in_turn,
        race({"": lambda: joblib.Parallel(1)(stacks)}, 1)[""],
    )
    yield row(
        "ten generators as compare runs them, against in turn",
        in_turn,
        race({"": lambda: joblib.Parallel(2)(stacks)}, 1)[""],
    )
    command = [Path(sys.executable).with_name("gan-fraud"), "--help"]
    yield row(
        "gan-fraud --help", np.nan, race({"": lambda: subprocess.run(command, capture_output=True, check=True)}, 5)[""]
    )


def main(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Time the step and the rest on the card data under `data`, or on the embedded sample."""
    warnings.simplefilter("ignore")
    X, y = load_set(next(path for path in find_sets(data) if "card" in set_name(path)))
    with one_thread():
        record("speed_step", list(steps(*unit_rows(X, y))), out)
    record("speed", list(ratios(X, y)), out)


if __name__ == "__main__":
    cyclopts.run(main)
