"""Puts four published networks through the number-unit battery, trained and untrained.

usage: trained_networks.py FOLDER

Writes a report for each into FOLDER, and prints the table of docs/results/trained-networks.tsv.
"""
import sys

import timm
import torch
from transformers import AutoConfig, AutoModel

from numerus.number_units import analyze, torch_responses

IMAGES = 25
FINDINGS = ["selective", "shuffled", "remaining", "fresh", "weber", "weber_any", "against_area",
            "against_area_any"]


def resnet(name, is_trained):
    # By default, timm starts each residual branch at zero, which would leave only the shortcuts.
    return torch_responses(timm.create_model(name, is_trained, zero_init_last=False), "layer4")


def transformer(name, is_trained, **scaling):
    model = (AutoModel.from_pretrained(name) if is_trained
             else AutoModel.from_config(AutoConfig.from_pretrained(name)))
    return torch_responses(model, "layernorm", **scaling)


NETWORKS = [
    (resnet, "timm/resnet18.a1_in1k", {}),
    (resnet, "timm/resnet50.a1_in1k", {}),
    (transformer, "facebook/dinov2-small", {}),
    (transformer, "google/vit-base-patch16-224", {"mean": 0.5, "std": 0.5}),
]

print("network", "weights", "layer", "units", *FINDINGS, sep="\t")
for load, name, scaling in NETWORKS:
    for weights in "trained", "untrained":
        torch.manual_seed(1)
        source = f"hf-hub:{name}" if load is resnet else name
        responses = torch.autocast("cpu")(load(source, weights == "trained", **scaling))
        result = analyze(responses=responses, images=IMAGES,
                         out=f"{sys.argv[1]}/{name.split('/')[1]}-{weights}")
        (layer, found), = result.summary["layers"].items()
        measured = result.tables["results"].set_index("finding").measured
        figures = (f"{measured[f'{finding}_{layer}']:.4g}" for finding in FINDINGS)
        print(name, weights, layer, found["units"], *figures, sep="\t", flush=True)
        assert measured[f"shuffled_{layer}"] < 2, "Shuffled labels must leave about 1%."
