"""Lends a network to the core, as a function from images to each layer's responses."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._data import Lent
from ._errors import InputError


class LentNetwork(Lent):
    def __init__(self, label: str, function: Callable[[NDArray[np.float32]], Any]) -> None:
        if not callable(function):
            raise TypeError(f"{label} takes a function. Give saved responses as activations.")
        if hasattr(function, "named_modules"):
            raise TypeError(f"For a PyTorch module, give {label}=torch_responses(module, layers).")
        super().__init__(label)
        self._function = function

    def respond(self, images: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        given = self._function(images)
        layers = given if isinstance(given, Mapping) else {"output": given}
        if not layers:
            raise InputError(f"{self.label} gave no layers.")
        return {str(name): self._flat(name, each, len(images)) for name, each in layers.items()}

    def _flat(self, name: object, responses: Any, images: int) -> NDArray[np.float32]:
        if hasattr(responses, "detach"):  # PyTorch's, on any device and of any precision.
            responses = responses.detach().float().cpu()
        if not hasattr(responses, "shape"):
            raise InputError(
                f"{self.label} gave a {type(responses).__name__} for '{name}'."
                " Return an array, or a dict with an array for each layer."
            )
        array = np.ascontiguousarray(responses, np.float32)
        if len(array) != images or not array.size:
            raise InputError(
                f"{self.label} gave the shape {tuple(responses.shape)} for '{name}'."
                f" It needs the {images} images along its first axis, and at least one unit."
            )
        return array.reshape(-1)
