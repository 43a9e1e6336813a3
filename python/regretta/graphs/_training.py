"""The public face of graphed training. It loads without PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from .._options import whole
from ._torch import require_torch

if TYPE_CHECKING:
    from ._trainer import Trainer

_Output = TypeVar("_Output")


@dataclass(frozen=True, kw_only=True)
class TrainingStats:
    """How the calls of a graphed step or module have run."""

    replays: int
    eager_calls: int
    count: int
    """The kinds of call that have a graph now."""


class GraphedTraining(Generic[_Output]):
    """What `graphed_step` and `graphed_module` return. One thread at a time may call it."""

    def __init__(self, trainer: "Trainer") -> None:
        self._trainer = trainer

    def __call__(self, /, *args: Any, **kwargs: Any) -> _Output:
        """Does what the plain call does, on the current stream. The outputs are new tensors."""
        return cast(_Output, self._trainer.call(args, kwargs))

    @property
    def stats(self) -> TrainingStats:
        """How its calls have run."""
        trainer = self._trainer
        return TrainingStats(
            replays=trainer.replays, eager_calls=trainer.eager_calls, count=len(trainer.graphs)
        )

    def clear(self) -> None:
        """Frees every graph. Later calls capture anew."""
        self._trainer.clear()


def graphed_step(
    fn: Callable[..., _Output], model: Any, optimizer: Any, *, max_graphs: int = 8
) -> GraphedTraining[_Output]:
    """Makes a whole training step replay as one CUDA graph: forward, backward and the optimiser.

    `model` and `optimizer` are the module and the optimiser that `fn` uses, or lists of them. `fn` takes CUDA
    tensors and plain values, and returns tensors, which come back detached.

    The first two calls of each kind run eagerly, and the third is captured. Each is one real step, so the weights
    are those of eager training. Kinds past `max_graphs` run eagerly.
    """
    if not callable(fn):
        raise TypeError(f"fn must be callable, not {type(fn).__name__}")
    max_graphs = whole(max_graphs, "max_graphs", least=1)
    require_torch()
    from ._state import Watched
    from ._step import Step
    from ._trainer import Trainer

    watched = Watched(_listed(model), _listed(optimizer), fn)
    return GraphedTraining(Trainer(Step(fn), watched, max_graphs))


def graphed_module(module: Any, *, max_graphs: int = 8) -> GraphedTraining[Any]:
    """Makes a module's forward and backward passes replay as two CUDA graphs, within ordinary autograd.

    Call the result in the module's place, and leave the loss, `backward()` and the optimiser as they are. The first
    two calls of each kind run eagerly, as do kinds past `max_graphs` and calls without gradients.
    """
    max_graphs = whole(max_graphs, "max_graphs", least=1)
    require_torch()
    from ._passes import Passes
    from ._state import Watched
    from ._trainer import Trainer

    watched = Watched([module], [], None)
    return GraphedTraining(Trainer(Passes(module), watched, max_graphs))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
