"""Reading the recorded results, for the study pages and the README."""

import json
from pathlib import Path

import pandas as pd
from IPython.display import Markdown

from gan_fraud.comparison.intervals import paired_differences

RESULTS = Path(__file__).parent / "results"


def read(name):
    return pd.read_csv(RESULTS / f"{name}.csv")


def provenance(*names):
    """The commands and the machine behind some results."""
    notes = [json.loads((RESULTS / f"{name}.json").read_text()) for name in names]
    commands = ", ".join(f"`{note['command']}`" for note in notes)
    return Markdown(f"*From {commands}, on {notes[0]['hardware']}; {notes[0]['software']}.*")


def with_intervals(scores, metric, baseline="none"):
    """Each difference in points, with its interval, as text."""
    table = paired_differences(scores, metric, baseline)
    text = table.apply(lambda r: f"{100 * r.difference:+.1f} ({100 * r.low:+.1f} to {100 * r.high:+.1f})", axis=1)
    return text[table.verdict != "baseline"]


def claim(scores, classifier, method, metric, baseline="none", sign=1):
    """Whether `method` moves `metric` in the direction `sign`, judged by that one pair's corrected interval."""
    pair = scores[(scores.classifier == classifier) & scores.method.isin([method, baseline])]
    verdict = paired_differences(pair, metric, baseline).verdict[classifier, method]
    words = (
        "cannot be told from noise"
        if verdict == "unclear"
        else "holds"
        if (verdict == "better") == (sign > 0)
        else "does not hold"
    )
    return {"points (95% interval)": with_intervals(pair, metric, baseline).iloc[0], "verdict": words}


def lifts(name, metric="average_precision"):
    """A part of the lift study, with each score's paired difference from no augmentation."""
    scores, keys = read(name), ["data", "split", "classifier"]
    plain = scores[scores.method == "none"].set_index(keys)[metric].rename("plain")
    return scores.join(plain, on=keys).assign(lift=lambda table: table[metric] - table.plain)


def by_group(scores):
    """Each method's mean lift on the small tables together, and on the two others."""
    means = scores.pivot_table(index="method", columns="data", values="lift").rename_axis(index=None, columns=None)
    large = ["creditcard", "fraud_oracle"]
    return means[large].assign(**{"nine small tables": means.drop(columns=large).mean(axis=1)}).iloc[:, [2, 0, 1]]
