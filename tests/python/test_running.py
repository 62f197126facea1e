"""Long calls beside signals, threads and other processes."""

import multiprocessing
import os
import signal
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import numerus

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
ENDLESS = dict(target="score", permutations=10**7, threshold=[0.01, 0.05])


def predict(cohort, seed):
    return numerus.cpm(
        connectomes=cohort[1],
        behavior=cohort[2],
        target="score",
        folds=5,
        permutations=200,
        seed=seed,
        threads=2,
    )


def nulls(results):
    return [result.read("null.tsv") for result in results]


def test_ctrl_c_stops_a_call_that_shows_progress_and_has_let_go_of_the_gil(cohort, monkeypatch):
    drawn = threading.Event()
    screen = types.SimpleNamespace(
        write=lambda text: "%" in text and drawn.set(), flush=lambda: None, isatty=lambda: True
    )
    monkeypatch.setattr(sys, "stderr", screen)
    threading.Thread(target=lambda: (drawn.wait(120), os.kill(os.getpid(), signal.SIGINT))).start()
    with pytest.raises(KeyboardInterrupt):
        numerus.cpm(connectomes=cohort[1], behavior=cohort[2], out="stopped", **ENDLESS)
    assert drawn.is_set() and os.listdir() == []
    assert predict(cohort, 1).summary["permutations"] == 200


def test_threads_forks_and_joblib_give_what_one_call_gives(cohort):
    np.linalg.svd(np.ones((300, 300)))
    calls = [(cohort, seed) for seed in range(4)]
    expected = nulls(predict(*call) for call in calls)
    assert len(set(expected)) == 4
    with ThreadPoolExecutor(4) as pool:
        assert nulls(pool.map(predict, *zip(*calls))) == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert nulls(pool.starmap_async(predict, calls).get(120)) == expected
    assert nulls(joblib.Parallel(2)(joblib.delayed(predict)(*call) for call in calls)) == expected


def test_edges_are_copied_once():
    def peak():
        with open("/proc/self/status") as status:
            return next(1024 * int(x.split()[1]) for x in status if x.startswith("VmHWM"))

    def growth(order, sender):
        edges = np.empty((2000, 200 * 199 // 2), order=order)
        np.random.default_rng(3).standard_normal(out=edges)
        before = peak()
        numerus.cpm(connectomes=edges, behavior=edges[:, 0].copy(), dry_run=True)
        sender.send((peak() - before) / edges.nbytes)

    for order in "CF":
        receiver, sender = multiprocessing.Pipe()
        child = multiprocessing.get_context("fork").Process(target=growth, args=(order, sender))
        child.start()
        child.join()
        assert receiver.poll() and 0.9 < receiver.recv() < 1.25
