"""One graph of a PyTorch callable, with the memory that it works in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from .. import _native
from ._capture import record
from ._inputs import Inputs
from ._lane import Lane
from ._lifetime import building, release, retire
from ._memory import Memory
from ._nested import mapped
from ._rehearsal import batched, filled, rehearse
from ._variables import Variables
from ._weights import memory_of, watch_modules


class Arena:
    """Memory that graphs of one lane work in. It is freed once the last of them is gone and has landed."""

    def __init__(self, lane: Lane) -> None:
        self._landed, self._memory = lane.landed, Memory(lane.device)
        self.bytes = 0

    @contextmanager
    def allocating(self) -> Iterator[None]:
        try:
            with self._memory.allocating():
                yield
        finally:
            self.bytes = self._memory.bytes()

    def __del__(self) -> None:
        landed, memory = self._landed, self._memory

        def free() -> None:
            landed.synchronize()
            memory.free()

        retire(free, [])
        release()


class Entry:
    """The graph, and the inputs and outputs whose addresses it holds.

    Another graph may write all over a shared `scratch`, so the inputs, whose padding must last, are never there.
    `read` is other memory that it may read, such as a table that a module caches and another capture replaces.
    """

    graph: _native.Recording

    def __init__(self, lane: Lane, scratch: Arena | None, read: list[torch.Tensor]) -> None:
        self._lane, self._read = lane, read
        self.own = Arena(lane)
        self._scratch = scratch or self.own
        self._inputs: list[torch.Tensor] = []
        self._output: Any = None

    def capture(self, fn: Callable[..., Any], inputs: Inputs, bucket: int) -> None:
        name = getattr(fn, "__name__", type(fn).__name__)
        with self.own.allocating():
            self._inputs = filled(inputs, bucket)
        with self._scratch.allocating():
            try:
                with record(self._lane.stream, name) as graphs:
                    output = inputs.apply(fn, self._inputs)
            except torch.OutOfMemoryError:
                raise
            except RuntimeError as error:
                cause = str(error).partition("\n")[0]
                raise RuntimeError(
                    f"{name} runs eagerly but cannot be captured. A graph cannot wait for the GPU, as .item(), "
                    f".cpu(), a mask as an index and a copy from the CPU do, nor draw random numbers: {cause}"
                ) from error
        batched(output, bucket, inputs.device)
        self._output, self.graph = mapped(torch.Tensor.detach, output), graphs[0]

    def replay(self, tensors: Sequence[torch.Tensor], stream: int) -> Any:
        """The padding is the rows that earlier calls have left, which are valid inputs and cost nothing."""
        size = tensors[0].shape[0]
        for own, tensor in zip(self._inputs, tensors, strict=True):
            own[:size].copy_(tensor)
        self.graph.launch(stream)
        return mapped(lambda output: output[:size].clone(), self._output)

    def __del__(self) -> None:
        # An arena can give back only what no tensor holds.
        del self._inputs, self._output, self._read


def build(
    fn: Callable[..., Any],
    inputs: Inputs,
    bucket: int,
    lane: Lane,
    scratch: Arena | None,
    variables: Variables,
) -> tuple[Entry, list[torch.nn.Module]]:
    """Returns the entry, and the modules whose weights its graph reads, which `variables` then watches."""
    with building(), lane.aside():
        try:
            modules = watch_modules(fn, lambda: inputs.apply(fn, filled(inputs, 2)), variables)
            rehearse(fn, inputs, bucket)
            variables.note_assigned(variables.changes())
            # The rehearsal's memory would stay cached for this stream alone.
            torch.cuda.empty_cache()
            entry = Entry(lane, scratch, memory_of(variables.values()))
            entry.capture(fn, inputs, bucket)
        finally:
            variables.note_assigned(variables.changes())
            lane.stream.synchronize()
    return entry, modules
