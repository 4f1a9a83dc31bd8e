"""CUDA against the CPU, in one run on a machine with a GPU."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cyclopts
import pandas as pd
from sklearn.base import clone

from benchmarks.common import RESULTS, record, timed
from benchmarks.speed import StepRace, unit_cards
from gan_fraud import GANOverSampler, paper_sampler
from gan_fraud.checks import Notice
from gan_fraud.game import variant_names
from gan_fraud.runtime import one_thread
from gan_fraud.sampler.oversampler import fit_together


def fit_stack(sampler: GANOverSampler, size: int, device: str, X: pd.DataFrame, y: pd.Series) -> None:
    """Fit `size` copies of `sampler`, each with its own seed, as one stack."""
    samplers = [clone(sampler).set_params(random_state=seed, device=device, verbose=False) for seed in range(size)]
    fit_together(samplers, [(X, y)] * size)


def fit_rows() -> Iterator[dict[str, Any]]:
    """Seconds for whole fits on each device. The first row includes starting CUDA."""
    X, y = unit_cards()
    cases = {
        "default, starting CUDA": (GANOverSampler(), 1),
        "default": (GANOverSampler(), 1),
        "default, a stack of five": (GANOverSampler(), 5),
        "5,000 steps": (GANOverSampler(n_steps=5000), 1),
        "the second paper's WGAN-GP, 1,000 steps": (paper_sampler("pandey2020").set_params(n_steps=1000), 1),
    }
    fit_stack(GANOverSampler(), 1, "cpu", X, y)  # imports what a fit needs
    for name, (sampler, size) in cases.items():
        _, cpu = timed(partial(fit_stack, sampler, size, "cpu", X, y))
        _, cuda = timed(partial(fit_stack, sampler, size, "cuda", X, y))
        yield {"fit": name, "cpu_s": cpu, "cuda_s": cuda, "ratio": cpu / cuda}


def main(*, out: Path = RESULTS) -> None:
    """Time whole fits on each device, and the step against the plain loop with both on the GPU."""
    record("gpu", list(fit_rows()), out, gpu=True)
    with one_thread():
        steps = [StepRace(name, "paper", "cuda").run(15, 300, "float32") for name in variant_names()]
    record("gpu_step", steps, out, gpu=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    cyclopts.run(main)
