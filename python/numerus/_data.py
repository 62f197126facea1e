"""Lends arrays, DataFrames and images to the core, which reads them where they lie."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._load import _core
from ._result import Result

# The numbers, with NaN where missing; any words that they count among; whether those are levels.
Column = tuple[NDArray[np.float64], list[str], bool]

_LARGEST_EXACT = 2**53
_WIDE_COLUMNS = 200


@dataclass
class Lent:
    """The bytes of a file that is never written. See numerus/tables/loan.hpp."""

    label: str
    ending: str = ""
    pieces: Sequence[NDArray[np.uint8]] = ()
    key: str | None = None
    names: Sequence[str] = ()
    index_columns: int = 0
    rows: int = 0


class LentFrame(Lent):
    """A DataFrame, whose columns are converted when they are first used."""

    def __init__(self, label: str, frame: Any) -> None:
        index, columns = frame.index, frame.columns.tolist()
        names = ["_".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in columns]
        # An index that only numbers the rows is no column.
        levels = list(index.names)
        self._levels = [k for k, x in enumerate(levels) if x is not None and x not in columns]
        if levels == [None] and index.dtype.kind not in "iu":
            self._levels = [0]
        names[:0] = ["" if levels[k] is None else str(levels[k]) for k in self._levels]
        if not columns:
            raise TypeError(f"the DataFrame for {label} has no columns")
        super().__init__(label, names=names, index_columns=len(self._levels), rows=len(index))
        self._frame = frame
        self._labels = columns if len(set(columns)) == len(columns) else None
        self._converted: dict[int, Column] = {}
        # pandas takes long over each single column, and a table of edges has thousands.
        is_matrix = len(columns) > _WIDE_COLUMNS and all(x.kind == "f" for x in set(frame.dtypes))
        self._matrix = frame.to_numpy(float, na_value=np.nan) if is_matrix else None

    def column(self, position: int) -> Column:
        if position not in self._converted:
            self._converted.setdefault(position, self._convert(position - len(self._levels)))
        return self._converted[position]

    def _convert(self, position: int) -> Column:
        if position < 0:
            return _column(self._frame.index.get_level_values(self._levels[position]).array)
        if self._matrix is not None:
            return np.ascontiguousarray(self._matrix[:, position]), [], False
        if self._labels:  # By label is the quicker way.
            return _column(self._frame[self._labels[position]].array)
        return _column(self._frame.iloc[:, position].array)


def _with_gaps_of_r(array: NDArray[Any]) -> NDArray[Any]:
    """R's missing integer arrives as the lowest value of 32 bits."""
    if array.dtype != np.int32 or array.min(initial=0) > -(2**31):
        return array
    return np.where(array == -(2**31), np.nan, array)


def _column(values: Any) -> Column:
    """From one of pandas's arrays."""
    kind = values.dtype.kind
    if hasattr(values, "categories"):
        return _words(values.codes, values.categories.tolist(), is_factor=True)
    if kind in "fiu":
        is_plain = type(values).__name__ == "NumpyExtensionArray"
        if is_plain:
            numbers = np.asarray(_with_gaps_of_r(np.asarray(values)), float)
        else:
            numbers = values.to_numpy(float, na_value=np.nan)
        if values.dtype.itemsize == 4 and kind == "f" and len(np.unique(numbers[:1000])) <= 100:
            # The levels of a design are what they print as, so that 0.2 meets `x <= 0.2`.
            levels, places = np.unique(numbers, return_inverse=True)
            numbers = levels.astype(np.float32).astype(str).astype(float)[places]
        # Longer IDs than a float can tell apart are words.
        if kind == "f" or not (np.abs(numbers) >= _LARGEST_EXACT).any():
            return np.ascontiguousarray(numbers), [], False
    if kind != "O" or getattr(values.dtype, "storage", "") == "pyarrow":
        codes, distinct = values.factorize()
        return _words(codes, distinct.tolist())
    try:
        codes, distinct = _core.factorize(np.asarray(values).tolist())
    except TypeError:  # Cells that are lists.
        codes, distinct = _core.factorize([str(cell) for cell in values])
    is_missing = sys.modules["pandas"].isna
    return (
        codes[:, 0],
        [x if type(x) is str else "" if is_missing(x) is True else str(x) for x in distinct],
        False,
    )


def _words(codes: NDArray[Any], distinct: list[Any], is_factor: bool = False) -> Column:
    words = [str(word) for word in distinct]
    if all(word.endswith(" 00:00:00") for word in words):  # Dates, as pandas writes them.
        words = [word.removesuffix(" 00:00:00") for word in words]
    return np.where(codes < 0, np.nan, codes), words, is_factor


def _bytes(data: bytes | NDArray[Any]) -> NDArray[np.uint8]:
    if isinstance(data, bytes):
        return np.frombuffer(data, np.uint8)
    return data.reshape(-1, order="A").view(np.uint8)


def _lend_array(label: str, value: Any) -> Lent:
    if np.ma.isMaskedArray(value):
        value = np.ma.filled(value.astype(float), np.nan)
    array = _with_gaps_of_r(np.asarray(value))
    if array.ndim == 0:
        raise TypeError(f"{label} takes a path, an array, a DataFrame or an image, not {value!r}")
    if array.dtype.kind not in "fiub":
        import pandas as pd

        frame = pd.DataFrame(array)
        return LentFrame(
            label, frame if array.dtype.names else frame.rename(columns=lambda k: k + 1)
        )
    if not array.flags.forc:
        array = np.ascontiguousarray(array)
    layout = {"descr": array.dtype.str, "fortran_order": np.isfortran(array), "shape": array.shape}
    header = repr(layout).encode()
    start = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header
    return Lent(label, ".npy", [_bytes(start), _bytes(array)])


def _unchanged_file(image: Any) -> str | None:
    """The file of an image that is as nibabel loaded it. Its sidecars then count too."""
    nibabel = sys.modules["nibabel"]
    file = getattr(image.dataobj, "file_like", None)
    if not isinstance(file, str) or file != image.get_filename():
        return None
    stored = nibabel.load(file)
    is_same = type(stored) is type(image) and stored.header == image.header
    if is_same and isinstance(image, nibabel.Cifti2Image):
        return file
    is_readable = isinstance(image, nibabel.AnalyzeImage)
    return file if is_same and is_readable and np.array_equal(stored.affine, image.affine) else None


def _lend_image(label: str, image: Any) -> Lent | bytes:
    nibabel = sys.modules["nibabel"]
    if file := _unchanged_file(image):
        return os.fsencode(file)
    if isinstance(image, nibabel.Cifti2Image):
        return Lent(label, ".nii", [_bytes(image.to_bytes())])
    voxels = np.asfortranarray(image.dataobj)
    if voxels.dtype.kind == "b" or voxels.dtype == np.float16:
        voxels = voxels.astype(np.float32, order="F")
    kind = nibabel.Nifti2Image if isinstance(image, nibabel.Nifti2Image) else nibabel.Nifti1Image
    header = kind(voxels, image.affine, image.header, dtype=voxels.dtype).header
    header = header.as_byteswapped("=" if voxels.dtype.isnative else voxels.dtype.byteorder)
    header.extensions.clear()
    header.set_slope_inter(1, 0)
    header.set_data_offset(header.single_vox_offset)
    start = header.binaryblock.ljust(header.single_vox_offset, b"\0")
    return Lent(label, ".nii", [_bytes(start), _bytes(voxels)])


def _is_a(value: object, module: str, name: str) -> bool:
    """Imports nothing: an object of a class can only exist once its module is loaded."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_image(value: object) -> bool:
    return _is_a(value, "nibabel.dataobj_images", "DataobjImage")


def _lend(label: str, value: Any) -> Lent | bytes:
    if isinstance(value, str | os.PathLike):
        return os.fsencode(os.path.expanduser(value))
    if _is_a(value, "pandas", "DataFrame"):
        return LentFrame(label, value)
    if isinstance(value, Result):
        return Lent(label, ".json", [_bytes(value.read("model.json"))])
    if is_image(value):
        return _lend_image(label, value)
    if hasattr(value, "to_pandas"):
        return _lend(label, value.to_pandas())
    if _is_a(value, "pandas", "Categorical"):
        value = sys.modules["pandas"].Series(value)
    if _is_a(value, "pandas", "Series"):
        return LentFrame(label, value.to_frame(1 if value.name is None else value.name))
    return _lend_array(label, value)


def _member(label: str, value: object, key: str) -> Lent | bytes:
    lent = _lend(label, value)
    if isinstance(lent, Lent):
        lent.key = key
    elif key:
        raise TypeError(f"{label} is a file, and a dict holds arrays. Pass files in a list.")
    return lent


def _as_meant(keyword: str, value: Any) -> Any:
    """Some shapes mean one thing for subjects' data, and another for a table."""
    if keyword == "timeseries" and getattr(value, "ndim", 0) == 3:
        return list(value)
    if isinstance(value, Mapping) and all(_is_column(each) for each in value.values()):
        import pandas as pd

        if keyword != "connectomes":
            return pd.DataFrame(value)
        return pd.DataFrame(list(value.values()), pd.Index(list(value), name="id"))
    if isinstance(value, list) and value and all(isinstance(row, Mapping) for row in value):
        import pandas as pd

        return pd.DataFrame(value)
    if keyword == "connectomes" and _is_a(value, "pandas", "DataFrame"):
        if value.index.names == [None] and value.index.tolist() != list(range(len(value))):
            return value.rename_axis("id")
    return value


def _is_column(value: Any) -> bool:
    return not isinstance(value, str | os.PathLike) and np.ndim(value) <= 1


def sources(keyword: str, value: Any, is_list: bool) -> list[Lent | bytes]:
    """The value of an option that takes files, as paths and loans."""
    value = _as_meant(keyword, value)
    if isinstance(value, Mapping):
        return [_member(f"{keyword}[{key!r}]", each, str(key)) for key, each in value.items()]
    if (
        not hasattr(type(value), "shape")
        and isinstance(value, Iterable)
        and not isinstance(value, str)
    ):
        value = list(value)
        is_source = [
            isinstance(x, str | os.PathLike) or np.ndim(x) > 0 or is_image(x) for x in value
        ]
        if is_list and all(is_source) and not any(isinstance(x, list | tuple) for x in value):
            return [_member(f"{keyword}[{k}]", each, "") for k, each in enumerate(value)]
    return [_lend(keyword, value)]
