"""The tuned recipe: its trees, the steps that it keeps, and rejection."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import wasserstein_distance

from gan_fraud import GANOverSampler, load
from gan_fraud.checks import Notice
from gan_fraud.game.training import train
from gan_fraud.sampler import fitting, stopping, trees
from gan_fraud.sampler.oversampler import fit_together
from gan_fraud.tables.rules.rates import Rate


def with_legitimate(frauds):
    """`frauds`, and three times as many rows whose columns are shuffled apart."""
    rng = np.random.default_rng(0)
    others = pd.DataFrame({name: rng.choice(column, 3 * len(frauds)) for name, column in frauds.items()})
    X = pd.concat([frauds, others.astype(frauds.dtypes)], ignore_index=True)
    return X, (X.index < len(frauds)).astype(int)


@pytest.fixture
def smooth(rng):
    """A last column that is nearly the sum of four others, which small trees cannot follow."""
    parts = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    return with_legitimate(parts.assign(total=parts.sum(axis=1) + rng.normal(0, 0.2, 300)))


def misfit(rows):
    return (rows.total - rows[list("abcd")].sum(axis=1)).std()


def test_training_mends_smooth_dependence_and_is_kept(smooth):
    trained = GANOverSampler(random_state=0).fit(*smooth)
    start = GANOverSampler(n_steps=0, random_state=0).fit(*smooth)
    assert trained.n_steps_ > 0
    assert start.n_steps_ == len(start.history_) == 0
    assert misfit(trained.sample(2000)) < 0.7 * misfit(start.sample(2000))


def test_training_that_harms_is_not_kept(smooth, monkeypatch, rng):
    def train_badly(variant, stack, settings, verbose, checkpoints):
        trained = train(variant, stack, replace(settings, n_steps=1))
        for gan in trained:
            scrambling = [rng.normal(size=part.shape).astype("float32") for part in gan.generator]
            gan.generators = dict.fromkeys([*checkpoints, settings.n_steps], scrambling)
        return trained

    start = GANOverSampler(n_steps=0, random_state=0).fit(*smooth)
    monkeypatch.setattr(fitting, "train", train_badly)
    sampler = GANOverSampler(random_state=0).fit(*smooth)
    assert sampler.n_steps_ == 0
    assert_frame_equal(sampler.sample(50, 0), start.sample(50, 0))


def test_training_that_hardly_helps_is_not_kept(smooth, monkeypatch):
    def steps_kept(gain):
        distances = iter([1, 1 - gain / 2, 1 - gain, 1 - gain / 2])
        monkeypatch.setattr(stopping, "held_out_distance", lambda *_: next(distances))
        return GANOverSampler(random_state=0, critic_layers=[4], generator_layers=[4]).fit(*smooth).n_steps_

    assert steps_kept(gain=0.01) == 0
    assert steps_kept(gain=0.05) == 150


def test_only_a_large_class_that_is_not_moved_skips_the_matching(quick, rng):
    def strays(n_frauds, n_steps):
        frauds = pd.DataFrame({"amount": rng.normal(size=n_frauds)})
        sampler = quick(n_steps=n_steps).fit(*with_legitimate(frauds))
        return np.std([(sampler.sample(300).amount < 0).mean() for _ in range(20)]) > 0.01

    assert strays(n_frauds=3000, n_steps=0)
    assert not strays(n_frauds=3000, n_steps=5)
    assert not strays(n_frauds=2000, n_steps=0)


def test_only_the_pilot_and_the_neural_critic_cost_rows(numeric, monkeypatch):
    def sizes(**params):
        with pytest.raises(StopIteration) as caught:
            GANOverSampler(random_state=0, **params).fit(*numeric)
        return caught.value.value

    def report(variant, stack, *_):
        raise StopIteration([len(examples.real) for examples in stack])

    monkeypatch.setattr(fitting, "train", report)
    assert sizes() == sizes(rejection="drs") == [60, 48]
    assert sizes(n_steps=5, rejection="mh") == [60]
    assert sizes(rejection="drs", critic="neural") == [48]


def test_a_small_draw_covers_each_column_evenly(quick, smooth):
    X, y = smooth
    sampler = quick().fit(X, y)
    below_median = [(sampler.sample(300).a < X.a[y == 1].median()).mean() for _ in range(10)]
    assert np.abs(np.array(below_median) - 0.5).max() < 0.02  # independent draws would stray by 0.03 each


def test_a_customer_keeps_their_own_days(quick, rng):
    customers = np.arange(80).repeat(6)
    first_days = rng.uniform(0, 700, 80)
    days = first_days[customers] + rng.uniform(0, 2, 480)
    frauds = pd.DataFrame({"customer": [f"c{i}" for i in customers], "day": days, "amount": rng.lognormal(size=480)})
    rows = quick(n_steps=0).fit(*with_legitimate(frauds)).sample(3000)
    off = rows.day - first_days[rows.customer.str[1:].astype(int)]
    assert off.abs().quantile(0.9) < 40


def test_rows_logged_twice_do_not_turn_the_trees_into_a_copier(rng):
    table = pd.DataFrame(rng.normal(size=(150, 3))).assign(shop=pd.Categorical(np.arange(150)))
    rows = trees.TreeSynthesizer.fit(pd.concat([table] * 3), rng).sample(2000, rng)
    own_values = table[0].to_numpy()[rows.shop.astype(int)]
    assert np.corrcoef(rows[0], own_values)[0, 1] < 0.7


def test_the_work_of_the_trees_is_bounded(rng, monkeypatch):
    monkeypatch.setattr(trees, "MAX_WORK", 10**6)
    table = pd.DataFrame(rng.normal(size=(3000, 40)))
    table[39] = table[0] + rng.normal(0, 0.1, 3000)
    synthesizer = trees.TreeSynthesizer.fit(table, rng)
    assert [len(chain[0].contents) for chain in synthesizer.chains.chains] == [390, 390]
    assert synthesizer.sample(1000, rng).corr().loc[0, 39] > 0.7


def test_every_synthetic_row_obeys_the_rules(quick, rng):
    cities = rng.integers(0, 30, 400)
    frauds = pd.DataFrame(
        {
            "city": [f"city {i}" for i in cities],
            "state": [f"state {i % 6}" for i in cities],
            "sent": rng.integers(0, 500, 400),
            "received": rng.integers(0, 500, 400),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 400), "D"),
        }
    )
    frauds["total"] = frauds.sent + frauds.received
    frauds["closed"] = frauds.opened + pd.to_timedelta(rng.integers(0, 15, 400), "D")
    sampler = quick().fit(*with_legitimate(frauds))
    rows = sampler.sample(3000)
    assert {"lookup", "sum", "gap"} <= set(sampler.rules_.kind)
    assert len(rows) == 3000
    assert rows.groupby("city").state.nunique().max() == 1
    assert (rows.total == rows.sent + rows.received).all()
    assert (rows.closed - rows.opened).dt.days.between(0, 14).all()


@pytest.mark.parametrize(
    "columns",
    [
        ["total", "refund"],
        ["refund", "total"],
        ["total", "refund", "ratio"],
        ["total", "refund", "percent", "tax", "net"],
    ],
)
def test_full_refunds_stay_as_common(columns, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"total": rng.lognormal(4, 1, 1000).round(2)})
    X["refund"] = (X.total * np.where(rng.random(1000) < 0.6, 1, rng.uniform(0.1, 0.9, 1000))).round(2)
    X["ratio"] = X.refund / X.total
    X["percent"] = (100 * X.ratio).round(1)
    X["tax"] = (0.2 * X.refund).round(2)
    X["net"] = (X.refund - X.tax).round(2)
    GANOverSampler(n_steps=0, random_state=0).fit(X[columns], np.arange(1000) < 400).save(tmp_path / "refunds.gan")
    sampler = load(tmp_path / "refunds.gan")
    rows = pd.concat([sampler.sample(10, seed) for seed in range(60)])
    assert (rows.refund <= rows.total).all()
    assert (rows.refund == rows.total).mean() == pytest.approx((X.refund == X.total)[:400].mean(), abs=0.07)


def loans(rates, decimals):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.choice(["personal", "auto", "mortgage"], 2000, p=[0.5, 0.3, 0.2])})
    X["amount"] = (rng.lognormal(9, 0.6, 2000) * X.kind.map({"personal": 1, "auto": 2, "mortgage": 15})).round(decimals)
    X["fee"] = (X.amount * X.kind.map(dict(zip(["personal", "auto", "mortgage"], rates)))).round(2)
    return X.assign(net=(X.amount - X.fee).round(2)), np.arange(2000) < 300


@pytest.mark.parametrize("rates, decimals", [((0.03, 0.015, 0.005), -2), ((0.1, 0.2, 0.4), 2)])
def test_a_rate_for_each_kind_leaves_the_kinds_as_common(rates, decimals):
    X, y = loans(rates, decimals)
    rows = GANOverSampler(n_steps=0, random_state=0).fit(X, y).sample(3000)
    shares = rows.kind.value_counts(normalize=True) - X.kind[y].value_counts(normalize=True)
    assert shares.abs().max() < 0.04
    assert (rows.amount == rows.amount.round(decimals)).all()
    np.testing.assert_allclose(rows.fee[rows.kind == "auto"], rates[1] * rows.amount[rows.kind == "auto"], atol=0.011)


def test_a_rule_that_loses_many_rows_is_announced(monkeypatch):
    monkeypatch.setattr(Rate, "mend", lambda *_: {})
    with pytest.warns(Notice, match=r"\d+% of the generated rows cannot be repaired.*where kind is 'personal', fee"):
        GANOverSampler(n_steps=0, random_state=0).fit(*loans((0.1, 0.2, 0.4), 2))


@pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
@pytest.mark.parametrize("critic", ["trees", "neural"])
@pytest.mark.parametrize("rule", ["drs", "mh"])
def test_rejection_improves_a_weak_generator(rule, critic):
    X = np.random.default_rng(0).normal(1, 1, (3000, 1))
    options = {"drs": {"floor": 0.1}, "mh": {"steps": 10}}[rule]
    params = {"recipe": "textbook", "n_steps": 15, "learning_rate": 5e-4, "critic": critic, "random_state": 0}
    sampler = GANOverSampler(rejection=rule, rejection_params=options, **params).fit(X, np.arange(3000) < 600)
    filtered = sampler.sample(1000)
    assert sampler.acceptance_rate_ < 1
    plain = sampler.set_params(rejection=None).sample(1000)
    assert wasserstein_distance(filtered[:, 0], X[:, 0]) < wasserstein_distance(plain[:, 0], X[:, 0]) - 0.02


@pytest.mark.parametrize("rule", ["drs", "mh"])
def test_rejection_leaves_a_good_generator_alone(quick, numeric, rule):
    sampler = quick(rejection=rule).fit(*numeric)
    assert_frame_equal(sampler.sample(100, 0), quick().fit(*numeric).sample(100, 0))
    assert sampler.acceptance_rate_ == 1


@pytest.mark.parametrize("rule", ["drs", "mh"])
def test_rejection_keeps_a_price_that_arithmetic_left_inexact(rule):
    rng = np.random.default_rng(0)
    usual = rng.choice([10.1 + 0.2, 10.3, 20.1 + 0.1], 2000)  # 10.299999999999999, 10.3 and 20.200000000000003
    price = np.where(rng.random(2000) < 0.5, usual, rng.lognormal(3, 1, 2000).round(2))
    X = pd.DataFrame({"price": price, "age": rng.normal(size=2000)})
    sampler = GANOverSampler(n_steps=0, rejection=rule, random_state=0).fit(X, np.arange(2000) < 900)
    rows = sampler.sample(2000)
    assert (rows.price == 10.3).mean() == pytest.approx(1 / 3, abs=0.05)
    assert (rows.price == 20.2).mean() == pytest.approx(1 / 6, abs=0.05)


def test_an_inexact_smallest_value_still_bounds_its_column():
    price = np.r_[np.full(100, 0.1 + 0.2), np.arange(1, 301)]
    rows = GANOverSampler(n_steps=0, random_state=0).fit(price[:, None], np.arange(400) < 180).sample(500)
    assert rows.min() == 0.1 + 0.2


def test_a_binding_bound_on_time_is_announced_with_its_size(quick, numeric):
    sampler = quick(recipe="textbook", rejection="mh", rejection_params={"steps": 1}).fit(*numeric)
    with pytest.warns(Notice, match=r"misplaces about \d+% of the rows.*more steps"):
        sampler.sample(500)
    assert sampler.rejection_bias_ > 0.05


def test_rejection_without_a_critic_says_how_to_get_one(quick, numeric):
    with pytest.raises(ValueError, match="Fit again with `rejection` set"):
        quick().fit(*numeric).set_params(rejection="drs").sample(5)
    assert len(quick(holdout=0.2).fit(*numeric).set_params(rejection="drs").sample(5)) == 5


def test_samplers_share_a_generator_unless_the_neural_critic_takes_rows(quick):
    plain = quick().generator_params()
    assert quick(rejection="mh", multiplier=3).generator_params() == plain
    assert quick("gan").generator_params() != plain
    assert quick(critic="neural", rejection="mh").generator_params() != quick(critic="neural").generator_params()


def test_samplers_fitted_together_are_as_if_fitted_alone(quick, numeric):
    X, y = numeric
    tables = [(X, y), (X + 100, y)]
    samplers = [quick(random_state=seed, precision="float32") for seed in (0, 1)]
    fit_together(samplers, tables)
    alone = quick(random_state=1, precision="float32").fit(*tables[1])
    assert_frame_equal(samplers[1].sample(50, 0), alone.sample(50, 0), atol=0.05, rtol=0)
