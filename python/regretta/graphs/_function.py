"""Finds in a function's bytecode which variables it reads. It loads without PyTorch."""

import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from types import CodeType
from typing import Any

UNBOUND = object()
"""The value of a name that has none."""

Table = dict[Any, Any]


class Function:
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
        values = [table.get(name, UNBOUND) for table, name in self._named]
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
    return UNBOUND
