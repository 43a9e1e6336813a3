"""Paths of input files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

Path: TypeAlias = str | os.PathLike[str]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """To the library a missing file is bad input like any other; Python has an exception for it."""
    try:
        yield
    except ValueError as error:
        if os.path.exists(path):
            raise
        raise FileNotFoundError(str(error)) from None
