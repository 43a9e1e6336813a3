from concurrent.futures import ThreadPoolExecutor

import pytest
from support import turn

import regretta

pytestmark = pytest.mark.gpu


def test_a_solve_moves_from_the_gpu_to_the_cpu_bit_for_bit():
    half = regretta.solve("leduc_poker", iterations=100, device="cuda", out="half.rgt")
    whole = regretta.solve("half.rgt", iterations=200, device="cpu")
    assert (half.device, whole.device) == ("cuda:0", "cpu")
    assert whole.nash_conv == regretta.solve("leduc_poker", iterations=200, device="cpu").nash_conv


def test_a_spot_is_retargeted_on_the_gpu_from_any_thread():
    solver, ranges = regretta.Solver(turn(), device="cuda"), {"ip": "JJ,TT:0.5"}
    solver.step(10)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(solver.retarget, ranges=ranges).result() is None
    on_gpu = solver.run(target="0.05%")
    on_cpu = regretta.solve(turn().with_ranges(ranges), target="0.05%", device="cpu")
    assert on_gpu.device == "cuda:0"
    assert on_gpu.values == pytest.approx(on_cpu.values, abs=0.2)
    assert on_gpu.node("check").frequencies.sum() == pytest.approx(1)
