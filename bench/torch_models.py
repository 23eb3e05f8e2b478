#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found, import-untyped"
"""Two models serve batches by replaying graphs, each on a thread and a stream of its own, one batch at a time."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import nn


def encoder() -> tuple[Any, Any]:
    layer = nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True, dropout=0)
    return nn.TransformerEncoder(layer, 2, enable_nested_tensor=False).bfloat16(), torch.randn(32, 512, 1024).bfloat16()


def convolutions() -> tuple[Any, Any]:
    stages = [
        part
        for before, after in ((32, 64), (64, 128), (128, 128))
        for part in (nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2))
    ]
    model = nn.Sequential(*stages).half().to(memory_format=torch.channels_last)
    return model, torch.randn(64, 32, 112, 112).half().to(memory_format=torch.channels_last)


class Server:
    def __init__(self, model: Any, batch: Any) -> None:
        self.model, self.batch = model.cuda().eval(), batch.cuda()
        self.stream = torch.cuda.Stream()
        self.graph = torch.cuda.CUDAGraph()
        with torch.no_grad():
            self.model(self.batch)
            with torch.cuda.graph(self.graph):
                self.output = self.model(self.batch)

    def serve(self, seconds: float) -> list[float]:
        """The latencies, in rising order, after warming up for twice as long."""
        latencies = []
        with torch.cuda.stream(self.stream):
            begin = time.perf_counter()
            while (start := time.perf_counter()) < begin + 3 * seconds:
                self.graph.replay()
                self.stream.synchronize()
                if start > begin + 2 * seconds:
                    latencies.append(time.perf_counter() - start)
        return sorted(latencies)


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
    torch.manual_seed(1)
    servers = {make.__name__: Server(*make()) for make in (encoder, convolutions)}
    torch.cuda.synchronize()
    with ThreadPoolExecutor(len(servers)) as pool:
        served = list(pool.map(lambda server: server.serve(seconds), servers.values()))
    for (name, server), latencies in zip(servers.items(), served, strict=True):
        print(f"{name}: {len(latencies) / sum(latencies):.1f} batches/s")
        print(f"{name} p99: {1e3 * latencies[len(latencies) * 99 // 100]:.2f} ms")
        print(f"checksum {int(server.output.contiguous().view(torch.int32).sum().item()) & 0xFFFFFFFF:08x}")


if __name__ == "__main__":
    main()
