"""The parts of preprocess.sh that need arrays. usage: preprocess.py PART DATA RESULTS"""
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy.spatial.transform import Rotation

DATA, RESULTS = Path(sys.argv[2]), Path(sys.argv[3])
TEMPLATE = DATA / "mni152/MNI152_T1_2mm.nii.gz"
MASK = DATA / "mni152/MNI152_T1_2mm_brain_mask.nii.gz"
RUN = "sub-02/func/sub-02_task-oneback_run-1_bold.nii.gz"


def read(file):
    return nib.load(file).get_fdata()


def ours(pattern):
    return next((RESULTS / "save-bold/sub-02").glob("*/*" + pattern))


def lengthen():
    """The real run, forward and backward in turn."""
    run = nib.load(DATA / "studyforrest" / RUN)
    shutil.copytree(DATA / "studyforrest", RESULTS / "long-bids", dirs_exist_ok=True,
                    copy_function=shutil.copyfile)
    order = np.resize(np.r_[0:run.shape[3], run.shape[3] - 2:0:-1], 1200)
    stored = run.dataobj.get_unscaled()[..., order]
    nib.Nifti1Image(stored, run.affine, run.header).to_filename(RESULTS / "long-bids" / RUN)


def speed():
    taken = {name: np.loadtxt(RESULTS / f"{name}.time")
             for name in ("ants", "connectome", "save-bold", "1200-volumes")}
    for name, (seconds, kilobytes) in taken.items():
        is_rival = name in ("connectome", "save-bold")
        ratio = f", {taken['ants'][0] / seconds:.1f} times as fast" if is_rival else ""
        print(f"{name}: {seconds:.2f} s, {kilobytes / 1000:.0f} MB{ratio}")
        assert name == "ants" or kilobytes < 2e6
    assert taken["ants"][0] > 25 * taken["connectome"][0]


def correlation(a, b):
    inside = read(MASK) > 0
    return np.corrcoef(read(a)[inside], read(b)[inside])[0, 1]


def ants_applies(image, reference, *transforms):
    out = RESULTS / "applied.nii"
    subprocess.run(["antsApplyTransforms", "-d", "3", "-i", image, "-r", reference, "-o", out,
                    *[word for file in transforms for word in ("-t", file)]], check=True)
    return out


def compare_motion():
    """Both take points of their own reference to each volume, in LPS."""
    lines = ours("hmc_xfm.txt").read_text().splitlines()
    rows = np.array([line.split()[1:] for line in lines if line.startswith("Parameters")], float)
    own = np.array([from_matvec(row[:9].reshape(3, 3), row[9:]) for row in rows])
    rows = np.loadtxt(RESULTS / "ants/MOCOparams.csv", delimiter=",", skiprows=1)[:, 2:]
    theirs = np.array([from_matvec(Rotation.from_euler("ZXY", row[[2, 0, 1]]).as_matrix(), row[3:])
                       for row in rows])
    theirs = theirs @ np.mean(np.linalg.inv(theirs) @ own, axis=0)
    brain = nib.load(ants_applies(ours("02_desc-brain_mask.nii.gz"), ours("hmc_boldref.nii.gz"),
                                  f"[{ours('coreg_xfm.txt')},1]"))
    points = apply_affine(brain.affine, np.argwhere(brain.get_fdata() > 0.5)) * [-1, -1, 1]
    apart = [np.linalg.norm(apply_affine(gap, points), axis=1).mean() for gap in own - theirs]
    print(f"Motion against ANTs: {np.mean(apart):.3f} mm, in the worst volume {max(apart):.3f} mm")
    assert np.mean(apart) < 0.2


def check_transform_files():
    forward = ours("from-T1w_*.h5")
    t1 = ours("02_desc-preproc_T1w.nii.gz")
    reference = ants_applies(ours("coreg_boldref.nii.gz"), TEMPLATE, forward, ours("coreg_xfm.txt"))
    same = correlation(reference, ours("space-*_boldref.nii.gz"))
    brain = read(ours("02_desc-brain_mask.nii.gz")) > 0
    back = read(ants_applies(ours("space-*_T1w.nii.gz"), t1, ours("to-T1w_*.h5")))
    there_and_back = np.corrcoef(back[brain], read(t1)[brain])[0, 1]
    print(f"antsApplyTransforms against our own resampling: r = {same:.6f}; "
          f"the T1 to the template and back: r = {there_and_back:.3f}")
    assert same > 0.9999 and there_and_back > 0.9


def check_nilearn():
    try:
        from nilearn.interfaces.fmriprep import load_confounds_strategy
    except ImportError:
        return print("This Python has no nilearn, so its confound loader was not tried.")
    for name in ("simple", "scrubbing", "compcor"):
        table, _ = load_confounds_strategy(str(ours("preproc_bold.nii.gz")), name)
        print(f"nilearn loads the strategy '{name}': {table.shape[0]} x {table.shape[1]}")


def accuracy():
    check_transform_files()
    check_nilearn()
    compare_motion()


{"lengthen": lengthen, "speed": speed, "accuracy": accuracy}[sys.argv[1]]()
