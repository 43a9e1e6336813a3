"""What outdates a graph of a function. These need neither PyTorch nor a GPU."""

import functools
from types import SimpleNamespace

import pytest

from regretta.graphs._variables import Variables

scale, shape = 1, None


def scaled(x):
    return [each * scale for each in x.shape]


def changed(variables):
    return list(variables.changes().values())


@pytest.mark.parametrize("fn", [scaled, functools.partial(scaled, None), functools.cache(scaled)])
def test_a_global_counts_only_if_the_function_reads_it(fn, monkeypatch):
    variables = Variables(fn)
    monkeypatch.setitem(globals(), "shape", (2, 3))
    assert changed(variables) == []
    monkeypatch.setitem(globals(), "scale", 2)
    assert (changed(variables), changed(variables)) == ([2], [])


def test_an_enclosed_variable_may_be_bound_late():
    variables = Variables(lambda: weight)
    assert changed(variables) == []
    weight = 0.5
    assert changed(variables) == [0.5]


@pytest.mark.parametrize("callable_of", [lambda loop: loop, lambda loop: loop.__call__])
def test_a_method_depends_on_the_attributes_that_it_reads_of_its_object(callable_of):
    class Loop:
        beta = 1

        def __call__(self, out):
            return out.loss * self.beta

    loop = Loop()
    variables = Variables(callable_of(loop))
    loop.loss, loop.beta = 7, 3
    assert changed(variables) == [3]


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [(0.5, float("0.5"), False), ((1, "a"), (*[1], "a"), False), (1, 1.0, True), ([], [], True)],
)
def test_only_plain_values_are_compared_by_what_they_hold(old, new, is_change):
    module, variables = SimpleNamespace(setting=old), Variables(None)
    variables.watch([module])
    module.setting = new
    assert changed(variables) == ([new] if is_change else [])


def test_hooks_and_deleted_attributes_count():
    module, variables = SimpleNamespace(_forward_hooks={}, flag=True), Variables(None)
    variables.watch([module, module])
    module._forward_hooks[0] = print
    assert changed(variables) == [print]
    del module.flag
    assert [name for _, name in variables.changes()] == ["flag"]


def test_a_place_is_ignored_once_the_callable_has_assigned_it_twice():
    module, variables, seen = SimpleNamespace(), Variables(None), []
    for module.last in range(4):
        variables.restart()
        variables.watch([module])
        module.last += 10
        changes = variables.changes()
        variables.note_assigned(changes)
        seen += changes.values()
    assert seen == [10, 11]
