"""A private pool of PyTorch's allocator.

It uses the calls beneath `torch.cuda.MemPool`. That class aborts the process if one is destroyed while any
thread allocates from another or captures, and an eviction cannot know that none does. PyTorch has these calls
from 2.8 on.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def check_support() -> None:
    if not torch.cuda.is_available():
        raise RuntimeError("PyTorch sees no GPU; check `nvidia-smi`, and that it is a CUDA build of PyTorch")
    calls = ("_cuda_beginAllocateCurrentThreadToPool", "_cuda_endAllocateToPool", "_cuda_releasePool")
    if not all(hasattr(torch._C, call) for call in calls):
        raise RuntimeError(
            f"PyTorch {torch.__version__} lacks the memory pools that this needs; use 2.8 or later"
        )


class Memory:
    """What is allocated from it serves no other tensor, even once it is dropped, until `free`."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._id = device.index, torch.cuda.graph_pool_handle()
        self._holds = 0

    @contextmanager
    def allocating(self) -> Iterator[None]:
        """This thread's new tensors come from it."""
        torch._C._cuda_beginAllocateCurrentThreadToPool(self._device, self._id)
        self._holds += 1
        try:
            yield
        finally:
            torch._C._cuda_endAllocateToPool(self._device, self._id)

    def bytes(self) -> int:
        # Given a pool's id, `memory_snapshot` releases two references that it does not own, which in the end crashes
        # the interpreter: https://github.com/pytorch/pytorch/pull/196366
        segments = torch.cuda.memory_snapshot()
        return sum(each["total_size"] for each in segments if each["segment_pool_id"] == self._id)

    def free(self) -> None:
        """Gives the driver back all of it that no tensor holds."""
        while self._holds:
            self._holds -= 1
            torch._C._cuda_releasePool(self._device, self._id)
        torch.cuda.empty_cache()
