# mypy: disable-error-code="import-not-found, import-untyped, misc, no-any-return"
"""Keeps the GPU busy with one tenant at a time, for limits.py. It knows nothing of libelastic.

Reads a JSON line [tenant, seconds], and answers with the times at which its steps ended.
"""

import functools
import json
import sys
import time
from collections.abc import Callable

import tenants
import torch

# Far more than a limit lets it queue.
STEPS_AHEAD = 50


@functools.cache
def step_of(name: str) -> Callable[[], object]:
    if name == "arithmetic":
        values = torch.rand(1 << 22) + 1
        return lambda: torch.polygamma(5, values)
    if name == "bandwidth":
        source, target = torch.rand(1 << 27), torch.empty(1 << 27)
        return lambda: torch.neg(source, out=target)
    if name == "cublas":
        square = torch.rand(2048, 2048)
        return lambda: square @ square
    if name == "train":
        return tenants.train()
    model, graph = tenants.bert(), torch.cuda.CUDAGraph()
    model()
    with torch.cuda.graph(graph):
        model()
    # The graph does not keep the model's weights alive.
    return lambda: (model, graph.replay())


def run(step: Callable[[], object], seconds: float) -> list[float]:
    events: list[torch.cuda.Event] = []
    end = time.monotonic() + seconds
    while len(events) < 3 or time.monotonic() < end:
        step()
        events.append(torch.cuda.Event(enable_timing=True))
        events[-1].record()
        if len(events) > STEPS_AHEAD:
            events[-STEPS_AHEAD].synchronize()
    torch.cuda.synchronize()
    return [events[0].elapsed_time(event) / 1e3 for event in events]


for line in sys.stdin:
    tenant, length = json.loads(line)
    with torch.device("cuda"):
        prepared = step_of(tenant)
    print(json.dumps(run(prepared, length)), flush=True)
