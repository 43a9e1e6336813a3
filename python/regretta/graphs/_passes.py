"""A module's forward and backward passes as two graphs, which autograd sees as one operation."""

import weakref
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch

from ._arguments import Arguments
from ._gradients import Gradients
from ._lane import Lane
from ._nested import rebuilt
from ._state import State
from ._torch_graph import capturing, tensors_of


class Passes:
    def __init__(self, module: torch.nn.Module) -> None:
        self._module = module

    def kind(self, arguments: Arguments, state: State) -> Hashable | None:
        is_trained = any(tensor.requires_grad for tensor in chain(arguments.tensors, state.parameters))
        return () if is_trained and torch.is_grad_enabled() else None

    def run(self, arguments: Arguments, lane: Lane) -> Any:
        return arguments.apply(self._module, arguments.tensors)

    def capture(self, arguments: Arguments, state: State, lane: Lane, others: Sequence[Any]) -> "PassGraphs":
        return PassGraphs(self._module, arguments, state, lane)


class _Use:
    """One forward pass, for as long as autograd holds it."""

    is_awaiting_backward = True


class PassGraphs:
    """Its pool is its own, as the activations must last from one pass to the other."""

    def __init__(self, module: torch.nn.Module, arguments: Arguments, state: State, lane: Lane) -> None:
        self._lane, name = lane, type(module).__name__
        self._generator = torch.cuda.default_generators[lane.device.index]
        self._last_use: weakref.ref[_Use] | None = None
        self._inputs = [
            each.detach().clone().requires_grad_(each.requires_grad) for each in arguments.tensors
        ]
        # Autograd ties a parameter to the stream of its last use, and these have the same memory and no past.
        twins = {each: each.detach().requires_grad_(each.requires_grad) for each in state.parameters}
        # Each place comes once, for PyTorch does not restore one that it has swapped under two names.
        weights = {
            key: twins[parameter]
            for prefix, owner in module.named_modules()
            for key, parameter in owner.named_parameters(prefix, recurse=False, remove_duplicate=False)
        }
        addresses = [weight.data_ptr() for weight in weights.values()]
        self._weights = list(twins.values())
        self._leaves = [*self._inputs, *self._weights]
        for leaf in self._leaves:
            if leaf.requires_grad:
                leaf.register_post_accumulate_grad_hook(_refuse_stray_gradient)

        def forward(*args: Any, **kwargs: Any) -> Any:
            return torch.func.functional_call(module, weights, args, kwargs, tie_weights=False)

        with _leaving_no_trace(module, lane.device):
            outputs = tensors_of(arguments.apply(forward, self._inputs))
            if _trained_by(outputs) - set(self._leaves):
                raise ValueError(
                    f"{name} trains a tensor that it does not read as its own parameter; use graphed_step"
                )
            self._output_grads = [torch.zeros_like(each) if each.requires_grad else None for each in outputs]
            self._differentiate(outputs)
        if addresses != [weight.data_ptr() for weight in weights.values()]:
            raise ValueError(f"{name} moves its weights as it runs, as recurrent layers do; use graphed_step")
        del outputs
        torch.cuda.empty_cache()

        with capturing(name, None) as self._forward:
            output = arguments.apply(forward, self._inputs)
        with capturing(f"the backward pass of {name}", self._forward.pool()) as self._backward:
            self._grads = Gradients(self._differentiate(tensors_of(output)))
            # A graph that only repeats the forward pass's numbers would be given no seed.
            torch.rand(1, device=lane.device)
        self._outputs = [tensor.detach() for tensor in tensors_of(output)]
        self._nesting = rebuilt(output, self._outputs)

    def _differentiate(self, outputs: Sequence[torch.Tensor]) -> list[torch.Tensor | None]:
        """The gradient of each leaf. The activations are kept, so that the pass can be replayed twice."""
        ends = [output for output in outputs if output.requires_grad]
        if not ends:
            raise ValueError("no output of the module requires a gradient; use graphed for inference")
        sources = [leaf for leaf in self._leaves if leaf.requires_grad]
        given = [grad for grad in self._output_grads if grad is not None]
        with torch.autocast("cuda", enabled=False):
            grads = iter(torch.autograd.grad(ends, sources, given, retain_graph=True, allow_unused=True))
        return [next(grads) if leaf.requires_grad else None for leaf in self._leaves]

    def _versions(self) -> list[int]:
        """PyTorch counts the changes to a tensor, and a twin shares that count."""
        return [weight._version for weight in self._weights]

    def is_free(self) -> bool:
        use = self._last_use and self._last_use()
        return not (use and use.is_awaiting_backward)

    def replay(self, arguments: Arguments, state: State) -> Any:
        return rebuilt(self._nesting, _Replay.apply(self, *arguments.tensors, *state.parameters))

    def forward(self, ctx: Any, tensors: Sequence[torch.Tensor]) -> tuple[torch.Tensor, ...]:
        ctx.graphs, ctx.use = self, _Use()
        self._last_use = weakref.ref(ctx.use)
        ctx.versions, ctx.random = self._versions(), self._generator.get_state()
        with self._lane.turn():
            for own, tensor in zip(self._inputs, tensors, strict=False):
                own.copy_(tensor)
            self._forward.replay()
            outputs = tuple(output.clone() for output in self._outputs)
        pairs = zip(outputs, self._output_grads, strict=True)
        ctx.mark_non_differentiable(*(output for output, grad in pairs if grad is None))
        return outputs

    def backward(self, ctx: Any, output_grads: Sequence[torch.Tensor]) -> list[torch.Tensor | None]:
        if ctx.versions != self._versions():
            raise RuntimeError(
                "a weight of the graphed module has changed between its forward and backward pass"
            )
        use: _Use = ctx.use
        if self._last_use != weakref.ref(use):
            raise RuntimeError(
                "a later call of the graphed module has overwritten what this backward pass needs"
            )
        use.is_awaiting_backward = False
        with self._lane.turn():
            for own, grad in zip(self._output_grads, output_grads, strict=True):
                if own is not None:
                    own.copy_(grad)
            # A checkpointed layer draws its dropout again, from where the forward pass began.
            present = self._generator.get_state()
            self._generator.set_state(ctx.random)
            self._backward.replay()
            self._generator.set_state(present)
            return self._grads.copies()


class _Replay(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, graphs: PassGraphs, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return graphs.forward(ctx, tensors)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, *output_grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, *ctx.graphs.backward(ctx, output_grads)


def _refuse_stray_gradient(leaf: torch.Tensor) -> None:
    """Only a tensor from the capture leads to a graph's own leaves, and its gradient would never reach the weights."""
    raise RuntimeError(
        "the loss uses a tensor that the graphed module keeps and does not return; return it, or use graphed_step"
    )


def _trained_by(outputs: Sequence[torch.Tensor]) -> set[torch.Tensor]:
    """The leaves that get a gradient from these."""
    nodes, pending = set(), [output.grad_fn for output in outputs]
    while pending:
        node = pending.pop()
        if node is not None and node not in nodes:
            nodes.add(node)
            pending += [earlier for earlier, _ in node.next_functions]
    return {node.variable for node in nodes if node.name().endswith("AccumulateGrad")}


@contextmanager
def _leaving_no_trace(module: torch.nn.Module, device: torch.device) -> Iterator[None]:
    """Puts back the random generators and all that a forward pass may update, such as a moving average of weights."""
    frozen = [parameter for parameter in module.parameters() if not parameter.requires_grad]
    copies = [(tensor, tensor.to("cpu", copy=True)) for tensor in [*module.buffers(), *frozen]]
    try:
        with torch.random.fork_rng([device]):
            yield
    finally:
        for tensor, before in copies:
            # An eager pass that still awaits its backward must see no change.
            tensor.data.copy_(before)
