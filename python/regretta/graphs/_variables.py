"""Notices when a callable's Python code would read other values than a graph holds. It loads without PyTorch."""

from collections.abc import Callable, Iterable, Iterator
from numbers import Number
from typing import Any

from .. import _native
from ._function import UNBOUND, Function, Table

_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")

Place = tuple[int, Any]
"""The identity of a table, which is 0 for the function's variables, and a key in it."""


class Variables:
    """A function's own variables, and the attributes and hooks of some modules.

    It sees a name that is bound to another value, and no change within a value.
    """

    def __init__(self, fn: Callable[..., Any] | None) -> None:
        self._function = Function(fn)
        self._assigned: set[Place] = set()
        self._ignored: set[Place] = set()
        self.restart()

    def restart(self) -> None:
        """Lets go of the modules and of all values, and remembers only which places the callable assigns."""
        self._attributes: dict[int, Table] = {}
        # The copies keep the values alive, so that no later one can have the identity of any.
        self._copies = [self._function.variables()]
        self._identities = b""

    def of_function(self) -> Iterable[Any]:
        """The values of the function's variables now."""
        return self._function.variables().values()

    def watch(self, modules: Iterable[Any]) -> None:
        """Adds those that are new. Their submodules must be among them."""
        for module in modules:
            own = vars(module)
            for table in [own, *(own.get(name) for name in _HOOKS)]:
                if isinstance(table, dict) and id(table) not in self._attributes:
                    self._attributes[id(table)] = table
                    self._copies.append(dict(table))

    def changes(self) -> dict[Place, Any]:
        """The new value of each place that has changed since the last look, and is not ignored."""
        tables = [self._function.variables(), *self._attributes.values()]
        identities = _native.identities(tables)
        if identities == self._identities:
            return {}
        copies, changes = [dict(table) for table in tables], {}
        for number, before, now in zip([0, *self._attributes], self._copies, copies, strict=True):
            for key in before.keys() | now.keys():
                old, new = before.get(key, UNBOUND), now.get(key, UNBOUND)
                if old is not new and not _are_equal(old, new) and (number, key) not in self._ignored:
                    changes[number, key] = new
        self._copies, self._identities = copies, identities
        return changes

    def note_assigned(self, places: Iterable[Place]) -> None:
        """Takes these for the callable's own changes. Once may be its set-up, but twice makes a place a result or a cache."""
        for place in places:
            (self._ignored if place in self._assigned else self._assigned).add(place)

    def values(self) -> Iterator[Any]:
        """All values at the last look, with the items in place of a tuple or a list."""
        for table in self._copies:
            for value in table.values():
                yield from value if isinstance(value, tuple | list) else [value]


def is_plain(value: Any) -> bool:
    """Whether it is a number, a text, None or a tuple of such."""
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    return value is None or isinstance(value, Number | str)


def _are_equal(one: Any, other: Any) -> bool:
    return type(one) is type(other) and is_plain(one) and is_plain(other) and bool(one == other)
