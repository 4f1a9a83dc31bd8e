"""Speed, each figure beside a baseline from the same run. Run it on an idle machine."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cyclopts
import numpy as np
import pandas as pd
import torch

from benchmarks.common import RESULTS, record, timed
from benchmarks.textbook import plain_gan
from gan_fraud import GANOverSampler, load_creditcard
from gan_fraud.checks import Notice
from gan_fraud.game import make_variant, variant_names
from gan_fraud.game.networks import has_bfloat16, product
from gan_fraud.runtime import one_thread
from gan_fraud.variants.gan import by_class

app = cyclopts.App(help=__doc__)

SIZES: dict[str, dict[str, Any]] = {
    "paper": {"generator_layers": (128, 256, 512), "critic_layers": (512, 256, 128), "n_critic": 5},
    "small": {"generator_layers": (64, 64), "critic_layers": (128, 64), "n_critic": 3},
}
BATCH_SIZE = 64
LEARNING_RATE = 2e-4
WIDTH = 30  # of a card payment, and of the noise
N_SAMPLED = 100_000


def race(runs: dict[str, Callable[[], Any]], rounds: int, clock: Callable[[], float]) -> dict[str, float]:
    """Each run's median seconds. They take turns, so that a change in the machine's speed hits them all."""
    seconds = [[timed(run, clock)[1] for run in runs.values()] for _ in range(rounds)]
    return dict(zip(runs, np.median(seconds, axis=0)))


def unit_cards() -> tuple[pd.DataFrame, pd.Series]:
    """The card frauds and a thousand legitimate rows, scaled to [0, 1] as in the second paper."""
    X, y = load_creditcard()
    kept = np.r_[np.flatnonzero(y == 1), np.flatnonzero(y == 0)[:1000]]
    return ((X - X.min()) / (X.max() - X.min())).iloc[kept], y.iloc[kept]


@dataclass
class StepRace:
    """The package's step against the plain loop's, for one variant at one of `SIZES`."""

    name: str
    sizes: str
    device: str = "cpu"

    def __post_init__(self) -> None:
        self.X, self.y = unit_cards()
        self.options = {"warm_up": 0} if self.name == "classifier" else {}
        self.settings = SIZES[self.sizes] | {"batch_size": BATCH_SIZE, "learning_rate": LEARNING_RATE}
        frauds, legitimate = (rows.to(self.device) for rows in by_class(self.X, self.y))
        self.plain = plain_gan(make_variant(self.name, self.options), frauds, legitimate, **self.settings)

    def plain_steps(self, n_steps: int) -> None:
        """Take steps of the plain loop, and wait for the last."""
        for _ in range(n_steps):
            losses = self.plain.step()
        losses["generator"].item()

    def fit(self, n_steps: int, precision: str) -> None:
        """Fit the same GAN through the public interface."""
        settings = self.settings | {"n_steps": n_steps, "precision": precision, "device": self.device}
        sampler = GANOverSampler(
            self.name, variant_params=self.options, recipe="textbook", random_state=0, verbose=False, **settings
        )
        sampler.fit(self.X, self.y)

    def run(self, n_plain: int, n_ours: int, precision: str) -> dict[str, Any]:
        """Milliseconds for a step of each. Ours is a fit of `n_ours` steps, less a fit of none."""
        runs = {
            "plain": partial(self.plain_steps, n_plain),
            "ours": partial(self.fit, n_ours, precision),
            "setup": partial(self.fit, 0, precision),
        }
        seconds = race(runs, rounds=3, clock=time.process_time if self.device == "cpu" else time.perf_counter)
        plain = 1000 * seconds["plain"] / n_plain
        ours = 1000 * (seconds["ours"] - seconds["setup"]) / n_ours
        case = {"variant": self.name, "sizes": self.sizes, "precision": precision}
        return case | {"textbook_ms": plain, "ours_ms": ours, "ratio": plain / ours}


def products_alone(precision: str) -> float:
    """Milliseconds for the matrix products of a WGAN-GP step at the paper's sizes, at the best rate seen for one."""

    def forward_work(*widths: int) -> int:
        return BATCH_SIZE * sum(n_inputs * n_outputs for n_inputs, n_outputs in pairwise(widths))

    paper = SIZES["paper"]
    # Counted in forward passes of one batch. A critic update is ten, and the generator's goes through the critic and
    # back. The generator makes a batch for every update, and its own gradient takes two more.
    critic_work = (10 * paper["n_critic"] + 2) * forward_work(WIDTH, *paper["critic_layers"], 1)
    generator_work = (paper["n_critic"] + 1 + 2) * forward_work(WIDTH, *paper["generator_layers"], WIDTH)

    dtype = getattr(torch, precision)
    a = torch.randn(1, 384, 512).to(dtype)
    b = torch.randn(1, 512, 256).to(dtype)
    best = min(timed(partial(product, a, b))[1] for _ in range(300))
    return 1000 * best * (critic_work + generator_work) / (a.numel() * b.shape[2])


def step_rows() -> Iterator[dict[str, Any]]:
    """A row for every variant at the paper's sizes, and for WGAN-GP at small ones, in each precision."""
    for precision in ["float32", "bfloat16"] if has_bfloat16() else ["float32"]:
        for name in variant_names():
            limit = products_alone(precision) if name == "wgan_gp" else np.nan
            yield StepRace(name, "paper").run(15, 40, precision) | {"limit_ms": limit}
        yield StepRace("wgan_gp", "small").run(100, 400, precision)


@app.command
def step(*, name: str = "speed_step", out: Path = RESULTS) -> None:
    """Time a training step against the plain loop, on one thread. Give another processor's result another `name`."""
    with one_thread():
        record(name, list(step_rows()), out)


def ctgan_rows() -> Iterator[dict[str, Any]]:
    """CPU seconds to fit and to sample, for CTGAN and for the default sampler with and without rejection."""
    from benchmarks.peers import PEERS

    X, y = load_creditcard()
    GANOverSampler(n_steps=1, rejection="drs", verbose=False).fit(X, y)  # imports what a fit needs
    torch.optim.Adam([torch.zeros(1)])  # and what CTGAN's does
    ctgan_sample, ctgan_fit = timed(partial(PEERS["CTGAN"], X, y, 0), time.process_time)
    samplers = {
        "": GANOverSampler(random_state=0, verbose=False),
        " with DRS": GANOverSampler(rejection="drs", random_state=0, verbose=False),
        " with MH": GANOverSampler(rejection="mh", random_state=0, verbose=False),
    }
    for label, sampler in samplers.items():
        _, seconds = timed(partial(sampler.fit, X, y), time.process_time)
        yield {"what": f"fit{label}", "baseline_s": ctgan_fit, "ours_s": seconds}

    runs = {label: partial(sampler.sample, N_SAMPLED) for label, sampler in samplers.items()}
    sampling = race(runs | {"CTGAN": partial(ctgan_sample, N_SAMPLED)}, rounds=3, clock=time.process_time)
    for label, sampler in samplers.items():
        times = {"baseline_s": sampling["CTGAN"], "ours_s": sampling[label]}
        yield {"what": f"{N_SAMPLED:,} rows{label}", **times, "accepted": sampler.acceptance_rate_}


@app.command
def ctgan(*, out: Path = RESULTS) -> None:
    """Time fitting and sampling against CTGAN, on the card frauds and one thread."""
    with one_thread():
        table = pd.DataFrame(ctgan_rows())
    record("speed", table.assign(ratio=table.baseline_s / table.ours_s), out)


@app.default
def everything(*, out: Path = RESULTS) -> None:
    """Run both parts."""
    step(out=out)
    ctgan(out=out)


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    app()
