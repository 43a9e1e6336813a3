"""Tuples, lists and dicts within each other."""

import copy
from collections.abc import Callable, Iterable
from typing import Any


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """A copy with every leaf changed. None is no leaf."""
    if isinstance(value, tuple | list):
        items = [mapped(change, item) for item in value]
        return getattr(type(value), "_make", type(value))(items)
    if isinstance(value, dict):
        result = copy.copy(value)
        for key, item in value.items():
            result[key] = mapped(change, item)
        return result
    return None if value is None else change(value)


def rebuilt(value: Any, new_leaves: Iterable[Any]) -> Any:
    """A copy with these in the places of its leaves."""
    remaining = iter(new_leaves)
    return mapped(lambda _: next(remaining), value)


def leaves(value: Any, path: str = "output") -> dict[str, Any]:
    """Each leaf by its path, in the order in which `mapped` meets them."""
    if not isinstance(value, tuple | list | dict):
        return {} if value is None else {path: value}
    found = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        found.update(leaves(item, f"{path}[{key!r}]"))
    return found
