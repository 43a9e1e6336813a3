"""Training ResNet-50 at a small batch: eager PyTorch, PyTorch's own graphs and `regretta.graphs`.

It needs the `regretta` package, a CUDA build of PyTorch and torchvision. The data is random and on the GPU already.
Each way trains its own copy of one model with SGD and momentum, in rounds that take turns, and waits once a round.
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
import torchvision
from regretta.graphs import graphed_module, graphed_step

from harness import at_least, at_most, count, figure, host, print_table

Step = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
Batch = tuple[torch.Tensor, torch.Tensor]

EAGER = "Eager PyTorch"
OURS = {"`graphed_module`": "`make_graphed_callables`", "`graphed_step`": "A step in a `CUDAGraph`"}


def autocast() -> Any:
    return torch.autocast("cuda", torch.bfloat16, cache_enabled=False)


def step_of(forward: Callable[[torch.Tensor], torch.Tensor], optimizer: torch.optim.Optimizer) -> Step:
    def step(images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        with autocast():
            loss = torch.nn.functional.cross_entropy(forward(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return step


def in_a_cuda_graph(step: Step, example: Batch) -> Step:
    """PyTorch's recipe for a whole step, with no checks."""
    images, labels = (tensor.clone() for tensor in example)
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(images, labels)
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        loss = step(images, labels)

    # The graph has the addresses of the optimiser's state, which lives as long as `step`.
    def replay(new_images: torch.Tensor, new_labels: torch.Tensor, _: Step = step) -> torch.Tensor:
        images.copy_(new_images)
        labels.copy_(new_labels)
        graph.replay()
        return loss.clone()

    return replay


def prepare(name: str, model: torch.nn.Module, example: Batch) -> Step:
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    if name == "`graphed_module`":
        return step_of(graphed_module(model), optimizer)
    if name == "`make_graphed_callables`":
        with autocast():
            return step_of(torch.cuda.make_graphed_callables(model, (example[0].clone(),)), optimizer)
    step = step_of(model, optimizer)
    if name == "`graphed_step`":
        fast: Step = graphed_step(step, model, optimizer)
        return fast
    return step if name == EAGER else in_a_cuda_graph(step, example)


def milliseconds(step: Step, batches: list[Batch]) -> float:
    started = time.perf_counter()
    for batch in batches:
        step(*batch)
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - started) / len(batches)


def print_speeds(model: torch.nn.Module, batches: list[Batch], rounds: int) -> None:
    names = [EAGER, *OURS.values(), *OURS]
    models = {name: copy.deepcopy(model) for name in names}
    steps = {name: prepare(name, models[name], batches[0]) for name in names}
    times: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(1 + rounds):
        for name in names:
            times[name].append(milliseconds(steps[name], batches))
    median = {name: statistics.median(times[name][1:]) for name in names}
    rows = [[name, figure(median[name]), "", ""] for name in (EAGER, *OURS.values())]
    for ours, theirs in OURS.items():
        gain, cost = median[EAGER] / median[ours], median[ours] / median[theirs]
        rows.append(
            [
                ours,
                figure(median[ours]),
                f"{gain:.2f}, {at_least(gain, 1.5)}",
                f"{cost:.3f}, {at_most(cost, 1.05)}",
            ]
        )
    print_table(
        f"ResNet-50, bf16, batch {len(batches[0][1])}. PyTorch {torch.__version__}, "
        f"{torch.cuda.get_device_name()}, {host()}",
        ["", "A step, ms", "Times as fast as eager", "Time over PyTorch's graphs"],
        rows,
    )


def print_differences(model: torch.nn.Module, batches: list[Batch]) -> None:
    results = {}
    with torch.backends.cudnn.flags(enabled=True, deterministic=True):
        for name in (EAGER, *OURS):
            own = copy.deepcopy(model)
            step = prepare(name, own, batches[0])
            losses = torch.stack([step(*batch) for batch in batches])
            results[name] = (
                losses,
                torch.cat([each.flatten().double() for each in own.state_dict().values()]),
            )
    print_table(
        f"The largest difference from eager PyTorch after {len(batches)} steps, with deterministic convolutions",
        ["", "Losses", "Weights and running statistics"],
        (
            [
                name,
                *(f"{(a - b).abs().max():.2g}" for a, b in zip(results[name], results[EAGER], strict=True)),
            ]
            for name in OURS
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--batch", type=count, default=8, help="images (default: %(default)s)")
    parser.add_argument("--steps", type=count, default=50, help="in a round (default: %(default)s)")
    parser.add_argument("--rounds", type=count, default=5, help="(default: %(default)s)")
    options = parser.parse_args()

    torch.manual_seed(0)
    model = torchvision.models.resnet50().to("cuda", memory_format=torch.channels_last)
    batches = [
        (
            torch.randn(options.batch, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last),
            torch.randint(1000, (options.batch,), device="cuda"),
        )
        for _ in range(options.steps)
    ]
    print_speeds(model, batches, options.rounds)
    print_differences(model, batches)


if __name__ == "__main__":
    main()
