"""Runs a command, and makes its result."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping
from typing import Any

from ._load import _core
from ._options import for_core as for_core
from ._options import function_name, options_of, required_of
from ._result import Result
from ._watch import Watch, warn

_PROGRAMS = os.fsencode(os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin"))


def _brief(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, list | tuple) and all(
        isinstance(x, str | float | os.PathLike) for x in value
    ):
        return f"[{', '.join(map(_brief, value))}]"
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    sizes = " x ".join(map(str, getattr(value, "shape", ())))
    return f"<{type(value).__name__} {sizes}".rstrip() + ">"


def run(name: str, keywords: Mapping[str, Any], given: dict[str, Any]) -> Result:
    for option in required_of(name):
        if option["key"] not in given:
            if not (option["choices"] and option["is_positional"]):
                raise TypeError(f"{function_name(name)}() needs {option['keyword']}")
            given[option["key"]] = [option["default"].encode()]
    call = ""
    if "out" in options_of(name):  # Only a folder records it.
        call = (
            f"{function_name(name)}({', '.join(f'{k}={_brief(v)}' for k, v in keywords.items())})"
        )
    with Watch() as watch, _Scratch() as scratch:
        outcome = _core.run(name.split(), given, call, _PROGRAMS, scratch.make, watch)
        result = Result(f"numerus {name}", outcome, watch.warned, keeps_folder=not scratch.folder)
    for note in result.notes[len(watch.warned) :]:
        warn(note)
    return result


class _Scratch:
    """A private folder for results that the caller gave no place. They are read from it at once."""

    folder = ""

    def make(self) -> bytes:
        self.folder = tempfile.mkdtemp(prefix="numerus-")
        return os.fsencode(self.folder)

    def __enter__(self) -> _Scratch:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # An error may point to a page in it.
        if self.folder and self.folder not in str(error):
            shutil.rmtree(self.folder, ignore_errors=True)
