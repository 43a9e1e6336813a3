"""Replays GPU work as CUDA graphs.

    fast = regretta.graphs.graphed(model, example, buckets=[1, 2, 4, 8, 16])
    logits = fast(images)

`graphed` takes a PyTorch inference callable, and `batched` gathers single requests for it. `graphed_step` and
`graphed_module` are for training. `capture` takes the stream of any library, and alone needs no PyTorch.
"""

from ._batcher import Batcher, batched
from ._capture import Recording, capture
from ._graphed import Graphed, PoolStats, graphed
from ._training import GraphedTraining, TrainingStats, graphed_module, graphed_step

__all__ = [
    "Batcher",
    "Graphed",
    "GraphedTraining",
    "PoolStats",
    "Recording",
    "TrainingStats",
    "batched",
    "capture",
    "graphed",
    "graphed_module",
    "graphed_step",
]
