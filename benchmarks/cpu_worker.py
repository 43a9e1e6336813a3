"""Measures one CPU peer on one game, and prints the result as a last line of JSON.

cpu_peers.py starts this once for each measurement, so that no peer inherits another's heap or peak memory.
"""

import argparse
import json
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import pyspiel

BATCH_SECONDS = 0.2
# OpenSpiel skips what no player reaches, so its first iterations are its slowest.
WARM_UP_ITERATIONS = 10


class Peer(Protocol):
    """Alternating CFR+ in f64 on one thread, with iteration t weighing t in the average."""

    def iterate(self, iterations: int) -> None: ...

    def nash_conv(self) -> float: ...


class LiteEfg:
    """LiteEFG's own CFR+ baseline, over the whole tree."""

    def __init__(self, library: Any, environment: Any, players: int) -> None:
        graph = library.baselines.CFRplus.graph()
        environment.set_graph(graph)
        self._environment = environment
        self._strategy = graph.current_strategy()
        self._players = range(1, players + 1)

    def iterate(self, iterations: int) -> None:
        # These are the calls of LiteEFG's training loop, less its Python wrappers, which know of only two
        # players. The average comes first, not last: the same work, and the iterates of the other solvers.
        average, update = self._environment.update_strategy, self._environment.update
        strategy, players = self._strategy, self._players
        for _ in range(iterations):
            average(strategy)
            for player in players:
                update(strategy, player)

    def nash_conv(self) -> float:
        return float(sum(self._environment.exploitability(self._strategy, "linear-avg-iterate")))


class OpenSpiel:
    """OpenSpiel's CFR+ in C++."""

    def __init__(self, game: Any) -> None:
        self._game = game
        self._solver = pyspiel.CFRPlusSolver(game)

    def iterate(self, iterations: int) -> None:
        step = self._solver.evaluate_and_update_policy
        for _ in range(iterations):
            step()

    def nash_conv(self) -> float:
        return float(pyspiel.nash_conv(self._game, self._solver.average_policy()))


def loader(peer: str, game: Any) -> Callable[[], Peer]:
    """Does the imports, which are no part of loading a game, and returns the part that is."""
    if peer == "openspiel":
        return lambda: OpenSpiel(game)

    import LiteEFG as library

    library.set_threads(1)
    if peer == "liteefg":
        return lambda: LiteEfg(library, library.OpenSpielEnv(game), game.num_players())
    (cached,) = (Path.home() / "game_instances").iterdir()
    return lambda: LiteEfg(library, library.FileEnv(str(cached)), game.num_players())


def seconds_per_iteration(peer: Peer, iterations: int) -> float:
    start = time.perf_counter()
    peer.iterate(iterations)
    return (time.perf_counter() - start) / iterations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peer",
        choices=["liteefg", "liteefg-file", "openspiel"],
        help="liteefg-file reads the one file that liteefg has cached in the home folder",
    )
    parser.add_argument("game")
    parser.add_argument("--iterations", type=int, default=1, help="how many to run before taking NashConv")
    parser.add_argument("--repeats", type=int, default=0, help="batches to time; with none, only load")
    args = parser.parse_args()

    load = loader(args.peer, pyspiel.load_game_as_turn_based(args.game))
    start = time.perf_counter()
    peer = load()
    result = {"load": time.perf_counter() - start}
    estimate = seconds_per_iteration(peer, args.iterations)
    if args.repeats:
        result["nash_conv"] = peer.nash_conv()
        if args.iterations < WARM_UP_ITERATIONS:
            estimate = seconds_per_iteration(peer, WARM_UP_ITERATIONS - args.iterations)
        batch = math.ceil(BATCH_SECONDS / estimate)
        times = [seconds_per_iteration(peer, batch) for _ in range(args.repeats)]
        result["per_iteration"] = statistics.median(times)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
