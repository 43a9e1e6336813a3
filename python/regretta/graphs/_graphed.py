"""The public face of a graphed PyTorch callable. It loads without PyTorch."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast

from .. import _native
from .._options import whole
from ._torch import require_torch

if TYPE_CHECKING:
    from ._runner import Runner

_Output = TypeVar("_Output")


@dataclass(frozen=True, kw_only=True)
class PoolStats:
    """What the pool of a graphed callable has done and holds."""

    hits: int
    """The replays that found their graph."""
    misses: int
    """Those that had to capture it."""
    evictions: int
    count: int
    """The graphs now."""
    bytes: int
    """The device memory of their inputs, outputs and intermediate tensors."""


class Graphed(Generic[_Output]):
    """What `graphed` returns. Any thread may call it, with any current stream."""

    def __init__(self, runner: "Runner") -> None:
        self._runner = runner

    def __call__(self, /, *args: Any, **kwargs: Any) -> _Output:
        """Replays the callable on the current stream. The outputs are new tensors."""
        return cast(_Output, self._runner.call(args, kwargs))

    @property
    def stats(self) -> PoolStats:
        """What its pool has done and holds."""
        hits, misses, evictions, count, size = self._runner.pool.stats()
        shared = self._runner.shared_bytes()
        return PoolStats(hits=hits, misses=misses, evictions=evictions, count=count, bytes=size + shared)

    def clear(self) -> None:
        """Waits for the replays, and frees every graph. Later calls capture anew."""
        self._runner.clear()


def graphed(
    fn: Callable[..., _Output],
    example: Any,
    *,
    buckets: Iterable[int] = (1, 2, 4, 8, 16),
    oversize: Literal["split", "eager"] = "split",
    max_graphs: int = 32,
    max_bytes: int | None = None,
) -> Graphed[_Output]:
    """Makes a PyTorch inference callable replay as CUDA graphs, one for each bucket and kind of input.

    `fn` takes CUDA tensors and returns them, alone or in tuples, lists and dicts. The first dimension of each
    is the batch, whose rows must not depend on each other. It runs without gradients, and its Python code
    runs only when a graph is built.

    `example` is a tensor, a tuple of arguments or a dict of keyword arguments. Its graph is captured now, so
    that a callable that cannot be is refused here. The others are captured when they are first needed.

    A batch is padded to the least of `buckets` that holds it. One past the largest is split, or with
    `oversize="eager"` run without a graph. Beyond `max_graphs` or `max_bytes` of device memory, the graphs
    that were used least recently are evicted, but never one that is running. The buckets share their scratch
    memory, unless `max_bytes` is given: then each has its own, for an eviction to free.
    """
    if not callable(fn):
        raise TypeError(f"fn must be callable, not {type(fn).__name__}")
    if oversize not in ("split", "eager"):
        raise ValueError(f'oversize must be "split" or "eager", not {oversize!r}')
    if not isinstance(buckets, Iterable):
        raise TypeError(f"buckets must be a list of batch sizes, not {buckets!r}")
    sizes = [whole(size, "a bucket", least=1) for size in buckets]
    plan = _native.Buckets(sizes, oversize == "split")
    limit = 2**64 - 1 if max_bytes is None else whole(max_bytes, "max_bytes", least=1)
    pool = _native.Pool(whole(max_graphs, "max_graphs", least=1), limit)
    require_torch()
    from ._runner import Runner

    if isinstance(example, Mapping):
        args, kwargs = (), dict(example)
    else:
        args, kwargs = tuple(example) if isinstance(example, tuple | list) else (example,), {}
    return Graphed(Runner.of_example(fn, args, kwargs, plan, pool, max(sizes), shares=max_bytes is None))
