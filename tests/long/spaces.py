"""For spaces.sh: spaces.py DATA."""

import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import ants
import numpy as np

DATA = Path(sys.argv[1]).resolve()
README = Path("README.md").read_text()
FSL, FMRIPREP = "MNI152NLin6Asym", "MNI152NLin2009cAsym"
BRAIN = DATA / f"mni152/tpl-{FMRIPREP}_res-01_desc-brain_T1w.nii.gz"
SHEN = DATA / "atlases/shen_2mm_268_parcellation.nii.gz"


def shell(line):
    subprocess.run(line, shell=True, check=True)


def place(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def serve_stand_ins():
    """Serves the files that have the makers' checksums. Others stand where Numerus looks next."""
    place(SHEN, f"server/{SHEN.name}")
    for file in DATA.glob("mni152/tpl-*"):
        place(file, f"server/tpl-{FMRIPREP}/{file.name}")
    for file in DATA.glob("mni152/MNI152_T1_2mm*"):
        place(file, f"fsl/data/standard/{file.name}")
    atlases = [f"Schaefer2018_desc-{n}Parcels7Networks" for n in (100, 200, 400, 1000)]
    for space in FSL, FMRIPREP:
        for atlas in atlases + ["HOCPA_desc-th25"]:
            place(DATA / "atlases/schaefer200_2mm.nii.gz",
                  f"templateflow/tpl-{space}/tpl-{space}_res-02_atlas-{atlas}_dseg.nii.gz")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="server")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(NUMERUS_MIRROR=f"http://127.0.0.1:{server.server_port}", no_proxy="*",
                      NUMERUS_CACHE="cache", FSLDIR="fsl", TEMPLATEFLOW_HOME="templateflow")


def run_readme():
    shell(f"numerus fmri simulate --out fmriprep --subjects 20 --voxel-size 5 --space {FMRIPREP}")
    random = np.random.default_rng(0)
    Path("trials").mkdir()
    for subject in range(1, 21):
        counts = random.choice([12, 14, 16, 20], 200)
        right = random.random(200) < 1 - 0.5 * np.exp((10 - counts) / (1 + subject / 5))
        rows = "".join(f"{n},10,{int(c)}\n" for n, c in zip(counts, right))
        Path(f"trials/sub-{subject:02}.csv").write_text("left,right,correct\n" + rows)
    rows = "".join(f"{random.normal()},{'ab'[k % 2]},{'FM'[k // 10]}\n" for k in range(20))
    Path("scores.csv").write_text("math,group,sex\n" + rows)
    shell("set -e\n" + re.search(r"On your own data:\s*```sh(.*?)```", README, re.S)[1])
    assert "registration of the two templates" in Path("connectomes/report.html").read_text()
    for atlas in "schaefer200", "harvard-oxford":
        shell(f"numerus fmri run fmriprep {atlas} participant --atlas {atlas} --strategy 36P")
        assert f"tpl-{FMRIPREP}_res-02" in Path(atlas, "report.html").read_text()


def compare_with_ants():
    fixed = ants.image_read(str(BRAIN))
    moving = ants.image_read(str(DATA / "mni152/MNI152_T1_2mm_brain.nii.gz"))
    atlas = ants.image_read(str(SHEN))
    began = time.monotonic()
    theirs = ants.registration(ants.resample_image(fixed, (2, 2, 2)), moving, "SyN",
                               syn_metric="CC", syn_sampling=2, reg_iterations=(60, 40, 10),
                               random_seed=1)["fwdtransforms"]
    print(f"ANTs took {time.monotonic() - began:.0f} s.")
    ours = [str(next(Path("cache/transforms").glob("*.h5")))]
    inside = fixed.numpy() > 0
    labels, fits = {}, {}
    for name, steps in ("ANTs", theirs), ("Numerus", ours), ("Unmoved", []):
        labels[name] = ants.apply_transforms(fixed, atlas, steps, "nearestNeighbor").numpy()
        moved = ants.apply_transforms(fixed, moving, steps).numpy()
        fits[name] = np.corrcoef(moved[inside], fixed.numpy()[inside])[0, 1]
    counts = {name: np.bincount(each.astype(int).ravel())[1:] for name, each in labels.items()}
    dice = {}
    for name, each in labels.items():
        shared = np.bincount(each[each == labels["ANTs"]].astype(int), minlength=269)[1:]
        dice[name] = 2 * shared / (counts[name] + counts["ANTs"])
        print(f"{name:8} templates r {fits[name]:.3f}, Dice with ANTs: "
              f"mean {dice[name].mean():.3f}, least {dice[name].min():.3f}")
    assert 1 - dice["Numerus"].mean() < 0.6 * (1 - dice["Unmoved"].mean())
    assert fits["Numerus"] > fits["ANTs"] - 0.02


def validate(folder):
    report = subprocess.run([Path(sys.executable).parent / "bids-validator-deno", "--json", folder],
                            capture_output=True, text=True)
    errors = [each for each in json.loads(report.stdout)["issues"]["issues"]
              if each["severity"] == "error"]
    print(f"The BIDS validator finds {len(errors)} errors in {folder}.")
    assert not errors, errors


os.environ["PATH"] = f"{Path('build/bin').resolve()}:{os.environ['PATH']}"
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    serve_stand_ins()
    run_readme()
    compare_with_ants()
    shell(f"numerus fmri run {DATA}/studyforrest from-raw participant --atlas shen268 "
          "--strategy neuromarker --save-bold")
    validate("connectomes")
    validate("from-raw")
