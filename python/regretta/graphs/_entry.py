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


class Entry:
    """The graph, and the inputs and outputs whose addresses it holds."""

    graph: _native.Recording

    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self.memory = Memory(lane.device)
        self._inputs: list[torch.Tensor] = []
        self._output: Any = None

    def capture(self, fn: Callable[..., Any], inputs: Inputs, bucket: int) -> None:
        name = getattr(fn, "__name__", type(fn).__name__)
        with self.memory.allocating():
            self._inputs = filled(inputs, bucket)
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
        landed, memory = self._lane.landed, self.memory

        def free() -> None:
            landed.synchronize()
            memory.free()

        del self._inputs, self._output
        retire(free, [])
        release()


def build(
    fn: Callable[..., Any], inputs: Inputs, bucket: int, lane: Lane
) -> tuple[_native.Recording, int, Entry]:
    with building(), torch.cuda.device(lane.device), _uncached_casts():
        lane.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(lane.stream):
            try:
                lane.reserve_workspaces()
                rehearse(fn, inputs, bucket)
                # The rehearsal's memory would stay cached for this stream alone.
                torch.cuda.empty_cache()
                entry = Entry(lane)
                entry.capture(fn, inputs, bucket)
            finally:
                lane.stream.synchronize()
    return entry.graph, entry.memory.bytes(), entry


@contextmanager
def _uncached_casts() -> Iterator[None]:
    """Autocast frees the weights that it has cached when its block ends, so a graph must cast its own."""
    before = torch.is_autocast_cache_enabled()
    torch.set_autocast_cache_enabled(False)
    try:
        yield
    finally:
        torch.set_autocast_cache_enabled(before)
