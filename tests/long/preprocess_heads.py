"""usage: preprocess_heads.py DATA [truth|HEAD...]. Test images come from SciPy's quintic splines.

Errors are mean distances over the brain, in mm. A spoiled head is compared with the clean one.
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

DATA = Path(sys.argv[1])
TEMPLATE = nib.load(DATA / "mni152/MNI152_T1_2mm.nii.gz")
MASK = nib.load(DATA / "mni152/MNI152_T1_2mm_brain_mask.nii.gz")
BRAIN = apply_affine(MASK.affine, np.argwhere(MASK.get_fdata() > 0)[::23])
HEADS = {"studyforrest": "studyforrest/sub-02/anat/sub-02_T1w.nii.gz",
         "ch2": "heads/ch2.nii.gz", "chris_t1": "heads/chris_t1.nii.gz"}
RUN = DATA / "studyforrest/sub-02/func/sub-02_task-oneback_run-1_bold.nii.gz"
LPS = np.diag([-1., -1, 1, 1])
RANDOM = np.random.default_rng(1)
inv = np.linalg.inv
failures = []


def image(values, affine):
    made = nib.Nifti1Image(np.asarray(values, np.float32), affine)
    made.header.set_xyzt_units("mm", "sec")
    return made


def values_of(scan):
    return scan.get_fdata(dtype=np.float32)


def pose(degrees, shift=(0, 0, 0)):
    return from_matvec(Rotation.from_rotvec(np.radians(degrees)).as_matrix(), shift)


def places(shape, affine):
    return apply_affine(affine, np.moveaxis(np.indices(shape[:3], np.float32), 0, -1))


def lookup(values, affine, points, order=5, **options):
    voxels = np.moveaxis(apply_affine(inv(affine), points), -1, 0)
    return ndimage.map_coordinates(values, voxels, order=order, **options)


def distance(a, b):
    return np.linalg.norm(a - b, axis=1).mean()


def itk_affine(numbers):
    return LPS @ from_matvec(np.reshape(numbers[:9], (3, 3)), numbers[9:]) @ LPS


def read_affines(folder, ending):
    lines = next(folder.glob("*" + ending)).read_text().splitlines()
    return [itk_affine(np.array(line.split()[1:], float))
            for line in lines if line.startswith("Parameters")]


class Fit:
    """One run of the command. `error` is its message if it refused."""

    def __init__(self, t1, bold):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            t1.to_filename(folder / "t1.nii")
            bold.to_filename(folder / "bold.nii")
            done = subprocess.run(
                ["build/bin/numerus", "fmri", "preprocess", folder / "bold.nii", "--json",
                 "--t1", folder / "t1.nii", "--tr", "2", "--out", folder / "out",
                 "--template", TEMPLATE.get_filename(), "--template-mask", MASK.get_filename()],
                capture_output=True, text=True)
            assert done.returncode == 0 or "failed" in done.stderr, done.stderr
            self.error = done.stderr.split("\n")[0].split(": ", 2)[-1] if done.returncode else ""
            if not self.error:
                self.summary = json.loads(done.stdout)
                self.read(folder / "out")

    def read(self, out):
        self.mask = values_of(nib.load(out / "t1_brain_mask.nii.gz")) > 0
        self.epi_from_t1 = read_affines(out, "coreg_xfm.txt")[0]
        self.motion = read_affines(out, "hmc_xfm.txt")
        with h5py.File(next(out.glob("from-T1w*.h5"))) as file:
            affine = itk_affine(file["TransformGroup/1/TransformParameters"][:])
            fixed = file["TransformGroup/2/TransformFixedParameters"][:]
            field = file["TransformGroup/2/TransformParameters"][:]
        field = field.reshape(*fixed[2::-1].astype(int), 3).T
        grid = LPS @ from_matvec(fixed[9:].reshape(3, 3) * fixed[6:9], fixed[3:6])
        shifts = np.column_stack([lookup(part, grid, BRAIN, 1) for part in field]) * [-1, -1, 1]
        self.in_t1 = apply_affine(affine, BRAIN + shifts)

    def scores(self):
        names = ("fit_affine", "fit_warp", "fit_motion", "fit_coregistration")
        return "scores " + " ".join(f"{self.summary[name]:.3f}" for name in names)


def report(name, passed, text):
    print(f"{name:<40}{'ok' if passed else 'FAILED':<8}{text}", flush=True)
    if not passed:
        failures.append(name)


def coil(scan, strength=1.0):
    """At strength 1, a gain of 4 to 1 across the head, and 2 to 1 from its rim to its middle."""
    at = places(scan.shape, scan.affine)
    at -= at.mean(axis=(0, 1, 2))
    gain = np.exp(strength * (at @ [0.005, -0.005, 0.003]
                              + np.minimum((at ** 2).sum(axis=-1), 110 ** 2) * 0.7 / 85 ** 2))
    return image((values_of(scan).T * gain.T).T, scan.affine)


def synthetic_run(t1, brain, poses):
    """EPI contrast from a T1's intensities, with the head at each of `poses`."""
    values = values_of(t1)
    near = ndimage.binary_dilation(brain, iterations=2)
    levels = np.percentile(values[brain], [3, 35, 80])
    epi = np.where(near, np.interp(values, levels, [1300, 1000, 780]), 200 * values / levels[2])
    epi = ndimage.gaussian_filter(epi, 1.3 / np.array(t1.header.get_zooms()))
    spline = ndimage.spline_filter(epi[::2, ::2, ::2], 5)
    center = apply_affine(t1.affine, ndimage.center_of_mass(brain))
    shape = (64, 72, 44)
    grid = from_matvec(np.diag([3, 3, 3.3]), center - np.array(shape) * [1.5, 1.5, 1.65])
    volumes = [lookup(spline, t1.affine @ np.diag([2, 2, 2, 1]),
                      places(shape, inv(at) @ grid), prefilter=False) for at in poses]
    run = np.stack(volumes, axis=-1)
    return image(np.abs(run + RANDOM.normal(0, 15, run.shape)), grid)


def motion_error(fit, poses, points):
    """In the worst volume, with the first as the reference of both."""
    return max(distance(apply_affine(found @ inv(fit.motion[0]), points),
                        apply_affine(true @ inv(poses[0]), points))
               for found, true in zip(fit.motion, poses))


def random_poses(sizes):
    return [pose(*RANDOM.uniform(-size, size, (2, 3))) for size in sizes]


def check_truth():
    in_mask = MASK.get_fdata() > 0
    grid = places(TEMPLATE.shape, TEMPLATE.affine)
    for mean_mm, sigma_mm in ((3, 14), (5, 20), (8, 30)):
        field = np.stack([ndimage.gaussian_filter(RANDOM.normal(size=TEMPLATE.shape), sigma_mm / 2,
                                                  mode="wrap") for _ in range(3)], axis=-1)
        field -= field[in_mask].mean(axis=0)
        field *= mean_mm / np.linalg.norm(field[in_mask], axis=1).mean()
        warped = lookup(values_of(TEMPLATE), TEMPLATE.affine, grid + field, mode="nearest")
        t1 = image(np.abs(warped + RANDOM.normal(0, 200, warped.shape)), TEMPLATE.affine)
        brain = lookup(in_mask, MASK.affine, grid + field, 0)
        fit = Fit(coil(t1, 0.3), synthetic_run(t1, brain, [np.eye(4)] * 2))
        back = fit.in_t1 + np.column_stack(
            [lookup(field[..., k], TEMPLATE.affine, fit.in_t1, 3, mode="nearest")
             for k in range(3)])
        # The mask's outer 4 mm are fluid, in which a warp from brain to brain has nothing to match.
        tissue = lookup(ndimage.binary_erosion(in_mask, iterations=2), MASK.affine, BRAIN, 0)
        error = distance(back[tissue], BRAIN[tissue])
        report(f"warp of {mean_mm} mm", error < 1,
               f"error {error:.2f}, and {distance(back, BRAIN):.2f} with the fluid")

    real = nib.load(RUN)
    poses = random_poses([0, 0.1, 0.3, 0.5, 1, 1, 2, 3, 5, 0.2])
    run = np.stack([lookup(real.dataobj[..., 0], real.affine,
                           places(real.shape, inv(at) @ real.affine), mode="nearest")
                    for at in poses], axis=-1)
    run += RANDOM.normal(0, 0.01 * np.percentile(run, 90), run.shape)
    fit = Fit(nib.load(DATA / HEADS["studyforrest"]), image(run, real.affine))
    error = motion_error(fit, poses, fit.in_t1)
    report("motion of a real EPI volume", error < 0.1, f"error {error:.3f}")


def moved(scan, by):
    return image(values_of(scan), by @ scan.affine)


def reordered(scan, order):
    return image(values_of(scan), scan.affine).as_reoriented(np.array(order))


def thickened(scan, factor):
    values = values_of(scan)
    slices = values.shape[2] // factor
    thick = sum(values[:, :, k:slices * factor:factor] for k in range(factor)) / factor
    thin_from_thick = from_matvec(np.diag([1., 1, factor]), [0, 0, (factor - 1) / 2])
    return image(thick, scan.affine @ thin_from_thick)


def faded(bold):
    """With 30% of the contrast between tissues and more noise, as at a short TR."""
    values = values_of(bold)
    head = 1.0 * (values > np.percentile(values, 99) / 4)
    sigma = (3, 3, 3, 0)
    level = ndimage.gaussian_filter(values * head, sigma) / (
        ndimage.gaussian_filter(head, sigma) + 1e-6)
    flat = np.where(values > 0.6 * level, level + 0.3 * (values - level), values)
    noise = RANDOM.normal(0, 0.02 * np.percentile(values, 90), values.shape)
    return image(np.abs(flat + noise), bold.affine)


def with_shoulders(t1):
    """Continues the lowest part of the scan for 120 mm, widening it at the end."""
    values = values_of(t1)
    added = round(120 / t1.header.get_zooms()[2])
    neck = np.repeat(values[:, :, 12:13], added, axis=2)
    neck[:, neck.shape[1] // 5:-neck.shape[1] // 3, :added // 2] = np.percentile(values, 90)
    return image(np.concatenate([neck, values], axis=2),
                 t1.affine @ from_matvec(np.eye(3), [0, 0, -added]))


def spoiled(t1, bold, brain):
    """Yields the name, both scans, and how the world of each has moved."""
    same = np.eye(4)
    yield ("other axes", reordered(t1, [[2, -1], [0, 1], [1, -1]]),
           reordered(bold, [[1, 1], [2, -1], [0, -1]]), same, same)
    for name, of_t1, of_bold in (("origin 100 mm off", pose([0] * 3, [58, -58, 58]), same),
                                 ("T1 tilted 30 degrees", pose([30, 0, 0]), same),
                                 ("both tilted 30 degrees", pose([-17, 17, 17]), pose([0, 0, 30]))):
        yield name, moved(t1, of_t1), moved(bold, of_bold), of_t1, of_bold
    small = np.diag([0.8, 0.8, 0.8, 1])
    yield "a child's size", moved(t1, small), moved(bold, small), small, small
    yield "faint EPI contrast", t1, faded(bold), same, same
    yield "strong bias", coil(t1), coil(bold), same, same
    factor = round(4 / t1.header.get_zooms()[2])
    yield "thick slices", thickened(t1, factor), thickened(bold, 2), same, same
    yield "no skull", image(values_of(t1) * brain, t1.affine), bold, same, same
    yield "long neck", with_shoulders(t1), bold, same, same
    middle = bold.shape[2] // 2
    yield "12 slices of EPI", t1, bold.slicer[:, :, middle - 6:middle + 6], same, same
    far = pose([15, 0, 0], [20, 60, -70])
    yield "top of EPI, far off", t1, moved(bold.slicer[:, :, middle:], far), same, far


def first_fit(name, t1):
    """The clean head with a run: its own, or one made with a known pose and motion."""
    if name == "studyforrest":
        bold = image(nib.load(RUN).dataobj[..., :6], nib.load(RUN).affine)
        return Fit(t1, bold), bold
    # Both heads lie near the template's place, so its mask can start off the search for their own.
    rough = lookup(MASK.get_fdata() > 0, MASK.affine, places(t1.shape, t1.affine), 0)
    brain = (values_of(nib.load(DATA / "heads/ch2bet.nii.gz")) > 0 if name == "ch2"
             else Fit(t1, synthetic_run(t1, rough, [np.eye(4)] * 2)).mask)
    poses = [at @ pose([7, -4, 5], [3, -6, 4]) for at in random_poses([0, 0.2, 0.5, 1, 3, 5])]
    bold = synthetic_run(t1, brain, poses)
    fit = Fit(t1, bold)
    error = motion_error(fit, poses, fit.in_t1)
    report(f"{name}: known motion", error < 0.1, f"error {error:.3f}")
    error = distance(apply_affine(fit.motion[0] @ fit.epi_from_t1, fit.in_t1),
                     apply_affine(poses[0], fit.in_t1))
    report(f"{name}: known EPI to T1", error < 0.5, f"error {error:.2f}")
    return fit, bold


def check_head(name):
    t1 = nib.load(DATA / HEADS[name])
    clean, bold = first_fit(name, t1)
    report(name, clean.summary["least_jacobian"] > 0, clean.scores())
    in_epi = apply_affine(clean.motion[0] @ clean.epi_from_t1, clean.in_t1)
    for case, other_t1, other_bold, of_t1, of_bold in spoiled(t1, bold, clean.mask):
        fit = Fit(other_t1, other_bold)
        if fit.error:
            report(f"{name}: {case}", False, "refused: " + fit.error)
            continue
        expected = apply_affine(of_t1, clean.in_t1)
        warp = distance(fit.in_t1, expected)
        rigid = distance(apply_affine(fit.motion[0] @ fit.epi_from_t1, expected),
                         apply_affine(of_bold, in_epi))
        # The skull guides the warp at the cortex, so a brain without one is not the same input.
        report(f"{name}: {case}", warp < (1.5 if case == "no skull" else 1) and rigid < 1,
               f"T1 {warp:.2f}, EPI {rigid:.2f}, {fit.scores()}")

    values = values_of(t1)
    inverted = np.where(clean.mask, np.percentile(values[clean.mask], 99) * 1.2 - values, values)
    wrong = {"mirrored EPI": (t1, moved(bold, np.diag([-1, 1, 1, 1]))),
             "T2-like contrast": (image(inverted, t1.affine), bold),
             "top half of T1": (t1.slicer[:, :, int(ndimage.center_of_mass(clean.mask)[2]):], bold)}
    if name != "studyforrest":
        wrong["a stranger's run"] = t1, nib.load(RUN).slicer[..., :6]
        wrong["a stranger's slab"] = t1, nib.load(RUN).slicer[:, :, 14:24, :6]
    for case, scans in wrong.items():
        fit = Fit(*scans)
        report(f"{name}: {case}", fit.error, "refused: " + fit.error if fit.error else fit.scores())


for part in sys.argv[2:] or ["truth", *HEADS]:
    check_truth() if part == "truth" else check_head(part)
sys.exit("Failed: " + "; ".join(failures) if failures else 0)
