"""generate.py PACKAGE: writes the package's functions from the core's declaration of options."""

import json
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

Declared = dict[str, Any]  # A command or an option, as src/commands.cpp describes it.

HEADER = '''"""{summary}

Written by generate.py, from the declaration of the options.
"""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from ._call import Data, command
from ._result import Result
'''

# Which of cpm's options each estimator takes.
STACK_KEYS = ["edge_order", "fisher", "threads"]
CPM_KEYS = ["select", "threshold", "standardize_edges", "ridge_penalty", "seed", *STACK_KEYS]
WHOLE_KEYS = ["whole_edges", *STACK_KEYS]
MODEL_HELP = "Which of CPM's models predicts: positive, negative, combined, joint or ridge"
CPM_ATTRIBUTES = """
Attributes
----------
edges_ : array of edges x 2
    The nodes of each chosen edge, counted from 0.
weights_, intercept_ : array, float
    A prediction is the intercept plus the weighted sum of those edges.
"""


def annotation(option: Declared) -> str:
    kind = {"flag": "bool", "integer": "int", "real": "float", "text": "str", "path": "Data"}
    item = "Callable[[Any], Any]" if option["value_name"] == "FUNCTION" else kind[option["type"]]
    if option["choices"]:
        item = f"Literal[{', '.join(map(repr, option['choices']))}]"
        if "yes" in option["choices"] or option["key"] == "standardize":
            item += " | bool"
    elif item == "str" and re.search(
        r"[|,]|^(N|NAME|MAP|CODE|VALUE|LIST|LABEL|LEVEL)$|MM", option["value_name"]
    ):
        item = "str | float"
    forms = [item]
    if option["type"] != "path" and (
        option["is_list"] or re.search(",|LIST", option["value_name"])
    ):
        forms.append(f"Sequence[{item}]")
    if "=" in option["value_name"]:
        forms.append("Mapping[str, str | float | Sequence[str | float]]")
    if not is_required(option) and default(option) is None:
        forms.append("None")
    return " | ".join(forms)


def default(option: Declared) -> Any:
    value = option["default"]
    if not isinstance(value, list):
        return value
    return tuple(value) if len(value) > 1 else next(iter(value), None)


def is_required(option: Declared) -> bool:
    """A positional choice, which is the level of a BIDS app, keeps its first as a default."""
    return bool(option["required"] and not (option["choices"] and option["is_positional"]))


def signature(options: list[Declared], first: list[str]) -> str:
    def parameter(option: Declared) -> str:
        value = "" if is_required(option) else f" = {default(option)!r}"
        return f"{option['keyword']}: {annotation(option)}{value}"

    positional = [parameter(x) for x in options if x["is_positional"]]
    named = [parameter(x) for x in options if not x["is_positional"]]
    lines = [*first, *positional, *(["*", *named] if named else [])]
    return "".join(f"\n    {line}," for line in lines) + "\n"


def docstring(summary: str, options: list[Declared], more: str = "") -> str:
    lines = [summary + "." if summary else "", "", "Parameters", "----------"]
    for option in sorted(options, key=lambda x: not x["is_positional"]):
        text = option["help"] + "."
        if (
            option["default_text"]
            and default(option) in (None, 0)
            and option["default_text"] != "0"
        ):
            text += f" Default: {option['default_text']}."
        lines.append(f"{option['keyword']} : {annotation(option)}")
        lines += textwrap.wrap(text, 92, initial_indent="    ", subsequent_indent="    ")
    return indented('"""' + "\n".join(lines).replace("\\", "\\\\") + f'\n{more}"""')


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def function(
    path: list[str], command: Declared, name: str = "", first: tuple[str, ...] = ()
) -> str:
    options = command["options"]
    name = name or path[-1].replace("-", "_")
    return (
        f'@command("{" ".join(path)}")\ndef {name}({signature(options, list(first))}) -> Result:\n'
        f"{docstring(command['summary'], options)}\n"
    )


def parameters(name: str, options: list[Declared], summary: str = "", more: str = "") -> str:
    """A base class whose constructor only stores its keywords, as scikit-learn asks."""
    body = "".join(f"    self.{x['keyword']} = {x['keyword']}\n" for x in options)
    start = f"def __init__({signature(options, ['self'])}) -> None:\n{body}"
    return f"class {name}:\n{docstring(summary, options, more)}\n\n{indented(start)}"


def quest_class(command: Declared) -> str:
    options = [x for x in command["options"] if x["key"] != "json"]
    start = f"def __init__({signature(options, ['self'])}) -> None:\n    self._start(locals())\n"
    summary = "QUEST in a live experiment: show `intensity`, and `update` with the answer"
    return (
        "from ._quest import LiveQuest\n\n\n"
        f"class Quest(LiveQuest):\n{docstring(summary, options)}\n\n{indented(start)}"
        "\n\nnext = Quest\n"
    )


def callable_group(name: str, command: Declared) -> str:
    """A command that also has commands, such as cpm and cpm.apply."""
    members = [function([name], command, "__call__", ("self",))]
    for child, declared in command["commands"].items():
        members.append("@staticmethod\n" + function([name, child], declared))
    return (
        f"class _{name.title()}:\n{docstring(command['summary'], command['options'])}\n\n"
        f"{indented(chr(10).join(members))}\n\n{name} = _{name.title()}()\n"
    )


def estimator_classes(cpm: Declared, masker: Declared) -> list[str]:
    by_key = {x["key"]: x for x in cpm["options"]}
    model = by_key["models"] | {"keyword": "model", "is_list": False, "default_text": "combined"}
    model |= {"choices": [], "value_name": "COLUMN", "help": MODEL_HELP}
    labels, *others = (x for x in masker["options"] if x["heading"] != "Each run")
    return [
        parameters("CpmParameters", [model, *(by_key[x] for x in CPM_KEYS)], more=CPM_ATTRIBUTES),
        parameters("WholeParameters", [by_key[x] for x in WHOLE_KEYS]),
        parameters("MaskerParameters", [labels | {"is_positional": True}, *others]),
    ]


def write_package(package: Path) -> None:
    sys.path.insert(0, str(package))
    core = __import__("_core")
    commands = json.loads(core.declarations())["commands"]

    def write(module: str, summary: str, parts: list[str]) -> None:
        text = "\n\n".join([HEADER.format(summary=summary + "."), *parts])
        (package / f"{module}.py").write_text(text)

    masker = commands.pop("masker")
    write("_parameters", "The estimators' keywords", estimator_classes(commands["cpm"], masker))
    top = [f"__version__ = {core.version()!r}\n"]
    for name, group in commands.items():
        module = name.replace("-", "_")
        if group["runs"]:
            top.append(callable_group(name, group))
            continue
        top.append(f"from . import {module}\n")
        members = [
            quest_class(x) if [name, child] == ["quest", "next"] else function([name, child], x)
            for child, x in group["commands"].items()
        ]
        if name == "number-units":
            members.append("from ._torch import torch_responses as torch_responses\n")
        write(module, group["summary"], members)
    names = [name.replace("-", "_") for name in commands]
    write("_commands", "The commands", [*top, f"__all__ = {names!r}\n"])


if __name__ == "__main__":
    write_package(Path(sys.argv[1]))
