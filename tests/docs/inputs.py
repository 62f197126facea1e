"""Simulates the files that the commands of the docs and the help name."""

import csv
import math
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

from pages import SOURCE

NODES = 20
RATIOS = [(12, 11), (9, 8), (7, 6), (10, 8), (8, 6), (9, 6), (12, 6)]


def write_rows(file, rows, delimiter=","):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="") as stream:
        csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(
            [f"{cell:.5g}" if isinstance(cell, float) else cell for cell in row] for row in rows)


def write_table(file, records):
    write_rows(file, [records[0].keys(), *(record.values() for record in records)],
               "\t" if file.suffix == ".tsv" else ",")


def write_mat(file, arrays):
    """Version 5, of doubles. `arrays` maps a name to its shape and its values, column by column."""
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    content = b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM"
    for name, (shape, values) in arrays.items():
        content += element(14, element(6, struct.pack("<II", 6, 0))
                           + element(5, struct.pack(f"<{len(shape)}i", *shape))
                           + element(1, name.encode())
                           + element(9, struct.pack(f"<{len(values)}d", *values)))
    file.write_bytes(content)


def write_zeros(file, shape):
    """An .npy file of bytes."""
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    file.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()
                     + bytes(math.prod(shape)))


def noise(sd=1.0):
    return random.gauss(0, sd)


def tables(folder):
    for name in ("people.csv", "long.csv"):
        shutil.copy(SOURCE / "tests/apps/stats/reference" / name, folder)
    people, wide = [], []
    for k in range(48):
        acuity = noise()
        people.append({
            "participant_id": f"sub-{k + 1:02}", "group": ("control", "patient")[k % 2],
            "sex": "fm"[k // 2 % 2], "site": "ABC"[k % 3], "age": random.uniform(18, 60),
            "weber": 0.2 * math.exp(-0.2 * acuity), "math": 100 + 8 * acuity + noise(10),
            "story": 100 + noise(12), "strength": acuity + noise(), "rt": random.uniform(0.6, 1.2),
            "accuracy": random.uniform(0.7, 1), "before": noise(), "after": 0.5 + noise()})
        measures = ("pre", "post", "pre_low", "pre_high", "post_low", "post_high")
        wide.append({"group": "ab"[k % 2], **{name: noise() for name in measures}})
    write_table(folder / "scores.csv", people)
    write_table(folder / "wide.csv", wide)


def trials(folder, subjects):
    everyone = []
    for subject in subjects:
        weber, rows = random.uniform(0.12, 0.3), []
        for k in range(200):
            left, right = random.sample(random.choice(RATIOS), 2)
            correct = noise(weber * math.hypot(left, right)) < abs(left - right)
            rows.append({"subject": subject, "block": "practice" if k < 10 else "test",
                         "condition": "ab"[k % 2], "left": left, "right": right,
                         "contrast": max(left, right) / min(left, right) - 1,
                         "correct": int(correct), "rt": random.uniform(0.4, 1.4)})
        write_table(folder / "trials" / f"{subject}.csv", rows)
        everyone += rows
    write_table(folder / "trials.csv", everyone[:1000])


def dots(file):
    """The public trials where the real data is at hand, and otherwise some like them."""
    real = Path(os.environ.get("NUMERUS_TEST_DATA", file.parent), "dot-comparison/trials.csv")
    if real.exists():
        with real.open() as stream:
            write_table(file, [{"TimeStartTrial": 0, "TimeEndTrial": row.pop("RT")} | row
                               for row in csv.DictReader(stream)])
        return
    rows = []
    for subject in range(1, 31):
        weber, bias, pull = random.uniform(0.12, 0.3), noise(0.04), 0.03 + noise(0.03)
        for _ in range(300):
            n1, n2 = random.sample(random.choice(RATIOS), 2)
            areas, hulls = random.sample(range(9999), 2), random.sample(range(9999), 2)
            seen = (n1 - n2) / math.hypot(n1, n2) + bias + math.copysign(pull, hulls[0] - hulls[1])
            rows.append({"Subject": subject, "Image1N": n1, "Image2N": n2,
                         "NumberRatio": max(n1, n2) / min(n1, n2), "Image1TSA": areas[0],
                         "Image2TSA": areas[1], "Image1CH": hulls[0], "Image2CH": hulls[1],
                         "TimeStartTrial": 0, "TimeEndTrial": 550 * math.exp(noise(0.5)),
                         "Accuracy": int((seen > noise(weber)) == (n1 > n2))})
    write_table(file, rows)


def time_series(age):
    """The first six nodes share more of their signal with age, and the next six less."""
    weights = [age / 30] * 6 + [1.5 - age / 30] * 6 + [0] * (NODES - 12)
    frame, frames = [0] * NODES, []
    for _ in range(80):
        shared = noise(), noise(), noise()
        frame = [0.5 * last + weights[node] * shared[min(node // 6, 2)] + noise()
                 for node, last in enumerate(frame)]
        frames.append(frame)
    return frames


def abide(folder):
    phenotypes = []
    for k in range(80):
        site, age = ("nyu", "usm")[k // 40], random.uniform(8, 40)
        name = f"{site.upper()}_{50001 + k:07}"
        write_rows(folder / f"abide/{site}/{name}_rois_cc200.1D", time_series(age), "\t")
        phenotypes.append({"FILE_ID": name, "AGE_AT_SCAN": age, "SEX": 1 + k % 2,
                           "func_mean_fd": random.uniform(0.03, 0.3), "SITE_ID": site.upper(),
                           "DX_GROUP": 1 + k // 2 % 2})
    write_table(folder / "abide/phenotypes.csv", phenotypes)


def matlab(folder):
    scores, values = [noise() for _ in range(40)], []
    nodes = range(NODES)
    for score in scores:
        upper = [[noise(0.2) + (0.2 * score if max(a, b) < 6 else 0) for a in nodes] for b in nodes]
        values += [upper[min(a, b)][max(a, b)] * (a != b) for a in nodes for b in nodes]
    write_mat(folder / "data.mat",
              {"all_mats": ((NODES, NODES, 40), values), "all_behav": ((40, 1), scores)})
    for name, network in (("pos_mask.txt", range(6)), ("neg_mask.txt", range(6, 12))):
        write_rows(folder / name, [[int(a != b and a in network and b in network) for a in nodes]
                                   for b in nodes], " ")
    write_table(folder / "atlas_nodes.tsv", [
        {"label": node + 1, "x": (-1) ** node * random.uniform(10, 50), "y": noise(25),
         "z": noise(15), "lobe": ("frontal", "parietal")[node // 10], "network": "ABCD"[node % 4]}
        for node in nodes])


def scans(folder, run):
    """A cohort of fMRIPrep, its connectomes with further scores, and one run by itself."""
    run(f"bin/numerus fmri simulate --subjects 30 --nodes {NODES} --voxel-size 12 --out fmriprep")
    with (folder / "fmriprep/participants.tsv").open() as stream:
        people = list(csv.DictReader(stream, delimiter="\t"))
    for k, person in enumerate(people):
        score = float(person["score"])
        person.update(iq=score, memory=score + noise(10), attention=noise(), family=f"f{k // 2}",
                      diagnosis=("control", "patient")[k % 2])
    write_table(folder / "fmriprep/participants.tsv", people)
    run("bin/numerus fmri run fmriprep cohort participant --atlas fmriprep/atlas.nii.gz "
        "--strategy neuromarker")
    files = folder / "fmriprep/sub-01/func"
    shutil.copy(next(files.glob("*_bold.nii.gz")), folder / "bold.nii.gz")
    shutil.copy(next(files.glob("*confounds*.tsv")), folder / "confounds.tsv")
    for atlas in ("atlas", "cc200"):
        shutil.copy(folder / "fmriprep/atlas.nii.gz", folder / f"{atlas}.nii.gz")
    write_rows(folder / "mcflirt.par", [[noise(0.001) for _ in range(6)] for _ in range(180)], " ")
    return [person["participant_id"] for person in people]


def raw_scans(folder, run):
    """A raw dataset of one head. Its template and the small atlas stand in for the fetched ones."""
    run("tests/docs/docs_raw_scans")
    template = ".cache/tpl-MNI152NLin6Asym/tpl-MNI152NLin6Asym_res-02"
    for source, copy in (
            ("t1", "bids/sub-01/anat/sub-01_T1w"),
            ("raw", "bids/sub-01/func/sub-01_task-rest_bold"),
            ("MNI152_T1_2mm", f"{template}_T1w"),
            ("MNI152_T1_2mm_brain_mask", f"{template}_desc-brain_mask"),
            ("atlas", ".cache/atlas-Shen268_space-MNI152NLin6Asym_res-02_dseg")):
        (folder / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / f"{source}.nii.gz", folder / f"{copy}.nii.gz")


def make(build, folder):
    def run(line):
        program, *words = line.split()
        subprocess.run([build / program, *words], cwd=folder, check=True)

    random.seed(1)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    tables(folder)
    abide(folder)
    matlab(folder)
    write_zeros(folder / "voxels.npy", (2, 5001 * 5000 // 2))
    trials(folder, scans(folder, run))
    raw_scans(folder, run)
    dots(folder / "sample_data.csv")
    run("bin/numerus neuromarker simulate --format connectomes --nodes 20 --out my-study")
