"""A TensorRT engine of ResNet-50, enqueued and replayed.

It needs the `regretta` package, a CUDA build of PyTorch, torchvision, onnx and `tensorrt-rtx`. The weights are random.
The two ways take turns, and each call is timed to the end of its work.
"""

import argparse
import io
import statistics
import time
from collections.abc import Callable
from typing import Any

import tensorrt_rtx as trt
import torch
import torchvision
from regretta.graphs import capture

from harness import count, figure, host, print_table

LOGGER = trt.Logger(trt.Logger.ERROR)


def build_engine(model: torch.nn.Module, images: torch.Tensor) -> Any:
    onnx = io.BytesIO()
    torch.onnx.export(model, (images,), onnx, input_names=["images"], output_names=["logits"], dynamo=False)
    builder = trt.Builder(LOGGER)
    network = builder.create_network()
    parser = trt.OnnxParser(network, LOGGER)
    if not parser.parse(onnx.getvalue()):
        raise RuntimeError(str(parser.get_error(0)))
    plan = builder.build_serialized_network(network, builder.create_builder_config())
    return trt.Runtime(LOGGER).deserialize_cuda_engine(plan)


def measure(model: torch.nn.Module, size: int, calls: int) -> list[str]:
    images = torch.randn(size, 3, 224, 224, device="cuda", dtype=torch.float16)
    logits = torch.empty(size, 1000, device="cuda", dtype=torch.float16)
    engine, stream = build_engine(model, images), torch.cuda.current_stream()
    context = engine.create_execution_context()
    context.set_tensor_address("images", images.data_ptr())
    context.set_tensor_address("logits", logits.data_ptr())

    def enqueue() -> None:
        if not context.execute_async_v3(stream.cuda_stream):
            raise RuntimeError("TensorRT refused to enqueue")

    def result(run: Callable[[], None]) -> torch.Tensor:
        logits.zero_()
        run()
        return logits.clone()

    enqueue()
    stream.synchronize()
    with capture(stream, keep=(engine, context, images, logits)) as recording:
        enqueue()

    images.normal_()
    replayed, expected = result(recording.launch), model(images)
    is_same = torch.equal(replayed, result(enqueue))
    difference = (replayed - expected).abs().max() / expected.abs().max()
    times: list[list[float]] = [[], []]
    stream.synchronize()
    for _ in range(calls):
        for own, run in zip(times, (enqueue, recording.launch), strict=True):
            started = time.perf_counter()
            run()
            stream.synchronize()
            own.append(1e6 * (time.perf_counter() - started))
    plain, replay = map(statistics.median, times)
    return [
        str(size),
        figure(plain),
        figure(replay),
        f"{plain / replay:.2f}",
        str(is_same),
        f"{difference:.2%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--batches", type=count, nargs="+", default=[1, 8], help="the sizes to build for")
    parser.add_argument("--calls", type=count, default=500, help="(default: %(default)s)")
    options = parser.parse_args()

    torch.manual_seed(0)
    model = torchvision.models.resnet50().eval().to("cuda", torch.float16)
    with torch.no_grad(), torch.cuda.stream(torch.cuda.Stream()):
        rows = [measure(model, size, options.calls) for size in options.batches]
    print_table(
        f"ResNet-50, fp16. TensorRT for RTX {trt.__version__}, {torch.cuda.get_device_name()}, {host()}",
        [
            "Batch",
            "Enqueued, µs",
            "Replayed, µs",
            "Ratio",
            "The same bits",
            "From PyTorch, of the largest output",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
