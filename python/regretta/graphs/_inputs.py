"""Checks the arguments of a call, and says which graph they need."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch


class Inputs:
    """The arguments of one call: `tensors` of `size` rows on one `device`. Calls of one `kind` share graphs."""

    def __init__(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        self._positional, self._keywords = len(args), list(kwargs)
        self.tensors = [*args, *kwargs.values()]
        if not self.tensors:
            raise TypeError("a graphed callable needs at least one tensor")
        for index, tensor in enumerate(self.tensors):
            self._check(index, tensor)
        self.size: int = self.tensors[0].shape[0]
        self.device = self.tensors[0].device
        autocast = torch.is_autocast_enabled("cuda") and torch.get_autocast_dtype("cuda")
        shapes = [(tensor.shape[1:], tensor.dtype) for tensor in self.tensors]
        self.kind = f"{shapes} {self._keywords} {autocast}"

    def name(self, index: int) -> str:
        keyword = index - self._positional
        return f"argument {index if keyword < 0 else repr(self._keywords[keyword])}"

    def apply(self, fn: Callable[..., Any], tensors: Sequence[torch.Tensor]) -> Any:
        """Calls `fn` with other tensors in the places of these."""
        keywords = dict(zip(self._keywords, tensors[self._positional :], strict=True))
        with torch.no_grad():
            return fn(*tensors[: self._positional], **keywords)

    def _check(self, index: int, tensor: Any) -> None:
        first = self.tensors[0]
        if not isinstance(tensor, torch.Tensor):
            raise TypeError(
                f"{self.name(index)} must be a tensor, not {type(tensor).__name__}; bind other values with "
                "functools.partial"
            )
        if not tensor.is_cuda:
            problem = f"is on {tensor.device}; move it to the GPU"
        elif tensor.layout != torch.strided or tensor.is_nested:
            problem = "is sparse or nested, and a graph needs a dense tensor"
        elif tensor.ndim == 0:
            problem = "has no batch dimension"
        elif tensor.requires_grad and torch.is_grad_enabled():
            problem = "requires a gradient, which a replay does not give; detach it, or use torch.no_grad()"
        elif index and tensor.device != first.device:
            problem = f"is on {tensor.device}, and {self.name(0)} on {first.device}"
        elif index and tensor.shape[0] != first.shape[0]:
            problem = f"has a batch of {tensor.shape[0]}, and {self.name(0)} one of {first.shape[0]}"
        else:
            return
        raise ValueError(f"{self.name(index)} {problem}")
