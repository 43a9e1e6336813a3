"""Notices when a callable's Python code would read other values than a graph holds. It loads without PyTorch."""

import dis
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from numbers import Number
from types import CodeType
from typing import Any

from .. import _native

_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
_UNBOUND = object()

Table = dict[Any, Any]
Place = tuple[int, Any]
"""The identity of a table, which is 0 for the function's variables, and a key in it."""


class Variables:
    """A function's own variables, and the attributes and hooks of some modules.

    It sees a name that is bound to another value, and no change within a value.
    """

    def __init__(self, fn: Callable[..., Any] | None) -> None:
        self._function = _Function(fn)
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
                old, new = before.get(key, _UNBOUND), now.get(key, _UNBOUND)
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


class _Function:
    """The global and enclosed variables that a function names, and for a method the attributes that it reads of `self`."""

    def __init__(self, fn: Any) -> None:
        while isinstance(fn, partial):
            fn = fn.func
        if callable(fn) and not inspect.isroutine(fn):
            fn = fn.__call__
        self._cells: list[Any] = []
        self._named: list[tuple[Table, str]] = []
        function = inspect.unwrap(getattr(fn, "__func__", fn))
        if not inspect.isfunction(function):
            return
        code = function.__code__
        self._cells = list(function.__closure__ or ())
        self._named = [(function.__globals__, name) for name in _globals_read(code)]
        if inspect.ismethod(fn) and code.co_argcount:
            attributes = getattr(fn.__self__, "__dict__", {})
            self._named += [(attributes, name) for name in _attributes_read(code, code.co_varnames[0])]

    def variables(self) -> Table:
        values = [table.get(name, _UNBOUND) for table, name in self._named]
        return dict(enumerate(values + [_contents(cell) for cell in self._cells]))


def _globals_read(code: CodeType) -> set[str]:
    return {each.argval for each in _instructions(code) if each.opname == "LOAD_GLOBAL"}


def _attributes_read(code: CodeType, variable: str) -> set[str]:
    names = set()
    for first, second in pairwise(each for each in _instructions(code) if each.opname != "EXTENDED_ARG"):
        # From Python 3.13 on, one instruction may name two variables.
        loaded = first.argval[-1:] if isinstance(first.argval, tuple) else (first.argval,)
        if loaded == (variable,) and second.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            names.add(second.argval)
    return names


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of its lambdas and comprehensions too."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _contents(cell: Any) -> Any:
    with suppress(ValueError):
        return cell.cell_contents
    return _UNBOUND
