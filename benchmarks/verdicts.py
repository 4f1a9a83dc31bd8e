"""How often the intervals hold a known truth, how wide they are, and how often they give a false verdict.

python -m benchmarks.verdicts --data DATA
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cyclopts
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import RESULTS, record
from benchmarks.simulation import SCORING, Setting, cached_study
from gan_fraud.comparison.influence import TestedRows
from gan_fraud.comparison.intervals import BETTER, NO_GAIN, UNCLEAR, WORSE, paired_differences
from gan_fraud.comparison.results import Results

TABLES = ("creditcard", "ethereum_accounts", "taiwan_default")
SETTINGS = [Setting(table, n_frauds) for table in TABLES for n_frauds in (50, 400, 2000)]
HARDER_SETTINGS = [
    Setting("online_shoppers", 400, "real rows"),
    Setting("taiwan_default", 400, "grouped"),
    Setting("ethereum_accounts", 400, "time-ordered"),
]
MAIN_METRIC = "average_precision"
METRICS = (MAIN_METRIC, "roc_auc", "recall_at_fpr", "precision_at_k", "brier", "sensitivity", "precision", "f1", "cost")
N_STUDIES = 150
N_COSTLY_STUDIES = 60  # with 2,000 frauds, or with full-size boosters
FULL_SHARE = 0.4  # of the studies, which are also judged on the other metrics and split into hold-outs


def as_results(study: dict[str, Any], every_metric: bool = False, n_splits: int | None = None) -> Results:
    """A study, or its first `n_splits`, as `compare` would hold it."""
    splits = study["splits"][:n_splits]
    records = []
    for split, test in enumerate(splits):
        y = study["y"][test]
        for method, probabilities in study["probabilities"][split].items():
            if every_metric:
                scores = SCORING((y, probabilities, study["amounts"][test]))
            else:
                scores = {MAIN_METRIC: average_precision_score(y, probabilities)}
            place = {"kind": "score", "split": split, "method": method, "classifier": "booster"}
            sizes = {"n_train": study["n_train"][split], "n_test": len(test)}
            records.append(place | scores | sizes | {"curve": None, "probabilities": probabilities})
    tested = TestedRows(study["y"], splits, study["units"], study["amounts"], **vars(SCORING))
    return Results(records, "", [], tested)


def true_differences(studies: list[dict[str, Any]], setting: Setting) -> pd.Series:
    """Each model's mean difference from `none` on fresh rows, by metric and method."""
    fresh = sum(pd.DataFrame(study["fresh"]) for study in studies) / len(studies)
    test_frauds = np.mean([study["y"][test].sum() for study in studies for test in study["splits"]])
    fresh.loc["cost"] *= test_frauds / setting.n_fresh_frauds  # a cost is a sum over the rows
    differences = fresh.sub(fresh["none"], axis=0).assign(reseeded=0.0)  # that one is known exactly
    return differences.stack().rename_axis(["metric", "method"]).rename("truth")


def summarise(tables: list[pd.DataFrame], truth: pd.Series) -> pd.DataFrame:
    """For each metric and challenger, over the studies: coverage, width, and the share of each verdict."""
    keys = ["metric", "method"]
    intervals = pd.concat(tables, ignore_index=True).query("method != 'none'").join(truth, on=keys)
    outcomes = intervals[[*keys, "truth"]].assign(
        coverage=intervals.truth.between(intervals.low, intervals.high),
        width=intervals.high - intervals.low,
        excludes_zero=(intervals.low > 0) | (intervals.high < 0),
        **{verdict: intervals.verdict == verdict for verdict in (BETTER, WORSE, NO_GAIN, UNCLEAR)},
    )
    groups = outcomes.groupby(keys, sort=False)
    return groups.mean().assign(studies=groups.size()).reset_index()


def judge_setting(data: Path, cache: Path, setting: Setting, first_seed: int) -> Iterator[pd.DataFrame]:
    """A summary for each procedure."""
    costly = setting.n_frauds > 400 or setting.design == "real rows"
    seeds = range(first_seed, first_seed + (N_COSTLY_STUDIES if costly else N_STUDIES))
    n_full = round(FULL_SHARE * len(seeds)) if setting.design == "folds" else 0

    studies = [cached_study(cache, data, setting, seed, hold_outs=False) for seed in seeds]
    tables = [as_results(study, every_metric=True).differences(METRICS) for study in studies[:n_full]]
    tables += [as_results(study).differences() for study in studies[n_full:]]
    yield summarise(tables, true_differences(studies, setting)).assign(procedure="folds, by rows")
    if not n_full:
        return

    studies = [cached_study(cache, data, setting, seed, hold_outs=True) for seed in seeds[:n_full]]
    repeated = [as_results(study) for study in studies]
    by_splits = [paired_differences(results.scores) for results in repeated]
    procedures = {
        "hold-outs, by splits": [table.reset_index().assign(metric=MAIN_METRIC) for table in by_splits],
        "hold-outs, by rows": [results.differences() for results in repeated],
        "one hold-out, by rows": [as_results(study, n_splits=1).differences() for study in studies],
    }
    for procedure, tables in procedures.items():
        yield summarise(tables, true_differences(studies, setting)).assign(procedure=procedure)


def main(
    *, data: Path, out: Path = RESULTS, cache: Path = Path("out", "verdicts"), first_seed: int = 0, harder: bool = False
) -> None:
    """Run the simulation.

    Args:
        data: A folder that holds the tables.
        out: Where to record the result.
        cache: Where to keep each study's fitted scores.
        first_seed: Of the studies. The formula was chosen on seeds from 10000.
        harder: Simulate groups, time order and real rows, in place of the nine main settings.
    """
    tables = []
    for setting in HARDER_SETTINGS if harder else SETTINGS:
        tables += [table.assign(**vars(setting)) for table in judge_setting(data, cache, setting, first_seed)]
    record("verdicts_harder" if harder else "verdicts", pd.concat(tables), out)


if __name__ == "__main__":
    cyclopts.run(main)
