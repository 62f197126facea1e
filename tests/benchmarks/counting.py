"""Times the enumeration networks beside PyTorch, written the usual way and tuned.

usage: counting.py PROGRAM TRAINING_IMAGES EPOCHS automatic|float32 cpu|cuda
"""

import subprocess
import sys
import tempfile
import time

import numpy as np
import torch
from torch import nn

program, count, epochs, precision, device = *sys.argv[1:3], int(sys.argv[3]), *sys.argv[4:]
torch.set_default_device(device)
BF16 = precision == "automatic" and torch.cpu._is_avx512_bf16_supported()


def hcnn(tuned):
    def block(channels, filters, kernel):
        tail = [nn.MaxPool2d(2), nn.ReLU(inplace=True)] if tuned else [nn.ReLU(), nn.MaxPool2d(2)]
        return [nn.Conv2d(channels, filters, kernel, padding=kernel // 2), *tail]

    model = nn.Sequential(*block(1, 8, 5), *block(8, 64, 3), nn.Flatten(), nn.Linear(3136, 90),
                          nn.Sigmoid(), nn.Dropout(0.25), nn.Linear(90, 10))
    for value in model.parameters():
        (nn.init.xavier_uniform_ if value.dim() > 1 else nn.init.zeros_)(value)
    return model.to(memory_format=torch.channels_last) if tuned else model


def hcnn_jobs(tuned):
    model = hcnn(tuned)

    def scores(images):
        with torch.autocast("cpu", enabled=tuned and BF16):
            return model(images.view(-1, 1, 28, 28)).float()

    def accuracy(images):
        model.eval()
        with torch.inference_mode():
            return share_right(torch.cat([scores(some) for some in images.split(128)]))

    def train():
        optimizer = torch.optim.RMSprop(model.parameters(), 5e-4, 0.7, 1e-5, foreach=tuned)
        for value in model.parameters():  # TensorFlow's start, as in the paper.
            optimizer.state[value] = {"step": torch.zeros(()), "square_avg": torch.ones_like(value)}
        for _ in range(epochs):
            model.train()
            losses = []
            for batch in torch.randperm(len(training)).split(128):
                loss = nn.functional.cross_entropy(scores(training[batch]), batch % 10)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                losses.append(loss.item())
            accuracy(validation)
        return np.mean(losses)

    return {"HCNN training": train, "HCNN inference": lambda: accuracy(test)}


def train_rbm(data, units, tuned):
    weights = 0.1 * torch.randn(data.shape[1], units)
    values = [weights, torch.zeros(units), torch.zeros(data.shape[1])]
    velocities = [torch.zeros_like(value) for value in values]
    for epoch in range(epochs):
        momentum = 0.5 if epoch < 5 else 0.9
        errors = []
        for batch in torch.randperm(len(data)).split(125):
            v0 = data[batch]
            w, hidden_bias, visible_bias = (value.to(data.dtype) for value in values)
            if tuned:
                h0 = torch.addmm(hidden_bias, v0, w).sigmoid_()
                v1 = torch.addmm(visible_bias, torch.rand_like(h0).lt_(h0), w.T).sigmoid_()
                h1 = torch.addmm(hidden_bias, v1, w).sigmoid_()
                slope = torch.cat([v0, v1]).T @ torch.cat([h0, -h1])
                for velocity, term in zip(velocities, [slope, (h0 - h1).sum(0), (v0 - v1).sum(0)]):
                    velocity.mul_(momentum).add_(term, alpha=0.1 / len(v0))
                velocities[0].sub_(weights, alpha=2e-5)
            else:
                h0 = torch.sigmoid(v0 @ w + hidden_bias)
                v1 = torch.sigmoid(torch.bernoulli(h0) @ w.T + visible_bias)
                h1 = torch.sigmoid(v1 @ w + hidden_bias)
                slopes = [(v0.T @ h0 - v1.T @ h1) / len(v0) - 2e-4 * w,
                          (h0 - h1).mean(0), (v0 - v1).mean(0)]
                velocities = [momentum * old + 0.1 * new for old, new in zip(velocities, slopes)]
            for value, velocity in zip(values, velocities):
                value += velocity
            errors.append(nn.functional.mse_loss(v1, v0).item())
    w, hidden_bias = weights.to(data.dtype), values[1].to(data.dtype)
    return lambda inputs: torch.addmm(hidden_bias, inputs, w).sigmoid_(), np.mean(errors)


def dbn_jobs(tuned):
    dtype = torch.bfloat16 if tuned and BF16 else torch.float32
    made = {}

    def train():
        data = training.to(dtype)
        first, _ = train_rbm(data, 200, tuned)
        second, error = train_rbm(first(data), 1000, tuned)
        made["top"] = lambda images: second(first(images.to(dtype))).float()
        return error

    def readout():
        mean = made["features"].mean(0)
        centered = made["features"] - mean
        variances, axes = torch.linalg.eigh(centered.T @ centered / len(centered))
        whitening = axes / (variances + 1e-4).sqrt()
        inputs = centered if tuned else centered @ whitening
        weights = torch.zeros(1000, 10, requires_grad=True)
        bias = torch.zeros(10, requires_grad=True)
        optimizer = torch.optim.LBFGS([weights, bias], max_iter=60, line_search_fn="strong_wolfe")

        def loss():
            optimizer.zero_grad()
            scores = inputs @ (whitening @ weights if tuned else weights) + bias
            value = nn.functional.cross_entropy(scores, torch.arange(len(inputs)) % 10)
            value.backward()
            return value

        optimizer.step(loss)
        folded = whitening @ weights.detach()
        offset = bias.detach() - mean @ folded
        made["scores"] = lambda features: features @ folded + offset
        return share_right(made["scores"](made["features"]))

    def infer():
        batches = test.split(256) if tuned else [test]
        return share_right(torch.cat([made["scores"](made["top"](some)) for some in batches]))

    return {"DBN training": train, "": lambda: made.update(features=made["top"](training)),
            "Readout": readout, "DBN inference": infer}


def share_right(scores):
    return (scores.argmax(1) == torch.arange(len(scores)) % 10).float().mean().item()


def timed(tuned):
    torch.manual_seed(1)
    for name, job in {**hcnn_jobs(tuned), **dbn_jobs(tuned)}.items():
        began = time.perf_counter()
        quality = job()
        yield name, (time.perf_counter() - began, quality)


with tempfile.TemporaryDirectory() as folder:
    words = [program, folder, count, str(epochs), precision, device]
    lines = subprocess.check_output(words, text=True)
    training, validation, test = (
        torch.tensor(np.fromfile(f"{folder}/{name}.f32", np.float32)).view(-1, 784)
        for name in ("training", "validation", "test"))
# The first optimizer that PyTorch makes imports its compiler, which is no part of training.
torch.optim.SGD(hcnn(False).parameters(), 1).step()
usual, tuned = dict(timed(False)), dict(timed(True))
print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads, {count} images,",
      f"{epochs} epochs, {'bfloat16' if BF16 else 'float32'}. Seconds (loss or accuracy)")
for line in lines.splitlines():
    name, seconds, quality = line.split("\t")
    print(f"{name:15} Numerus {float(seconds):6.3f} ({float(quality):.4f})", *(
        f"  {peer} {times[name][0]:6.3f} ({times[name][1]:.4f})"
        f" {times[name][0] / float(seconds):4.1f}x"
        for peer, times in (("usual", usual), ("tuned", tuned))))
