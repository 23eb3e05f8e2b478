# mypy: disable-error-code="import-not-found, import-untyped"
"""Serves one PyTorch model while another trains, each on a thread and a stream of its own. It knows nothing of
libelastic, so compare:

python two_models.py
elastic run -- python two_models.py
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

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


def steps_per_second(step: Step, stream: Any, seconds: float) -> float:
    """In the second half of that time."""
    ends: list[float] = []
    start = time.perf_counter()
    with torch.cuda.stream(stream):
        while time.perf_counter() < start + seconds or len(ends) < 2:
            step()
            stream.synchronize()
            if time.perf_counter() > start + seconds / 2:
                ends.append(time.perf_counter())
    return (len(ends) - 1) / (ends[-1] - ends[0])


jobs = {"serving": (serving(), torch.cuda.Stream()), "training": (training(), torch.cuda.Stream())}
torch.cuda.synchronize()
alone = {name: steps_per_second(*job, 1) for name, job in jobs.items()}
with ThreadPoolExecutor() as threads:
    together = {name: threads.submit(steps_per_second, *job, 5) for name, job in jobs.items()}
for name, rate in together.items():
    print(f"{name}: {rate.result():.1f} steps/s, which is {rate.result() / alone[name]:.0%} of its speed alone")
