"""Replays GPU work as CUDA graphs.

    fast = regretta.graphs.graphed(model, example, buckets=[1, 2, 4, 8, 16])
    logits = fast(images)

`graphed` takes a PyTorch inference callable, and `capture` the stream of any library. Only `graphed` needs
PyTorch.
"""

from ._capture import Recording, capture
from ._graphed import Graphed, PoolStats, graphed

__all__ = ["Graphed", "PoolStats", "Recording", "capture", "graphed"]
