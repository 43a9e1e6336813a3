"""Takes a call of a graphed callable through the buckets and the pool."""

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import torch

from .. import _native
from ._entry import Arena, build
from ._inputs import Inputs
from ._lane import Lane
from ._lifetime import activity, is_capturing, release, retire
from ._memory import check_support
from ._nested import leaves, rebuilt
from ._variables import Variables
from ._weights import Weights

_OUTDATED_CALLS_BEFORE_A_WARNING = 20


class Runner:
    def __init__(
        self, fn: Callable[..., Any], buckets: _native.Buckets, pool: _native.Pool, lane: Lane, shares: bool
    ) -> None:
        self._fn, self._buckets, self.pool, self._lane = fn, buckets, pool, lane
        self._lock = threading.Lock()
        self._shares = shares
        self._scratch_by_kind: WeakValueDictionary[str, Arena] = WeakValueDictionary()
        self._weights: list[Weights] = []
        self._variables = Variables(fn)
        self._has_changed = False
        self._outdated_in_a_row = 0

    @staticmethod
    def of_example(
        fn: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        buckets: _native.Buckets,
        pool: _native.Pool,
        largest: int,
        shares: bool,
    ) -> "Runner":
        check_support()
        with torch.no_grad():
            inputs = Inputs(args, kwargs)
            if inputs.size == 0:
                raise ValueError("the example needs at least one row")
            runner = Runner(fn, buckets, pool, Lane.take(inputs.device), shares)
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
        with self._lock:
            outputs = self._replay_pieces(inputs, pieces)
            # The check comes second, so that the GPU works meanwhile.
            self._note_changes()
            if self._has_changed or any(weights.have_moved() for weights in self._weights):
                self._drop_graphs()
                outputs = self._replay_pieces(inputs, pieces)
                self._count_outdated_call()
            else:
                self._outdated_in_a_row = 0
        return outputs[0] if len(outputs) == 1 else _joined(outputs)

    def clear(self) -> None:
        if activity().building or is_capturing():
            raise RuntimeError("graphs cannot be cleared from within a capture")
        with self._lock:
            self._drop_graphs()
        release()

    def shared_bytes(self) -> int:
        arenas = [reference() for reference in self._scratch_by_kind.valuerefs()]
        return sum(arena.bytes for arena in arenas if arena)

    def _drop_graphs(self) -> None:
        self._lane.landed.synchronize()
        self.pool.clear()
        self._weights, self._has_changed = [], False
        self._variables.restart()

    def _count_outdated_call(self) -> None:
        self._outdated_in_a_row += 1
        if self._outdated_in_a_row == _OUTDATED_CALLS_BEFORE_A_WARNING:
            warnings.warn(
                f"the last {self._outdated_in_a_row} calls each captured anew, since a weight, an attribute or a "
                "variable had been replaced. Keep a value that changes often in a CUDA tensor, and change it in place",
                RuntimeWarning,
                stacklevel=4,
            )

    def _note_changes(self) -> None:
        if self._variables.changes():
            self._has_changed = True

    def _replay_pieces(self, inputs: Inputs, pieces: Sequence[tuple[int, int, int | None]]) -> list[Any]:
        outputs = []
        for start, end, bucket in pieces:
            assert bucket is not None
            tensors = [each[start:end] for each in inputs.tensors] if len(pieces) > 1 else inputs.tensors
            outputs.append(self._replay(inputs, tensors, bucket))
        return outputs

    def _replay(self, inputs: Inputs, tensors: Sequence[torch.Tensor], bucket: int) -> Any:
        with self._lane.turn() as stream:
            entry = self.pool.get_or_build(f"{bucket} {inputs.kind}", partial(self._build, inputs, bucket))
            return entry.replay(tensors, stream.cuda_stream)

    def _build(self, inputs: Inputs, bucket: int) -> tuple[_native.Recording, int, Any]:
        scratch = self._scratch_by_kind.get(inputs.kind)
        if scratch is None and self._shares:
            scratch = self._scratch_by_kind[inputs.kind] = Arena(self._lane)
        # Whatever has changed after this is the callable's own doing.
        self._note_changes()
        entry, modules = build(self._fn, inputs, bucket, self._lane, scratch, self._variables)
        self._watch(modules)
        return entry.graph, entry.own.bytes, entry

    def _watch(self, modules: Sequence[torch.nn.Module]) -> None:
        """The earlier graphs' weights are not looked at anew, since this capture may have moved one."""
        watched = {id(module) for weights in self._weights for module in weights.modules}
        weights = Weights(module for module in modules if id(module) not in watched)
        if weights.tensors:
            self._weights.append(weights)

    def __del__(self) -> None:
        # The callable owns the weights that a replay may still be reading.
        retire(self._lane.give_back, [self.pool, self._fn, self._weights])
        del self.pool, self._fn, self._weights, self._variables
        release()


def _joined(outputs: Sequence[Any]) -> Any:
    columns = zip(*(leaves(output).values() for output in outputs), strict=True)
    with torch.autocast("cuda", enabled=False):
        return rebuilt(outputs[0], map(torch.cat, columns))
