"""Times the whole model and the edge tests beside their baselines, and prints Markdown tables.

usage: whole_and_edges.py whole|edges|large

The baselines leave out reading. Numerus is the whole command, from the files to the report.
"""
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from cpm import HERE, NUMERUS, run
from edges_batched import edge_tests
from whole_oracle import log_edges, whole


def make_cohort(folder, subjects, nodes):
    """Correlations of 150 frames that share ten signals, whose loadings follow the score."""
    random = np.random.default_rng(1)
    score = random.normal(size=subjects)
    loadings, slopes = random.normal(size=(2, 10, nodes))
    upper = np.triu_indices(nodes, 1)
    edges = np.lib.format.open_memmap(folder / "edges.npy", "w+", np.float32,
                                      (subjects, len(upper[0])))
    for subject, value in enumerate(score):
        own = loadings + 0.03 * value * slopes + 0.5 * random.normal(size=loadings.shape)
        series = random.normal(size=(150, 10)) @ own + 3 * random.normal(size=(150, nodes))
        edges[subject] = np.arctanh(np.corrcoef(series.T)[upper])
    edges.flush()
    columns = {"score": score, "case": 1.0 * (score > 0.2), "fold": np.arange(subjects) % 10,
               "motion": random.lognormal(size=subjects), "sex": np.arange(subjects) % 2}
    np.savetxt(folder / "scores.csv", np.column_stack(list(columns.values())), delimiter=",",
               header=",".join(columns), comments="")
    for name in ("score", "case"):
        np.save(folder / f"{name}.npy", columns[name])
    return edges, columns


def command(folder, name, *options, tries=5):
    """The least seconds, with their peak megabytes."""
    return min(
        run(NUMERUS, name, "--connectomes", folder / "edges.npy", "--layout", "subjects-by-edges",
            "--behavior", folder / "scores.csv", *options, "--out", folder / name)[:2]
        for _ in range(tries))


def baseline(script, folder, target):
    # These would hold a current NumPy to old kernels.
    env = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    return float(run(sys.executable, HERE / script, folder / "edges.npy", folder / f"{target}.npy",
                     10_000, env=env)[2])


def column(file, name):
    return np.genfromtxt(file, delimiter="\t", names=True)[name]


def whole_model(folder):
    print("| Subjects | scikit-learn | CPM alone | With whole | Added | Times as fast |")
    print("|---|---|---|---|---|---|")
    for subjects in (175, 350):
        edges, columns = make_cohort(folder, subjects, 200)
        peer = baseline("whole_sklearn.py", folder, "score")
        options = ("--target", "score", "--fold-column", "fold")
        # By turns, since the difference is smaller than a busy machine's drift.
        alone, both = np.min([[command(folder, "cpm", *options, *more, tries=1)[0]
                               for more in ((), ("--models", "whole"))] for _ in range(7)], axis=0)
        expected = whole(log_edges(edges.astype(float)), columns["score"], columns["fold"])
        assert np.allclose(column(folder / "cpm/predictions.tsv", "whole"), expected, atol=1e-5)
        print(f"| {subjects} | {peer:.1f} s | {alone:.2f} s | {both:.2f} s | {both - alone:.2f} s |"
              f" {peer / (both - alone):.0f} |", flush=True)


def large(folder):
    make_cohort(folder, 5000, 400)
    options = ("--target", "score", "--folds", 10, "--permutations", 1000)
    for more in ((), ("--models", "whole")):
        seconds, megabytes = command(folder, "cpm", *options, *more, tries=1)
        print(f"5,000 subjects x 400 nodes {' '.join(more)}: {seconds:.0f} s, {megabytes:,.0f} MB",
              flush=True)


def edge_test(folder):
    print("| Subjects | Target | NumPy | Numerus | Times as fast | With motion and sex |")
    print("|---|---|---|---|---|---|")
    for subjects in (139, 500):
        edges, columns = make_cohort(folder, subjects, 200)
        for target in ("case", "score"):
            peer = baseline("edges_batched.py", folder, target)
            adjusted = command(folder, "edges", "--target", target, "--confounds", "motion,sex",
                               tries=1)[0]
            terms = np.genfromtxt(folder / "edges/terms.tsv", skip_header=1)[:, 2:]
            t, _, components = edge_tests(edges.astype(float), columns[target], terms, [])
            assert np.allclose(column(folder / "edges/edges.tsv", "t"), t, atol=1e-6)
            assert column(folder / "edges/components.tsv", "edges").max() == components[0]
            seconds = command(folder, "edges", "--target", target)[0]
            print(f"| {subjects} | {target} | {peer:.1f} s | {seconds:.2f} s |"
                  f" {peer / seconds:.0f} | {adjusted:.1f} s |", flush=True)


if __name__ == "__main__":
    print(f"NumPy {np.__version__}, {len(os.sched_getaffinity(0))} cores\n")
    with tempfile.TemporaryDirectory() as scratch:
        {"whole": whole_model, "edges": edge_test, "large": large}[sys.argv[1]](Path(scratch))
