"""ResNet-50 on batches of mixed sizes: eager PyTorch, `torch.cuda.CUDAGraph` and `regretta.graphs`.

It needs the `regretta` package, a CUDA build of PyTorch and torchvision. The weights are random. All three
serve the same batches, which are on the GPU already, in rounds that take turns. Latency is from the call to
the end of its work, one batch at a time. Throughput is with the calls back to back and one wait at the end.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
import torchvision
from regretta.graphs import graphed

from harness import at_least, at_most, count, figure, host, print_table

BUCKETS = (1, 2, 4, 8, 16)
EAGER, TORCH, REGRETTA = "Eager PyTorch", "`torch.cuda.CUDAGraph`", "`regretta.graphs`"

Serve = Callable[[torch.Tensor], torch.Tensor]


class TorchGraphs:
    """PyTorch's own graphs, with the same buckets, padding and copies as `graphed`, and no checks or locks."""

    def __init__(self, model: Serve, example: torch.Tensor) -> None:
        self._by_size = {}
        for bucket in reversed(BUCKETS):
            static, side, graph = example[:bucket].clone(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                for _ in range(3):
                    model(static)
            torch.cuda.current_stream().wait_stream(side)
            with torch.cuda.graph(graph):
                output = model(static)
            self._by_size.update(dict.fromkeys(range(1, bucket + 1), (static, graph, output)))

    def __call__(self, batch: torch.Tensor) -> torch.Tensor:
        size = batch.shape[0]
        static, graph, output = self._by_size[size]
        static[:size].copy_(batch)
        graph.replay()
        return output[:size].clone()


def seconds(serve: Serve, batches: Sequence[torch.Tensor]) -> float:
    started = time.perf_counter()
    for batch in batches:
        serve(batch)
    torch.cuda.synchronize()
    return time.perf_counter() - started


def difference(one: Sequence[torch.Tensor], other: Sequence[torch.Tensor]) -> float:
    """The largest, as a share of the largest output."""
    ours, theirs = torch.cat(list(one)).double(), torch.cat(list(other)).double()
    return float((ours - theirs).abs().max() / theirs.abs().max())


def print_speeds(caption: str, servers: dict[str, Serve], batches: list[torch.Tensor], rounds: int) -> None:
    names, images = list(servers), sum(map(len, batches))
    rates: dict[str, list[float]] = {name: [] for name in names}
    latencies: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            rates[name].append(images / seconds(servers[name], batches))
            latencies[name] += [1e3 * seconds(servers[name], [batch]) for batch in batches]
    rate = {name: statistics.median(rates[name]) for name in names}
    p50, p99 = ({name: float(np.percentile(latencies[name], q)) for name in names} for q in (50, 99))
    print_table(
        caption,
        ["", "Images/s", "Range over rounds", "P50, ms", "P99, ms"],
        (
            [
                name,
                figure(rate[name]),
                f"{figure(min(rates[name]))} to {figure(max(rates[name]))}",
                figure(p50[name]),
                figure(p99[name]),
            ]
            for name in names
        ),
    )
    speed_up, tail = rate[REGRETTA] / rate[EAGER], p99[REGRETTA] / p99[EAGER]
    costs = {
        "Time per image": rate[TORCH] / rate[REGRETTA],
        "P50": p50[REGRETTA] / p50[TORCH],
        "P99": p99[REGRETTA] / p99[TORCH],
    }
    print_table(
        f"{REGRETTA} against the others",
        ["", "Ratio", "Target"],
        [
            ["Throughput over eager", f"{speed_up:.3f}", at_least(speed_up, 2)],
            ["P99 over eager", f"{tail:.3f}", at_most(tail, 1)],
            *([f"{what} over {TORCH}", f"{cost:.3f}", at_most(cost, 1.05)] for what, cost in costs.items()),
        ],
    )


def print_differences(servers: dict[str, Serve], batches: list[torch.Tensor]) -> None:
    def padded(batch: torch.Tensor) -> torch.Tensor:
        size = len(batch)
        bucket = min(bucket for bucket in BUCKETS if bucket >= size)
        whole = torch.cat([batch] * bucket)[:bucket]
        return servers[EAGER](whole)[:size]

    ours = [servers[REGRETTA](batch) for batch in batches]
    others = {TORCH: servers[TORCH], f"{EAGER}, padded to the bucket": padded, EAGER: servers[EAGER]}
    print_table(
        f"The largest difference from the outputs of {REGRETTA}, over the largest output",
        ["", "Difference"],
        ([name, f"{difference(ours, list(map(serve, batches))):.2g}"] for name, serve in others.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--batches", type=count, default=200, help="in a round (default: %(default)s)")
    parser.add_argument("--rounds", type=count, default=6, help="(default: %(default)s)")
    parser.add_argument("--dtype", choices=["float16", "float32"], default="float16")
    parser.add_argument("--layout", choices=["channels_last", "contiguous_format"], default="channels_last")
    options = parser.parse_args()

    torch.manual_seed(0)
    form = {"dtype": getattr(torch, options.dtype), "memory_format": getattr(torch, options.layout)}
    model = torchvision.models.resnet50().eval().to("cuda", **form)
    sizes = random.Random(0).choices(range(1, BUCKETS[-1] + 1), k=options.batches)
    example, *batches = (
        torch.randn(size, 3, 224, 224, device="cuda").to(**form) for size in [BUCKETS[-1], *sizes]
    )
    with torch.inference_mode():
        servers = {
            EAGER: model,
            TORCH: TorchGraphs(model, example),
            REGRETTA: graphed(model, example, buckets=BUCKETS),
        }
        for serve in servers.values():
            seconds(serve, batches)
        caption = (
            f"ResNet-50, {options.dtype}, {options.layout}, {options.rounds} rounds of {options.batches} batches "
            f"of 1 to {BUCKETS[-1]}. PyTorch {torch.__version__}, {torch.cuda.get_device_name()}, {host()}"
        )
        print_speeds(caption, servers, batches, options.rounds)
        print_differences(servers, batches)


if __name__ == "__main__":
    main()
