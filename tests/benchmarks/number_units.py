"""For number_units.sh: the number-units study in PyTorch and SciPy, on exported images.

usage: number_units.py IMAGES_FOLDER WEIGHTS_TO_WRITE cpu|cuda
Prints the shares of selective units as `finding<TAB>percent`. It draws no figures.
"""

import sys

import numpy as np
import torch
from scipy import optimize, stats
from torch import nn

torch.set_grad_enabled(False)
torch.manual_seed(1)
random = np.random.default_rng(1)
folder, weights_file, device = sys.argv[1:]
images = np.load(f"{folder}/images.npy", mmap_mode="r")
cues = np.genfromtxt(f"{folder}/cues.tsv", delimiter="\t", names=True, dtype=None, encoding="utf8")
SETS = ["standard", "same-area", "same-hull", "same-perimeter"]
is_dots = np.isin(cues["set"], SETS)
numbers = np.unique(cues["number"][is_dots])
N = len(numbers)
cell = np.searchsorted(numbers, cues["number"])
cell[is_dots] += N * np.array([SETS.index(name) for name in cues["set"][is_dots]])
selection, fresh = np.split(np.flatnonzero(is_dots), 2)
REPEATS = len(selection) // (4 * N)
ENDS = np.cumsum([0, 139968, 64896, 43264, 43264])
LAYERS = {f"conv{k + 2}": slice(*ENDS[k:k + 2]) for k in range(4)}


class AlexNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 64, 11, 4, 2), nn.ReLU(True), nn.MaxPool2d(3, 2),
            nn.Conv2d(64, 192, 5, 1, 2), nn.ReLU(True), nn.MaxPool2d(3, 2),
            nn.Conv2d(192, 384, 3, 1, 1), nn.ReLU(True),
            nn.Conv2d(384, 256, 3, 1, 1), nn.ReLU(True),
            nn.Conv2d(256, 256, 3, 1, 1), nn.ReLU(True))

    def forward(self, x):
        recorded = []
        for index, module in enumerate(self.features):
            x = module(x)
            if index in (4, 7, 9, 11):
                recorded.append(x.flatten(1))
        return torch.cat(recorded, 1)


def responses(model, rows):
    for start in range(0, len(rows), 32):
        batch = rows[start:start + 32]
        pixels = torch.from_numpy(images[batch]).to(device)
        yield batch, model(pixels[:, None].repeat(1, 3, 1, 1)).cpu()


def selective(sums, squares, repeats):
    """sums is sets x numbers x units, and squares each unit's total over those cells."""
    sets = len(sums)
    correction = sums.sum((0, 1)) ** 2 / (sets * N * repeats)
    cells = np.einsum("snu,snu->u", sums, sums) / repeats - correction
    number = (sums.sum(0) ** 2).sum(0) / (sets * repeats) - correction
    stimulus = (sums.sum(1) ** 2).sum(0) / (N * repeats) - correction
    error_df = sets * N * (repeats - 1)
    error = (squares - correction - cells) / error_df
    varies = squares - correction > 1e-12 * squares
    effects = [(number, N - 1), (stimulus, sets - 1),
               (cells - number - stimulus, (N - 1) * (sets - 1))]
    with np.errstate(all="ignore"):
        p = [stats.f.sf(ss / df / error, df, error_df) for ss, df in effects]
    return varies & (p[0] < 0.01) & ~(p[1] < 0.01) & ~(p[2] < 0.01)


class Moments:
    def __init__(self, units):
        self.sums = torch.zeros(4 * N, units, dtype=torch.float64)
        self.squares = torch.zeros(4, units, dtype=torch.float64)

    def add(self, cells, x):
        self.sums.index_add_(0, torch.from_numpy(cells), x)
        self.squares.index_add_(0, torch.from_numpy(cells // N), x * x)

    def by_set(self, sets):
        return self.sums.numpy().reshape(4, N, -1)[:sets]

    def test(self, sets, repeats):
        return selective(self.by_set(sets), self.squares[:sets].sum(0).numpy(), repeats)


def search(model):
    moments = Moments(ENDS[-1])
    shuffled_sums = torch.zeros_like(moments.sums)
    shuffled = cell.copy()
    main = selection[cell[selection] < 3 * N]
    shuffled[main] = random.permutation(cell[main])
    done = 0
    for size in [s for s in (2, 5, 10, 20, 50, 100) if s < REPEATS] + [REPEATS]:
        for batch, x in responses(model, selection[4 * N * done:4 * N * size]):
            x = x.double()
            moments.add(cell[batch], x)
            shuffled_sums.index_add_(0, torch.from_numpy(shuffled[batch]), x)
        done = size
        found = {"selective": moments.test(3, size), "with_perimeter": moments.test(4, size)}
    found["shuffled"] = selective(shuffled_sums.numpy().reshape(4, N, -1)[:3],
                                  moments.squares[:3].sum(0).numpy(), REPEATS)
    return found, moments.by_set(3).mean(0)


def widths(tuning):
    for level in np.unique(tuning.argmax(0)):
        curve = tuning[:, tuning.argmax(0) == level].mean(1)
        curve = (curve - curve.min()) / np.ptp(curve)
        for axis in (numbers, np.log2(numbers)):
            distance = axis - axis[level]
            yield optimize.minimize_scalar(
                lambda sd: ((curve - np.exp(-0.5 * (distance / sd) ** 2)) ** 2).sum(),
                bounds=(0.01, 100), method="bounded").x


def weber_fraction(x):
    """x is fresh images x units."""
    main = cell[fresh] < 3 * N
    first_half = np.arange(len(fresh)) < len(fresh) // 2
    train, test = main & first_half, main & ~first_half
    x = x[:, x[train].std(0) > 0]
    x = x.clip(x[train].min(0), x[train].max(0))
    x = (x - x[train].mean(0)) / x[train].std(0)
    n = cues["number"][fresh]
    ridge = x[train].T @ x[train] + x.shape[1] * np.eye(x.shape[1])
    answers = x @ np.linalg.solve(ridge, x[train].T @ np.log(n[train]))
    a, b = random.choice(np.flatnonzero(test), (2, len(fresh)))
    usable = (n[a] > n[b]) & (n[a] <= 2 * n[b])
    a, b = a[usable], b[usable]
    z = np.sign(answers[a] - answers[b]) * (n[a] - n[b]) / np.hypot(n[a], n[b])
    return optimize.minimize_scalar(lambda w: -stats.norm.logcdf(z / w).sum(),
                                    bounds=(0.01, 3), method="bounded").x


model = AlexNet().eval()
torch.save(dict(model.state_dict()), weights_file)
found, tuning = search(model.to(device))
units = np.flatnonzero(found["selective"])
samples = [random.choice(pool, 256, replace=False) for layer in LAYERS.values()
           for pool in (units[(units >= layer.start) & (units < layer.stop)],
                        np.arange(layer.start, layer.stop))]
again, kept = Moments(len(units)), []
for batch, x in responses(model, fresh):
    again.add(cell[batch], x[:, units].double())
    kept.append(x[:, np.concatenate(samples)].double().numpy())
fractions = [weber_fraction(x) for x in np.split(np.concatenate(kept), len(samples), 1)]

levels = np.unique(cues["elongation"][~is_dots], return_inverse=True)[1]
ellipses = np.flatnonzero(~is_dots)
by_elongation = torch.zeros(levels.max() + 1, len(units))
for batch, x in responses(model, ellipses[:len(ellipses) // 2]):
    by_elongation.index_add_(0, torch.from_numpy(levels[np.searchsorted(ellipses, batch)]),
                             x[:, units])

for module in model.modules():
    if isinstance(module, nn.Conv2d):
        nn.init.kaiming_normal_(module.weight)
        nn.init.zeros_(module.bias)
found["selective_he_normal"] = search(model)[0]["selective"]

still = np.zeros(ENDS[-1], bool)
still[units] = again.test(3, REPEATS)
for name, layer in LAYERS.items():
    chosen = found["selective"][layer]
    for finding, passed in found.items():
        print(f"{finding}_{name}\t{100 * passed[layer].mean()}")
    print(f"fresh_{name}\t{100 * still[layer].sum() / chosen.sum()}")
    print(f"width_{name}\t{np.median(list(widths(tuning[:, layer][:, chosen]))[::2])}")
    print(f"weber_{name}\t{fractions[2 * list(LAYERS).index(name)]}")
