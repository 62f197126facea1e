"""Numerus: from trials and scans to a tested prediction.

Each command of `numerus` is a function of the same name, and each of its options a keyword.
Arrays, DataFrames and nibabel images are taken wherever a path is.
"""

from ._commands import *  # noqa: F403
from ._commands import __version__ as __version__
from ._errors import InputError as InputError
from ._errors import NumerusWarning as NumerusWarning
from ._errors import UsageError as UsageError
from ._result import Result as Result
from .quest import Quest as Quest
