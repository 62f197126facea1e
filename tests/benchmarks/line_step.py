"""A training step of the number line at full size, beside tuned PyTorch on the same scenes.

usage: line_step.py PROGRAM float32|bfloat16|automatic cpu|cuda

PyTorch gets every saving that needs no new operator: each distinct scene is encoded once, the three
equal channels are one, channels are last, pools come before activations, and Adam is fused. On the
CPU it also tries pieces of the batch that fit the cache, and its best size counts.
"""
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
import torch
from torch import nn

PROGRAM, PRECISION, DEVICE = sys.argv[1:]
STEPS, SIDE = 6, 227


def peer_seconds(folder, in_bfloat16, piece):
    front = nn.Sequential(
        nn.Conv2d(1, 64, 11, 4, 2), nn.MaxPool2d(3, 2), nn.ReLU(True),
        nn.Conv2d(64, 192, 5, padding=2), nn.ReLU(True),
        nn.Conv2d(192, 256, 5, padding=2), nn.MaxPool2d(2), nn.PReLU(),
        nn.Conv2d(256, 128, 3, padding=1), nn.MaxPool2d(2), nn.PReLU(), nn.Flatten())
    dense = nn.Sequential(nn.Linear(128 * 6 * 6, 2), nn.PReLU(), nn.Linear(2, 2))
    classifier = nn.Sequential(nn.PReLU(), nn.Linear(6, 256), nn.Linear(256, 3))
    model = nn.ModuleList([front, dense, classifier]).to(DEVICE, memory_format=torch.channels_last)
    adam = torch.optim.Adam(model.parameters(), 1e-4, fused=torch.__version__ >= "2.4")
    seconds = []
    for step in range(STEPS):
        images, scenes, actions = (
            torch.from_numpy(np.fromfile(f"{folder}/{step}.{name}", kind))
            for name, kind in [("images", "f4"), ("scenes", "i8"), ("actions", "i8")])
        began = time.perf_counter()
        images = images.view(-1, SIDE, SIDE, 1).permute(0, 3, 1, 2).to(DEVICE)
        with torch.autocast(DEVICE, torch.bfloat16, in_bfloat16):
            maps = torch.cat([front(some) for some in images.split(piece)])
        seen = dense(maps.float())[scenes]
        scores = classifier(torch.cat([seen[:-1], seen[1:], seen[:-1] - seen[1:]], 1))
        loss = nn.functional.cross_entropy(scores, actions.to(DEVICE))
        adam.zero_grad()
        loss.backward()
        adam.step()
        loss.item()  # A GPU must finish.
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:])


with tempfile.TemporaryDirectory() as scratch:
    precision, *times = subprocess.check_output(
        [PROGRAM, scratch, str(STEPS), PRECISION, DEVICE], text=True).split()
    ours = statistics.median(map(float, times[1:]))
    peer = min(peer_seconds(scratch, precision == "bfloat16", piece)
               for piece in ([181] if DEVICE == "cuda" else [16, 181]))
print(f"A step in {precision}: Numerus {ours:.3f} s, PyTorch {torch.__version__} {peer:.3f} s, "
      f"{peer / ours:.2f} times as fast")
sys.exit(DEVICE == "cpu" and peer < 2 * ours)
