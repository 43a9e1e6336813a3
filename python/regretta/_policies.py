"""From the forms in which a user gives a policy for a game tree to one that the library takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _native, _openspiel_policy
from ._arrays import real
from ._records import Infoset
from ._solution import Solution
from ._source import Source


def tree_policy(
    source: Source, policy: Any, options: _native.Options
) -> _native.Solution | list[list[float]]:
    tree = source.tree
    if isinstance(policy, Solution):
        return policy._solution
    if _openspiel_policy.is_policy(policy):
        theirs = getattr(policy, "game", None) or _openspiel_policy.default_game(source.given, tree)
        return _openspiel_policy.Match(tree, theirs, options).ours(policy)
    return _tree_answers(tree, policy)


def _tree_answers(tree: _native.Tree, policy: object) -> list[list[float]]:
    if not (isinstance(policy, Mapping) or callable(policy)):
        raise TypeError(
            f"a policy is a dictionary, a function, a solution or a policy of OpenSpiel, not {policy!r}"
        )
    answers: list[list[float]] = []
    for player, name, actions, locked, key in tree.infosets():
        if len(actions) == 1 or locked:
            answers.append([])
            continue
        infoset = Infoset(player=player, name=name, actions=tuple(actions), key=key)
        place = f"infoset `{name}` of player {player}"
        answer = _look_up(policy, infoset, place) if isinstance(policy, Mapping) else policy(infoset)
        shares = real(in_order(answer, actions, place), f"the probabilities at {place}")
        if shares.shape != (len(actions),):
            raise ValueError(
                f"{place} has {len(actions)} actions, and the policy has the shape {shares.shape}"
            )
        answers.append(shares.tolist())
    return answers


def _look_up(policy: Mapping[object, object], infoset: Infoset, place: str) -> object:
    for entry in (infoset.player, infoset.name), infoset.name, (infoset.player, infoset.key):
        if entry in policy:
            return policy[entry]
    try:
        return policy[infoset.key]
    except KeyError:
        raise ValueError(f"the policy has no entry for {place}") from None


def in_order(answer: object, actions: Sequence[str], place: str) -> object:
    if not isinstance(answer, Mapping):
        return answer
    by_name = {str(action): share for action, share in answer.items()}
    for name in by_name.keys() - actions:
        raise ValueError(f"{place} has no action `{name}`; its actions are {', '.join(actions)}")
    return [by_name.get(action, 0.0) for action in actions]
