"""Writes the keywords of a spot as a spot file, so that the one reader of spots checks them."""

import os
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Integral, Real

import numpy as np

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_ESCAPED = re.compile(r'["\\\x00-\x1f\x7f]')
_PLACE = re.compile(r"(?:spot:|line )(\d+): ")


class Document:
    """A line for each value, so that a message's line tells its key."""

    def __init__(self, table: Mapping[str, object]) -> None:
        lines = list(_lines("", table))
        # What is missing is reported at line 1, which therefore has no key.
        self._keys = {number: key for number, (key, _) in enumerate(lines, start=2)}
        self.text = "".join(f"\n{key} = {value}" for key, value in lines)

    def relocate(self, message: str) -> str:
        """Puts the key in place of the line at the start of a message."""
        place = _PLACE.match(message)
        if place is None:
            return message
        key, rest = self._keys.get(int(place[1])), message[place.end() :]
        return rest if key is None or rest.startswith(f"`{key}`") else f"{key}: {rest}"


def _lines(prefix: str, table: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if not isinstance(name, str):
            raise TypeError(f"{prefix}{name!r}: a key must be text")
        key = prefix + (name if _BARE_KEY.fullmatch(name) else _string(name))
        if not isinstance(value, Mapping):
            if value is not None:
                yield key, _value(key, value)
        else:
            yield from list(_lines(f"{key}.", value)) or [(key, "{}")]


def _value(key: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return _string(os.fspath(value))
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, np.floating):
        # Through its digits, or the float32 0.05 would become 0.05000000074505806.
        return repr(float(str(value)))
    if isinstance(value, Real | Decimal):
        return repr(float(value))
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return _value(key, value[()])
    if isinstance(value, list | tuple | range | np.ndarray):
        return f"[{', '.join(_value(key, item) for item in value)}]"
    raise TypeError(f"{key}: {value!r} is not text, a number or a list of them")


def _string(text: str) -> str:
    return '"' + _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + '"'
