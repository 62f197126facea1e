"""usage: connectome.py FOLDER VOLUMES [--nilearn]; see connectome.sh."""
import importlib.util
import os
import subprocess
import sys
import time
from pathlib import Path

import nibabel
import numpy as np
from nibabel import cifti2
from scipy.spatial import cKDTree

SHAPE = (91, 109, 91)
AFFINE = np.array([[-2, 0, 0, 90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1.0]])
NODES = 268
NILEARN = """
import sys
import numpy as np
from nilearn.maskers import NiftiLabelsMasker
folder, tr, fwhm = sys.argv[1], float(sys.argv[2]), float(sys.argv[3])
masker = NiftiLabelsMasker(f"{folder}/atlas.nii.gz", mask_img=f"{folder}/mask.nii.gz", t_r=tr,
                           smoothing_fwhm=fwhm or None, detrend=True, high_pass=0.01, low_pass=0.08)
series = masker.fit_transform(f"{folder}/bold.nii.gz", confounds=f"{folder}/confounds.tsv")
np.savetxt(f"{folder}/nilearn.tsv", np.corrcoef(series.T))
"""


def make_volumes(folder, signals, tr, rng):
    """A brain of HCP's size, 228,000 voxels with zeros around it, in single precision."""
    voxels = np.indices(SHAPE).reshape(3, -1, order="F").T
    radius = np.linalg.norm((voxels - (45, 54, 42)) / (35, 44.5, 35), axis=1)
    brain, gray = radius < 1, (radius < 0.98) & (radius > 0.62)
    atlas = np.zeros(len(voxels), np.int16)
    atlas[gray] = 1 + cKDTree(rng.choice(voxels[gray], NODES, replace=False)).query(voxels[gray])[1]
    for name, values in ("atlas", atlas), ("mask", brain.astype(np.uint8)):
        image = nibabel.Nifti1Image(values.reshape(SHAPE, order="F"), AFFINE)
        image.to_filename(folder / f"{name}.nii.gz")

    header = nibabel.Nifti1Header()
    header.set_data_shape((*SHAPE, len(signals)))
    header.set_zooms((2, 2, 2, tr))
    header.set_xyzt_units("mm", "sec")
    header.set_sform(AFFINE, "mni")
    header.set_data_offset(352)
    volume, inside = np.zeros(len(voxels), np.float32), np.flatnonzero(brain)
    with open(folder / "bold.nii", "wb") as file:
        header.write_to(file)
        for frame in signals:
            volume[inside] = frame[atlas[inside]] + 200 * rng.standard_normal(len(inside), "f4")
            volume.tofile(file)
    subprocess.run(["igzip", "-kf", folder / "bold.nii"], check=True)


def make_cifti(folder, signals, tr, rng):
    """As many grayordinates as HCP's."""
    rows = cifti2.BrainModelAxis.from_mask(np.ones(91282, bool), "CortexLeft")
    labels = 1 + np.arange(len(rows)) * NODES // len(rows)
    table = {key: (f"parcel{key}", (0, 0, 0, 1)) for key in range(NODES + 1)}
    series = signals[:, labels] + 200 * rng.standard_normal((len(signals), len(rows)), "f4")
    for name, values, columns, intent in (
            ("atlas.dlabel.nii", labels[None], cifti2.LabelAxis(["parcels"], [table]), 3007),
            ("bold.dtseries.nii", series, cifti2.SeriesAxis(0, tr, len(signals)), 3002)):
        image = cifti2.Cifti2Image(values.astype(np.float32), (columns, rows))
        image.nifti_header.set_intent(intent)
        image.to_filename(folder / name)


def make_inputs(folder, volumes, tr):
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(volumes)
    signals = 10000 + 20 * rng.normal(size=(volumes, 8)) @ rng.normal(size=(8, NODES + 1))
    make_volumes(folder, signals.astype(np.float32), tr, rng)
    make_cifti(folder, signals.astype(np.float32), tr, rng)
    np.savetxt(folder / "confounds.tsv", rng.normal(size=(volumes, 16)), delimiter="\t",
               header="\t".join(f"c{column}" for column in range(16)), comments="")


def measure(*command, environment=None):
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], env=environment,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def numerus(folder, scan, *options):
    atlas = "atlas.dlabel.nii" if "dtseries" in scan else "atlas.nii.gz"
    return measure("build/bin/numerus", "fmri", "connectome", folder / scan, "--atlas",
                   folder / atlas, "--confounds-file", folder / "confounds.tsv", "--confounds",
                   "all", "--band", "0.01,0.08", "--out", folder / "out", *options)


def show(name, result, remark=""):
    print(f"  {name:28} {result[0]:7.2f} s {result[1]:6.0f} MB  {remark}", flush=True)


def main():
    folder, volumes = Path(sys.argv[1]), int(sys.argv[2])
    tr = 2 if volumes < 600 else 0.72
    if not (folder / "confounds.tsv").exists():
        make_inputs(folder, volumes, tr)
    with_nilearn = "--nilearn" in sys.argv
    if with_nilearn and not importlib.util.find_spec("nilearn"):
        print("This Python has no nilearn; set NUMERUS_PYTHON to time it.")
        with_nilearn = False
    mask = "--mask", folder / "mask.nii.gz"
    cases = {"": mask, ", 6 mm": (*mask, "--smooth", 6), ", 6 mm, no mask": ("--smooth", 6)}

    # Each round times igzip beside us, and the best of each counts.
    rounds = [[measure("igzip", "-dc", folder / "bold.nii.gz")]
              + [numerus(folder, "bold.nii.gz", *options) for options in cases.values()]
              for _ in range(3 if volumes < 600 else 2)]
    igzip, *ours = map(min, zip(*rounds))
    limit = 1.25 * igzip[0] + 0.5
    print(f"{volumes} volumes, {(folder / 'bold.nii.gz').stat().st_size / 1e6:.0f} MB gzipped")
    show("igzip -d", igzip, f"so the limit is {limit:.2f} s")
    for name, result in zip(cases, ours):
        show(".nii.gz" + name, result, f"{result[0] / igzip[0]:.2f} x igzip")
    for name, options in list(cases.items())[:2]:
        show(".nii" + name, min(numerus(folder, "bold.nii", *options) for _ in range(2)))
    show("CIFTI dtseries", min(numerus(folder, "bold.dtseries.nii") for _ in range(2)))

    plain = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    for name, fwhm, result in zip(cases, (0, 6) if with_nilearn else (), ours):
        peer = measure(sys.executable, "-c", NILEARN, folder, tr, fwhm, environment=plain)
        show("nilearn" + name, peer, f"{peer[0] / result[0]:.0f} x Numerus")
    if any(seconds > limit or megabytes > 300 for seconds, megabytes in ours):
        sys.exit("Over the limit of time or of memory.")


if __name__ == "__main__":
    main()
