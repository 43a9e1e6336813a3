"""Notices when a module's tensors are no longer where a graph looks for them."""

import threading
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import torch

from .. import _native
from ._variables import Variables


class Weights:
    """The parameters and buffers that some modules have now, with those of their submodules."""

    def __init__(self, modules: Iterable[torch.nn.Module]) -> None:
        root = torch.nn.ModuleList(modules)
        self.modules: list[torch.nn.Module] = list(root.modules())
        self.parameters: list[torch.Tensor] = list(root.parameters())
        self.tensors: list[torch.Tensor] = [*self.parameters, *root.buffers()]
        self._dense = [each for each in self.tensors if _has_address(each)]
        self._others = [each for each in self.tensors if not _has_address(each)]
        self._memory = memory_of(self._dense)
        self._addresses = self._addresses_now()
        # Every call checks them, and a walk with PyTorch's iterators takes as long as a replay. TorchScript has no
        # dicts here, and its modules cannot be replaced.
        registers = [(each._modules, each._parameters, each._buffers) for each in self.modules]
        self._registers = [each for each in chain.from_iterable(registers) if isinstance(each, dict)]
        # These members are all held, so no later one can have the identity of any.
        self._identities = _native.identities(self._registers)

    def have_moved(self) -> bool:
        """Whether a module or a tensor was added, removed or replaced, or a tensor has other memory."""
        return (
            _native.identities(self._registers) != self._identities
            or self._addresses_now() != self._addresses
            or any(map(_has_address, self._others))
        )

    def _addresses_now(self) -> list[int]:
        return list(map(torch.Tensor.data_ptr, self._dense))


def memory_of(values: Iterable[Any]) -> list[torch.Tensor]:
    """Holds the memory of the tensors among these, which a graph may still read after they have left it or are gone."""
    return [each.detach() for each in values if isinstance(each, torch.Tensor) and _has_address(each)]


def _has_address(tensor: torch.Tensor) -> bool:
    """A sparse tensor has none, nor has a lazy parameter before its first use."""
    try:
        tensor.data_ptr()
    except (RuntimeError, ValueError):
        return False
    return True


def watch_modules(
    fn: Callable[..., Any], call: Callable[[], Any], variables: Variables
) -> list[torch.nn.Module]:
    """Has `variables` watch the modules that `fn` uses, each before it runs, and returns them.

    That is the module that `fn` is or is a method of. For any other callable, it is those that it names or that run in `call`.
    """
    owner = getattr(fn, "__self__", fn)
    if isinstance(owner, torch.nn.Module):
        variables.watch(owner.modules())
        return [owner]
    thread = threading.get_ident()
    found = [value for value in variables.of_function() if isinstance(value, torch.nn.Module)]
    for module in found:
        variables.watch(module.modules())

    def note(module: torch.nn.Module, args: Any) -> None:
        if not torch.compiler.is_compiling() and threading.get_ident() == thread:
            found.append(module)
            variables.watch(module.modules())

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        call()
    return found
