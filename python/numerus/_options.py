"""Turns keywords into what the core's options take. The core checks their values."""

from __future__ import annotations

import functools
import json
import numbers
import os
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._data import Lent, sources
from ._errors import UsageError
from ._load import _core
from ._network import LentNetwork

Option = dict[str, Any]  # As python/src/commands.cpp describes it.


@functools.cache
def _declarations() -> Any:
    return json.loads(_core.declarations())


@functools.cache
def options_of(command: str) -> dict[str, Option]:
    """By keyword, for a command such as "stats anova"."""
    declared = _declarations()
    for word in command.split():
        declared = declared["commands"][word]
    return {option["keyword"]: option for option in declared["options"]}


@functools.cache
def required_of(command: str) -> list[Option]:
    return [option for option in options_of(command).values() if option["required"]]


def _text(keyword: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, numbers.Real):
        return repr(float(value)).removesuffix(".0")
    raise TypeError(f"{keyword} takes text or numbers, not {reprlib.repr(value)}")


def _texts(keyword: str, option: Option, value: Any) -> list[str]:
    if option["type"] == "flag":
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"{keyword} is True or False, not {reprlib.repr(value)}")
        return ["true"] if value else []
    if isinstance(value, str):
        return value.split(",") if option["splits_at_commas"] else [value]
    if isinstance(value, Mapping):
        joined = option | {"is_list": False, "splits_at_commas": False}
        return [f"{key}={_texts(keyword, joined, each)[0]}" for key, each in value.items()]
    if not isinstance(value, Iterable):
        return [_text(keyword, value)]
    is_data = hasattr(value, "iloc") or (
        isinstance(value, np.ndarray) and value.dtype.kind in "fiub"
    )
    if getattr(value, "ndim", 1) > 1:
        raise UsageError(f"{keyword} takes one list of values, and not a table of them.")
    if option["value_name"] == "CONDITION" and is_data:
        raise UsageError(f"{keyword} takes text, such as 'age >= 18'. Or filter the table itself.")
    if option["value_name"] == "COLUMN" and is_data:
        raise UsageError(f"{keyword} takes the names of columns. Put the values in the table.")
    texts = [_text(keyword, each) for each in value]
    return texts if option["is_list"] else [",".join(texts)]


def for_core(command: str, keywords: Mapping[str, Any]) -> dict[str, list[bytes | Lent]]:
    """None leaves an option as it is."""
    options = options_of(command)
    given: dict[str, list[bytes | Lent]] = {}
    for keyword, value in keywords.items():
        if keyword not in options:
            nearest = _core.nearest_name(keyword, list(options))
            hint = f" Did you mean {nearest}?" if nearest else ""
            raise TypeError(f"{function_name(command)}() has no keyword {keyword}.{hint}")
        option = options[keyword]
        if value is None:
            continue
        if option["value_name"] == "FUNCTION":
            items: list[bytes | Lent] = [LentNetwork(keyword, value)]
        elif option["type"] == "path":
            items = sources(keyword, value, option["is_list"])
            if not items:
                raise UsageError(f"{keyword} is empty.")
        else:
            items = [os.fsencode(text) for text in _texts(keyword, option, value)]
        if items:
            given[option["key"]] = items
    return given


def function_name(command: str) -> str:
    return "numerus." + command.replace(" ", ".").replace("-", "_")
