"""Lets go of what a graph uses only when that is safe.

The garbage collector may drop a graph at any time, and waiting or freeing would spoil a capture.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass


@dataclass
class Activity:
    capturing: bool = False
    building: bool = False


class _Thread(threading.local):
    def __init__(self) -> None:
        self.activity = Activity()


_thread = _Thread()
_turn = threading.Lock()
_retired: deque[tuple[Callable[[], object], list[object]]] = deque()


def activity() -> Activity:
    """What this thread is in the middle of."""
    return _thread.activity


def is_capturing() -> bool:
    """Whether this thread is within a capture, be it PyTorch's own."""
    cuda = sys.modules.get("torch.cuda")
    return activity().capturing or bool(cuda and cuda.is_initialized() and cuda.is_current_stream_capturing())


def retire(wait: Callable[[], object], held: list[object]) -> None:
    """Has the next `release` call `wait`, and hold the objects until then."""
    _retired.append((wait, held))


def release() -> None:
    """Lets go of what has been retired, or leaves it for the next call if that is not safe now."""
    if sys.is_finalizing():
        return
    while _retired and not is_capturing() and _turn.acquire(blocking=False):
        try:
            _drop_oldest()
        finally:
            _turn.release()


def _drop_oldest() -> None:
    if _retired:
        wait, held = _retired[0]
        # A fault has ended all work, and the next use of the GPU reports it.
        with suppress(RuntimeError):
            wait()
        _retired.popleft()
        held.clear()


@contextmanager
def building() -> Iterator[None]:
    """One thread at a time builds a graph of PyTorch's, and nothing is freed meanwhile."""
    try:
        with _turn:
            activity().building = True
            try:
                yield
            finally:
                activity().building = False
    finally:
        release()
