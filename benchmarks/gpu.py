"""CUDA against the CPU, in one run on a machine with a GPU."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cyclopts
import numpy as np
import pandas as pd
import torch

from benchmarks.common import RESULTS, load_set, record, timed
from benchmarks.speed import fit_stack, paper_step, race, unit_rows, unit_scale
from benchmarks.textbook import train_textbook
from gan_fraud.game import variant_names
from gan_fraud.reproduction.papers import paper_sampler
from gan_fraud.runtime import one_thread


def steps(real: np.ndarray, legitimate: np.ndarray) -> Iterator[dict[str, Any]]:
    """Milliseconds for a step at the second paper's sizes, with both loops on the GPU in float32."""

    def textbook(name: str) -> None:
        train_textbook(name, torch.tensor(real).cuda(), torch.tensor(legitimate).cuda(), 50)
        torch.cuda.synchronize()

    for name in variant_names():
        runs = {"textbook": partial(textbook, name), "ours": paper_step(name, real, legitimate, 500, "float32", "cuda")}
        slow, fast = 1000 * np.divide(list(race(runs, 3).values()), [50, 500])
        yield {"variant": name, "textbook_ms": slow, "ours_ms": fast, "ratio": slow / fast}


def fits(X: pd.DataFrame, y: pd.Series) -> Iterator[dict[str, Any]]:
    """Seconds for whole fits on each device, and the one that `auto` takes. The first row starts CUDA."""
    rng = np.random.default_rng(0)
    wide = X.assign(**{f"c{i}": pd.Categorical(rng.integers(15, size=len(X))) for i in range(20)})
    cases = {
        "default, starting CUDA": ({}, X, 1),
        "default": ({}, X, 1),
        "default, a stack of five": ({}, X, 5),
        "default, with 20 more columns of 15 categories": ({}, wide, 1),
        "5,000 steps, as for 10,000 frauds or more": ({"n_steps": 5000}, X, 1),
        "the second paper's WGAN-GP, 10,000 steps": (paper_sampler("pandey2020").get_params(), unit_scale(X), 1),
    }
    fit_stack([(X, y)], device="cpu")
    for name, (params, table, stack) in cases.items():
        fit = partial(fit_stack, [(table, y)] * stack, **params)
        (fitted, cpu), (_, cuda) = (timed(partial(fit, device=device)) for device in ("cpu", "cuda"))
        width = len(next(iter(fitted.models_.values())).synthesizer.gan.critic[0])
        auto, _ = fitted.set_params(device="auto")._settings().hardware(y.sum(), width, stack)
        yield {"fit": name, "cpu_s": cpu, "cuda_s": cuda, "ratio": cpu / cuda, "auto": auto}


def main(*, out: Path = RESULTS) -> None:
    """Time fits and steps on the embedded card sample."""
    X, y = load_set(None)
    record("gpu", list(fits(X, y)), out, gpu=True)
    with one_thread():
        record("gpu_step", list(steps(*unit_rows(X, y))), out, gpu=True)


if __name__ == "__main__":
    cyclopts.run(main)
