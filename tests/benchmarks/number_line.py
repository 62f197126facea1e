"""The number line study as it is usually written in PyTorch, with scikit-learn and SciPy.

usage: number_line.py WIDTH STEPS PAIRS IMAGES STIMULI_FOLDER...

It trains the same 19 models and embeds as many images for each probe. It is spared the drawing of
stimuli, which it picks from exported ones, the checkpoints, and the report.
"""
import csv
import sys
from collections import defaultdict

import numpy as np
import torch
from scipy import optimize, stats
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from torch import nn

WIDTH = float(sys.argv[1])
STEPS, PAIRS, IMAGES = map(int, sys.argv[2:5])
random = np.random.default_rng(1)
torch.manual_seed(1)

pool = defaultdict(lambda: defaultdict(list))
for folder in sys.argv[5:]:
    exported = np.load(f"{folder}/images.npy")
    with open(f"{folder}/cues.tsv") as cues:
        for row, image in zip(csv.DictReader(cues, delimiter="\t"), exported):
            pool[row["set"]][int(row["number"])].append(image)
SIDE = exported.shape[-1]


def pick(name, numbers):
    images = [pool[name][n][random.integers(len(pool[name][n]))] for n in numbers]
    return torch.from_numpy(np.stack(images)).float().unsqueeze(1).repeat(1, 3, 1, 1)


def walk(fewest, most, actions):
    numbers = [random.integers(fewest, most + 1)]
    for _ in range(actions):
        now = numbers[-1]
        numbers.append(random.integers(max(fewest, now - 1), min(most, now + 1) + 1))
    return numbers, torch.tensor(np.diff(numbers) + 1)


class Siamese(nn.Module):
    def __init__(self, dimensions=2, seen="all"):
        super().__init__()
        a, b, c, d = (round(WIDTH * filters) for filters in (64, 192, 256, 128))
        flat = d * ((((SIDE - 7) // 4 - 2) // 2 + 1) // 4) ** 2
        self.encoder = nn.Sequential(
            nn.Conv2d(3, a, 11, 4, 2), nn.ReLU(True), nn.MaxPool2d(3, 2),
            nn.Conv2d(a, b, 5, padding=2), nn.ReLU(True),
            nn.Conv2d(b, c, 5, padding=2), nn.PReLU(), nn.MaxPool2d(2),
            nn.Conv2d(c, d, 3, padding=1), nn.PReLU(), nn.MaxPool2d(2),
            nn.Flatten(), nn.Linear(flat, dimensions), nn.PReLU(),
            nn.Linear(dimensions, dimensions))
        self.parts = {"all": [0, 1, 2], "no_difference": [0, 1], "difference_only": [2]}[seen]
        self.classifier = nn.Sequential(
            nn.PReLU(), nn.Linear(len(self.parts) * dimensions, 256), nn.Linear(256, 3))

    def classify(self, before, after):
        inputs = before, after, before - after
        return self.classifier(torch.cat([inputs[k] for k in self.parts], 1))

    def forward(self, before, after):
        return self.classify(self.encoder(before), self.encoder(after))


@torch.no_grad()
def embed(encoder, name, numbers):
    return torch.cat([encoder(pick(name, numbers[k:k + 64])) for k in range(0, len(numbers), 64)])


def train(name, fewest=0, most=3, **shape):
    model = Siamese(**shape)
    adam = torch.optim.Adam(model.parameters(), 3e-4)
    for _ in range(STEPS):
        numbers, actions = walk(fewest, most, PAIRS)
        scenes = pick(name, numbers)
        adam.zero_grad()
        nn.functional.cross_entropy(model(scenes[:-1], scenes[1:]), actions).backward()
        adam.step()
    return model


def design(name, repeats=IMAGES):
    return np.tile(np.arange(len(pool[name])), repeats)


def weber(numbers, perceived):
    first, second = random.permutation(len(numbers))[:len(numbers) // 2 * 2].reshape(2, -1)
    a, b = numbers[first], numbers[second]
    kept = a != b
    signs = np.sign((a - b) * (perceived[first] - perceived[second]))[kept]
    z = np.abs(a - b)[kept] / np.hypot(a, b)[kept]
    return optimize.minimize_scalar(
        lambda w: -stats.norm.logcdf(signs * z / w).sum(), bounds=(0.01, 3)).x


def test(encoder, name, fewest=0, most=3, model=None):
    numbers = design(name)
    points = embed(encoder, name, numbers).numpy()
    along = PCA().fit_transform(points)[:, 0]
    figures = [stats.pearsonr(along, numbers)[0],
               weber(numbers, np.linalg.norm(points - points[0], axis=1))]
    scenes, actions = walk(fewest, most, 20 * IMAGES)
    seen = embed(encoder, name, scenes)
    if model:
        figures.append((model.classify(seen[:-1], seen[1:]).argmax(1) != actions).float().mean())
    return points, figures


def controls(name, fewest=0, most=3):
    test(Siamese().encoder, name, fewest, most)
    test(lambda images: images.sum((2, 3))[:, :1], name, fewest, most)


def study(name, fewest=0, most=3, **shape):
    model = train(name, fewest, most, **shape)
    points, figures = test(model.encoder, name, fewest, most, model)
    print(name, fewest, most, shape, figures)
    if not shape:
        controls(name, fewest, most)
    return model, points


def ascend(model):
    image = torch.rand(1, 1, SIDE, SIDE) / 10
    for _ in range(200):
        image.requires_grad_()
        slope, = torch.autograd.grad(model.encoder(image.repeat(1, 3, 1, 1))[0, 0], image)
        image = (image.detach() + 0.02 * slope / slope.square().mean().sqrt()).clamp(0, 1)


plain = {name: study(name) for name in ("standard", "size-contrast", "size-shape-contrast")}
for name in plain:
    for seen in "no_difference", "difference_only":
        study(name, seen=seen)
for name in "uniform-dots", "dots-size", "dots-size-contrast":
    model, _ = study(name)
    for _ in range(22):  # Sizes, intensities and inversion.
        embed(model.encoder, name, [2, 3] * IMAGES)
for dimensions in 1, 2, 8, 16, 64, 256:
    name = "size-shape-contrast"
    _, points = plain[name] if dimensions == 2 else study(name, dimensions=dimensions)
    TSNE(init="random", n_jobs=-1).fit_transform(points)
study("standard", 11, 30)
study("standard", 10, 12)
for _ in range(30):
    PCA().fit(embed(Siamese().encoder, name, design(name, max(2, IMAGES // 5))).numpy())
for _ in range(2):
    ascend(plain["standard"][0])
for name in "standard", "size-contrast":
    for reference in 3, 9, 16, 24:
        compared = [reference + offset for offset in (-1, 0, 1, 2)] * 9 * max(2, IMAGES // 3)
        embed(plain[name][0].encoder, name, [reference] * IMAGES + compared)
