"""What `regretta.graphs` does without a GPU."""

import inspect
import os
import subprocess
import sys
from collections import OrderedDict, namedtuple

import pytest

from regretta import _native, graphs
from regretta.graphs import _lifetime
from regretta.graphs._nested import leaves, mapped


def errors_of(script):
    env = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False, env=env
    ).stderr


def test_every_public_name_is_documented():
    for name in graphs.__all__:
        item = getattr(graphs, name)
        members = [member for key, member in vars(item).items() if not key.startswith("_")]
        assert all(inspect.getdoc(each) for each in [item, *members]), name


def test_it_imports_without_pytorch_and_names_it_when_it_is_needed():
    script = "import sys; sys.modules['torch'] = None; import regretta.graphs as g; g.graphed(abs, 1)"
    assert "ModuleNotFoundError: this needs torch: run `pip install torch`" in errors_of(script)


def test_a_capture_without_a_gpu_says_so_each_time():
    script = """
import contextlib, regretta.graphs
with contextlib.suppress(RuntimeError), regretta.graphs.capture(1 << 20): pass
with regretta.graphs.capture(1 << 20): pass
"""
    last = errors_of(script).splitlines()[-1]
    assert last.startswith(("RuntimeError: no NVIDIA driver", "RuntimeError: the NVIDIA driver sees no GPU"))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"fn": 3}, TypeError, "fn must be callable"),
        ({"buckets": []}, ValueError, "at least one size"),
        ({"buckets": 8}, TypeError, "a list of batch sizes"),
        ({"buckets": [1, 0]}, ValueError, "a bucket must be a whole number from 1 up"),
        ({"buckets": [1.5]}, ValueError, "a bucket must be a whole number"),
        ({"oversize": "pad"}, ValueError, '"split" or "eager"'),
        ({"max_graphs": 0}, ValueError, "max_graphs"),
        ({"max_bytes": "1GB"}, TypeError, "max_bytes"),
    ],
)
def test_a_bad_option_is_named(keywords, error, message):
    with pytest.raises(error, match=message):
        graphs.graphed(**{"fn": abs, "example": None, **keywords})


@pytest.mark.parametrize(
    ("stream", "error", "message"),
    [
        (0, ValueError, "the default stream"),
        (None, TypeError, "not NoneType"),
        ("cuda", TypeError, "not str"),
        (-1, ValueError, "not the address"),
        (7, ValueError, "not the address"),
    ],
)
def test_what_is_no_stream_to_capture_is_refused(stream, error, message):
    with pytest.raises(error, match=message), graphs.capture(stream):
        pass


def test_a_size_is_padded_split_or_left_without_a_bucket():
    split, eager = (_native.Buckets([4, 1], split) for split in (True, False))
    assert split.pieces(0) == []
    assert split.pieces(3) == eager.pieces(3) == [(0, 3, 4)]
    assert split.pieces(9) == [(0, 4, 4), (4, 8, 4), (8, 9, 1)]
    assert eager.pieces(9) == [(0, 9, None)]


def test_a_failed_build_raises_its_own_error_and_is_tried_again():
    pool = _native.Pool(1, 1)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            pool.get_or_build("key", lambda: 1 / 0)
    assert pool.stats() == (0, 2, 0, 0, 0)


def test_nested_outputs_keep_their_types():
    pair = namedtuple("Pair", "left right")
    value = OrderedDict(a=[1, None], b=pair(2, (3,)))
    assert repr(mapped(lambda leaf: -leaf, value)) == repr(OrderedDict(a=[-1, None], b=pair(-2, (-3,))))
    assert leaves(value) == {"output['a'][0]": 1, "output['b'][0]": 2, "output['b'][1][0]": 3}


def test_nothing_is_freed_during_a_build():
    held, seen = ["memory"], []
    with _lifetime.building():
        _lifetime.retire(lambda: seen.append(list(held)), held)
        _lifetime.release()
        assert not seen
    assert (seen, held) == ([["memory"]], [])
