"""Policies, to and from OpenSpiel."""

from collections.abc import Sequence
from typing import Any

from . import _native, _walk
from ._abstraction import Abstracted
from ._extras import require
from ._locks import Locked
from ._openspiel_rules import RecordingRules, is_game

_WRAPPER = "turn_based_simultaneous_game"


def is_policy(policy: object) -> bool:
    return hasattr(policy, "action_probabilities")


def default_game(given: object, tree: _native.Tree) -> Any:
    """OpenSpiel's game for a tree that was made from `given`."""
    while isinstance(given, Locked | Abstracted):
        given = given.game
    if is_game(given):
        return given
    pyspiel = require("pyspiel")
    # It registers the games that are written in Python.
    require("open_spiel.python.policy")
    name = tree.title
    if name.partition("(")[0] not in pyspiel.registered_names():
        raise ValueError("OpenSpiel does not know this game by name; pass its `pyspiel.Game`")
    # A built-in game's title drops the wrapper.
    if isinstance(given, str) and given.lstrip().startswith(_WRAPPER) and not name.startswith(_WRAPPER):
        name = f"{_WRAPPER}(game={name if '(' in name else name + '()'})"
    try:
        return pyspiel.load_game(name)
    except pyspiel.SpielError as error:
        raise ValueError(f"OpenSpiel cannot load `{name}`; pass its `pyspiel.Game`") from error


class Match:
    """Finds our infosets in OpenSpiel's game by walking both trees, since their names may differ."""

    def __init__(self, tree: _native.Tree, game: Any, options: _native.Options) -> None:
        if not is_game(game):
            raise TypeError(f"this needs a pyspiel.Game, not {game!r}")
        rules = RecordingRules(game)
        theirs = _walk.tree(rules, options)
        indices = tree.match_infosets(theirs)
        if indices is None:
            raise ValueError(f"OpenSpiel's {game} is another game: its moves, infosets or payoffs differ")
        self._game = game
        # Only if we have refined OpenSpiel's game does it lack an infoset's name.
        keys = {
            index: (player, name if (player, name) in rules.states else key)
            for index, (player, name, _, _, key) in zip(indices, theirs.infosets(), strict=True)
        }
        # In the order of our infosets: the player, OpenSpiel's name, and one state with its history.
        self._infosets = [(*keys[index], *rules.states[keys[index]]) for index in range(len(keys))]

    def ours(self, policy: Any) -> list[list[float]]:
        """The probabilities at each of our infosets."""
        native, answers = require("pyspiel").Policy, []
        for player, _, _, state in self._infosets:
            if isinstance(policy, native):
                # Its subclasses hide this overload.
                shares = dict(native.get_state_policy(policy, state, player))
            elif state.is_simultaneous_node():
                shares = policy.action_probabilities(state, player)
            else:
                shares = policy.action_probabilities(state)
            answers.append([float(shares.get(action, 0.0)) for action in state.legal_actions(player)])
        return answers

    def theirs(self, probabilities: Sequence[Sequence[float]]) -> Any:
        """An OpenSpiel policy with the probabilities at each of our infosets."""
        policies = require("open_spiel.python.policy")
        table: dict[tuple[int, str], dict[int, float]] = {}
        for (player, name, _, state), shares in zip(self._infosets, probabilities, strict=True):
            answer = dict(zip(state.legal_actions(player), shares, strict=True))
            if table.setdefault((player, name), answer) != answer:
                raise ValueError(
                    f"the strategy remembers what a player of OpenSpiel's {self._game} forgets; solve it with "
                    'recall="keyed", or export the game as .efg and pass `pyspiel.load_efg_game` of that'
                )
        if not table or len({name for _, name in table}) < len(table):
            return _policy_by_player(policies.Policy, self._game, table)
        policy = policies.TabularPolicy(
            self._game, states={history: state for *_, history, state in self._infosets}
        )
        for (_, name), by_action in table.items():
            policy.policy_for_key(name)[list(by_action)] = list(by_action.values())
        return policy


def _policy_by_player(base: Any, game: Any, table: dict[tuple[int, str], dict[int, float]]) -> Any:
    """A TabularPolicy has one row for each string, which will not do if two players get the same."""

    class PolicyByPlayer(base):  # type: ignore[misc]
        def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
            player = state.current_player() if player_id is None else player_id
            if not state.legal_actions(player):
                return {0: 1.0}
            return dict(table[player, state.information_state_string(player)])

    return PolicyByPlayer(game, list(range(game.num_players())))
