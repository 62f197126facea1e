"""Reads the files of a result."""

import csv
import gzip
import io
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# As Numerus writes numbers. 007, 1.10, 1e5 and a run of 16 digits are names.
_WHOLE = r"-?(?:0|[1-9]\d{0,14})"
_REAL = rf"{_WHOLE}(?:\.\d*[1-9])?(?:e[-+]\d+)?|-?Inf|n/a"
# It puts a quote before text that a spreadsheet would run.
_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


def _typed(cells: tuple[str, ...]) -> Any:
    def all_are(pattern: str) -> bool:
        return all(map(re.compile(pattern).fullmatch, cells))

    if all_are(_WHOLE):
        return np.array(cells, np.int64)
    if all_are(_REAL):
        return np.array([np.nan if cell == "n/a" else float(cell) for cell in cells])
    if all_are("true|false"):
        return np.array(cells) == "true"
    return [None if cell == "n/a" else _GUARD.sub("", cell) for cell in cells]


def read_table(data: bytes) -> pd.DataFrame:
    names, *rows = csv.reader(io.StringIO(data.decode(), newline=""), delimiter="\t")
    columns = zip(*rows) if rows else [()] * len(names)
    table = pd.DataFrame(dict(enumerate(map(_typed, columns))))
    return table.set_axis([_GUARD.sub("", name) for name in names], axis=1)


def records_table(records: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame([{k: np.nan if v is None else v for k, v in x.items()} for x in records])


def read_array(data: bytes) -> NDArray[Any]:
    return np.asarray(np.load(io.BytesIO(data)))


def read_image(data: bytes) -> Any:
    import nibabel

    return nibabel.Nifti1Image.from_bytes(gzip.decompress(data))
