"""Resuming, parallel runs, and a real Dask cluster on loopback."""

import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
import sklearn
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from gan_fraud import AugmentedClassifier, compare
from gan_fraud.boosters.fitting import Learner
from gan_fraud.checks import Notice
from gan_fraud.comparison import fingerprints
from gan_fraud.comparison.fingerprints import fingerprint
from gan_fraud.comparison.scheduling import run_tasks
from gan_fraud.datasets import tilted
from gan_fraud.runtime import job_budget, workers

pytestmark = pytest.mark.filterwarnings("ignore::gan_fraud.checks.Notice")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture
def fits(monkeypatch):
    """A list that grows by one with each classifier that is fitted."""
    calls = []
    fit = Learner.fit

    def counted(*arguments, **options):
        calls.append(1)
        return fit(*arguments, **options)

    monkeypatch.setattr(Learner, "fit", counted)
    return calls


def test_resume_reuses_only_what_is_unchanged_and_whole(numeric, tmp_path, fits):
    X, y = numeric

    def run(table=X, **changes):
        fits.clear()
        options = {"n_splits": 2, "n_jobs": 1, "cache_dir": tmp_path} | changes
        result = compare(table, y, ["ros"], [LogisticRegression()], **options)
        return result.summary(), len(fits)

    fresh, _ = run()
    lost, damaged, *_ = tmp_path.iterdir()
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:-40] + bytes(40))
    resumed, n_fits = run()
    assert n_fits == 2 and run()[1] == 0
    assert_frame_equal(resumed, fresh)
    assert run(X.assign(a=X.a.mask(X.index == 0, 9)))[1] == run(fpr=0.1)[1] == run(random_state=1)[1] == 4


def test_work_that_finished_before_an_interruption_is_kept(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run_tasks(divmod, 7, [2, 3, 0], n_jobs=1, cache_dir=tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


USER_CODE = """
import abc, dataclasses, functools, logging
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

log = logging.getLogger("user")
KEPT = {{"a", "b"}}
SCALE = {constant}

@functools.cache
def factor():
    return {helper}

@dataclasses.dataclass
class Settings:
    power: int = 1

    @property
    def shift(self):
        return {attribute}

def step(table, depth=1):
    log.debug("%s", KEPT)
    return step(table, depth - 1) if depth else np.sin(table * factor() * SCALE + Settings().shift)

class Model(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X[{method}:], y[{method}:])

def model():
    return make_pipeline(FunctionTransformer(step), FunctionTransformer(lambda table: table ** {power}), Model())
"""
ORIGINAL = {"constant": 1, "helper": 1, "attribute": 0, "method": 0, "power": 1}


@pytest.mark.parametrize("edit", [{"constant": 9}, {"helper": 9}, {"attribute": 2}, {"method": 20}, {"power": 2}])
def test_an_edit_to_the_users_code_gives_fresh_scores(numeric, tmp_path, monkeypatch, fits, edit):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(values, cache_dir=tmp_path / "cache"):
        (tmp_path / "user_code.py").write_text(USER_CODE.format(**values))
        monkeypatch.delitem(sys.modules, "user_code", raising=False)
        importlib.invalidate_caches()
        model = importlib.import_module("user_code").model()
        return compare(*numeric, [], [model], n_splits=1, n_jobs=1, cache_dir=cache_dir).scores.brier[0]

    before = run(ORIGINAL)
    assert run(ORIGINAL) == before and len(fits) == 1
    assert before != run(ORIGINAL | edit) == run(ORIGINAL | edit, cache_dir=None)


def test_a_fingerprint_is_the_same_in_another_process():
    show = f"import runpy\nprint(runpy.run_path({fingerprints.__file__!r})['fingerprint'](model()))"  # no torch
    command = [sys.executable, "-c", USER_CODE.format(**ORIGINAL) + show]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second


def test_a_fingerprint_holds_the_version_of_a_library(monkeypatch):
    before = fingerprint(LogisticRegression)
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert fingerprint(LogisticRegression) != before


def test_code_that_cannot_be_hashed_runs_without_the_cache(numeric, tmp_path):
    lock = threading.Lock()
    model = make_pipeline(FunctionTransformer(lambda table: lock and table), LogisticRegression())
    with pytest.warns(Notice, match="Nothing is cached"):
        result = compare(*numeric, [], [model], n_splits=1, n_jobs=1, cache_dir=tmp_path)
    assert len(result.scores) == 1 and not list(tmp_path.iterdir())


def test_a_worker_starts_no_workers_of_its_own():
    assert job_budget(None) == joblib.cpu_count()
    assert joblib.Parallel(2, backend="threading")(joblib.delayed(job_budget)(None) for _ in range(2)) == [1, 1]


@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading", "sequential"])
def test_every_joblib_backend_runs_tasks_under_the_callers_configuration(backend):
    call = joblib.delayed(lambda: sklearn.get_config()["transform_output"])()
    pool = workers(None, 2, None, return_as="generator_unordered")
    with joblib.parallel_config(backend), sklearn.config_context(transform_output="pandas"), pool as parallel:
        assert list(parallel([call, call])) == ["pandas", "pandas"]


def test_a_cluster_with_no_workers_yet_is_waited_for():
    with LocalCluster(n_workers=0, processes=False, protocol="tcp", **LOOPBACK) as empty:
        threading.Timer(1, empty.scale, [1]).start()
        with pytest.warns(Notice, match="no workers yet"):
            assert run_tasks(pow, 2, [3, 4], scheduler=empty.scheduler_address) == [8, 16]


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, **LOOPBACK) as local:
        yield local


def test_the_search_on_a_cluster_matches_a_local_one(cluster):
    def search(**where):
        return AugmentedClassifier(LogisticRegression(), cv=2, random_state=0, **where).fit(*tilted(800)).search_

    assert_frame_equal(search(scheduler=cluster.scheduler_address), search(n_jobs=1))
    with Client(cluster) as client:
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_a_cluster_matches_a_local_run_and_survives_a_killed_worker(cluster, numeric, quick, tmp_path):
    def run(**options):
        return compare(*numeric, ["smote", quick()], ["lightgbm"], n_splits=6, **options).scores

    local = run(n_jobs=1)
    assert_frame_equal(run(n_jobs=2), local)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, scheduler=cluster.scheduler_address, cache_dir=tmp_path)
        while not list(tmp_path.glob("*.task")) and not running.done():
            time.sleep(0.01)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert not running.done()
        assert_frame_equal(running.result(timeout=180), local)
