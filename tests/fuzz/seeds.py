"""seeds.py FOLDER NUMERUS: writes small valid inputs, in a folder for each fuzz target."""
import gzip
import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy.io import loadmat, savemat

SEEDS, NUMERUS = Path(sys.argv[1]), sys.argv[2]
FIXTURES = Path(__file__).parents[1] / "libstats/tables/fixtures"
RANDOM = np.random.default_rng(1)
FRAMES = 14


def add(target, *parts, name=None):
    folder = SEEDS / target
    folder.mkdir(parents=True, exist_ok=True)
    data = b"\f".join(part.encode() if isinstance(part, str) else part for part in parts)
    (folder / (name or str(len(list(folder.iterdir()))))).write_bytes(data)


def mat_bytes(variables, **options):
    stream = io.BytesIO()
    savemat(stream, variables, **options)
    return stream.getvalue()


def tables():
    for file in FIXTURES.iterdir():
        if file.suffix in (".csv", ".txt", ".1D", ".gz"):
            add("text", file.read_bytes())
        elif file.suffix == ".npy":
            add("npy", file.read_bytes())
    add("text", 'Title\n\nid;w;note\n007;1,5;"a\n""b"""\n8;-9999;=1+1\n9;2;x\nTotal;3,5;\n')
    add("text", "label\tname\tx\ty\tz\tlobe\n1\t7Networks_LH_A_1\t-1\t2\t3\ta\n2\tb\t1\t2\t3\tb\n")
    for text in ("age >= 18", "sex != 'F'", "site = n/a", "sex not in (F, x) or !is.na(`age`)",
                 "z = ifelse(age %% 2 == 0 & sex = F, -scale(age)^2, round(log(age, 2), 1) / pi)",
                 "age = max(age, row_number) - median(age) * sd(age)"):
        add("expression", text, "id,age,sex\nsub-01,20,F\n2,17,m\n", "id,site\n1,a\n02,\n")
    add("text", "id,when,iq,group\nID,Date,Score,Arm\n1,2020-01-02,999,None\n2,3/4/20,5%,?\n")
    add("mask", "node_1\tnode_2\ttail\n1\t2\tpositive\n2\t4\tnegative\n")
    add("mask", "0 1 -1\n1 0 0\n-1 0 0\n")

    parts = ("_rels/.rels", "xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/sharedStrings.xml",
             "xl/styles.xml", "xl/worksheets/sheet1.xml")
    for file in FIXTURES.glob("*.xlsx"):
        book = zipfile.ZipFile(file)
        add("xlsx", *(book.read(part) if part in book.namelist() else "" for part in parts))

    for name, value in loadmat(FIXTURES / "v6.mat").items():
        if not name.startswith("__"):
            add("mat", "", mat_bytes({name: value}))
            add("mat", "", mat_bytes({name: value}, do_compression=True))
            for field in getattr(value.dtype, "names", None) or ():
                add("mat", f"{name}.{field}", mat_bytes({name: value}))


def images():
    affine = np.diag([2.0, 2, 2, 1])
    labels = np.arange(8, dtype=np.int16).reshape(2, 2, 2) // 2
    add("image", nib.Nifti1Image(labels, affine).to_bytes(), name="atlas.nii")
    add("image", nib.Nifti2Image(labels, affine, nib.Nifti2Header(endianness=">")).to_bytes())
    add("image", gzip.compress(nib.Nifti1Image(labels, affine).to_bytes()))
    add("image", nib.Nifti1Image(np.ones((2, 2, 2, 1, 3), np.float32), affine).to_bytes())
    series = RANDOM.normal(100, 9, (2, 2, 2, FRAMES))
    for name, kind, dtype in (("scan.nii", nib.Nifti1Image, "i2"), (None, nib.Nifti2Image, "f4")):
        scan = kind(series.astype(dtype), affine)
        scan.header.set_xyzt_units("mm", "sec")
        add("scan", scan.to_bytes(), name=name)

    axes = nib.cifti2
    dense = (axes.BrainModelAxis.from_surface(np.arange(3), 5, "CortexLeft")
             + axes.BrainModelAxis.from_mask(labels == 1, "ThalamusLeft", affine))
    parcels = axes.ParcelsAxis.from_brain_models([("a", dense[:2]), ("b", dense[2:])])
    table = axes.LabelAxis(["map"], [{k: (n, (0, 0, 0, 0)) for k, n in enumerate("?ab")}])
    time = axes.SeriesAxis(0, 2, FRAMES)

    def cifti(values, *header):
        return nib.Cifti2Image(np.array(values, np.float32), header).to_bytes()

    add("image", cifti([[1, 1, 2, 2, 2]], table, dense), name="atlas.dlabel.nii")
    add("scan", cifti(RANDOM.normal(100, 9, (FRAMES, 5)), time, dense))
    for target in ("scan", "image"):
        add(target, cifti(RANDOM.normal(100, 9, (FRAMES, 2)), time, parcels))

    add("confounds", "trans_x\ttrans_y\ttrans_z\trot_x\trot_y\trot_z\tnon_steady_state_outlier00\n"
        + "0.1\t0\t0\t0\t0.01\t0\t0\n" * FRAMES)
    add("transform", "#Insight Transform File V1.0\nTransform: AffineTransform_double_3_3\n"
        "Parameters: 1 0 0 0 1 0 0 0 1 1 2 3\nFixedParameters: 0 0 0\n")
    add("transform", mat_bytes({"AffineTransform_double_3_3": np.r_[np.eye(3).flat, 1, 2, 3],
                                "fixed": np.zeros(3)}, format="4"))


def texts():
    for formula in ("y ~ a * b + x - 1", "log(y) ~ (a + b + factor(x))^2 / `odd name`",
                    "y ~ . + I(x^2) + a:scale(x) + 0"):
        add("formula", formula)
    for scan in ("sub-01/ses-a/func/sub-01_ses-a_task-rest_space-T1w_desc-preproc_bold.nii.gz",
                 "sub-01_task-rest_bold_space-MNI_variant-smooth_preproc.nii.gz",
                 "1003/MNINonLinear/Results/rfMRI_REST1_LR/rfMRI_REST1_LR_Atlas.dtseries.nii"):
        add("names", scan, "NYU_0050952_rois.1D", "01", "1-3,9")
    add("sidecar", '{"RepetitionTime": 2, "SliceTiming": [0, 1], "SliceEncodingDirection": "k-"}',
        "phasediff", '{"IntendedFor": ["bids::sub-1/func/sub-1_task-a_bold.nii"]}')
    add("sidecar", '{"B0FieldSource": "a", "PhaseEncodingDirection": "j"}',
        "dir-PA_epi", '{"B0FieldIdentifier": ["a"], "PhaseEncodingDirection": "j-"}')
    header = (b'{"__metadata__":{},"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},'
              b'"b":{"dtype":"BF16","shape":[],"data_offsets":[8,10]}}')
    add("safetensors", len(header).to_bytes(8, "little") + header + bytes(10))


def own_files():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def numerus(words):
            subprocess.run([NUMERUS, *words.split()], cwd=folder, check=True, capture_output=True)

        numerus("simulate cohort --subjects 12 --nodes 4 --planted 2 --effect 0.9 --out c")
        cpm = "cpm --connectomes c/connectomes --behavior c/scores.tsv --target score"
        numerus(f"{cpm} --threshold 0.1 --permutations 19 --models joint,ridge --out whole")
        numerus(f"{cpm} --permutations 19 --shard 1/1 --out part")
        numerus("neuromarker init study.toml")
        add("model", b"".join((folder / "whole/model.json").read_bytes().split()))
        add("shard", b"".join((folder / "part/shards/1-of-1.json").read_bytes().split()))
        lines = (folder / "study.toml").read_text().splitlines()
        add("study", "\n".join(line.split("#")[0].strip() for line in lines if line[:1] != "#"))


tables()
images()
texts()
own_files()
