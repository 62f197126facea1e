"""Python has what the shell has, and speaks of it in Python's terms."""

import functools
import inspect
import pickle
import re
import subprocess
import sys

import pandas as pd
import pytest
from conftest import shell

import numerus

STUDIES = {
    "enumeration": ["stimuli"],
    "number-line": ["stimuli"],
    "number-units": ["stimuli", "analyze"],
}


def walk(*words):
    """Each command that needs no LibTorch, with its help."""
    try:
        text = shell(*words, "--help")
    except subprocess.CalledProcessError:
        assert words[0] in STUDIES  # Its program was not built.
        return
    if not re.search(r"^Usage:.* COMMAND ", text, re.M):
        yield words, text
    listed = re.search(r"^Commands:\n(.*?)\n\n", text, re.M | re.S)
    for name in re.findall(r"^  (\S+)", listed[1], re.M) if listed else []:
        if len(words) != 1 or name in STUDIES.get(words[0], [name]):
            yield from walk(*words, name)


def options_in(text):
    """The default that the help shows for each keyword, or None."""
    body = re.sub(r"Commands:\n.*?\n\n", "", text.split("\nExamples:")[0], flags=re.S)
    for name, rest in re.findall(r"^  (--[\w-]+|[A-Z_]+)(.*(?:\n   .*)*)", body, re.M):
        shown = re.search(r"\(default: (.*)\)$", " ".join(rest.split()))
        yield name.removeprefix("--").replace("-", "_").lower(), shown and shown[1]


def test_every_command_and_option_is_there_with_its_default():
    commands = list(walk())
    assert len(commands) >= 30
    for words, text in commands:
        function = functools.reduce(getattr, [x.replace("-", "_") for x in words], numerus)
        parameters = inspect.signature(function).parameters
        shown = dict(options_in(text))
        if function is numerus.Quest:
            del shown["json"]  # The object has no output to format.
        if function is numerus.number_units.analyze:
            # A shell cannot pass a function, and in Python no result needs a folder.
            shown |= {"responses": None, "numbers": "1,2,4,...,30", "images": "50", "side": "224",
                      "batch": "16", "noisy": None, "out": None}
        assert sorted(parameters) == sorted(shown), words
        for name, expected in shown.items():
            default, place = parameters[name].default, (words, name)
            if default is inspect.Parameter.empty or default is False or name == "level":
                assert expected is None, place
            elif default is None or (default == 0 and expected != "0"):
                described = f"Default: {expected}." in " ".join(function.__doc__.split())
                assert expected is None or described, place
            else:
                values = default if isinstance(default, tuple) else [default]
                assert ",".join(str(x).removesuffix(".0") for x in values) == expected, place


TABLE = pd.DataFrame({"y": [1.0, 2, 4, 3, 7, 5], "g": list("ababab")})


@pytest.mark.parametrize(
    "keywords, kind, words",
    [
        (dict(colum="y"), TypeError, "no keyword colum. Did you mean column?"),
        (dict(column="z"), numerus.InputError, "<table>: there is no column 'z'"),
        (dict(column="g"), numerus.InputError, "row 1, column 'g'"),
        (
            dict(column="y", confidence=95),
            numerus.UsageError,
            "confidence must be above 0 and below 1",
        ),
        (dict(column="y", paired="no"), TypeError, "paired is True or False"),
        (dict(column=TABLE.y), numerus.UsageError, "column takes the names of columns"),
        (dict(column="y", plot="y.png"), numerus.UsageError, "plot writes SVG"),
    ],
)
def test_errors_name_keywords(keywords, kind, words):
    with pytest.raises(kind, match=re.escape(words)) as raised:
        numerus.stats.t_test(TABLE, **keywords)
    assert "--" not in str(raised.value)
    assert type(pickle.loads(pickle.dumps(raised.value))) is kind


def test_advice_is_spelled_as_python(cohort):
    with pytest.raises(numerus.InputError, match="fisher='yes'"):
        numerus.cpm(connectomes=2 * cohort[1], behavior=cohort[2], target="score", fisher=True)
    with pytest.raises(numerus.UsageError, match="shard and slurm need files"):
        numerus.cpm(connectomes=cohort[1], behavior=cohort[2], out="parts", shard="1/2")
    with pytest.raises(TypeError, match="needs scale"):
        numerus.quest.fit(TABLE, intensity="y", correct="g", scale=None)


def test_notes_are_warnings_at_the_callers_line():
    with pytest.warns(numerus.NumerusWarning, match="was read as") as caught:
        result = numerus.stats.describe(TABLE.assign(g=["Male", "male", "Female"] * 2), by="g")
    assert [str(each.message) for each in caught] == result.notes
    assert caught[0].filename == __file__


def test_the_import_loads_nothing_heavy():
    code = "import numerus, sys; print(*{'numpy', 'pandas', 'numerus._core'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).split() == []
