"""For stats.sh: stats_peer.py FOLDER [JOB...] prints the times of pandas with SciPy, in ms.

SciPy has no factorial or mixed ANOVA, so those jobs do only the costly part: the cell moments or
the fit that any ANOVA would start from.
"""

import sys
import timeit

import numpy as np
import pandas as pd
from scipy import stats


def read(*columns):
    return pd.read_csv(f"{sys.argv[1]}/million.csv", usecols=columns,
                       dtype={"group": "category", "sex": "category"})


def describe():
    groups = read("group", "x", "y", "z").groupby("group", observed=True)
    return groups.describe(), groups.skew()


def correlate(test):
    table = read("x", "y")
    return test(table.x, table.y)


def t_test():
    table = read("y", "sex")
    return stats.ttest_ind(table.y[table.sex == "F"], table.y[table.sex == "M"], equal_var=False)


def chi_square():
    return stats.chi2_contingency(read("group", "sex").value_counts().unstack())


def fit(table, *columns):
    return np.linalg.lstsq(np.column_stack(columns), table.y, rcond=None)


def regress():
    table = read("y", "x", "z", "age", "group")
    return fit(table, pd.get_dummies(table.group), table[["x", "z", "age"]])


def anova():
    cells = read("y", "group", "sex", "time").groupby(["group", "sex", "time"], observed=True)
    return cells.y.agg(["count", "mean", "var"]), stats.levene(*(part for _, part in cells.y))


def ancova():
    table = read("y", "group", "sex", "x")
    return fit(table, pd.get_dummies(table.group.cat.codes * 2 + table.sex.cat.codes), table.x)


def derived():
    table = read("x", "z", "age", "sex").query("age >= 30 and sex == 'F'")
    values = np.log(table.z) + table.x / table.age
    return values.describe(), values.skew()


def mixed():
    wide = read("id", "group", "time", "y").pivot(index=["id", "group"], columns="time", values="y")
    return wide.groupby("group", observed=True).cov()


def by_level(column):
    return [part.y for _, part in read("y", column).groupby(column, observed=True)]


def newton(response, mean_and_weight):
    table = read(response, "x", "z", "age")
    y = table[response].cat.codes if response == "sex" else table[response]
    design = np.column_stack([np.ones(len(table)), table[["x", "z", "age"]]])
    estimates, step = np.zeros(4), np.ones(4)
    while np.abs(step).max() > 1e-8:
        mean, weight = mean_and_weight(design @ estimates)
        step = np.linalg.solve(design.T * weight @ design, design.T @ (y.to_numpy() - mean))
        estimates += step
    return estimates


JOBS = {
    "describe": describe,
    "jarque-bera": lambda: stats.jarque_bera(read("y").y),
    "pearson": lambda: correlate(stats.pearsonr),
    "spearman": lambda: correlate(stats.spearmanr),
    "partial": lambda: np.linalg.inv(read("x", "y", "z", "age").corr()),
    "matrix": lambda: read("x", "y", "z", "age").corr(),
    "steiger": lambda: read("y", "x", "z").corr(),
    "t-test": t_test,
    "chi-square": chi_square,
    "regress": regress,
    "anova": anova,
    "ancova": ancova,
    "derived": derived,
    "mixed": mixed,
    "aggregate": lambda: read("group", "sex", "time", "x", "y").groupby(
        ["group", "sex", "time"], observed=True).mean(),
    "mann-whitney": lambda: stats.mannwhitneyu(*by_level("sex")),
    "kruskal": lambda: stats.kruskal(*by_level("group")),
    "kendall": lambda: correlate(stats.kendalltau),
    "welch": lambda: (stats.f_oneway(*(parts := by_level("group")), equal_var=False),
                      stats.levene(*parts)),
    "reliability": lambda: read("x", "y", "z", "age").cov(),
    "logistic": lambda: newton("sex", lambda eta: (p := 1 / (1 + np.exp(-eta)), p * (1 - p))),
    "poisson": lambda: newton("time", lambda eta: (np.exp(eta),) * 2),
}

for name in sys.argv[2:] or JOBS:
    print(name, round(1000 * min(timeit.repeat(JOBS[name], number=1, repeat=3))))
