import numpy as np
import pytest
from support import polar, turn
from test_threads import interrupted

from regretta import solve_depth_limited

pytestmark = pytest.mark.gpu


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def share_of_the_pot(library):
    """A leaf function for any library of arrays. A combo gets more of the pot the later it comes."""

    def leaf_values(leaves):
        ranges, pots = library.from_dlpack(leaves.ranges), library.from_dlpack(leaves.pots)
        places = (ranges * 0 + 1).cumsum(2) / 1326
        return (places + ranges) * pots[:, None, None]

    return leaf_values


def solve(leaf_values, **options):
    return solve_depth_limited(turn(), leaf_values, **{"device": "cuda", "iterations": 5, **options})


def assert_alike(got, expected, tolerance):
    assert got.values == pytest.approx(expected.values, abs=100 * tolerance)
    assert got.node("check").ranges == pytest.approx(expected.node("check").ranges, abs=10 * tolerance)


@pytest.mark.parametrize("name", ["torch", "cupy", "jax.numpy"])
def test_each_library_gives_the_result_of_numpy(name, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    library = pytest.importorskip(name)
    assert_alike(solve(share_of_the_pot(library)), solve(share_of_the_pot(np), device="cpu"), 1e-5)


def test_the_values_may_have_any_float_type_and_any_strides(torch):
    plain = share_of_the_pot(torch)
    for dtype in (torch.float16, torch.bfloat16, torch.float64):
        narrow = solve(lambda leaves, dtype=dtype: plain(leaves).to(dtype))
        widened = solve(lambda leaves, dtype=dtype: plain(leaves).to(dtype).float())
        assert list(narrow.values) == list(widened.values)
    transposed = solve(lambda leaves: plain(leaves).permute(2, 1, 0).contiguous().permute(2, 1, 0))
    assert list(transposed.values) == list(solve(plain).values)


def test_the_solve_waits_for_work_on_the_functions_own_stream(torch):
    plain = share_of_the_pot(torch)

    def late(leaves):
        values = torch.full(leaves.ranges.shape, torch.nan, device="cuda")
        torch.cuda._sleep(20_000_000)
        return values.copy_(plain(leaves))

    with torch.cuda.stream(torch.cuda.Stream()):
        assert list(solve(late).values) == list(solve(plain).values)


def test_the_function_may_keep_or_change_its_tensors(torch):
    plain, kept = share_of_the_pot(torch), []

    def careless(leaves):
        values = plain(leaves)
        ranges = torch.from_dlpack(leaves.ranges)
        kept.append((leaves, ranges, ranges.clone()))
        torch.from_dlpack(leaves.pots).zero_()
        return values

    assert list(solve(careless).values) == list(solve(plain).values)
    assert len(kept) == 10
    assert all(torch.equal(ranges, copy) for _, ranges, copy in kept)
    assert not torch.equal(kept[0][1], kept[-1][1])

    leaves = kept[-1][0]
    assert (len(leaves), leaves.lines[-1], leaves.boards[-1]) == (144, "bet 50, call, As", "Td 9d 6d 2d As")
    assert torch.from_dlpack(leaves.cards)[-1].tolist() == [33, 29, 17, 1, 51]
    assert torch.from_dlpack(leaves.stacks)[-1].tolist() == [150, 150]


def test_a_river_is_solved_without_the_function():
    cut = solve_depth_limited(polar(), pytest.fail, target="0.02%", device="cuda")
    assert cut.values == pytest.approx([50, 50], abs=0.05)
    with interrupted():
        solve_depth_limited(polar(), pytest.fail, time_limit=60, device="cuda")


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda values: values * np.nan, ValueError, "after `check, check, 2c`, .* returned NaN"),
        (lambda values: values.swapaxes(0, 1), ValueError, r"\[144, 2, 1326\], not \[2, 144, 1326\]"),
        (lambda values: values.int(), TypeError, "must be floats"),
        (lambda values: values.cpu(), TypeError, "on the leaves' GPU"),
        (lambda values: values.requires_grad_(), BufferError, "detach"),
        (lambda _: {}["its own"], KeyError, "its own"),
    ],
)
def test_a_faulty_function_is_an_error(torch, change, error, words):
    with pytest.raises(error, match=words):
        solve(lambda leaves: change(share_of_the_pot(torch)(leaves)))
