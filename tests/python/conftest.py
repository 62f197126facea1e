import json
import subprocess
import sys

import nibabel
import numpy as np
import pandas as pd
import pytest

import numerus


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(*words):
    """What the command prints."""
    words = [sys.executable, "-m", "numerus", *map(str, words)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def findings(summary):
    """Without what names the inputs."""
    summary = json.loads(summary) if isinstance(summary, str) else summary
    return {key: value for key, value in summary.items() if key not in ("provenance", "notes")}


def in_memory(image, order="F"):
    return nibabel.Nifti1Image(np.asarray(image.dataobj).copy(order), image.affine, image.header)


@pytest.fixture(scope="session")
def cohort():
    """Time series of 20 nodes, their correlations, and people whose score the first 6 follow."""
    random = np.random.default_rng(1)
    score = random.normal(size=60)
    series = [random.normal(size=(80 + k, 20)) for k in range(60)]
    for frames, value in zip(series, score):
        frames[:, :6] += np.exp(value / 2) * random.normal(size=(len(frames), 1))
    people = pd.DataFrame(
        {
            "participant_id": [f"sub-{k:02}" for k in range(60)],
            "score": score,
            "age": random.uniform(20, 60, 60),
            "site": random.choice(["a", "b", "c"], 60),
            "diagnosis": np.where(score > 0.2, "patient", "control"),
        }
    )
    return series, np.array([np.corrcoef(frames.T) for frames in series]), people


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "scans"
    numerus.fmri.simulate(out=folder, subjects=12, nodes=20, voxel_size=12)
    return folder


@pytest.fixture(scope="session")
def bold(scans):
    return next(scans.glob("sub-01/func/*_bold.nii.gz"))
