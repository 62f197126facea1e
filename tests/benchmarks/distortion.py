"""The parts of distortion.sh. usage: distortion.py DATA"""
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nibabel as nib
import numpy as np

DATA = Path(sys.argv[1])
PEERS = Path(sys.executable).parent
NUMERUS = ["build/bin/numerus", "fmri"]
TEMPLATE = ["--template", DATA / "mni152/MNI152_T1_2mm.nii.gz",
            "--template-mask", DATA / "mni152/MNI152_T1_2mm_brain_mask.nii.gz"]


def seconds(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def read(file):
    return nib.load(file).get_fdata()


def compare_pair(name, pattern, work):
    pair = sorted(DATA.glob(f"raw/{name}/sub-01/fmap/{pattern}_epi.nii.gz"))
    flat = [work / f"{i}.nii.gz" for i in range(2)]  # PyHySCO takes no fourth axis.
    for scan, file in zip(pair, flat):
        nib.squeeze_image(nib.load(scan)).to_filename(file)
    theirs = seconds(PEERS / "pyhysco", *flat, "2", "--correction", "jac",
                     "--output_dir", work / "peer")
    ours = min(seconds(*NUMERUS, "unwarp", *pair, "--out", work / "pair") for _ in range(3))
    corrected = np.moveaxis(read(work / "pair/unwarped.nii.gz"), -1, 0)
    head = corrected.mean(0) > np.percentile(corrected, 99) / 8
    own, peer = (np.corrcoef(a[head], b[head])[0, 1] for a, b in
                 (corrected, [read(work / f"peer-im{i}Corrected.nii.gz") for i in (1, 2)]))
    print(f"{name} {pattern}: {ours:.2f} s against {theirs:.1f} s, {theirs / ours:.0f} times as "
          f"fast; the scans correlate at {own:.4f} against {peer:.4f}")
    assert theirs > 10 * ours and own >= peer


def compare_echoes(work):
    subject = DATA / "raw/two-echoes/sub-01"
    echoes = sorted(subject.glob("func/*_bold.nii.gz"))
    times = [json.loads(Path(str(file).replace(".nii.gz", ".json")).read_text())["EchoTime"]
             for file in echoes]
    seconds(PEERS / "t2smap", "-d", *echoes, "-e", *map(str, times), "--out-dir", work / "tedana")
    seconds(*NUMERUS, "preprocess", *echoes, "--t1", *subject.glob("anat/*.nii.gz"), *TEMPLATE,
            "--out", work / "echoes")
    theirs = read(work / "tedana/desc-optcom_bold.nii.gz").mean(-1)
    ours = read(next(work.glob("echoes/*hmc_boldref.nii.gz")))
    head = theirs > np.percentile(theirs, 99) / 3
    apart = np.abs(ours[head] / theirs[head] - 1)
    print(f"Combined echoes differ from tedana's by {100 * apart.mean():.2f}% on average, and by "
          f"{100 * np.median(apart):.2f}% at the median")
    assert apart.mean() < 0.01


def field_map_cost(work):
    subject = DATA / "raw/siemens-field-map/sub-01"
    run = [*NUMERUS, "preprocess", *subject.glob("func/*.nii.gz"), *TEMPLATE,
           "--t1", *subject.glob("anat/*norm_T1w.nii.gz"), "--out", work / "run"]
    taken = [min(seconds(*run, *more) for _ in range(3)) for more in
             ([], *(["--fieldmap", *subject.glob(f"fmap/{pattern}.nii.gz")]
                    for pattern in ("*_[mp]*", "*_epi")))]
    print(f"A short run takes {taken[0]:.2f} s. A phase map adds {taken[1] / taken[0] - 1:.0%}, "
          f"and a pair {taken[2] / taken[0] - 1:.0%}")
    assert max(taken) < 1.5 * taken[0]


with tempfile.TemporaryDirectory() as folder:
    compare_echoes(Path(folder))
    field_map_cost(Path(folder))
    for case in (("siemens-field-map", "*"), ("ge-opposite-pairs", "*run-1"),
                 ("ge-opposite-pairs", "*run-2")):
        compare_pair(*case, Path(folder))
