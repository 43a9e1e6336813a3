"""What a graph of training holds fixed of the modules and the optimisers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from ._variables import Place, Variables, is_plain
from ._weights import Weights, memory_of


class Watched:
    """The modules and optimisers that a graph works on, and the variables of the step if there is one."""

    def __init__(
        self, modules: Sequence[Any], optimizers: Sequence[Any], step: Callable[..., Any] | None
    ) -> None:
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
        self._modules, self._optimizers, self._variables = modules, optimizers, Variables(step)
        self._version = 0
        self._watch()
        devices = {parameter.device for parameter in self.state().parameters}
        if [device.type for device in devices] != ["cuda"]:
            places = ", ".join(sorted(map(str, devices))) or "no device: there are none"
            raise ValueError(f"the parameters must be on one GPU, and are on {places}")
        self.device = devices.pop()

    def state(self) -> "State":
        if self._weights.have_moved():
            self._watch()
        elif self._changes():
            self._version += 1
        return State(self._weights, self._optimizers, self._version)

    def note_call(self) -> None:
        """Takes the changes since the last `state` for a call's own.

        A tensor that it leaves in an attribute is a result, which does not outdate a graph. A plain value, such as a
        count of steps, may steer the next call.
        """
        changes = self._changes()
        self._variables.note_assigned(place for place, value in changes.items() if not is_plain(value))
        if any(map(is_plain, changes.values())):
            self._version += 1

    def other_memory(self) -> list[torch.Tensor]:
        """What a graph may read besides the weights, such as a table that a module caches and later replaces."""
        return memory_of(self._variables.values())

    def _changes(self) -> dict[Place, Any]:
        """Leaves out the modes, each of which has graphs of its own."""
        return {place: value for place, value in self._variables.changes().items() if place[1] != "training"}

    def _watch(self) -> None:
        self._weights = Weights(self._modules)
        self._variables.restart()
        self._variables.watch(self._weights.modules)
        self._version += 1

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

    def __init__(self, weights: Weights, optimizers: Sequence[torch.optim.Optimizer], version: int) -> None:
        groups = [group for optimizer in optimizers for group in optimizer.param_groups]
        trained = [parameter for group in groups for parameter in group["params"]]
        self.parameters = weights.parameters
        if trained:
            self.parameters = list({id(each): each for each in weights.parameters + trained}.values())
        self.modes = (
            tuple([module.training for module in weights.modules]),
            tuple([parameter.requires_grad for parameter in self.parameters]),
        )
        kept = [list(optimizer.state.values()) for optimizer in optimizers]
        self.fixed = (version, _fixed([groups, kept]))


def _fixed(value: Any) -> Any:
    """A graph has the address of what is on the GPU, and the value of all else."""
    if isinstance(value, torch.Tensor):
        return (value.data_ptr(), value.dtype) if value.is_cuda else value.tolist()
    if isinstance(value, dict):
        return [_fixed(item) for item in value.values()]
    if isinstance(value, list | tuple):
        return [_fixed(item) for item in value]
    return value
