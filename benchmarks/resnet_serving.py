"""ResNet-50 behind the batcher, under load: `regretta.graphs` beside eager PyTorch with the same batching.

It needs the `regretta` package, a CUDA build of PyTorch and torchvision. Each request is one image that is on the GPU
already. Requests come at random times at a set rate, whether or not earlier ones are done, and a latency counts from
the time at which its request was due. The most that a server takes is from 64 clients that each wait for an answer.
"""

import argparse
import asyncio
import gc
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np
import torch
import torchvision
from regretta.graphs import batched, graphed

from harness import count, figure, host, print_table

BUCKETS = (1, 2, 4, 8, 16)
CLIENTS = 64


def at_a_rate(serve: Any, image: torch.Tensor, rate: int, seconds: float) -> tuple[float, list[float]]:
    """The requests answered a second, and their latencies."""
    latencies: list[float] = []

    def note(due: float, _: Future[Any]) -> None:
        latencies.append(time.perf_counter() - due)

    gaps = np.random.default_rng(0).exponential(1 / rate, int(rate * seconds))
    started, futures = time.perf_counter(), []
    for due in started + np.cumsum(gaps):
        time.sleep(max(0, due - time.perf_counter()))
        futures.append(serve.submit(image))
        futures[-1].add_done_callback(partial(note, due))
    for future in wait(futures).done:
        future.result()
    return len(futures) / (time.perf_counter() - started), latencies


def from_threads(serve: Any, image: torch.Tensor, seconds: float) -> tuple[float, list[float]]:
    latencies: list[float] = []

    def client(_: int) -> None:
        while (asked := time.perf_counter()) < started + seconds:
            serve(image)
            latencies.append(time.perf_counter() - asked)

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(client, range(CLIENTS)))
    return len(latencies) / (time.perf_counter() - started), latencies


async def from_coroutines(serve: Any, image: torch.Tensor, seconds: float) -> tuple[float, list[float]]:
    latencies: list[float] = []

    async def client() -> None:
        while (asked := time.perf_counter()) < started + seconds:
            await serve.call_async(image)
            latencies.append(time.perf_counter() - asked)

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return len(latencies) / (time.perf_counter() - started), latencies


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=count, default=3, help="of each load (default: %(default)s)")
    parser.add_argument("--rates", type=count, nargs="+", default=[500, 1500, 3000], help="requests a second")
    options = parser.parse_args()

    model = torchvision.models.resnet50().eval().to("cuda", torch.float16, memory_format=torch.channels_last)

    def eager(images: torch.Tensor) -> torch.Tensor:
        return model(images.contiguous(memory_format=torch.channels_last))

    images = torch.randn(BUCKETS[-1], 3, 224, 224, device="cuda", dtype=torch.float16)
    fast = graphed(eager, images, buckets=BUCKETS)
    apart = graphed(eager, images, buckets=BUCKETS, max_bytes=2**40)
    for size in BUCKETS:
        fast(images[:size])
        apart(images[:size])
    print(
        f"The graphs hold {fast.stats.bytes / 1e6:.0f} MB, and {apart.stats.bytes / 1e6:.0f} MB unshared.\n"
    )

    image, seconds = images[0], options.seconds
    loads: dict[str, Any] = {
        **{
            f"{rate} a second": partial(at_a_rate, image=image, rate=rate, seconds=seconds)
            for rate in options.rates
        },
        f"{CLIENTS} threads": partial(from_threads, image=image, seconds=seconds),
        f"{CLIENTS} coroutines": lambda serve: asyncio.run(from_coroutines(serve, image, seconds)),
    }
    rows = []
    with batched(eager) as eagerly, batched(fast) as replayed:
        for serve in (eagerly, replayed):
            for size in range(1, BUCKETS[-1] + 1):
                wait([serve.submit(image) for _ in range(size)])
        # A full collection of PyTorch's own objects stops every thread for a tenth of a second.
        gc.freeze()
        for name, load in loads.items():
            row = [name]
            for serve in (eagerly, replayed):
                rate, latencies = load(serve)
                row += [figure(rate), *(figure(1e3 * np.percentile(latencies, q)) for q in (50, 99))]
            rows.append(row)
    print_table(
        f"ResNet-50, fp16, batches of up to 16 within 2 ms. PyTorch {torch.__version__}, "
        f"{torch.cuda.get_device_name()}, {host()}",
        ["Load", "Eager: images/s", "P50, ms", "P99, ms", "Graphed: images/s", "P50, ms", "P99, ms"],
        rows,
    )


if __name__ == "__main__":
    main()
