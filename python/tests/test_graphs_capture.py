"""The capture scope, with CuPy."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from regretta.graphs import capture

cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.gpu


@pytest.fixture
def stream():
    with cupy.cuda.Stream(non_blocking=True) as stream:
        yield stream


@pytest.fixture
def counter(stream):
    counter = cupy.full(4, -1)
    counter += 1
    stream.synchronize()
    return counter


def assert_usable(stream, counter):
    with capture(stream, keep=counter) as recording:
        counter += 1
    recording.launch()
    assert counter.tolist() == [1] * 4


def test_the_work_runs_once_for_each_launch_on_any_stream(stream, counter):
    with capture(stream.ptr, keep=counter) as recording:
        counter += 1
    assert counter.tolist() == [0] * 4
    for where in (None, cupy.cuda.Stream(), cupy.cuda.Stream.null):
        recording.launch(where)
    recording.synchronize()
    assert counter.tolist() == [3] * 4


def test_an_exception_passes_and_records_nothing(stream, counter):
    with pytest.raises(KeyError), capture(stream) as recording:
        counter += 1
        raise KeyError
    with pytest.raises(RuntimeError, match="nothing has been recorded"):
        recording.launch()
    assert_usable(stream, counter)


def test_a_spoiled_capture_is_named_even_if_the_library_kept_quiet(stream, counter):
    with pytest.raises(RuntimeError, match="a call was made that capture forbids"), capture(stream):
        counter += 1
        with pytest.raises(cupy.cuda.runtime.CUDARuntimeError):
            cupy.cuda.runtime.streamSynchronize(stream.ptr)
    assert_usable(stream, counter)


def test_captures_do_not_nest(stream, counter):
    other = cupy.cuda.Stream()
    with capture(stream) as outer:
        with pytest.raises(RuntimeError, match="do not nest"), capture(other):
            pass
        counter += 1
    outer.launch()
    assert counter.tolist() == [1] * 4


def test_ending_on_another_thread_is_refused(stream, counter):
    scope = capture(stream)
    scope.__enter__()
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="on the thread that began it"):
        pool.submit(scope.__exit__, None, None, None).result()
    assert_usable(stream, counter)


def test_what_is_kept_lives_until_the_launches_have_ended(stream):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin(int* x) { for (long long t = clock64(); clock64() - t < 2e8;) *x = 1; }',
        "spin",
    )
    flag = cupy.zeros(1, dtype=cupy.int32)
    spin.compile()
    landed_when_freed = []
    weakref.finalize(flag, lambda: landed_when_freed.append(stream.done))
    with capture(stream, keep=[flag]) as recording:
        spin((1,), (1,), (flag,))
    del flag
    recording.launch()
    assert not stream.done
    assert landed_when_freed == []
    del recording
    assert landed_when_freed == [True]


def test_dropping_a_recording_does_not_spoil_a_capture(stream, counter):
    with capture(stream) as first:
        counter += 1
    first.launch()
    with capture(stream) as second:
        del first
        counter += 1
    second.launch()
    assert counter.tolist() == [2] * 4
