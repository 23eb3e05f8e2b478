# mypy: disable-error-code="import-not-found, import-untyped"
"""Serves one PyTorch model while another trains, each on a thread and a stream of its own. It knows nothing of
libelastic, so compare:

python two_models.py
elastic run -- python two_models.py

With --requests the server has the higher priority, and is busy a third of the time.
"""

import argparse
import json
import random
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--requests", action="store_true")
parser.add_argument("--json", type=Path, help="gets each step's time in milliseconds")
options = parser.parse_args()

NO_GPU = 77
try:
    import torch

    torch.cuda.init()
except (ImportError, AssertionError, RuntimeError) as error:
    print(f"This needs PyTorch and a GPU: {error}")
    sys.exit(NO_GPU)

Step = Callable[[], object]


def encoder(width: int, layers: int) -> Any:
    layer = torch.nn.TransformerEncoderLayer(width, width // 64, 4 * width, dropout=0, batch_first=True)
    return torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False).cuda().bfloat16()


def serving() -> Step:
    """A small batch, replayed as a CUDA graph."""
    model, request = encoder(768, 12).eval(), torch.randn(8, 128, 768).cuda().bfloat16()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(request)
        with torch.cuda.graph(graph):
            answer = model(request)

    def step() -> object:
        graph.replay()
        return model, request, answer  # The graph does not keep their memory.

    return step


def training() -> Step:
    model, batch = encoder(1024, 6), torch.randn(32, 512, 1024).cuda().bfloat16()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    return step


def times_of(step: Step, stream: Any, seconds: float, pause: float = 0) -> list[float]:
    """Of the steps in the second half of that time, in milliseconds. Random pauses of that mean come between them."""
    times: list[float] = []
    start = time.perf_counter()
    with torch.cuda.stream(stream):
        while time.perf_counter() < start + seconds or len(times) < 2:
            time.sleep(random.expovariate(1000 / pause) if pause else 0)
            began = time.perf_counter()
            step()
            stream.synchronize()
            if began > start + seconds / 2:
                times.append(1000 * (time.perf_counter() - began))
    return times


# Python's threads take turns too, by default every 5 ms.
sys.setswitchinterval(1e-4)
server = serving(), torch.cuda.Stream(priority=-options.requests)
trainer = training(), torch.cuda.Stream()
torch.cuda.synchronize()
pause = 2 * mean(times_of(*server, 0.5)) if options.requests else 0
alone = {"serving": times_of(*server, 1, pause), "training": times_of(*trainer, 1)}
with ThreadPoolExecutor() as threads:
    started = {
        "serving": threads.submit(times_of, *server, 5, pause),
        "training": threads.submit(times_of, *trainer, 5),
    }
together = {name: job.result() for name, job in started.items()}
for name, times in together.items():
    if name == "serving" and options.requests:
        p99, p99_alone = (quantiles(each, n=100)[98] for each in (times, alone[name]))
        print(f"{name}: p99 of {p99:.2f} ms, against {p99_alone:.2f} ms alone")
    else:
        speed = mean(alone[name]) / mean(times)
        print(f"{name}: {1000 / mean(times):.1f} steps/s, which is {speed:.0%} of its speed alone")
if options.json:
    options.json.write_text(json.dumps({"gpu": torch.cuda.get_device_name(), "alone": alone, "together": together}))
