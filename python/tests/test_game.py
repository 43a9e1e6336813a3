import pytest
from support import Pennies

import regretta
from regretta import Turn


def pennies_with(**members):
    return type("Changed", (Pennies,), members)()


def test_python_rules_are_solved():
    solution = regretta.solve(Pennies(), target=1e-9)
    assert solution.values == pytest.approx([0.25, -0.25])
    for player in (0, 1):
        infoset = solution.infoset("hidden", player=player)
        assert infoset.actions == ("H", "T")
        assert infoset.frequencies == pytest.approx([0.4, 0.6], abs=1e-6)


def test_a_deep_game_with_unhashable_states_and_actions_needs_no_recursion():
    class Walk(regretta.Game):
        players = 1

        def root(self):
            return [0, 1]

        def turn(self, state):
            steps, last = state
            return Turn.decision(0, [[0], [1]]) if last and steps < 5000 else Turn.terminal([steps == 1])

        def play(self, state, action):
            return [state[0] + 1, action[0]]

        def infoset(self, state, player):
            return str(state[0])

    solution = regretta.solve(Walk(), target=1e-6)
    assert len(solution.infosets) == 5000
    assert solution.values[0] == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("method", ["root", "turn", "play", "infoset", "name"])
def test_an_exception_in_the_rules_comes_through_and_ends_the_walk(method):
    error, calls = LookupError("mine"), []

    def fail(*arguments):
        calls.append(arguments)
        raise error

    unnamed = type("Unnamed", (), {"__str__": fail})()
    members = {"turn": lambda *_: Turn.uniform([unnamed])} if method == "name" else {method: fail}
    with pytest.raises(LookupError) as raised:
        regretta.solve(pennies_with(**members))
    assert raised.value is error
    assert raised.traceback[-1].name == "fail"
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("members", "kind", "words"),
    [
        ({"turn": lambda *_: None}, TypeError, "`turn` must return a Turn"),
        ({"infoset": lambda *_: 1}, TypeError, "`infoset` must return a str"),
        ({"players": lambda _: 2}, TypeError, "`players` must be a whole number"),
        ({"players": 10**12}, ValueError, "at most"),
        ({"players": 3}, ValueError, "after 1, H, H: a terminal has 2 payoffs for 3 players"),
        ({"turn": lambda *_: Turn.decision(2, "HT")}, ValueError, "is to move"),
        ({"turn": lambda *_: Turn.decision(-1, "HT")}, ValueError, "from 0 up"),
        ({"turn": lambda *_: Turn.uniform([])}, ValueError, "at least one action"),
        ({"turn": lambda *_: Turn.chance([("a", 0.5)])}, ValueError, "add up to 0.5"),
        ({"root": list, "play": lambda _, state, action: state.append(action) or state}, ValueError, "copy"),
    ],
)
def test_flawed_rules_are_refused(members, kind, words):
    with pytest.raises(kind, match=words):
        regretta.solve(pennies_with(**members))


def test_a_game_that_is_far_too_large_is_refused_early():
    game = pennies_with(
        root=lambda _: 0,
        turn=lambda _, depth: Turn.uniform("abc") if depth < 25 else Turn.terminal([1, -1]),
        play=lambda _, depth, action: depth + 1,
    )
    with pytest.raises(MemoryError, match="histories"):
        regretta.solve(game)


def test_a_class_is_told_from_an_instance():
    with pytest.raises(TypeError, match=r"as in Pennies\(\)"):
        regretta.solve(Pennies)
