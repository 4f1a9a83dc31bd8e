"""The lift study's recorded scores as paired differences, for its page and the README."""

from pathlib import Path

import pandas as pd

from gan_fraud.comparison.intervals import from_splits

RESULTS = Path(__file__).parent / "results"
TEST_RATIO = 3 / 7
REAL_TABLES = ["sales_reports", "handbook_sim", "self_checkout", "online_shoppers"]
REAL_TABLES += ["taiwan_default", "fraud_oracle", "ethereum_accounts"]
NAMED_BOOSTERS = ["lightgbm", "xgboost", "catboost"]


def scores(*parts, metric="average_precision"):
    """A row for each table and split, and a column for each method in these parts of the study."""
    recorded = pd.concat(pd.read_csv(RESULTS / f"lift_{part}.csv") for part in parts)
    return recorded.pivot(index=["data", "split"], columns="method", values=metric).rename_axis(columns=None)


def best_of(table, methods):
    """The scores of whichever of `methods` has the best mean on each table."""
    winners = table[methods].groupby("data").mean().idxmax(axis=1)
    return pd.Series([row[winners[data]] for (data, _), row in table.iterrows()], table.index)


def study():
    """Every method's average precision, with that of the best plain booster for each table."""
    table = scores("plain", "augmented", "smote").dropna(subset=["lightgbm", "augmented"])
    table["best plain"] = best_of(table, NAMED_BOOSTERS)
    table["best with default catboost"] = best_of(table, [*NAMED_BOOSTERS, "default catboost"])
    return table


def estimate(differences):
    """The mean of paired `differences` over their tables, with an error from how it varies between splits."""
    return from_splits(differences.dropna().groupby("split").mean().to_numpy(), TEST_RATIO)


def with_interval(differences):
    """The mean of paired `differences` and its 95% interval, as text."""
    mean = estimate(differences)
    return f"{mean.difference:+.3f} ({mean.difference - mean.reach:+.3f} to {mean.difference + mean.reach:+.3f})"


def groups(table):
    """The study's three groups of tables, by name."""
    names = table.index.get_level_values("data")
    is_real = names.isin(REAL_TABLES)
    is_cards = names == "creditcard"
    return {"seven tables": table[is_real], "nine small tables": table[~is_real & ~is_cards], "cards": table[is_cards]}
