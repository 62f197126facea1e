"""Shows what a running command has to say."""

import os
import sys
import time
import warnings

from ._errors import NumerusWarning

_QUIET_SECONDS = 0.5


def warn(text: str) -> None:
    """Warns at the caller's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, NumerusWarning, stacklevel=level)


class Watch:
    """Draws a line of progress in a terminal or a notebook, and erases it at the end."""

    def __init__(self) -> None:
        self.warned: list[str] = []
        self._began = self._task_began = time.monotonic()
        self._task = self._line = ""

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def __call__(self, task: str, share: float, notes: list[str], announced: list[str]) -> None:
        if notes or announced:
            self._draw("")
        for text in announced:
            print(text, end="", flush=True)
        for note in notes:
            self.warned.append(note)
            warn(note)
        now = time.monotonic()
        if task != self._task:
            self._task, self._task_began = task, now
        is_seen = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if task and share > 0 and is_seen and now - self._began > _QUIET_SECONDS:
            left = (now - self._task_began) * (1 - share) / share
            self._draw(f"{task}  {share:4.0%}  {left // 60:.0f}:{left % 60 // 1:02.0f} left")

    def _draw(self, line: str) -> None:
        if line != self._line:
            sys.stderr.write(f"\r{line:<{len(self._line)}}" + ("" if line else "\r"))
            sys.stderr.flush()
            self._line = line
