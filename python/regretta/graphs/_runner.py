"""Takes a call of a graphed callable through the buckets and the pool."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch

from .. import _native
from ._entry import build
from ._inputs import Inputs
from ._lane import Lane
from ._lifetime import activity, is_capturing, release, retire
from ._memory import is_supported
from ._nested import leaves, mapped


class Runner:
    def __init__(
        self, fn: Callable[..., Any], buckets: _native.Buckets, pool: _native.Pool, lane: Lane
    ) -> None:
        self._fn, self._buckets, self.pool, self._lane = fn, buckets, pool, lane
        self._lock = threading.Lock()

    @staticmethod
    def of_example(
        fn: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        buckets: _native.Buckets,
        pool: _native.Pool,
        largest: int,
    ) -> "Runner":
        if not torch.cuda.is_available():
            raise RuntimeError(
                "PyTorch sees no GPU; check `nvidia-smi`, and that it is a CUDA build of PyTorch"
            )
        if not is_supported():
            raise RuntimeError(
                f"PyTorch {torch.__version__} lacks the memory pools that this needs; use 2.11"
            )
        with torch.no_grad():
            inputs = Inputs(args, kwargs)
            if inputs.size == 0:
                raise ValueError("the example needs at least one row")
            runner = Runner(fn, buckets, pool, Lane.take(inputs.device))
            runner.call(
                [arg[:largest] for arg in args], {name: arg[:largest] for name, arg in kwargs.items()}
            )
        return runner

    def call(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        inputs = Inputs(args, kwargs)
        if inputs.device != self._lane.device:
            raise ValueError(
                f"the arguments are on {inputs.device}, and the example was on {self._lane.device}"
            )
        pieces = self._buckets.pieces(inputs.size)
        # Within a capture, the callable's own work becomes part of that graph.
        is_nested = activity().building or is_capturing()
        if is_nested or not pieces or pieces[0][2] is None:
            return inputs.apply(self._fn, inputs.tensors)
        stream, outputs = torch.cuda.current_stream(inputs.device), []
        with self._lock:
            for start, end, bucket in pieces:
                assert bucket is not None
                tensors = [each[start:end] for each in inputs.tensors] if len(pieces) > 1 else inputs.tensors
                outputs.append(self._replay(inputs, tensors, bucket, stream))
        return outputs[0] if len(outputs) == 1 else _joined(outputs)

    def clear(self) -> None:
        if activity().building or is_capturing():
            raise RuntimeError("graphs cannot be cleared from within a capture")
        with self._lock:
            self._lane.landed.synchronize()
            self.pool.clear()
        release()

    def _replay(
        self, inputs: Inputs, tensors: Sequence[torch.Tensor], bucket: int, stream: torch.cuda.Stream
    ) -> Any:
        self._lane.landed.wait(stream)
        entry = self.pool.get_or_build(
            f"{bucket} {inputs.kind}", partial(build, self._fn, inputs, bucket, self._lane)
        )
        try:
            return entry.replay(tensors, stream.cuda_stream)
        finally:
            self._lane.landed.record(stream)

    def __del__(self) -> None:
        # The callable owns the weights that a replay may still be reading.
        retire(self._lane.give_back, [self.pool, self._fn])
        del self.pool, self._fn
        release()


def _joined(outputs: Sequence[Any]) -> Any:
    columns = zip(*(leaves(output).values() for output in outputs), strict=True)
    with torch.autocast("cuda", enabled=False):
        return mapped(lambda _: torch.cat(next(columns)), outputs[0])
