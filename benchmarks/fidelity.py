"""How real each generator's rows look, whether they are copies, and whether they keep their table's rules."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cyclopts
import numpy as np
import pandas as pd

from benchmarks.common import RESULTS, find_sets, record, run_in_release, set_name, timed
from benchmarks.known_rules import KNOWN_RULES, simulated_claims
from benchmarks.peers import PEERS
from benchmarks.protocol import Split, closer_share, detection_auc, peer_rows, splits
from gan_fraud import GANOverSampler
from gan_fraud.checks import Notice
from gan_fraud.runtime import one_thread

SEEDS = range(110, 113)  # no default was chosen on these
TOO_SLOW_FOR_CTGAN = ("sales_reports", "taiwan_default")  # many levels or many rows: minutes for each fit
REJECTION_RULES = ("drs", "mh")
N_DRAWS = 3  # from each fit of ours, since the detector's noise would otherwise hide what its parts add
LARGE_DRAW = 20_000

app = cyclopts.App(help=__doc__)
cpu_timed = partial(timed, clock=time.process_time)


def fitted(X: pd.DataFrame, y: np.ndarray, seed: int, **options: Any) -> tuple[GANOverSampler, float]:
    """A sampler of the rows with label 1, and its CPU seconds to fit."""
    sampler = GANOverSampler(pos_label=1, random_state=seed, verbose=False, **options)
    return cpu_timed(lambda: sampler.fit(X, y))


def scores(split: Split, generator: str, *samples: pd.DataFrame, **notes: float) -> dict[str, Any]:
    """One line of results: the means over some `samples` of generated rows."""
    return {
        "data": split.name,
        "split": split.seed,
        "generator": generator,
        "detection_auc": np.mean([detection_auc(split.held_out, rows) for rows in samples]),
        "closer_share": np.mean([closer_share(split.train, split.held_out, rows) for rows in samples]),
        **notes,
    }


def draws(sampler: GANOverSampler, split: Split, size: int | None = None) -> list[pd.DataFrame]:
    """Several draws of as many rows as are held out, or of `size` rows that are then cut to that."""
    n = len(split.held_out)
    return [sampler.sample(size or n, seed)[:n] for seed in range(N_DRAWS)]


# The release runs in another process, which replaces a pickle of cases with one of results.
RELEASE_PROGRAM = """
import pickle, sys, time, warnings
from pathlib import Path
import torch
from gan_fraud import GANOverSampler

warnings.simplefilter("ignore")
torch.set_num_threads(1)
path = Path(sys.argv[1])
results = []
for X, y, seed, n in pickle.loads(path.read_bytes()):
    start = time.process_time()
    sampler = GANOverSampler(random_state=seed, verbose=False).fit(X, y)
    seconds = time.process_time() - start
    results.append((sampler.sample(n), seconds))
path.write_bytes(pickle.dumps(results))
"""


def release_rows(cases: list[Split]) -> list[tuple[pd.DataFrame, float]]:
    """For each of `cases`, rows from the last release's default sampler, and its CPU seconds to fit."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "cases.pickle")
        path.write_bytes(pickle.dumps([(*case.labelled(), case.seed, len(case.held_out)) for case in cases]))
        run_in_release(RELEASE_PROGRAM, path)
        return pickle.loads(path.read_bytes())


def first_split_scores(split: Split) -> Iterator[dict[str, Any]]:
    """What is too slow to run on every split: the peers, and the default with each rejection rule."""
    for peer in PEERS:
        if peer == "CTGAN" and split.name in TOO_SLOW_FOR_CTGAN:
            continue
        rows, seconds = peer_rows(peer, split)
        yield scores(split, peer, rows, fit_s=seconds)
    sampler, seconds = fitted(*split.labelled(), split.seed, rejection=REJECTION_RULES[0])
    for rule in REJECTION_RULES:
        sampler.set_params(rejection=rule)
        yield scores(split, f"default with {rule}", *draws(sampler, split), fit_s=seconds, n_steps=sampler.n_steps_)


def default_scores(split: Split) -> Iterator[dict[str, Any]]:
    """The default, and the trees that it starts from."""
    for name, options in {"default": {}, "trees alone": {"n_steps": 0}}.items():
        sampler, seconds = fitted(*split.labelled(), split.seed, **options)
        notes = {"fit_s": seconds, "n_steps": sampler.n_steps_}
        yield scores(split, name, *draws(sampler, split), **notes)
        if name == "default":
            yield scores(split, "part of a large draw", *draws(sampler, split, LARGE_DRAW), **notes)


@app.command
def tables(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Measure the default, in small and large draws, and its start on each split of each table's frauds."""
    record("fidelity", [line for split in splits(data, SEEDS) for line in default_scores(split)], out)


@app.command
def peers(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Measure the peers, and rejection, on the first of those splits."""
    record("fidelity_peers", [line for split in splits(data, SEEDS[:1]) for line in first_split_scores(split)], out)


@app.command
def release(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Measure the last release on the first of those splits."""
    cases = list(splits(data, SEEDS[:1]))
    released = zip(cases, release_rows(cases))
    lines = [scores(case, "version 0.1.0", rows, fit_s=seconds) for case, (rows, seconds) in released]
    record("fidelity_release", lines, out)


UNDERTRAINED_STEPS = 200


def standardised(split: Split) -> Split:
    """The textbook recipe takes values as they are, so it needs them on one scale."""
    centre = split.train.mean()
    spread = split.train.std().replace(0, 1)
    parts = [(rows - centre) / spread for rows in (split.train, split.held_out, split.legitimate)]
    return Split(split.name, split.seed, *parts)


@app.command
def weak(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Measure rejection on a weak generator: the papers' GAN, stopped early, on tables of numbers alone."""
    lines = []
    for split in splits(data, SEEDS[:1]):
        if split.train.select_dtypes("number").shape != split.train.shape:
            continue
        split = standardised(split)
        options = {"recipe": "textbook", "n_steps": UNDERTRAINED_STEPS, "rejection": REJECTION_RULES[0]}
        sampler, _ = fitted(*split.labelled(), split.seed, **options)
        for rule in (None, *REJECTION_RULES):
            sampler.set_params(rejection=rule)
            lines.append(scores(split, rule or "none", *draws(sampler, split)))
    record("fidelity_weak", lines, out)


@app.command
def rules(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Count the rows that keep rules which are known in advance, with checks that the package has no part in."""
    cases = [case for case in splits(data, SEEDS[:1]) if case.name in KNOWN_RULES]
    cases.append(simulated_claims(SEEDS[0]))
    lines = []
    for case, (released, _) in zip(cases, release_rows(cases)):
        sampler, _ = fitted(*case.labelled(), case.seed)
        generated = {"default": sampler.sample(10_000), "version 0.1.0": released}
        generated |= {peer: peer_rows(peer, case)[0] for peer in ("sequential CART", "ARF", "CTGAN")}
        real = pd.concat([case.train, case.held_out, case.legitimate])
        for rule, holds in KNOWN_RULES[case.name].items():
            for name, rows in generated.items():
                lines.append({"data": case.name, "rule": rule, "generator": name, "share": holds(rows, real).mean()})
    record("fidelity_rules", lines, out)


# The categories of the two tables that papers on tabular generators use whole, with the label as one more column.
WHOLE_TABLES = {
    "online_shoppers": ["Month", "OperatingSystems", "Browser", "Region", "TrafficType", "VisitorType", "Weekend"],
    "taiwan_default": ["SEX", "EDUCATION", "MARRIAGE", "PAY_0", "PAY_2", "PAY_3", "PAY_4", "PAY_5", "PAY_6"],
}
WHOLE_TRAINING_SHARE = 0.9
N_STAND_INS = 10


def whole_table_sampler(name: str, rows: pd.DataFrame, seed: int) -> Callable[[int], pd.DataFrame]:
    """Fit a generator to all `rows`. A sampler wants two classes, so a few of them stand in for a second."""
    X = pd.concat([rows, rows[:N_STAND_INS]], ignore_index=True)
    y = np.repeat([1, 0], [len(rows), N_STAND_INS])
    if name in PEERS:
        return PEERS[name](X, y, seed)
    return fitted(X, y, seed, n_steps=0 if name == "trees alone" else None)[0].sample


@app.command
def whole(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Detect against the training rows themselves, and take the closer share from another fit on half of the table."""
    lines = []
    for path in find_sets(data):
        if set_name(path) not in WHOLE_TABLES:
            continue
        table = pd.read_parquet(path).sample(frac=1, random_state=SEEDS[0], ignore_index=True)
        table = table.astype(dict.fromkeys([*WHOLE_TABLES[path.stem], "target"], "category"))
        train = table[: round(WHOLE_TRAINING_SHARE * len(table))]
        half = len(table) // 2
        for name in ("default", "trees alone", "sequential CART"):
            sample, fit_seconds = cpu_timed(partial(whole_table_sampler, name, train, SEEDS[0]))
            rows, sample_seconds = cpu_timed(partial(sample, len(train)))
            from_half = whole_table_sampler(name, table[:half], SEEDS[0])(half)
            measures = {
                "detection_auc": detection_auc(train, rows),
                "closer_share": closer_share(table[:half], table[half:], from_half),
                "cpu_s": fit_seconds + sample_seconds,
            }
            lines.append({"data": path.stem, "generator": name} | measures)
    if lines:
        record("fidelity_whole", lines, out)


@app.default
def everything(*, data: Path | None = None, out: Path = RESULTS) -> None:
    """Run every part."""
    for part in (tables, peers, release, weak, rules, whole):
        part(data=data, out=out)


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    with one_thread():
        app()
