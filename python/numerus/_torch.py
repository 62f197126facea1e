"""Records the layers of a PyTorch module. PyTorch is imported only when this is called."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from ._errors import InputError, UsageError


def _leaves(output: Any) -> Iterator[Any]:
    if isinstance(output, Mapping | tuple | list):
        for item in output.values() if isinstance(output, Mapping) else output:
            yield from _leaves(item)
    else:
        yield output


def torch_responses(
    module: Any,
    layers: str | Sequence[str],
    *,
    mean: float | Sequence[float] = (0.485, 0.456, 0.406),
    std: float | Sequence[float] = (0.229, 0.224, 0.225),
    channels: int = 3,
) -> Callable[[Any], dict[str, Any]]:
    """A function for `analyze(responses=...)`, which records layers of a PyTorch module.

    The module runs on its own device, without gradients and in evaluation mode.

    Parameters
    ----------
    module : torch.nn.Module
        It takes a batch of images x channels x side x side.
    layers : str | Sequence[str]
        Names from `module.named_modules()`. Of a tuple or dict, the first tensor is recorded.
    mean, std : float | Sequence[float]
        A pixel from 0 to 1 becomes (pixel - mean) / std. The defaults are ImageNet's.
    channels : int
        How many copies of the gray image the module takes.
    """
    torch: Any = importlib.import_module("torch")
    names = [layers] if isinstance(layers, str) else list(dict.fromkeys(map(str, layers)))
    parts = dict(module.named_modules(remove_duplicate=False))
    for name in names:
        if name not in parts:
            known = ", ".join(sorted(filter(None, parts), key=lambda x: x.count("."))[:20])
            raise UsageError(f"The module has no layer '{name}'. Among its layers are: {known}.")
    center, scale = (torch.tensor(x, dtype=torch.float32).view(-1, 1, 1) for x in (mean, std))
    if not {len(center), len(scale)} <= {1, channels}:
        raise UsageError("Give mean and std, each as one number or as one for each channel.")

    def record(recorded: dict[str, Any], name: str, _: Any, __: Any, output: Any) -> None:
        if name in recorded:
            raise InputError(f"The layer '{name}' runs twice. Name the block around it.")
        output = next(filter(torch.is_tensor, _leaves(output)), None)
        if output is None:
            raise InputError(f"The layer '{name}' gives no tensor, nor a tuple or dict of them.")
        # A later step may work in place, as many a ReLU does.
        recorded[name] = output.to(torch.float32, memory_format=torch.contiguous_format, copy=True)

    def responses(images: Any) -> dict[str, Any]:
        recorded: dict[str, Any] = {}
        pixels = (torch.as_tensor(images)[:, None].expand(-1, channels, -1, -1) - center) / scale
        weights = (x for x in module.parameters() if x.is_floating_point())
        with ExitStack() as undo, torch.no_grad():
            for part in parts.values():
                undo.callback(setattr, part, "training", part.training)
            module.eval()
            for name in names:
                hook = functools.partial(record, recorded, name)
                undo.callback(parts[name].register_forward_hook(hook).remove)
            module(pixels.to(next(weights, pixels)))
        if missing := [name for name in names if name not in recorded]:
            raise InputError(f"The layer '{missing[0]}' is never called when the module runs.")
        return {name: recorded[name] for name in names}

    return responses
