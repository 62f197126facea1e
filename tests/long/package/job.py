"""What wheel.sh has a plain user do in Python, in an empty folder."""

import sys
import warnings
from pathlib import Path

import nibabel

import numerus
from numerus.estimators import CPMRegressor, ParcelMasker

warnings.simplefilter("ignore", numerus.NumerusWarning)
people = numerus.fmri.simulate(out="scans").tables["participants"]
numerus.fmri.run("scans", "cohort", atlas="scans/atlas.nii.gz", strategy="neuromarker")
result = numerus.cpm(connectomes="cohort", target="score", models=["whole"], permutations=999)
print(sys.version, result, sep="\n")
assert result.summary["models"]["whole"]["p"] < 0.01  # The scans hold a planted network.
assert b"</html>" in result.read("report.html")

scans = [nibabel.load(x) for x in sorted(Path("scans").glob("sub-*/func/*_bold.nii.gz"))]
series = ParcelMasker("scans/atlas.nii.gz", detrend=True).fit_transform(scans)
numerus.edges(timeseries=series, behavior=people, target="score")
assert CPMRegressor().get_params()["threshold"] == 0.01

# Loads HDF5 while it runs.
print(numerus.stats.describe(f"{Path(__file__).with_name('v73.mat')}:matrix"))

numerus.neuromarker.simulate(out="raw", format="raw", subjects=10, nodes=20)
print(numerus.neuromarker.run("raw/study.toml", out="study", stage="connectomes"))
