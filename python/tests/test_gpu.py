from concurrent.futures import ThreadPoolExecutor

import numpy as np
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


def test_training_data_from_waves_is_that_of_the_cpu():
    random = np.random.default_rng(0)
    boards = [random.permutation(52)[: 4 + (row > 0)] for row in range(40)]
    ranges = random.random((40, 2, 1326)) * (random.random((40, 2, 1326)) < 0.2)
    on_gpu, on_cpu = (
        regretta.counterfactual_values(turn(), boards, ranges, target="0.01%", device=device)
        for device in ("cuda", "cpu")
    )
    # Equilibria differ in what they leave to single hands, and agree in what they leave to a range.
    got, expected = ((data.values * ranges).sum(axis=2) for data in (on_gpu, on_cpu))
    assert got == pytest.approx(expected, rel=2e-3)
    assert np.abs(on_gpu.values - on_cpu.values).mean() < 0.01 * np.abs(on_cpu.values).mean()


def test_a_leak_is_exploited_and_matched_on_the_gpu_as_on_the_cpu():
    baseline = regretta.solve(turn(), target="0.1%", device="cuda")
    leaky = regretta.apply_leaks(baseline, regretta.Leak("ip", "fold", street="river", times=1.3))
    on_gpu, on_cpu = (regretta.solve(leaky, target="0.01%", device=device) for device in ("cuda", "cpu"))
    assert on_gpu.values == pytest.approx(on_cpu.values, abs=0.04)
    assert on_gpu.values[0] > baseline.values[0] + 0.1

    matches = (regretta.compare(baseline, on_gpu, device=device).players[0] for device in ("cuda", "cpu"))
    got, expected = ([match.against_a.b, match.against_b.a] for match in matches)
    assert got == pytest.approx(expected, abs=1e-3)
