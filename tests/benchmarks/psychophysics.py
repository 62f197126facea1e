"""Times `numerus weber fit` and `numerus quest fit` beside pandas with SciPy.

    psychophysics.py time NUMERUS     the benchmark
    psychophysics.py JOB TRIALS.csv   one job of the peer, as TSV on stdout

The peer is the fast way to write these in Python: it counts like trials first, then fits all
subjects at once with array operations. A loop over subjects is many times slower.
"""
import io
import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from scipy import special

RATIOS = np.array([(12, 11), (11, 10), (10, 9), (9, 8), (8, 7), (7, 6), (6, 5), (10, 8), (8, 6),
                   (9, 6), (12, 6)])
WEBER = ["weber", "fit", "--n1", "n1", "--n2", "n2", "--method"]
JOBS = {"ml": WEBER + ["ml"], "bayes": WEBER + ["bayes"], "quest": WEBER + ["quest"],
        "quest-fit": ["quest", "fit", "--intensity", "intensity", "--scale", "log10"]}


def count(trials, stimulus):
    """The subjects, the distinct stimuli, and subjects x stimuli counts of wrong and of right."""
    who, subjects = pd.factorize(trials.subject, sort=True)
    level, levels = pd.factorize(stimulus)
    cell = (who * len(levels) + level) * 2 + trials.correct.to_numpy()
    counts = np.bincount(cell, minlength=2 * len(subjects) * len(levels)).astype(float)
    counts = counts.reshape(len(subjects), len(levels), 2)
    return subjects, levels, counts[..., 0].copy(), counts[..., 1].copy()


def separation(trials):
    return (abs(trials.n1 - trials.n2) / np.hypot(trials.n1, trials.n2)).to_numpy()


def maximum_likelihood(trials):
    subjects, d, wrong, right = count(trials, separation(trials))

    def curve(slope):
        """The log likelihood of 1 / w, and its first two derivatives."""
        z = slope[:, None] * d
        hit, miss = special.log_ndtr(z), special.log_ndtr(-z)
        density = -z * z / 2 - np.log(2 * np.pi) / 2
        up, down = np.exp(density - hit), np.exp(density - miss)
        return ((right * hit + wrong * miss).sum(1), (right * up - wrong * down) @ d,
                -(right * up * (up + z) + wrong * down * (down - z)) @ (d * d))

    slope = np.full(len(subjects), 4.0)
    for _ in range(6):
        peak, first, second = curve(slope)
        slope -= first / second
    limits = []
    for side in (1, -1):
        limit = slope + side * 1.959964 / np.sqrt(-second)
        for _ in range(3):
            value, first, _ = curve(limit)
            limit -= (value - peak + 1.920729) / first
        limits.append(1 / limit)
    return subjects, 1 / slope, *limits


def summarize(log_density, grid, values):
    """The posterior mean of `values`, and the 95% limits on `grid`."""
    mass = np.exp(log_density - log_density.max(1, keepdims=True))
    mass /= mass.sum(1, keepdims=True)
    below = mass.cumsum(1)
    return mass @ values, grid[(below < 0.025).sum(1)], grid[(below < 0.975).sum(1)]


def posterior_mean(trials):
    # Rounding keeps the table small where every trial has its own numbers.
    subjects, d, wrong, right = count(trials, separation(trials).round(4))
    w = np.geomspace(0.01, 3, 1001)[1::2]
    z = d[:, None] / w
    return subjects, *summarize(right @ special.log_ndtr(z) + wrong @ special.log_ndtr(-z), w, w)


def quest(trials, intensity, guess):
    steps = np.clip(np.round((np.asarray(intensity) - guess) / 0.01), -250, 250)
    subjects, steps, wrong, right = count(trials, steps)
    grid = np.arange(-250, 251) * 0.01
    shift = np.log10(-np.log((0.995 - 0.82) / 0.495)) / 3.5
    p = 0.995 - 0.495 * np.exp(-10 ** (3.5 * (steps[:, None] * 0.01 - grid + shift)))
    log_density = right @ np.log(p) + wrong @ np.log1p(-p) - (grid / 2) ** 2 / 2
    return subjects, *summarize(log_density, grid + guess, grid + guess)


def peer(job, path):
    columns = ["intensity"] if job == "quest-fit" else ["n1", "n2"]
    trials = pd.read_csv(path, usecols=["subject", "correct"] + columns)
    if job == "quest-fit":
        subjects, *results = quest(trials, trials.intensity, -1)
    elif job == "quest":
        ratio = np.maximum(trials.n1, trials.n2) / np.minimum(trials.n1, trials.n2)
        subjects, *results = quest(trials, np.log10(ratio - 1), -0.6)
        results = [10 ** result for result in results]
    else:
        subjects, *results = (maximum_likelihood if job == "ml" else posterior_mean)(trials)
    table = pd.DataFrame(dict(zip(["subject", "estimate", "low", "high"], [subjects] + results)))
    table.to_csv(sys.stdout, sep="\t", index=False)


def write_trials(path, people, each):
    """The 11 ratios of the neuromarker study; or, for one person, a new ratio on every trial."""
    random = np.random.default_rng(1)
    size = people * each
    n1, n2 = RATIOS[random.integers(len(RATIOS), size=size)].T
    if people == 1:
        n1 = (n2 * random.uniform(1.02, 2, size)).round(6)
    w = np.repeat(random.lognormal(np.log(0.18), 0.25, people), each)
    correct = random.random(size) < special.ndtr((n1 - n2) / (w * np.hypot(n1, n2)))
    pd.DataFrame({"subject": np.repeat(np.arange(1, people + 1), each), "n1": n1, "n2": n2,
                  "intensity": np.log10(n1 / n2 - 1).round(6), "correct": correct.astype(int),
                  "rt": random.uniform(0.3, 2, size).round(3)}).to_csv(path, index=False)


def best_run(command, runs, environment=None):
    """The least wall time, the peak memory in MB, and the output."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-f", "%M"] + command, env=environment,
                              capture_output=True, text=True, check=True)
        times.append(time.perf_counter() - began)
    return min(times), int(done.stderr.split()[-1]) / 1024, done.stdout


def ours(numerus, job, path):
    return [numerus] + JOBS[job] + [path, "--correct", "correct", "--id", "subject", "--json"]


def compare(numerus, path, shape):
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    for job in JOBS:
        seconds, _, output = best_run(ours(numerus, job, path), 3)
        peer_seconds, _, peer_output = best_run([sys.executable, __file__, job, path], 2,
                                                environment)
        key = "threshold" if job == "quest-fit" else "w"
        estimates = np.array([fit[key] for fit in json.loads(output)["subjects"]], dtype=float)
        gap = np.nanmax(abs(estimates - pd.read_table(io.StringIO(peer_output)).estimate))
        print(f"{shape:>14} {job:>9}: {seconds:5.2f} s, peer {peer_seconds:5.2f} s, "
              f"{peer_seconds / seconds:4.1f} times as fast; largest difference {gap:.0e}")
        # The peer's grid has steps of 1% of w, which shows when a million trials pin w closer.
        if not gap < 2e-3:
            sys.exit("The results differ.")


def growth(numerus, path):
    for people in 1, 3125, 12500:
        write_trials(path, people, 320)
        for job in JOBS:
            seconds, megabytes, _ = best_run(ours(numerus, job, path), 3)
            print(f"{people:>8} x 320 {job:>9}: {1000 * seconds:5.0f} ms, {megabytes:4.0f} MB")


def benchmark(numerus):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "trials.csv")
        for people, each in (3125, 320), (25000, 40), (1, 1000000):
            write_trials(path, people, each)
            compare(numerus, path, f"{people} x {each}")
        growth(numerus, path)


if __name__ == "__main__":
    if sys.argv[1] == "time":
        benchmark(sys.argv[2])
    else:
        peer(*sys.argv[1:])
