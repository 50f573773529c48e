"""A Python function, or a PyTorch module, as an observer."""

import itertools
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from revcor._errors import InputError, ObserverError

Network = Callable[[Any], object]
"""Takes float32 images from 0 to 1, as [image, channel, y, x]. Gives a choice, a score or class scores for each."""

Classes = int | Sequence[int] | Mapping[str, int]
"""The one output that is the score, or the output of each category."""


def specify(observer: str | Network | None, classes: Classes | None, **settings: object) -> str | None:
    """The observer as the command line writes it."""
    if isinstance(classes, Mapping):
        settings |= {f"class.{category}": index for category, index in classes.items()}
    elif classes is not None:
        settings["class"] = "+".join(map(str, np.ravel(classes)))
    if callable(observer):
        name = getattr(observer, "__name__", type(observer).__name__)
        observer = "function:name=" + re.sub(r"\W", "", name)
    elif not isinstance(observer, str | None):
        raise InputError(
            f"`observer`: this is a {type(observer).__name__}. Give a function, or a name like 'template'."
        )
    given = ",".join(f"{name}={value}" for name, value in settings.items() if value is not None)
    if given and observer is None:
        raise InputError("`observer`: `classes`, `batch` and `answer` are settings of a network. Give one.")
    return f"{observer}{',' if ':' in observer else ':'}{given}" if observer and given else observer


def ask(network: Network, levels: NDArray[np.uint8]) -> tuple[tuple[int, ...], str, bytes | list[str]]:
    """The network's answers, as their shape, NumPy's letter for their kind, and their values."""
    try:
        returned = _call(network, levels)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".rstrip(". :")
        raise ObserverError(f"it raised {cause}. It was given images of the shape {levels.shape}") from error
    try:
        answers = np.asarray(_plain(returned))
    except (TypeError, ValueError, RuntimeError) as error:
        raise ObserverError(f"what it returned is not one array ({error})") from error
    if answers.dtype.kind in "OU" and all(isinstance(name, str) for name in answers.flat):
        return answers.shape, "U", [str(name) for name in answers.flat]
    if answers.dtype.kind not in "biuf":
        raise ObserverError(f"it returned {type(returned).__name__}. Return an array of real numbers or of names")
    return answers.shape, answers.dtype.kind, answers.astype(np.float64).tobytes()


def _call(network: Network, levels: NDArray[np.uint8]) -> object:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(network, torch.nn.Module):
        return network(np.divide(levels, 255, dtype=np.float32))
    module: Any = network
    tensors = itertools.chain(module.parameters(), module.buffers())
    weights = next((tensor for tensor in tensors if tensor.is_floating_point()), torch.zeros(0))
    # In training mode, dropout would add noise, and batch normalisation would learn from the masked images.
    training = [part for part in module.modules() if getattr(part, "training", False)]
    try:
        for part in training:
            part.training = False
        with torch.no_grad():
            return module(torch.from_numpy(levels).to(weights.device).to(weights.dtype) / 255)
    finally:
        for part in training:
            part.training = True


def _plain(returned: object) -> object:
    """A tensor, on any device, as an array. Models from Transformers keep theirs in `logits`."""
    tensor: Any = getattr(returned, "logits", returned)
    if not hasattr(tensor, "detach"):
        return tensor
    tensor = tensor.detach().cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()
