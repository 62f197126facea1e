"""usage: connectome_runs.py COUNT; see connectome-oracle.sh."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import nibabel
import numpy as np
from scipy.spatial.transform import Rotation

import connectome_oracle as oracle

SHAPE = (13, 11, 9)


def save(path, values, affine, rng, dtype):
    """In either NIfTI version and byte order. nibabel scales what does not fit the type."""
    kind = rng.choice([nibabel.Nifti1Image, nibabel.Nifti2Image])
    image = kind(values, affine, kind.header_class(endianness=rng.choice(["<", ">"])))
    image.set_data_dtype(dtype)
    image.to_filename(path)


def make_run(folder, rng, volumes):
    zooms = rng.uniform(2, 4, 3)
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_rotvec(rng.normal(0, 0.2, 3)).as_matrix() * zooms
    i, j, k = np.indices(SHAPE)
    atlas = (3 * (1 + i // 5 + 3 * (j // 4)) * (k > 1)).astype(np.int16)
    mask = (rng.random(SHAPE) < 0.9) & (i + j > 4)
    shared = rng.normal(size=(atlas.max() + 1, 4)) @ rng.normal(size=(4, volumes))
    bold = rng.choice([0, 1e4]) + 5 * shared[atlas] + 30 * rng.normal(size=(*SHAPE, volumes))
    bold[rng.random(SHAPE) < 0.05] = 0
    if rng.random() < 0.3:
        bold[6, 5, 4, :-1] = 0
    dtype = rng.choice(["f4", "f8", "i2", "i4"])
    if dtype[0] == "f" and rng.random() < 0.3:
        bold[7, 5, 4, rng.integers(volumes)] = np.nan
    save(folder / "bold.nii.gz", bold, affine, rng, dtype)
    save(folder / "mask.nii", mask.astype(np.uint8), affine, rng, "u1")
    mirror = np.diag([-1.0, 1, 1, 1])
    mirror[0, 3] = SHAPE[0] - 1
    save(folder / "atlas.nii", atlas[::-1], affine @ mirror, rng, "i2")
    return nibabel.load(folder / "bold.nii.gz").get_fdata(), atlas, mask, zooms


def denoise(*arguments):
    """The oracle's result, and the factor between its cutoff and the nearest singular value."""
    with mock.patch("numpy.linalg.svd", wraps=np.linalg.svd) as svd:
        left = oracle.denoise(*arguments)
    sizes = np.linalg.svd(svd.call_args.args[0], compute_uv=False)
    return left, np.exp(abs(np.log(sizes[sizes > 0] / (1e-10 * sizes[0]))).min())


def compare(folder, seed):
    """The censored gap, the errors in z and in degrees of freedom, and the factor above."""
    rng = np.random.default_rng(seed)
    tr, volumes = [(2, 156), (2.5, 199), (0.72, 480), (1, 300)][seed % 4]
    bold, atlas, mask, zooms = make_run(folder, rng, volumes)
    low, high = [(0.01, 0.08), (0.01, 0.1), (0, np.inf), (0.008, np.inf), (0, 0.1)][seed % 5]
    drop, fwhm, gap = rng.choice([0, 4]), rng.choice([0, 6]), rng.choice([0, 1, 4, 7, 10, 15, 25])
    keep = rng.random(volumes) > (0.03 if gap == 1 else 0)
    keep[50:50 + gap] = False
    confounds = rng.normal(size=(volumes, 6)).cumsum(0) * 10.0 ** rng.integers(-4, 4, 6)
    np.savetxt(folder / "confounds.tsv", np.column_stack([confounds, ~keep]), delimiter="\t",
               header="a\tb\tc\td\te\tf\tframewise_displacement", comments="")

    options = {"atlas": folder / "atlas.nii", "mask": folder / "mask.nii", "tr": tr,
               "confounds-file": folder / "confounds.tsv", "confounds": "a,b,c,d,e,f",
               "band": f"{low},{high}", "smooth": fwhm, "drop-volumes": drop, "fd-threshold": 0.5,
               "out": folder / "out"}
    summary = json.loads(subprocess.check_output(
        ["build/bin/numerus", "fmri", "connectome", folder / "bold.nii.gz", "--json",
         *(f"--{name}={value}" for name, value in options.items())]))
    ours = np.genfromtxt(folder / "out/connectome.tsv", skip_header=1)

    means = oracle.parcel_means(bold[..., drop:], atlas, mask, fwhm / 2.354820045 / zooms)
    # The trace of a projection is the dimension that it leaves.
    both = np.column_stack([means, np.eye(len(means))[:, keep[drop:]]])
    left, margin = denoise(both, tr, low, high, confounds[drop:], keep[drop:])
    expected = oracle.fisher_z(left[:, :means.shape[1]])
    assert (np.isnan(ours) == np.isnan(expected)).all(), f"run {seed}: other edges are undefined"
    freedom = round(np.nansum(np.diag(left[:, means.shape[1]:])))
    error = np.nanmax(abs(ours - expected))
    return gap, error, abs(summary["degrees_of_freedom"] - freedom), margin


def main():
    with tempfile.TemporaryDirectory() as folder:
        results = np.array([compare(Path(folder), seed) for seed in range(int(sys.argv[1]))])
    gaps, errors, freedom, margins = results.T
    same = freedom == 0
    for gap in np.unique(gaps[same]):
        chosen = errors[same & (gaps == gap)]
        print(f"censored gap of {gap:2.0f}: {len(chosen):3} runs, z within {chosen.max():.1e}")
    for gap, error, off, margin in results[~same]:
        print(f"censored gap of {gap:2.0f}: degrees of freedom off by {off:.0f} and z by "
              f"{error:.1e}, with a singular value within a factor of {margin:.2f} of the cutoff")
    # Past ten frames a singular value can lie at the cutoff. Numerus fits in the pass band, where
    # it has a slightly different size, and so may put it on the other side.
    excused = (gaps > 10) & (freedom == 1) & (margins < 2)
    if errors[same].max() > 1e-5 or (~same & ~excused).any():
        sys.exit("Numerus and the oracle disagree.")


if __name__ == "__main__":
    main()
