"""Captures any library's stream."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .. import _native
from ._lifetime import activity, release, retire

# The null stream, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
_DEFAULT_STREAMS = (0, 1, 2)


class Recording:
    """The work that `capture` has recorded. Dropping it waits for its launches."""

    _graph: _native.Recording | None = None
    _stream: object
    _keep: object

    def launch(self, stream: object = None) -> None:
        """Starts a replay on a stream, by default the captured one, and returns at once."""
        self._recorded().launch(_handle(self._stream if stream is None else stream))

    def synchronize(self) -> None:
        """Waits for its launches."""
        self._recorded().synchronize()

    def _recorded(self) -> _native.Recording:
        if self._graph is None:
            raise RuntimeError(
                "nothing has been recorded: the `with capture(...)` block is open or has failed"
            )
        return self._graph

    def __del__(self) -> None:
        if self._graph is not None:
            retire(self._graph.synchronize, [self._stream, self._keep])
            del self._graph, self._stream, self._keep
            release()


@contextmanager
def capture(stream: object, *, keep: object = None) -> Iterator[Recording]:
    """Records the work that a `with` block puts on a stream, and runs none of it.

        with stream, regretta.graphs.capture(stream, keep=(x, y)) as recording:
            cupy.multiply(x, 2, out=y)
        recording.launch()

    `stream` is a stream of CuPy, PyTorch or any library with `__cuda_stream__`, or the address of a live
    `cudaStream_t`. It cannot be the default stream, and `capture` does not make it current.

    A replay uses the addresses that were recorded. Pass all that owns them as `keep`, which lives until the
    recording is gone and its launches have ended.

    If the block raises, or does what CUDA cannot capture, nothing is recorded and the stream stays usable.
    """
    recording = Recording()
    with record(stream, "the stream") as graphs:
        yield recording
    recording._stream, recording._keep, recording._graph = stream, keep, graphs[0]


@contextmanager
def record(stream: object, name: str) -> Iterator[list[_native.Recording]]:
    """The list gets the recording when the block ends."""
    handle, began = _handle(stream), activity()
    if handle in _DEFAULT_STREAMS:
        raise ValueError("the default stream cannot be captured; make a stream and put the work on that")
    if began.capturing:
        raise RuntimeError("this thread is capturing already, and captures do not nest")
    graphs: list[_native.Recording] = []
    began.capturing = True
    try:
        _native.begin_capture(handle, stream, name)
        yield graphs
        if activity() is not began:
            raise RuntimeError(
                "a capture must end on the thread that began it; its stream is usable again once that thread "
                "ends or begins another"
            )
        graphs.append(_native.end_capture())
    finally:
        if activity() is began:
            _native.discard_capture()
        began.capturing = False
        release()


def _handle(stream: Any) -> int:
    handle = stream
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        for name in ("cuda_stream", "ptr"):
            with suppress(AttributeError):
                handle = getattr(stream, name)
    if isinstance(handle, bool) or not isinstance(handle, int):
        raise TypeError(f"a CUDA stream or its address is needed, not {type(stream).__name__}")
    # No allocation lies in the first page, so such a number is an index or the like.
    if handle not in _DEFAULT_STREAMS and not 4096 <= handle < 2**64:
        raise ValueError(f"{handle} is not the address of a CUDA stream")
    return handle
