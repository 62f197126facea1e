#!/usr/bin/env python3
"""`numerus fmri unwarp` on known fields and on real pairs. usage: distortion.py DATA

The known fields distort EPI contrast made from a real T1, by NumPy's sums along each line.
"""
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

READOUT = 0.05


def numerus(*words):
    done = subprocess.run(["build/bin/numerus", "fmri", *map(str, words), "--json"],
                          stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def places(shape, affine):
    return nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))


def sample(image, points, order=3):
    voxels = nibabel.affines.apply_affine(np.linalg.inv(image.affine), points)
    return ndimage.map_coordinates(image.get_fdata(), np.moveaxis(voxels, -1, 0), order=order)


def true_hz(points):
    """Sinuses, ear canals and a poor shim, about the center of the brain. Shifts reach 12 mm."""
    def bump(center, mm):
        return np.exp(-((points - center) ** 2).sum(-1) / (2 * mm * mm))
    return (110 * bump([0, 52, -28], 17) - 70 * bump([52, -8, -42], 15)
            - 60 * bump([-52, -8, -42], 15) + 0.15 * points[..., 1] - 0.002 * points[..., 2] ** 2)


def distorted(head, shape, affine, axis, sign, pose):
    """Moves the signal of thin layers along the phase axis, and sums what lands in each voxel."""
    layers = 4
    fine, fine_shape = affine.copy(), list(shape)
    fine_shape[axis] *= layers
    fine[:, axis] /= layers
    fine[:, 3] -= fine[:, axis] * (layers - 1) / 2
    points = nibabel.affines.apply_affine(pose, places(fine_shape, fine))
    signal = np.moveaxis(sample(head, points, 1), axis, -1)
    lands = ((np.arange(fine_shape[axis]) + 0.5) / layers
             + sign * READOUT * np.moveaxis(true_hz(points), axis, -1))
    result = np.empty(signal.shape[:2] + (shape[axis],))
    for line in np.ndindex(signal.shape[:2]):
        totals = np.cumsum(signal[line]) - signal[line] / 2
        result[line] = np.diff(np.interp(np.arange(shape[axis] + 1), lands[line], totals))
    return np.moveaxis(result / layers, -1, axis)


def rigid(degrees, shift=(0, 0, 0)):
    return nibabel.affines.from_matvec(
        Rotation.from_rotvec(np.radians(degrees)).as_matrix(), np.array(shift, float))


def known_fields(data, work):
    """Yields a name, the two scans' files, the brain, and the mm that each Hz shifts."""
    t1 = nibabel.load(data / "heads/ch2bet.nii.gz")
    values = t1.get_fdata()
    brain = ndimage.binary_fill_holes(values > 0)
    centered = rigid([0, 0, 0], [0, 18, -10]) @ t1.affine
    contrast = np.interp(values, [0, 30, 85, 115], [1500, 1500, 1000, 750]) * brain
    head = nibabel.Nifti1Image(ndimage.gaussian_filter(contrast, 1.2), centered)
    inside = nibabel.Nifti1Image(brain.astype("f4"), centered)
    random = np.random.default_rng(1)
    orders = list(itertools.permutations(range(3)))
    for case, (axis, sign, tilt) in enumerate(itertools.product(range(3), (1, -1), (0, 20))):
        order, mm = orders[case % 6], (2.0, 2.5, 3.0, 3.5)[case % 4]
        shape = [int((190, 230, 180)[along] / mm) for along in order]
        axes = np.eye(3)[:, order] * mm * random.choice([-1, 1], 3)
        affine = rigid([tilt, -tilt / 3, tilt / 2]) @ nibabel.affines.from_matvec(
            axes, -axes @ (np.array(shape) - 1) / 2)
        # A shift along the phase axis is the same as a constant field, so there is none.
        way = affine[:3, axis] / mm
        shift = random.normal(0, 0.8, 3)
        poses = [np.eye(4), rigid(random.normal(0, 0.7, 3), shift - way * (way @ shift))]
        files = [work / f"{name}.nii" for name in ("first", "second")]
        for file, polarity, pose, gain in zip(files, (sign, -sign), poses, (1, 1.1)):
            scan = gain * distorted(head, shape, affine, axis, polarity, pose)
            noise = random.normal(0, 30, (2, *shape))
            scan = np.hypot(scan + noise[0], noise[1]).astype("f4")
            nibabel.Nifti1Image(scan, affine).to_filename(file)
            file.with_suffix(".json").write_text(json.dumps({
                "PhaseEncodingDirection": "ijk"[axis] + "-" * (polarity < 0),
                "TotalReadoutTime": READOUT}))
        yield (f"{'ijk'[axis]}{'-' * (sign < 0)} of axes {order}, {mm} mm, tilted {tilt}", files,
               sample(inside, places(shape, affine), 1) > 0.5, READOUT * mm)


def field_of(files, out):
    numerus("unwarp", *files, "--out", out)
    return nibabel.load(out / "fieldmap.nii.gz")


def report(name, value, passes):
    print(f"{'ok  ' if passes else 'FAIL'} {name}: {value:.3f}", flush=True)
    return passes


def checks(data, work):
    for name, files, brain, mm_per_hz in known_fields(data, work):
        found = field_of(files, work / "known")
        error = np.abs(found.get_fdata() - true_hz(places(found.shape, found.affine)))[brain]
        yield report(f"{name}, mean error in mm", error.mean() * mm_per_hz,
                     error.mean() * mm_per_hz < 0.3)

    pairs = [sorted(data.glob(f"raw/ge-opposite-pairs/sub-01/fmap/*run-{run}_epi.nii.gz"))
             for run in (1, 2)]
    fields = [field_of(pair, work / f"ge{i}") for i, pair in enumerate(pairs)]
    image = nibabel.load(work / "ge0/unwarped.nii.gz").get_fdata().mean(-1)
    head = ndimage.binary_opening(image > np.percentile(image, 99) / 8, iterations=2)
    seconds = json.loads(Path(str(pairs[0][0]).replace(".nii.gz", ".json")).read_text())
    second = sample(fields[1], places(fields[0].shape, fields[0].affine), 1)
    mm = ((fields[0].get_fdata() - second)[head] * seconds["TotalReadoutTime"]
          * fields[0].header.get_zooms()[1])
    # The scanner was shimmed anew between the pairs, which adds a plane to the true field.
    plane = np.column_stack([np.argwhere(head), np.ones(len(mm))])
    rest = np.abs(mm - plane @ np.linalg.lstsq(plane, mm, rcond=None)[0]).mean()
    yield report(f"The two GE fields are {np.abs(mm).mean():.2f} mm apart, and without a plane",
                 rest, rest < 0.5)

    def preprocess(folder, t1, maps):
        subject = data / "raw" / folder / "sub-01"
        out = work / f"{folder}-{len(list(work.iterdir()))}"
        summary = numerus(
            "preprocess", *subject.glob("func/*.nii.gz"), "--t1", *subject.glob(f"anat/{t1}"),
            "--fieldmap", *subject.glob(f"fmap/{maps}.nii.gz"), "--out", out, "--template",
            data / "mni152/MNI152_T1_2mm.nii.gz", "--template-mask",
            data / "mni152/MNI152_T1_2mm_brain_mask.nii.gz")
        gain = summary["field_map"]["fit_after"] - summary["field_map"]["fit_before"]
        return out, summary["distortion_corrected"], gain

    maps = []
    for kind, files in (("pair", "*_epi"), ("phase map", "*_[mp]*")):
        out, corrected, gain = preprocess("siemens-field-map", "*norm_T1w.nii.gz", files)
        yield report(f"The Siemens {kind} improves the fit by", gain, corrected and gain > 0)
        maps.append(nibabel.load(out / "fieldmap.nii.gz"))
    brain = sample(nibabel.load(out / "t1_preproc_brain_mask.nii.gz"),
                   places(maps[0].shape, maps[0].affine), 1) > 0.5
    r = np.corrcoef([field.get_fdata()[brain] for field in maps])[0, 1]
    yield report("Their fields correlate at", r, r >= 0.8)
    _, corrected, gain = preprocess("philips-field-map", "*T1w.nii.gz", "*")
    yield report("The Philips map is not applied, and would change the fit by", gain, not corrected)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if all(list(checks(Path(sys.argv[1]), Path(folder)))) else 1)
