"""Resuming, parallel runs, and a real Dask cluster on loopback."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

from gan_fraud import AugmentedClassifier, compare
from gan_fraud.comparison import tasks as cells
from gan_fraud.datasets import tilted
from gan_fraud.runtime import job_budget


def test_resume_reuses_only_what_is_unchanged(numeric, tmp_path, monkeypatch):
    X, y = numeric
    fits, fit = [], cells.fit_classifier

    def counted(*args):
        if len(fits) == stop:
            raise KeyboardInterrupt
        fits.append(1)
        return fit(*args)

    def run(table=X, **changes):
        fits.clear()
        options = {"n_splits": 2, "n_jobs": 1, "cache_dir": tmp_path} | changes
        return compare(table, y, ["ros"], ["lightgbm"], **options).scores, len(fits)

    monkeypatch.setattr(cells, "fit_classifier", counted)
    stop = 3
    with pytest.raises(KeyboardInterrupt):
        run()
    stop = None
    resumed, n_fits = run()
    assert n_fits == 1 and run()[1] == 0
    assert_frame_equal(resumed, run(cache_dir=None)[0])
    assert run(X.assign(a=X.a.mask(X.index == 0, 9)))[1] == run(fpr=0.1)[1] == run(random_state=1)[1] == 4


def test_a_worker_starts_no_workers_of_its_own():
    assert job_budget(None) == joblib.cpu_count()
    assert joblib.Parallel(2, backend="threading")(joblib.delayed(job_budget)(None) for _ in range(2)) == [1, 1]


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local:
        yield local


def test_the_search_on_a_cluster_matches_a_local_one(cluster):
    def search(**where):
        return AugmentedClassifier(LogisticRegression(), cv=2, random_state=0, **where).fit(*tilted(800)).search_

    assert_frame_equal(search(scheduler=cluster.scheduler_address), search(n_jobs=1))
    with Client(cluster) as client:
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_a_cluster_matches_a_local_run_and_survives_a_killed_worker(cluster, numeric, quick, tmp_path):
    def run(**options):
        return compare(*numeric, ["smote", "ros", quick()], ["lightgbm", "xgboost"], n_splits=8, **options).scores

    local = run(n_jobs=1)
    assert_frame_equal(run(n_jobs=2), local)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, scheduler=cluster.scheduler_address, cache_dir=tmp_path)
        while not list(tmp_path.glob("*.json")) and not running.done():
            time.sleep(0.01)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert not running.done()
        assert_frame_equal(running.result(timeout=180), local)
