"""For two_way.sh: the job of two_way.cpp in NumPy, with the shortcuts of a balanced design."""

import time

import numpy as np
from scipy.special import fdtrc

RESPONSES, BATCHES = 200_000, 20
batch = np.random.default_rng(1).random((90, RESPONSES), dtype=np.float32)
shifted = np.roll(batch, 1, axis=1)

began = time.perf_counter()
sums = np.zeros((90, RESPONSES))
squares = np.zeros(RESPONSES)
for k in range(BATCHES):
    values = shifted if k % 2 else batch
    sums += values
    squares += np.einsum("ij,ij->j", values, values, dtype=np.float64)
means = sums.reshape(3, 30, RESPONSES) / BATCHES
error = (squares - BATCHES * np.einsum("ijk,ijk->k", means, means)) / (90 * (BATCHES - 1))
means -= means.mean((0, 1))
first = 3 * BATCHES * (means.mean(0) ** 2).sum(0)
second = 30 * BATCHES * (means.mean(1) ** 2).sum(0)
both = BATCHES * np.einsum("ijk,ijk->k", means, means) - first - second
for ss, df in (first, 29), (second, 2), (both, 58):
    fdtrc(df, 90 * (BATCHES - 1), ss / df / error)
print(f"{time.perf_counter() - began:.3f}")
