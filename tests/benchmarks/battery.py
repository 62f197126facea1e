"""The number-unit battery on ResNet-18 through Python, beside the network's own forward passes.

usage: battery.py [IMAGES]
"""
import resource
import sys
import time

import timm
import torch

import numerus

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
record = numerus.number_units.torch_responses(model, ["layer1", "layer2", "layer3", "layer4"])
calls, bare = 0, []


def responses(images):
    """Now and then it also times a bare pass, so that both see the machine in one state."""
    global calls
    calls += 1
    if calls % 8 == 0:
        pixels = torch.from_numpy(images)[:, None].repeat(1, 3, 1, 1)
        began = time.perf_counter()
        with torch.inference_mode():
            model(pixels)
        bare.append(time.perf_counter() - began)
    return record(images)


start = time.perf_counter()
numerus.number_units.analyze(responses=responses, images=int(sys.argv[1]) if sys.argv[1:] else 10)
ours = time.perf_counter() - start - sum(bare)
passes = calls * sum(bare) / len(bare)
gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(f"The battery {ours:.1f} s in {gigabytes:.2f} GB, its {calls} batches' forward passes "
      f"{passes:.1f} s: {ours / passes:.2f} times as long")
sys.exit(ours > 1.2 * passes or gigabytes > 2)
