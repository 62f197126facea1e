from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ._errors import InputError
from ._watch import warn

if TYPE_CHECKING:
    from nibabel import Nifti1Image
    from numpy.typing import NDArray
    from pandas import DataFrame

_Value = TypeVar("_Value")
_LARGEST_PICKLED = 64 << 20  # A larger file of a folder is read from there.


class _OnDemand(Mapping[str, _Value]):
    """Makes each value when it is first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], _Value]]) -> None:
        self._makers = {name: functools.cache(make) for name, make in makers.items()}

    def __getitem__(self, name: str) -> _Value:
        if name not in self._makers:
            raise KeyError(f"{name!r} is not among {list(self)[:30]}")
        return self._makers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"<mapping of {list(self)}>"


def _stamp(file: str) -> tuple[int, ...]:
    status = os.stat(file)
    return status.st_ino, status.st_size, status.st_mtime_ns


class Result:
    """What a command found. In a notebook it shows its report.

    Attributes
    ----------
    text : str
        What the command prints.
    notes : list of str
        What was assumed or left out. Each was also a warning.
    files : list of str
        The names in the command's folder, for `read`.
    folder : str or None
        That folder, if `out` named one.
    """

    __module__ = "numerus"

    def __init__(
        self, command: str, outcome: Mapping[str, Any], warned: list[str], keeps_folder: bool
    ) -> None:
        self.text: str = outcome["text"]
        self.notes: list[str] = warned + [x for x in outcome["notes"] if x not in warned]
        self.files = [os.fsdecode(name) for name in outcome["files"]]
        self.folder = os.path.abspath(os.fsdecode(outcome["folder"])) if self.files else None
        self._command = command
        self._summary: str = outcome["summary"]
        self._draw: Callable[[], str] | None = outcome["figure"]
        self._held: dict[str, bytes] = {}
        self._stamps = {name: _stamp(f"{self.folder}/{name}") for name in self.files}
        if not keeps_folder:
            self._held = {name: self.read(name) for name in self.files}
            self.folder = None

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds, or the command prints as JSON."""
        import json

        return dict(json.loads(self._summary or "{}"))

    @functools.cached_property
    def tables(self) -> Mapping[str, DataFrame]:
        """Each TSV file, and each list of records in the summary, as a DataFrame."""
        from ._files import read_table, records_table

        makers: dict[str, Callable[[], DataFrame]] = {
            key: functools.partial(records_table, value)
            for key, value in self.summary.items()
            if isinstance(value, list) and value and all(isinstance(x, dict) for x in value)
        }
        if not self._summary and "\t" in self.text:
            makers[self._command.split()[-1]] = lambda: read_table(self.text.encode())
        return _OnDemand(makers | self._readers(".tsv", read_table))

    @functools.cached_property
    def images(self) -> Mapping[str, Nifti1Image]:
        """Each NIfTI file, as a nibabel image."""
        from ._files import read_image

        return _OnDemand(self._readers(".nii.gz", read_image))

    @functools.cached_property
    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """Each .npy file."""
        from ._files import read_array

        return _OnDemand(self._readers(".npy", read_array))

    @functools.cached_property
    def figure(self) -> str | None:
        """The SVG of a function of `numerus.stats`, if its result can be drawn."""
        try:
            return self._draw() if self._draw else None
        except InputError:
            return None

    def read(self, name: str) -> bytes:
        """One of `files`, such as "model.json" or "report.html"."""
        if name in self._held:
            return self._held[name]
        if name not in self._stamps:
            raise InputError(f"this result of {self._command} has no {name}.")
        file = f"{self.folder}/{name}"
        if not os.path.exists(file) or _stamp(file) != self._stamps[name]:
            raise InputError(f"{file} has been moved or written again since this result was made.")
        with open(file, "rb") as stream:
            return stream.read()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the command's folder, as `out` does. A file of your own is never replaced."""
        from ._load import _core

        if self.files and "summary.json" not in self.files:
            raise InputError(f"the results of {self._command} are in {self.folder}. Copy that.")
        names = self.files or ["summary.json"]
        files = (
            (os.fsencode(x), self.read(x) if self.files else self._summary.encode()) for x in names
        )
        drawn = [(b"figure.svg", self.figure.encode())] if self.figure else []
        place = os.path.abspath(os.path.expanduser(folder))
        if place == self.folder:
            return
        for note in _core.save(self._command, os.fsencode(place), [*files, *drawn]):
            warn(note)

    def _readers(
        self, ending: str, parse: Callable[[bytes], _Value]
    ) -> dict[str, Callable[[], _Value]]:
        def load(name: str) -> _Value:
            return parse(self.read(name))

        names = (name for name in self.files if name.endswith(ending))
        return {name.removesuffix(ending): functools.partial(load, name) for name in names}

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        from base64 import b64encode
        from html import escape

        if "report.html" in self.files:
            # A frame keeps the report's styles and scripts apart from the notebook's.
            page = self.read("report.html").decode()
            page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
            style = "box-sizing:border-box;width:100%;height:720px;border:1px solid #ddd"
            return f'<iframe title="Report" style="{style}" srcdoc="{escape(page)}"></iframe>'
        style = "font-family:monospace;word-break:normal;white-space:pre-wrap"
        text = f'<pre style="{style}">{escape(self.text)}</pre>'
        if self.figure is None:
            return text
        source = "data:image/svg+xml;base64," + b64encode(self.figure.encode()).decode()
        return f'{text}<img alt="Figure" style="max-width:100%" src="{source}">'

    def __getstate__(self) -> dict[str, Any]:
        small = [name for name, stamp in self._stamps.items() if stamp[1] <= _LARGEST_PICKLED]
        held = self._held or {name: self.read(name) for name in small}
        state = self.__dict__ | {"figure": self.figure, "_draw": None, "_held": held}
        return {key: value for key, value in state.items() if not isinstance(value, _OnDemand)}
