"""Decides whether a call of graphed training runs eagerly, is captured or is replayed."""

import warnings
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

import torch

from ._arguments import Arguments
from ._lane import Lane
from ._lifetime import activity, building, is_capturing, release, retire
from ._memory import check_support
from ._state import State, Watched

# Libraries choose their kernels in the first, and the second shows that a call leaves all in its place.
_REHEARSALS = 2
_MOST_KINDS_COUNTED = 1024
_EAGER_CALLS_BEFORE_A_WARNING = 100


class Graph(Protocol):
    def is_free(self) -> bool: ...
    def replay(self, arguments: Arguments, state: State) -> Any: ...


class Work(Protocol):
    """A step, or a module's passes."""

    def kind(self, arguments: Arguments, state: State) -> Hashable | None:
        """What else tells its graphs apart, or None for a call that needs none."""

    def run(self, arguments: Arguments, lane: Lane) -> Any:
        """Runs it eagerly."""

    def capture(self, arguments: Arguments, state: State, lane: Lane, others: Sequence[Any]) -> Graph:
        """Runs nothing that shows. The lane's stream is current, and `others` are its graphs so far."""


class Trainer:
    def __init__(self, work: Work, watched: Watched, max_graphs: int) -> None:
        self.graphs: dict[Hashable, Graph] = {}
        check_support()
        self._work, self._watched, self._max_graphs = work, watched, max_graphs
        self._lane = Lane.take(watched.device)
        self._fixed: object = None
        self._read: list[torch.Tensor] = []
        self._rehearsals: Counter[Hashable] = Counter()
        self.replays = self.eager_calls = self._eager_in_a_row = 0

    def call(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if activity().building or is_capturing():
            raise RuntimeError("graphed training cannot be part of another graph; use the plain module there")
        arguments, state = Arguments(args, kwargs, self._lane.device), self._watched.state()
        own_kind = self._work.kind(arguments, state)
        if own_kind is None:
            return self._run(arguments)
        if state.fixed != self._fixed:
            self.clear()
            self._fixed = state.fixed
        kind = (arguments.kind, state.modes, own_kind)
        has_room = len(self.graphs) < self._max_graphs
        if kind not in self.graphs and has_room and self._rehearsals[kind] >= _REHEARSALS:
            self.graphs[kind] = self._capture(arguments, state)
        graph = self.graphs.get(kind)
        if graph is None or not graph.is_free():
            return self._rehearse(kind, arguments, state)
        self.replays, self._eager_in_a_row = self.replays + 1, 0
        return graph.replay(arguments, state)

    def clear(self) -> None:
        self._rehearsals.clear()
        if self.graphs:
            retire(self._lane.landed.synchronize, [self.graphs, self._read])
            self.graphs, self._read = {}, []
            release()

    def _run(self, arguments: Arguments) -> Any:
        output = self._work.run(arguments, self._lane)
        self._watched.note_call()
        self.eager_calls += 1
        return output

    def _capture(self, arguments: Arguments, state: State) -> Graph:
        read = self._watched.other_memory()
        with building(), self._lane.aside():
            # What the eager calls have cached cannot serve a graph.
            torch.cuda.empty_cache()
            graph = self._work.capture(arguments, state, self._lane, list(self.graphs.values()))
        self._watched.note_call()
        self._read += read
        return graph

    def _rehearse(self, kind: Hashable, arguments: Arguments, state: State) -> Any:
        """A call counts towards a capture only if a replay, which runs no Python, would have done the same."""
        versions = [tensor._version for tensor in arguments.tensors]
        with self._watched.noting_settings() as groups:
            output = self._run(arguments)
        after = self._watched.state()
        is_untouched = versions == [tensor._version for tensor in arguments.tensors]
        is_untouched &= all(group.is_untouched() for group in groups)
        if is_untouched and (after.fixed, after.modes) == (state.fixed, state.modes):
            if len(self._rehearsals) >= _MOST_KINDS_COUNTED:
                self._rehearsals.clear()
            self._rehearsals[kind] += 1
        self._eager_in_a_row += 1
        if self._eager_in_a_row == _EAGER_CALLS_BEFORE_A_WARNING:
            warnings.warn(
                f"the last {self._eager_in_a_row} calls ran without a graph. Each changes an argument in place, "
                "replaces a buffer, changes a number in an attribute or steps a scheduler, or they differ in shapes, plain "
                "arguments, variables or the optimiser's settings. Step a scheduler between the calls, and keep a "
                "value that changes often, such as the rate, in a CUDA tensor",
                RuntimeWarning,
                stacklevel=4,
            )
        return output

    def __del__(self) -> None:
        if hasattr(self, "_lane"):
            retire(self._lane.give_back, [self.graphs, self._read, self._watched])
            del self.graphs, self._read, self._watched
            release()
