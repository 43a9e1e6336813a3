"""The optional dependencies."""

import importlib
from typing import Any

_EXTRAS = {"pandas": "pandas", "matplotlib": "plot", "pyspiel": "openspiel", "open_spiel": "openspiel"}
_PACKAGES = {"pyspiel": "open_spiel"}


def require(module: str) -> Any:
    """Imports a module, or says how to install it."""
    top = module.partition(".")[0]
    try:
        importlib.import_module(top)
    except ModuleNotFoundError as error:
        if error.name != top:
            raise
        package = _PACKAGES.get(top, top)
        message = f"this needs {package}: run `pip install {package}`, or install regretta[{_EXTRAS[top]}]"
        raise ModuleNotFoundError(message, name=top) from None
    return importlib.import_module(module)
