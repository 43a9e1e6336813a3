"""The package loads without PyTorch, and asks for it here."""

import importlib.util


def require_torch() -> None:
    if importlib.util.find_spec("torch") is None:
        raise ModuleNotFoundError("this needs torch: run `pip install torch`", name="torch")
