"""What a graph of training holds fixed: the arguments' kind, and the state of the modules and optimisers."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from ._nested import leaves, rebuilt


class Arguments:
    """The arguments of one call. Calls of one `kind` differ only in what their `tensors` hold."""

    def __init__(self, args: Sequence[Any], kwargs: Mapping[str, Any], device: torch.device) -> None:
        self._nested = (tuple(args), dict(kwargs))
        self._leaves = {**leaves(tuple(args), "args"), **leaves(dict(kwargs), "kwargs")}
        self.tensors = [leaf for leaf in self._leaves.values() if isinstance(leaf, torch.Tensor)]
        autocast = torch.is_autocast_enabled("cuda") and torch.get_autocast_dtype("cuda")
        forms = [(path, _form(path, leaf, device)) for path, leaf in self._leaves.items()]
        self.kind = (len(args), *kwargs, *forms, autocast, torch.is_grad_enabled())

    def apply(self, fn: Callable[..., Any], tensors: Sequence[torch.Tensor]) -> Any:
        """Calls `fn` with other tensors in the places of these."""
        others = iter(tensors)
        values = [next(others) if isinstance(leaf, torch.Tensor) else leaf for leaf in self._leaves.values()]
        args, kwargs = rebuilt(self._nested, values)
        return fn(*args, **kwargs)


def _form(path: str, leaf: Any, device: torch.device) -> Hashable:
    if isinstance(leaf, bool | int | float | str):
        return type(leaf).__name__, leaf
    if not isinstance(leaf, torch.Tensor):
        raise TypeError(f"{path} must be a tensor, a number, a string or None, not {type(leaf).__name__}")
    if leaf.device != device:
        raise ValueError(f"{path} is on {leaf.device}; move it to {device}, where the model is")
    if leaf.layout != torch.strided or leaf.is_nested:
        raise ValueError(f"{path} is sparse or nested, and a graph needs a dense tensor")
    return leaf.shape, leaf.stride(), leaf.dtype, leaf.requires_grad


class Watched:
    """The modules and optimisers that a graph works on."""

    def __init__(self, modules: Sequence[Any], optimizers: Sequence[Any]) -> None:
        for module in modules:
            if not isinstance(module, torch.nn.Module):
                raise TypeError(f"the model must be a torch.nn.Module, not {type(module).__name__}")
        for optimizer in optimizers:
            name = type(optimizer).__name__
            if not isinstance(optimizer, torch.optim.Optimizer):
                raise TypeError(f"the optimiser must be a torch.optim.Optimizer, not {name}")
            if not all(group.get("capturable", True) for group in optimizer.param_groups):
                raise ValueError(
                    f"a graph can hold the steps of {name} only if it is made with capturable=True"
                )
        self._root, self._optimizers = torch.nn.ModuleList(modules), optimizers
        devices = {parameter.device for parameter in self.state().parameters}
        if [device.type for device in devices] != ["cuda"]:
            places = ", ".join(sorted(map(str, devices))) or "no device: there are none"
            raise ValueError(f"the parameters must be on one GPU, and are on {places}")
        self.device = devices.pop()

    def state(self) -> "State":
        return State(self._root, self._optimizers)

    @contextmanager
    def noting_settings(self) -> Iterator[list["Settings"]]:
        """Gives the optimisers groups that notice a schedule, even one that leaves the rate as it is for now."""
        places = [
            (each.param_groups, index) for each in self._optimizers for index in range(len(each.param_groups))
        ]
        originals = [groups[index] for groups, index in places]
        noting = [Settings(group) for group in originals]
        for (groups, index), group in zip(places, noting, strict=True):
            groups[index] = group
        try:
            yield noting
        finally:
            for (groups, index), original, group in zip(places, originals, noting, strict=True):
                original.update(group.written)
                groups[index] = original


class Settings(dict[str, Any]):
    """A copy of an optimiser's group of parameters."""

    def __init__(self, group: Mapping[str, Any]) -> None:
        super().__init__(group)
        self.written: dict[str, Any] = {}
        self._versions = [
            (value, value._version) for value in group.values() if isinstance(value, torch.Tensor)
        ]

    def __setitem__(self, key: str, value: Any) -> None:
        self.written[key] = value
        super().__setitem__(key, value)

    def is_untouched(self) -> bool:
        return not self.written and all(tensor._version == version for tensor, version in self._versions)


class State:
    """A look at them. A graph is valid for as long as `fixed` stays equal, and only in the same `modes`."""

    def __init__(self, root: torch.nn.Module, optimizers: Sequence[torch.optim.Optimizer]) -> None:
        # This runs in every call, and PyTorch's three walks would build a name for each tensor.
        modules = [root]
        for module in modules:
            modules.extend(child for child in module._modules.values() if child is not None)
        owned = [each for module in modules for each in module._parameters.values() if each is not None]
        buffers = [each for module in modules for each in module._buffers.values() if each is not None]
        groups = [group for optimizer in optimizers for group in optimizer.param_groups]
        trained = [parameter for group in groups for parameter in group["params"]]
        self.parameters: list[torch.Tensor] = list({id(each): each for each in owned + trained}.values())
        self.modes = (
            tuple(module.training for module in modules),
            tuple(parameter.requires_grad for parameter in self.parameters),
        )
        kept = [list(optimizer.state.values()) for optimizer in optimizers]
        self.fixed = [(each.data_ptr(), each.dtype) for each in owned + buffers], _fixed([groups, kept])


def _fixed(value: Any) -> Any:
    """A graph has the address of what is on the GPU, and the value of all else."""
    if isinstance(value, torch.Tensor):
        return (value.data_ptr(), value.dtype) if value.is_cuda else value.tolist()
    if isinstance(value, dict):
        return [_fixed(item) for item in value.values()]
    if isinstance(value, list | tuple):
        return [_fixed(item) for item in value]
    return value
