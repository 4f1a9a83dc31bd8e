"""Intervals, verdicts and the report, from made-up scores whose truth is known."""

import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

from gan_fraud.boosters.metrics import Scoring, precision_curve
from gan_fraud.comparison.glossary import METRIC_GROUPS
from gan_fraud.comparison.influence import TestedRows
from gan_fraud.comparison.recommendation import Model
from gan_fraud.comparison.report import notebook_html, training_code, write_report
from gan_fraud.comparison.results import Results

N_ROWS = 3000
FOLDS = np.array_split(np.arange(N_ROWS), 5)
SCORING = Scoring(fpr=0.02, alert_cost=5)


def results_of(y, models, splits=FOLDS, units=None, amounts=None, budget=0.1, **options):
    """`models` maps a method, or a (classifier, method), to log odds for every row or to a function of the split."""
    units = np.arange(len(y)) if units is None else units
    tested = TestedRows(y, splits, units, amounts, SCORING.fpr, alert_cost=SCORING.alert_cost, budget=budget)
    records = []
    for split, rows in enumerate(splits):
        for name, log_odds in models.items():
            classifier, method = name if isinstance(name, tuple) else ("booster", name)
            probabilities = expit((log_odds(split) if callable(log_odds) else log_odds)[rows])
            test = (y[rows], probabilities, None if amounts is None else amounts[rows])
            record = {"kind": "score", "split": split, "method": method, "classifier": classifier} | SCORING(test, test)
            record |= {"n_train": 4 * len(rows), "n_test": len(rows), "rows_added": len(method)}
            records.append(record | {"curve": precision_curve(*test[:2]), "probabilities": probabilities})
    return Results(records, "Made-up scores.", [], tested, **options)


@pytest.fixture
def y(rng):
    return (rng.random(N_ROWS) < 0.1).astype(int)


@pytest.fixture
def plain(y, rng):
    return 2 * y + rng.normal(size=N_ROWS) - 2


@pytest.fixture
def four(y, plain, rng):
    noise = rng.normal(size=(3, N_ROWS))
    return {
        "none": plain,
        "sharper": plain + y / 2,
        "noisier": plain + noise[0],
        "twin": plain + noise[1] / 200,
        "another": 2 * y + noise[2] - 2,
    }


def test_the_four_verdicts(y, four):
    results = results_of(y, four)
    summary = results.summary()
    assert summary.index.names == ["classifier", "method"]
    assert summary.columns.tolist() == ["average_precision", "difference", "low", "high", "p_holm", "verdict"]
    assert summary.verdict.tolist() == ["baseline", "better", "worse", "no gain worth having", "unclear"]
    means = results.scores.groupby("method", sort=False).average_precision.mean()
    np.testing.assert_allclose(summary.difference, means - means["none"], atol=1e-12)

    needed = results.differences().set_index("method").frauds_needed
    assert needed.dropna().index.tolist() == ["another"] and needed["another"] > y.sum()
    assert f"needs about {needed['another']:,.0f} frauds" in results.verdict()


def test_the_margin_decides_what_is_worth_having(y, four):
    assert results_of(y, four, margin=0.5).summary().verdict["booster", "sharper"] == "no gain worth having"
    assert results_of(y, four).summary(margin=0).verdict["booster", "twin"] == "unclear"
    with pytest.raises(ValueError, match="margin must be a share"):
        results_of(y, four).summary(margin=5)


def test_every_column_has_a_summary_and_losses_count_backwards(y, four, rng):
    results = results_of(y, {name: four[name] for name in ("none", "sharper")}, amounts=rng.lognormal(4, 1, N_ROWS))
    table = results.differences(results.scores.columns[3:]).query("method == 'sharper'").set_index("metric")
    assert ((table.low <= table.difference) & (table.difference <= table.high)).all()
    assert (table.difference[["brier", "cost", "cost_tuned"]] < 0).all()
    assert (table.verdict[["brier", "cost", "sensitivity", "f1_tuned", "roc_auc", "money_caught"]] == "better").all()


def test_each_error_matches_the_spread_over_new_tables(rng):
    metrics = ["average_precision", "roc_auc", "recall_at_fpr", "precision_at_k", "brier", "f1", "cost"]
    metrics += ["frauds_caught", "money_caught"]
    tables = []
    for _ in range(80):
        y = (rng.random(1500) < 0.1).astype(int)
        plain = 2 * y + rng.normal(size=len(y)) - 2
        models = {"none": plain, "other": plain + rng.normal(size=len(y)) / 2 + y / 4}
        results = results_of(y, models, [np.arange(len(y))], amounts=rng.uniform(10, 100, len(y)))
        records = [record | results.tested.caught(record) for record in results.records]
        for metric in metrics:
            influence = results.tested.influence(metric, records[1]) - results.tested.influence(metric, records[0])
            difference = records[1][metric] - records[0][metric]
            tables.append({"metric": metric, "difference": difference, "variance": len(y) * influence.var()})
    by_metric = pd.DataFrame(tables).groupby("metric")
    ratios = np.sqrt(by_metric.variance.mean()) / by_metric.difference.std()
    assert ratios.between(0.8, 1.4).all(), ratios


def error_of(results):
    return results.differences().error.iloc[1]


def test_copies_and_repeated_splits_are_not_new_evidence(y, four):
    models = {name: four[name] for name in ("none", "another")}
    everything = [np.arange(N_ROWS)]
    once = error_of(results_of(y, models, everything))
    assert error_of(results_of(y, models, everything * 4)) == pytest.approx(once)

    copied = np.repeat(np.arange(N_ROWS), 4)
    copies = {name: log_odds[copied] for name, log_odds in models.items()}
    everything = [np.arange(len(copied))]
    assert error_of(results_of(y[copied], copies, everything, units=copied)) == pytest.approx(once, rel=0.05)
    assert error_of(results_of(y[copied], copies, everything)) == pytest.approx(once / 2, rel=0.05)


def test_unsteady_training_widens_the_interval(y, plain):
    gains = [0.8, -0.4, 0.7, -0.3, 0.7]
    models = {"none": plain, "steady": plain + 0.3 * y, "unsteady": lambda split: plain + gains[split] * y}
    assert results_of(y, models).summary().verdict.tolist() == ["baseline", "better", "unclear"]


def test_no_interval_runs_past_its_metric(rng):
    y = (np.arange(N_ROWS) % 150 == 0).astype(int)
    plain = 20.0 * y - 10 + rng.normal(size=N_ROWS)
    other = plain.copy()
    other[0] = -20  # one fraud is missed
    for models in ({"none": plain, "other": other}, {"none": other, "other": plain}):
        for metric in ("average_precision", "sensitivity", "roc_auc"):
            summary = results_of(y, models).summary(metric)
            assert summary[metric].iloc[0] + summary.high.iloc[1] == pytest.approx(1)


def test_agreeing_on_a_few_frauds_proves_little(plain):
    y = (np.arange(N_ROWS) % 150 == 0).astype(int)
    row = results_of(y, {"none": plain, "same": plain}).summary("sensitivity").iloc[1]
    assert row.difference == 0 and row.high > 1 / y.sum() and row.verdict == "unclear"


@pytest.fixture
def rivals(y, plain):
    return {
        ("champion", "none"): plain,
        ("champion", "smote"): plain + y / 4,
        ("challenger", "none"): plain + y,
        ("challenger", "smote"): plain + y / 2,
    }


def test_a_baseline_measures_every_row_against_one_classifier(y, rivals):
    assert results_of(y, rivals).summary().verdict.tolist() == ["baseline", "better", "baseline", "worse"]
    results = results_of(y, rivals, baseline="champion")
    summary = results.summary()
    assert summary.verdict.tolist() == ["baseline", "better", "better", "better"]
    np.testing.assert_allclose(summary.difference, summary.average_precision - summary.average_precision.iloc[0])
    assert results.recommendation().headline == "Use challenger alone."
    assert "beat the baseline, champion alone" in results.verdict()


def test_without_a_baseline_a_method_must_beat_the_best_plain_classifier(y, rivals):
    assert results_of(y, rivals).recommendation().headline == "Use challenger alone."


def test_a_method_must_earn_its_place_on_a_winning_classifier(y, plain, rivals):
    for gain, method in {1.01: "none", 2: "smote"}.items():
        rivals["challenger", "smote"] = plain + gain * y
        assert results_of(y, rivals, baseline="champion").recommendation().choice == ("challenger", method)


def test_any_method_against_any_other(y, rivals):
    results = results_of(y, rivals)
    forward = results.summary("f1").loc["champion", "smote"]
    backward = results.summary("f1", against="smote").loc["champion", "none"]
    assert [backward.low, backward.high] == pytest.approx([-forward.high, -forward.low])
    table = results.differences(["f1", "precision"], against=["smote", ("champion", "none")])
    assert len(table) == 16 and set(table.against_method) == {"smote", "none"}
    with pytest.raises(ValueError, match="Did you mean 'smote'"):
        results.summary(against="smot")


def test_a_method_that_ran_on_some_splits_is_paired_on_those(y, four):
    results = results_of(y, four)
    results.records = [r for r in results.records if (r["method"], r["split"]) != ("sharper", 0)]
    by_split = results.scores.pivot(index="split", columns="method", values="average_precision")
    paired = by_split.sharper - by_split.none
    assert results.summary().difference["booster", "sharper"] == pytest.approx(paired.mean())


def test_the_catch_counts_the_frauds_and_money_within_the_budget(y, four, rng):
    amounts = rng.lognormal(4, 1, N_ROWS)
    catch = results_of(y, four, amounts=amounts, budget=0.05).recommendation().catch
    for method, side in {"none": "now", "sharper": "best"}.items():
        reviewed = np.concatenate([rows[np.argsort(-four[method][rows])[:30]] for rows in FOLDS])
        assert getattr(catch.frauds, side) == pytest.approx(y[reviewed].sum())
        assert getattr(catch.money, side) == pytest.approx(y[reviewed] @ amounts[reviewed])
    assert (catch.n_rows, catch.n_frauds, catch.n_reviews) == (N_ROWS, y.sum(), 150)


def text_of(page):
    """What a reader sees, on one line."""
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)).split())


def test_the_report_opens_with_the_advice_the_catch_and_a_safe_command(y, four, rng, tmp_path):
    models = {("lightgbm", "none"): four["none"], ("lightgbm", "augmented"): four["sharper"]}
    results = results_of(y, models, amounts=rng.lognormal(4, 1, N_ROWS), named=["lightgbm", "none", "augmented"])
    results.notices = ["Left out: 'id'.", "The column '<i>x</i>' gives the label away."]
    command = ["gan-fraud", "train", "May's claims; 2.csv", "--target", "<u>$(fraud)"]
    page = write_report(results, tmp_path, command).read_text()

    catch = results.recommendation().catch
    expected = [
        "The column '<i>x</i>' gives the label away.",
        "Use lightgbm with augmented.",
        "riskiest 10% of cases, which is 300 of the 3,000",
        f"Frauds caught of {y.sum()} {catch.frauds.now:.0f} {catch.frauds.best:.0f}",
        f"{catch.money.now:,.0f} {catch.money.best:,.0f}",
        "gan-fraud train",
        "Left out: 'id'.",
        "The evidence",
    ]
    places = [text_of(page).index(words) for words in expected]
    assert places == sorted(places)
    shown = html.unescape(re.search("<pre>(.*?)</pre>", page)[1])
    assert shlex.split(shown) == [*command, "--classifier", "lightgbm", "--method", "augmented", "--out", "fraud.model"]
    assert not any(tag in page + notebook_html(results) for tag in ("<i>", "<u>", 'src="http'))


def test_the_report_explains_every_metric_in_narrow_tables(y, four, rng, tmp_path):
    results = results_of(y, four, amounts=rng.lognormal(4, 1, N_ROWS))
    page = write_report(results, tmp_path).read_text()
    phrases = {name: phrase for group in METRIC_GROUPS.values() for name, (_, phrase) in group.items()}
    assert all(phrases[name] in text_of(page) for name in results.means.columns.drop(["n_train", "n_test"]))
    assert max(len(re.findall("<t[dh][ >]", row)) for row in page.split("<tr>")) == 4


def test_the_report_shows_the_schema_and_what_generated_rows_break_and_copy(y, four, tmp_path):
    schema = pd.DataFrame({"kind": ["entity"], "why": ["it repeats"]}, pd.Index(["<b>shop"], name="column"))
    results = results_of(y, {name: four[name] for name in ("none", "twin")}, schema=schema)
    points = dict.fromkeys(["real", "generated", "legitimate"], {"amount": [1.0, 2.0]})
    details = {
        "rules": [{"rule": "city fixes state", "broken": 0.25}, {"rule": "low <= high", "broken": 0}],
        "copied_values": {"street": {"generated": 0.9, "held_out": 0.1}, "age": {"generated": 0.5, "held_out": 0.6}},
    }
    generated = {"kind": "generated", "method": "twin", "points": points, "history": {"step": [1, 2], "loss": [2, 1]}}
    results.records.append(generated | {"fidelity": {"closer_share": 0.77}, "fidelity_details": details})
    text = text_of(write_report(results, tmp_path).read_text())
    assert all(words in text for words in ("<b>shop entity", "twin 0.77", "city fixes state 0.25", "street 0.90 0.10"))
    assert "low <= high" not in text and "age 0.50" not in text
    figures = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert figures == {"differences", "precision_recall", "rows", "training"}


def test_an_unclear_result_keeps_the_plain_model_and_says_what_would_settle_it(y, four):
    advice = results_of(y, {name: four[name] for name in ("none", "twin", "another")}).recommendation()
    assert (advice.choice.method, advice.best.method) == ("none", "another")
    assert f"About {advice.frauds_needed:,.0f} frauds would settle it, and this table has {y.sum()}." in str(advice)


def test_only_a_model_that_scored_higher_is_called_a_hope(y, four):
    scores = {name: average_precision_score(y, four[name]) for name in ("none", "another")}
    lower, higher = (four[name] for name in sorted(scores, key=scores.get))
    assert "best hope" in str(results_of(y, {"none": lower, "other": higher}).recommendation())
    assert "Nothing else looks better" in str(results_of(y, {"none": higher, "other": lower}).recommendation())


def test_a_budget_that_is_already_full_of_frauds_is_pointed_out(y, plain):
    models = {"none": plain + 2 * y, "sharper": plain + 3 * y}
    assert "review more" in str(results_of(y, models, budget=0.01).recommendation())
    assert "review more" not in str(results_of(y, models, budget=0.2).recommendation())


def test_a_users_own_model_is_never_passed_off_as_a_named_one():
    assert "classifiers['lightgbm']" in training_code(Model("lightgbm", "augmented"), named=["augmented"])
    assert training_code(Model("lightgbm", "none"), named=["lightgbm"]).startswith("gan-fraud train")
