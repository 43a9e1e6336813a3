"""Gathers the requests of threads and coroutines into batches. It knows no tensor."""

import asyncio
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from .. import _native
from .._options import whole
from ._torch import require_torch

_Output = TypeVar("_Output")

_LONGEST_DELAY = 3600
# On a batcher's thread, where the callbacks of futures run, it has that batcher's `packing`.
_answering = threading.local()


class Packing(Protocol):
    """How requests become a batch."""

    def prepare(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Hashable, Any]:
        """On the caller's thread, gives a request's kind and its item. Only items of one kind run together."""

    def run(self, items: Sequence[Any]) -> Sequence[Any]:
        """On the batcher's thread, gives a result for each item."""


class _Request(NamedTuple):
    kind: Hashable
    item: Any
    future: Future[Any]


class Batcher(Generic[_Output]):
    """What `batched` returns. Any thread or event loop may use it, and a `with` block closes it."""

    def __init__(self, packing: Packing, max_batch: int, max_delay: float) -> None:
        self._packing = packing
        self._queue = _native.Batcher(max_batch, max_delay, partial(_answer, packing))
        self._close = weakref.finalize(self, self._queue.close)

    def __call__(self, /, *args: Any, **kwargs: Any) -> _Output:
        """Waits for the result of one request."""
        return self.submit(*args, **kwargs).result()

    def submit(self, /, *args: Any, **kwargs: Any) -> Future[_Output]:
        """Queues one request. It waits only while eight batches are queued."""
        request = _Request(*self._packing.prepare(args, kwargs), Future())
        is_own_thread = getattr(_answering, "packing", None) is self._packing
        if not self._queue.submit(request, may_wait=not is_own_thread):
            raise RuntimeError("the queue is full, and the batcher's own thread cannot wait for room")
        return request.future

    async def call_async(self, /, *args: Any, **kwargs: Any) -> _Output:
        """Awaits the result of one request, and never blocks the event loop."""
        future: Future[_Output] = Future()
        request = _Request(*self._packing.prepare(args, kwargs), future)
        try:
            if not self._queue.submit(request, may_wait=False):
                await asyncio.to_thread(self._queue.submit, request, may_wait=True)
            return await asyncio.wrap_future(future)
        finally:
            # A request that nobody awaits any more does not run.
            future.cancel()

    def close(self) -> None:
        """Finishes what was submitted, and takes no more."""
        self._close()

    def __enter__(self) -> "Batcher[_Output]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def batched(fn: Callable[..., _Output], *, max_batch: int = 16, max_delay: float = 0.002) -> Batcher[_Output]:
    """Serves single requests with a callable that takes batches, such as one that `graphed` returns.

    A request is tensors with no batch dimension, and gets its own row of each output. A batch starts once it has
    `max_batch` requests or its first has waited for `max_delay` seconds, and the one before it has ended. `fn` runs
    without gradients on a thread of its own. If it raises, every request of that batch gets the exception.
    """
    if not callable(fn):
        raise TypeError(f"fn must be callable, not {type(fn).__name__}")
    max_batch = whole(max_batch, "max_batch", least=1)
    if isinstance(max_delay, bool) or not isinstance(max_delay, int | float):
        raise TypeError(f"max_delay must be a number of seconds, not {max_delay!r}")
    if not 0 <= max_delay <= _LONGEST_DELAY:
        raise ValueError(f"max_delay must be from 0 to {_LONGEST_DELAY} seconds, not {max_delay!r}")
    require_torch()
    from ._stacking import Stacking

    return Batcher(Stacking(fn), max_batch, max_delay)


def _answer(packing: Packing, requests: list[_Request]) -> None:
    _answering.packing = packing
    by_kind = defaultdict(list)
    for request in requests:
        if request.future.set_running_or_notify_cancel():
            by_kind[request.kind].append(request)
    for alike in by_kind.values():
        try:
            results = packing.run([request.item for request in alike])
        except BaseException as error:  # noqa: BLE001 (its callers get it)
            for request in alike:
                request.future.set_exception(error)
        else:
            for request, result in zip(alike, results, strict=True):
                request.future.set_result(result)
