"""Rules that a person can see in the benchmark tables, written out as checks of generated rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.protocol import Split

Check = Callable[[pd.DataFrame, pd.DataFrame], pd.Series]

N_CLAIMS = 500  # training frauds, and as many held-out ones. The legitimate rows are twice that
LONGEST_WAIT = 14  # days


def go_together(*names: str) -> Check:
    """Whether some real row has the same values in these columns. A few real cities lie in two places."""

    def check(rows: pd.DataFrame, real: pd.DataFrame) -> pd.Series:
        known = set(real[list(names)].itertuples(index=False))
        return pd.Series([values in known for values in rows[list(names)].itertuples(index=False)])

    return check


def merchant_is_near(rows: pd.DataFrame, real: pd.DataFrame) -> pd.Series:
    return ((rows.merch_lat - rows.lat).abs() <= 1) & ((rows.merch_long - rows.long).abs() <= 1)


def minimum_is_at_most_maximum(rows: pd.DataFrame, real: pd.DataFrame) -> pd.Series:
    return (rows["min value received"] <= rows["max value received"]) & (rows["min val sent"] <= rows["max val sent"])


def counts_add_up(rows: pd.DataFrame, real: pd.DataFrame) -> pd.Series:
    parts = rows[["Sent tnx", "Received Tnx", "Number of Created Contracts"]].sum(axis=1)
    return parts == rows["total transactions (including tnx to create contract"]


def is_filed_in_time(rows: pd.DataFrame, real: pd.DataFrame) -> pd.Series:
    return (rows.filed - rows.accident).between(pd.Timedelta(0), pd.Timedelta(days=LONGEST_WAIT))


def has_one_flag(rows: pd.DataFrame, real: pd.DataFrame) -> pd.Series:
    return rows.filter(like="via_").sum(axis=1) == 1


KNOWN_RULES: dict[str, dict[str, Check]] = {
    "sparkov_sample": {
        "a city's state": go_together("city", "state"),
        "a city's position": go_together("city", "lat", "long"),
        "a merchant's category": go_together("merchant", "category"),
        "merchant within a degree": merchant_is_near,
    },
    "fraud_oracle": {"an age's band": go_together("Age", "AgeOfPolicyHolder")},
    "ethereum_accounts": {"minimum at most maximum": minimum_is_at_most_maximum, "counts add up": counts_add_up},
    "simulated claims": {"filed in 0 to 14 days": is_filed_in_time, "exactly one flag": has_one_flag},
}


def simulated_claims(seed: int) -> Split:
    """Claims with two dates and a one-hot group, which no real table here has."""
    rng = np.random.default_rng(seed)
    n = 4 * N_CLAIMS
    accident = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=n), "D")
    claims = pd.DataFrame({"accident": accident, "amount": rng.lognormal(7, 1, n).round(2)})
    claims["filed"] = accident + pd.to_timedelta(rng.integers(LONGEST_WAIT + 1, size=n), "D")
    claims = claims.join(pd.get_dummies(rng.choice(["app", "broker", "mail", "phone"], n), prefix="via", dtype=int))
    legitimate = claims[2 * N_CLAIMS :]
    return Split("simulated claims", seed, claims[:N_CLAIMS], claims[N_CLAIMS : 2 * N_CLAIMS], legitimate)
