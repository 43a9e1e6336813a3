"""Walks a game of OpenSpiel, with simultaneous moves as moves in turn that the later players do not see."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

# The values of pyspiel.PlayerId.
_CHANCE, _SIMULTANEOUS, _TERMINAL = -1, -2, -4

# OpenSpiel's state, who is to move in it, and at a simultaneous move the actions of the players before.
State: TypeAlias = tuple[Any, int, tuple[int, ...] | None]


def is_game(game: object) -> bool:
    # Whoever holds such a game has imported the module.
    return isinstance(game, getattr(sys.modules.get("pyspiel"), "Game", ()))


class OpenSpielRules:
    """An infoset's name is its information state string, and an action's is OpenSpiel's too."""

    def __init__(self, game: Any) -> None:
        _check(game)
        self._game = game
        self.players: int = game.num_players()
        self.title = str(game)
        # Some games name an action by what the player cannot see, so an infoset keeps the first names.
        self._names: dict[tuple[int, str, tuple[int, ...]], tuple[str, ...]] = {}
        self._shared: dict[tuple[Any, ...], Any] = {}
        self._keeps_names = True
        self._draws_itself = game.get_type().chance_mode.name == "SAMPLED_STOCHASTIC"

    def forget_names(self) -> None:
        """A sampler without a tree keeps the first names itself, within its memory limit."""
        self._keeps_names = False
        self._names.clear()
        self._shared.clear()

    def root(self) -> State:
        return self._enter(self._game.new_initial_state())

    def seeded_root(self, seed: int) -> State | None:
        """A game that samples its chance has one generator for all its states, so each seed takes a game of its own."""
        if not self._draws_itself:
            return None
        parameters = _reseeded(
            {"name": self._game.get_type().short_name, **self._game.get_parameters()}, seed % 2**31
        )
        if parameters is None:
            raise ValueError(
                f"{self._game} samples its chance outcomes and has no `rng_seed`, so no solve of it could repeat"
            )
        return self._enter(
            sys.modules["pyspiel"].load_game(parameters.pop("name"), parameters).new_initial_state()
        )

    def turn(self, state: State) -> tuple[int | None, Sequence[int] | None, Sequence[float]]:
        theirs, mover, _ = state
        if mover == _TERMINAL:
            return None, None, theirs.returns()
        if mover == _CHANCE:
            outcomes = theirs.chance_outcomes()
            return None, [action for action, _ in outcomes], [share for _, share in outcomes]
        return mover, theirs.legal_actions(mover), ()

    def names(self, state: State, actions: Sequence[int]) -> Sequence[str]:
        theirs, mover, _ = state
        if mover == _CHANCE or not self._keeps_names:
            return [theirs.action_to_string(mover, action) for action in actions]
        key = (mover, theirs.information_state_string(mover), self._share(tuple(actions)))
        if key not in self._names:
            self._names[key] = self._share(
                tuple(theirs.action_to_string(mover, action) for action in actions)
            )
        return self._names[key]

    def play(self, state: State, action: int) -> State:
        theirs, _, chosen = state
        return (
            self._enter(theirs.child(action)) if chosen is None else self._go_round(theirs, (*chosen, action))
        )

    def infoset(self, state: State, player: int) -> str:
        name: str = state[0].information_state_string(player)
        return name

    def _enter(self, theirs: Any) -> State:
        mover = int(theirs.current_player())
        return self._go_round(theirs, ()) if mover == _SIMULTANEOUS else (theirs, mover, None)

    def _go_round(self, theirs: Any, chosen: tuple[int, ...]) -> State:
        while len(chosen) < self.players:
            if theirs.legal_actions(len(chosen)):
                return theirs, len(chosen), chosen
            # OpenSpiel's own conversion passes 0 for a player with nothing to choose.
            chosen = (*chosen, 0)
        after = theirs.clone()
        after.apply_actions(list(chosen))
        return self._enter(after)

    def _share(self, items: tuple[Any, ...]) -> Any:
        return self._shared.setdefault(items, items)


class RecordingRules(OpenSpielRules):
    """Also keeps one of OpenSpiel's states for each infoset."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.states: dict[tuple[int, str], tuple[str, Any]] = {}

    def infoset(self, state: State, player: int) -> str:
        name, history = super().infoset(state, player), state[0].history_str()
        # A TabularPolicy orders its rows by their least history.
        known = self.states.get((player, name))
        if known is None or history < known[0]:
            self.states[player, name] = history, state[0]
        return name


def _reseeded(parameters: dict[str, Any], seed: int) -> dict[str, Any] | None:
    """Sets the seed of a game or of the game that it wraps, if either has one."""
    if "rng_seed" in parameters:
        return {**parameters, "rng_seed": seed}
    inner = _reseeded(parameters["game"], seed) if isinstance(parameters.get("game"), dict) else None
    return None if inner is None else {**parameters, "game": inner}


def _check(game: Any) -> None:
    kind = game.get_type()
    if kind.dynamics.name == "MEAN_FIELD":
        raise ValueError(f"{game} is a mean-field game, which has no tree of histories to solve")
    if not kind.provides_information_state_string:
        raise ValueError(
            f"{game} provides no information state strings, so its infosets are unknown; "
            "to name them yourself, wrap it in a regretta.Game"
        )
