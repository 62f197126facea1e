"""Gives a generated function its body. Nothing heavy is imported until one is called."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias

from ._result import Result

if TYPE_CHECKING:
    from collections.abc import Iterable

    from nibabel.filebasedimages import FileBasedImage
    from numpy.typing import ArrayLike

Data: TypeAlias = "str | os.PathLike[str] | ArrayLike | FileBasedImage | Result | Iterable[Any]"

_Keywords = ParamSpec("_Keywords")


def command(name: str) -> Callable[[Callable[_Keywords, Result]], Callable[_Keywords, Result]]:
    """The core gets only the keywords that the caller wrote, since some count as they are named."""

    def define(declared: Callable[_Keywords, Result]) -> Callable[_Keywords, Result]:
        positional = declared.__code__.co_varnames[: declared.__code__.co_argcount]

        @functools.wraps(declared)
        def function(*values: _Keywords.args, **keywords: _Keywords.kwargs) -> Result:
            everything = {**dict(zip(positional, values)), **keywords}
            everything.pop("self", None)
            given = _runner().for_core(name, everything)
            declared(*values, **keywords)  # Python's own check of the signature.
            result: Result = _runner().run(name, everything, given)
            return result

        return function

    return define


@functools.cache
def _runner() -> Any:
    from . import _run

    return _run
