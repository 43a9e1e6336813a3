"""Evaluates a policy that the user supplies, and responds to it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native, _openspiel_policy, _options
from ._arrays import real
from ._policies import in_order, tree_policy
from ._records import Decision, Evaluation, record
from ._solution import Solution, wrap
from ._source import GameLike, open_and_warn


def evaluate(
    game: GameLike,
    policy: Any,
    *,
    precision: str | int | None = None,
    device: str | None = None,
    threads: int | None = None,
    memory_limit: float | str | None = None,
    gpu_memory_limit: float | str | None = None,
    recall: str | None = None,
    history_limit: float | None = None,
) -> Evaluation:
    """Computes the values and the exact exploitability of a policy for all players.

    At an infoset, an answer is a probability for each action: in order, or in a dictionary by the actions'
    names, where one that is left out has 0. A forced or locked move needs no answer.

    Args:
        game: As for `solve`. A solution stands for its game.
        policy: One of these:

            - A dictionary of answers, by each infoset's name or key, or by `(player, name)`.
            - A function from an `Infoset` to an answer.
            - A `Solution` of a game with the same choices, such as one with other payoffs, ranges or locks.
            - A policy of OpenSpiel, for a `pyspiel.Game` or a built-in game.
            - For a spot, a function from a `Decision` to an array with a row for each combo and a column for
              each action, or to one answer for all combos.

    Raises:
        ValueError: If an answer is missing, or its probabilities do not add up to 1.
    """
    options = _options.job(locals()).options(None)
    source = open_and_warn(game, options)
    if isinstance(policy, Solution):
        return record(Evaluation, policy._solution.evaluate_in(source.game, options))
    if isinstance(source.game, _native.Spot):
        return record(Evaluation, source.game.evaluate(_spot_policy(policy), options))
    return record(Evaluation, source.game.evaluate(tree_policy(source, policy, options), options))


def best_response(
    game: GameLike,
    policy: Any,
    player: int | None = None,
    *,
    memory_limit: float | str | None = None,
    recall: str | None = None,
    history_limit: float | None = None,
) -> Solution:
    """Not of a spot: returns the strategy in which `player` plays a pure best response, and the others `policy`.

    With no `player`, each plays a best response to `policy`. The arguments are as for `evaluate`.
    """
    options = _options.job(locals()).options(None)
    source = open_and_warn(game, options)
    responder = _options.optional_whole(player, "player")
    response = source.tree.best_response(tree_policy(source, policy, options), responder, options)
    return wrap(response, source.given, {"load": source.seconds, "compile": 0.0, "solve": 0.0})


def _spot_policy(policy: object) -> Callable[[str, int, list[str], list[str], list[str]], bytes]:
    if _openspiel_policy.is_policy(policy) or not callable(policy):
        raise TypeError(
            f"the policy of a hold'em spot is a function of a Decision or a solution, not {policy!r}"
        )

    def ask(line: str, player: int, board: list[str], actions: list[str], combos: list[str]) -> bytes:
        fields = {"line": line, "player": player, "board": board, "actions": actions, "combos": combos}
        answer = policy(record(Decision, fields))
        place = f"the decision after `{line}`" if line else "the root"
        shape = (len(combos), len(actions))
        shares = real(in_order(answer, actions, place), f"the probabilities at {place}")
        if shares.shape not in (shape, shape[1:]):
            raise ValueError(f"the policy at {place} must have the shape {shape}, not {shares.shape}")
        return np.broadcast_to(shares, shape).tobytes()

    return ask
