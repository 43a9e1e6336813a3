"""Graphed PyTorch callables."""

import asyncio
import gc
import os
import re
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT

from regretta.graphs import batched, capture, graphed

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gpu

MIB = 2**20


def rows(size, *shape):
    return torch.randn(size, *(shape or (8,)), device="cuda")


def mlp():
    return torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.ReLU(), torch.nn.Linear(64, 3)).cuda().eval()


def slow(x):
    torch.cuda._sleep(100_000_000)
    return x * 2


def reserved():
    gc.collect()
    torch.cuda.synchronize()
    return torch.cuda.memory_reserved()


def test_every_size_gives_the_eager_result_and_no_later_call_overwrites_it():
    model = mlp()
    fast = graphed(model, rows(3), buckets=[1, 2, 4, 8, 16])
    assert fast.stats.count == 1
    batches = [rows(size) for size in [*range(36), *range(35, -1, -1)]]
    outputs = [fast(batch) for batch in batches]
    for batch, output in zip(batches, outputs, strict=True):
        assert not output.requires_grad
        torch.testing.assert_close(output, model(batch))
    assert (fast.stats.count, fast.stats.misses) == (5, 5)


@pytest.mark.parametrize(("oversize", "eager_sizes"), [("split", []), ("eager", [7])])
def test_python_runs_only_for_a_size_that_is_left_without_a_graph(oversize, eager_sizes):
    sizes = []
    fast = graphed(lambda x: sizes.append(len(x)) or x + 1, rows(9), buckets=[4], oversize=oversize)
    sizes.clear()
    for x in (rows(3), rows(7)):
        assert torch.equal(fast(x), x + 1)
    assert sizes == eager_sizes


def test_several_inputs_and_nested_outputs():
    def fn(x, *, index):
        return {"same": x, "parts": [x.max(1), (x.gather(1, index), None)]}

    def arguments(size):
        return {"x": rows(size), "index": torch.randint(8, (size, 2), device="cuda")}

    fast = graphed(fn, arguments(1), buckets=[4])
    for given in map(arguments, (3, 9)):
        for output in (fast(**given), fast(given["x"], index=given["index"])):
            torch.testing.assert_close(output, fn(**given), rtol=0, atol=0)
            assert torch.equal(output["parts"][0].indices, given["x"].argmax(1))


def test_shapes_and_dtypes_get_graphs_of_their_own_and_strides_do_not():
    fast = graphed(lambda x: x * 3, rows(4))
    for x in (rows(4, 5), rows(4).half(), rows(8, 4).T, rows(1).expand(4, 8), rows(8)[::2], rows(4).long()):
        torch.testing.assert_close(fast(x), x * 3, rtol=0, atol=0)
    assert fast.stats.count == 4


def test_padding_that_is_not_a_number_reaches_no_result():
    model, x = mlp(), rows(5)
    fast = graphed(model, torch.full((8, 8), torch.nan, device="cuda"))
    torch.testing.assert_close(fast(x), model(x))


@pytest.mark.parametrize(
    ("fn", "error", "message"),
    [
        (lambda x: x.sum(), ValueError, "first dimension must be the batch"),
        (lambda x: (x, x.sum(0)[:2]), ValueError, r"output\[1\] has the shape \(2,\)"),
        (lambda x: x @ x.T, ValueError, "only its first dimension may vary"),
        (lambda x: x - x.mean(0), ValueError, "depends on the other rows"),
        (lambda x: x + x.mean(0) / 100, ValueError, "depends on the other rows"),
        (lambda x: x.cumsum(0), ValueError, "depends on the other rows"),
        (lambda x: x.add_(1), ValueError, "changes argument 0 in place"),
        (lambda x: {"n": len(x)}, TypeError, r"output\['n'\] must be a tensor"),
        (lambda x: None, ValueError, "returns no tensor"),
        (lambda x: x.cpu(), ValueError, "is on cpu"),
        (lambda x: x + 0 * x.sum().item(), RuntimeError, "cannot be captured"),
        (lambda x: x + torch.ones(8).cuda(), RuntimeError, "cannot be captured"),
        (lambda x: x + torch.rand_like(x), RuntimeError, "cannot be captured"),
        (lambda x: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_callable_that_cannot_be_replayed_is_refused_and_all_stays_usable(fn, error, message):
    x = torch.arange(16.0, device="cuda").reshape(2, 8) + 4
    with pytest.raises(error, match=message):
        graphed(fn, x)
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
    model = mlp()
    torch.testing.assert_close(graphed(model, x)(x), model(x))


def test_a_failed_capture_leaves_the_other_buckets_and_is_tried_again():
    waits = [True]
    fast = graphed(lambda x: x + (0 * x.sum().item() if len(x) == 4 and waits else 0), rows(1))
    x = rows(4)
    with pytest.raises(RuntimeError, match=r"\.item\(\)"):
        fast(x)
    assert torch.equal(fast(x[:1]), x[:1])
    waits.clear()
    assert torch.equal(fast(x), x)


def test_bad_arguments_are_named():
    fast, x = graphed(torch.add, (rows(2), rows(2))), rows(2)
    for other, error, message in [
        (1, TypeError, "argument 1 must be a tensor, not int"),
        (x.cpu(), ValueError, "argument 1 is on cpu"),
        (x.sum(), ValueError, "argument 1 has no batch dimension"),
        (x.to_sparse(), ValueError, "argument 1 is sparse"),
        (rows(1), ValueError, "argument 1 has a batch of 1, and argument 0 one of 2"),
        (rows(2).requires_grad_(), ValueError, "argument 1 requires a gradient"),
    ]:
        with pytest.raises(error, match=message):
            fast(x, other)
    with pytest.raises(ValueError, match="at least one row"):
        graphed(torch.neg, rows(0))


def test_a_graph_serves_in_and_out_of_inference_mode():
    model, x = mlp(), rows(4)
    with torch.inference_mode():
        fast = graphed(model, rows(4))
        inside, made_inside = fast(x), rows(1)
    with torch.no_grad():
        without_grad = fast(x.clone().requires_grad_())
    for output in (inside, without_grad, fast(x)):
        torch.testing.assert_close(output, model(x))
    torch.testing.assert_close(fast(made_inside), model(made_inside.clone()))
    assert not fast(x).is_inference()


def test_autocast_has_its_own_graphs_which_see_new_weights():
    model, x = mlp(), rows(4)
    fast = graphed(model, x)
    for _ in range(2):
        with torch.autocast("cuda", torch.bfloat16):
            expected, output = model(x), fast(x)
        assert output.dtype == torch.bfloat16
        torch.testing.assert_close(output, expected)
        model.load_state_dict(mlp().state_dict())
    torch.testing.assert_close(fast(x), model(x))


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: lambda x: model(x)])
def test_weights_that_are_replaced_are_not_replayed(wrap):
    model, x = mlp().append(torch.nn.BatchNorm1d(3)).cuda().eval(), rows(4)
    fast = graphed(wrap(model), x)
    for change in (
        lambda: model.__setitem__(2, mlp()[2]),
        lambda: setattr(model[0].weight, "data", rows(64)),
        lambda: setattr(model[3], "running_mean", torch.ones(3, device="cuda")),
        lambda: model.half().float(),
    ):
        change()
        misses = fast.stats.misses
        for _ in range(2):
            torch.testing.assert_close(fast(x), model(x))
        assert (fast.stats.misses, fast.stats.count) == (misses + 1, 1)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: lambda x: model(x)])
def test_an_attribute_or_a_hook_that_changes_is_not_replayed(wrap):
    model, x = mlp().append(torch.nn.LeakyReLU(0.5)).eval(), rows(4)
    fast = graphed(wrap(model), rows(2))
    for change in (
        lambda: setattr(model[3], "negative_slope", 2.0),
        lambda: model[0].register_forward_hook(lambda _, __, output: -output),
    ):
        change()
        # The first of these has no graph yet, and the second has an outdated one.
        for batch in (x[:1], x[:2], x):
            torch.testing.assert_close(fast(batch), model(batch))
    misses = fast.stats.misses
    model.train().eval()
    model[3].negative_slope = float("2")
    fast(x)
    assert fast.stats.misses == misses


def test_a_variable_that_is_bound_anew_is_not_replayed():
    model, scale, x = mlp(), 2, rows(4)
    fast = graphed(lambda x: model(x) * scale, x)
    scale = 3
    torch.testing.assert_close(fast(x), model(x) * 3)
    model = mlp()
    torch.testing.assert_close(fast(x), model(x) * 3)


def test_a_module_that_is_only_named_is_watched_and_constant_changes_get_a_warning(recwarn):
    model, x = torch.nn.LeakyReLU(), rows(4)
    fast = graphed(lambda x: model.forward(x), x)
    for model.negative_slope in range(20):
        assert not recwarn
        assert torch.equal(fast(x), model(x))
    assert "the last 20 calls each captured anew" in str(recwarn.pop(RuntimeWarning).message)


class Positions(torch.nn.Module):
    """It caches a table for the last width, and keeps its last output."""

    table = None

    def forward(self, x):
        if self.table is None or len(self.table) != x.shape[1]:
            self.table = torch.arange(1.0, x.shape[1] + 1, device="cuda")
        self.last = x * self.table
        return self.last


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: lambda x: model(x)])
def test_what_a_module_caches_lasts_for_its_graph_and_causes_no_capture(wrap):
    model = Positions()
    fast, others = graphed(wrap(model), rows(2, 8)), []
    for width in (16, 8, 16, 8):
        x = rows(2, width)
        assert torch.equal(fast(x), model(x))
        others += [torch.zeros(width, device="cuda") for _ in range(64)]
    assert fast.stats.misses == 2


def test_threads_on_their_own_streams_share_callables_while_graphs_come_and_go():
    model = mlp()
    callables = [graphed(model, rows(1), max_graphs=3), graphed(model, rows(1))]

    def work(seed):
        with torch.cuda.stream(torch.cuda.Stream()):
            batches = [
                (torch.arange(8.0 * (1 + (seed + n) % 19)).reshape(-1, 8) + seed).sin().cuda()
                for n in range(30)
            ]
            outputs = [callables[n % 2](batch) for n, batch in enumerate(batches)]
            torch.testing.assert_close(outputs, [model(batch) for batch in batches])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert callables[0].stats.evictions > 0


def test_a_call_on_another_stream_waits_for_the_replay_before_it():
    fast, batches, outputs = graphed(slow, rows(1)), [rows(1), rows(1)], []
    torch.cuda.synchronize()
    for batch in batches:
        with torch.cuda.stream(torch.cuda.Stream()):
            outputs.append(fast(batch))
    torch.cuda.synchronize()
    assert torch.equal(torch.cat(outputs), torch.cat(batches) * 2)


def test_the_least_recently_used_graph_is_evicted():
    fast = graphed(torch.neg, rows(1), max_graphs=2)
    for size in (2, 1, 4, 1):
        torch.cuda.synchronize()
        fast(rows(size))
    assert (fast.stats.misses, fast.stats.evictions, fast.stats.count) == (3, 1, 2)


def test_a_graph_in_flight_is_not_evicted_to_make_room():
    evictions, observed = [], []

    def fn(x):
        evictions.extend(each.stats.evictions for each in observed)
        return slow(x)

    fast, x = graphed(fn, rows(8), max_graphs=1), rows(8)
    observed.append(fast)
    torch.cuda.synchronize()
    output = fast(x)
    fast(x[:1])
    assert (evictions[0], fast.stats.evictions, fast.stats.count) == (0, 1, 1)
    assert torch.equal(output, x * 2)


def test_eviction_and_clear_give_the_memory_back():
    batches = [rows(1, 16 * MIB + extra) for extra in range(6)]
    fast = graphed(lambda x: x.neg()[:, :1], rows(1), max_bytes=300 * MIB)
    fast.clear()
    before = reserved()
    for batch in batches:
        assert torch.equal(fast(batch), -batch[:, :1])
    assert fast.stats.count == 2
    assert 256 * MIB <= fast.stats.bytes <= 300 * MIB
    assert reserved() - before == pytest.approx(fast.stats.bytes, abs=4 * MIB)
    fast.clear()
    assert fast.stats.bytes == 0
    assert reserved() - before <= 4 * MIB


def test_buckets_share_their_scratch_and_keep_their_padding():
    table = rows(10, MIB)

    def fn(index):
        return (table[index] * 2).sum(1, keepdim=True)

    def indices(size):
        return torch.randint(10, (size,), device="cuda")

    sizes = []
    for max_bytes in (None, 2**40):
        fast = graphed(fn, indices(16), buckets=[4, 8, 12, 16], max_bytes=max_bytes)
        for index in map(indices, [4, 8, 12, 16, 3, 15, 7, 11, 1]):
            torch.testing.assert_close(fast(index), fn(index), rtol=1e-3, atol=1e-1)
        sizes.append(fast.stats.bytes)
        fast.clear()
        assert fast.stats.bytes == 0
    assert 128 * MIB <= sizes[0] < 150 * MIB < 300 * MIB < sizes[1]


def test_a_batcher_gives_threads_and_coroutines_their_own_rows():
    model, requests = mlp(), rows(64)
    fast = graphed(lambda x: {"logits": model(x)}, rows(16))

    def on_a_stream(x):
        with torch.cuda.stream(torch.cuda.Stream()):
            return serve(slow(x) / 2)

    async def awaited():
        return await asyncio.gather(*(serve.call_async(x=x) for x in requests))

    torch.cuda.synchronize()
    with batched(fast, max_delay=0.05) as serve, ThreadPoolExecutor(16) as threads:
        for results in (list(threads.map(on_a_stream, requests)), asyncio.run(awaited())):
            torch.testing.assert_close(torch.stack([each["logits"] for each in results]), model(requests))
            assert results[0]["logits"].untyped_storage().nbytes() == 3 * 4
        good, bad = serve.submit(requests[0]), serve.submit(requests[1, :5])
        torch.testing.assert_close(good.result()["logits"], model(requests[0]))
        assert "shapes cannot be multiplied" in str(bad.exception())
    assert fast.stats.hits + fast.stats.misses < 64


def test_callables_that_come_and_go_leave_no_workspace_behind():
    model, sizes = mlp(), []
    for _ in range(5):
        graphed(model, rows(4))
        sizes.append(reserved())
    assert sizes[-1] <= sizes[0]


def test_hundreds_of_captures_leave_the_interpreter_sound():
    # Python never frees a number up to 256, so only later pools show a wrong count of references to their ids.
    program = """
import torch, regretta.graphs
for _ in range(200):
    assert regretta.graphs.graphed(torch.neg, torch.ones(1, device="cuda")).stats.bytes > 0
"""
    subprocess.run([sys.executable, "-c", program], env={**os.environ, "PYTHONMALLOC": "debug"}, check=True)


def test_a_graph_outlives_dropped_cublas_workspaces():
    weight, x = rows(8192, 64).half(), rows(16, 8192).half()
    fast = graphed(lambda x: x @ weight, x)
    expected = fast(x)
    torch.cuda.synchronize()
    torch._C._cuda_clearCublasWorkspaces()
    torch.cuda.empty_cache()
    assert torch.equal(fast(x), expected)


def test_dropping_it_in_flight_waits_and_frees_a_model_that_holds_it():
    class Model:
        def forward(self, x):
            return slow(x)

    model, x = Model(), rows(2)
    model.fast = graphed(model.forward, x)
    output, alive = model.fast(x), weakref.ref(model)
    del model
    gc.collect()
    assert torch.cuda.current_stream().query()
    assert alive() is None
    assert torch.equal(output, x * 2)


def test_dropping_one_does_not_spoil_the_capture_of_another():
    others, x = [graphed(torch.neg, rows(1))], rows(2)

    def fn(x):
        if torch.cuda.is_current_stream_capturing():
            others.clear()
        return x + 1

    assert torch.equal(graphed(fn, x)(x), x + 1)
    assert not others


def test_pytorchs_own_capture_can_call_one_and_drop_it():
    fast, x, graph = graphed(torch.neg, rows(1)), rows(3), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = fast(x)
        del fast
    graph.replay()
    assert torch.equal(output, -x)


def test_graphs_come_and_go_while_a_pool_of_the_callers_is_in_use():
    fast, x, pool = graphed(torch.neg, rows(1), max_graphs=1), rows(4), torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        assert torch.equal(fast(x), -x)
        assert fast.stats.evictions == 1
        del fast


def test_capture_takes_a_stream_of_pytorch():
    stream, x = torch.cuda.Stream(), torch.ones(4, device="cuda").mul_(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream), capture(stream, keep=x) as recording:
        x.mul_(2)
    for _ in range(3):
        recording.launch(torch.cuda.current_stream())
    assert x.tolist() == [8] * 4


def test_a_graphed_callable_becomes_part_of_an_outer_graph():
    inner, x = graphed(torch.neg, rows(1)), rows(3)
    assert torch.equal(graphed(lambda x: inner(x) + 1, rows(4))(x), 1 - x)


def test_a_transformer_and_tuned_convolutions():
    layer = torch.nn.TransformerEncoderLayer(32, 4, 64, batch_first=True).cuda().eval()
    convolution = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8)).cuda().eval()
    images = rows(3, 3, 16, 16).contiguous(memory_format=torch.channels_last)
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False), torch.no_grad():
        for model, x in ((layer, rows(3, 10, 32)), (convolution, images)):
            torch.testing.assert_close(graphed(model, x)(x), model(x), rtol=1e-4, atol=1e-4)


def printed_by(page):
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    Path("guide.py").write_text("\n".join(blocks))
    done = subprocess.run([sys.executable, "guide.py"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_the_examples_of_the_guide_run():
    pytest.importorskip("cupy")
    page = (ROOT / "docs/graph-python.md").read_text().partition("### TensorRT")[0]
    assert printed_by(page) == ["torch.Size([5, 10])", "torch.Size([10])", "3", "[6. 6. 6. 6.]"]


def test_the_guides_tensorrt_engine_is_replayed():
    pytest.importorskip("cupy")
    pytest.importorskip("tensorrt_rtx")
    page = (ROOT / "docs/graph-python.md").read_text().partition("### TensorRT")[2]
    assert printed_by(page)[-1] == "[0. 2. 0. 4.]"
