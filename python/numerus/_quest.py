from __future__ import annotations

from typing import Any


class LiveQuest:
    """All of Quest but its keywords, which are generated."""

    def _start(self, keywords: dict[str, Any]) -> None:
        from ._load import _core
        from ._options import for_core, options_of

        options = options_of("quest next")
        self._keywords = {
            key: value
            for key, value in keywords.items()
            if key in options and repr(value) != repr(options[key]["default"])
        }
        self._quest = _core.Quest(for_core("quest next", self._keywords))
        self.trials: list[tuple[float, bool]] = []
        """The intensity and the answer of each trial so far."""
        self._refresh()

    def _refresh(self) -> None:
        import json

        self.estimate: dict[str, Any] = json.loads(self._quest.state())
        """A line of `numerus quest next`: the threshold, its interval, and any flag."""

    @property
    def intensity(self) -> float:
        """The one to show next, on the experiment's scale."""
        return float(self.estimate["intensity"])

    @property
    def threshold(self) -> float | None:
        """The estimate so far, or None while it is flagged."""
        value: float | None = self.estimate["threshold"]
        return value

    def update(self, correct: bool | int, *, intensity: float | None = None) -> None:
        """Adds a trial. Give `intensity` if it had another than the one that was proposed."""
        if correct not in (0, 1):
            raise TypeError(f"correct is True, False, 1 or 0, not {correct!r}")
        shown = self.intensity if intensity is None else float(intensity)
        self._quest.add(bool(correct), shown)
        self.trials.append((shown, bool(correct)))
        self._refresh()

    def __getstate__(self) -> tuple[dict[str, Any], list[tuple[float, bool]]]:
        return self._keywords, self.trials

    def __setstate__(self, state: tuple[dict[str, Any], list[tuple[float, bool]]]) -> None:
        self._start(state[0])
        for intensity, correct in state[1]:
            self.update(correct, intensity=intensity)
