# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""Runs tenants on streams of their own, for model_pairs.py. It knows nothing of libelastic.

worker.py TENANTS.py    reads a JSON line [verb, {tenant: argument}, further arguments...], and answers with one
"""

import ctypes
import functools
import json
import random
import runpy
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

MODELS = runpy.run_path(sys.argv[1])


def driver(name: str, *arguments: Any) -> None:
    if status := getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments):
        raise RuntimeError(f"{name}: {status}")


@functools.cache
def green_streams(sms: int) -> dict[str, torch.cuda.Stream]:
    """One split, since separate ones overlap."""
    whole, few, rest = (ctypes.create_string_buffer(1024) for _ in range(3))
    driver("cuDeviceGetDevResource", 0, whole, 1)
    driver("cuDevSmResourceSplitByCount", few, ctypes.byref(ctypes.c_uint(1)), whole, rest, 0, sms)
    streams = {}
    for side, part in (("only", few), ("without", rest)):
        description, context, stream = (ctypes.c_void_p() for _ in range(3))
        driver("cuDevResourceGenerateDesc", ctypes.byref(description), part, 1)
        driver("cuGreenCtxCreate", ctypes.byref(context), description, 0, 1)
        driver("cuGreenCtxStreamCreate", ctypes.byref(stream), context, 1, 0)
        streams[side] = torch.cuda.ExternalStream(stream.value)
    return streams


class Tenant:
    """Keeps to one thread, since PyTorch caches cuDNN's plans by thread."""

    def __init__(self, name: str) -> None:
        self.name, self.thread = name, ThreadPoolExecutor(1)
        self.places: dict[str, tuple[Any, Any]] = {}
        torch.manual_seed(0)
        with torch.device("cuda"):
            self.model = MODELS[name]()
        torch.cuda.synchronize()

    def eager(self) -> torch.Tensor:
        """A step, as the checksum of its result's bits."""
        return self.model().flatten().view(torch.int32).sum(dtype=torch.int32)

    def place(self, where: str) -> None:
        """`where` is plain, priority, "only SMS" or "without SMS"."""
        if where not in self.places:
            side, _, sms = where.partition(" ")
            stream = green_streams(int(sms))[side] if sms else torch.cuda.Stream(priority=-(where == "priority"))
            step = self.eager
            with torch.cuda.stream(stream):
                step(), step()
            stream.synchronize()
            if self.name in MODELS["GRAPHED"]:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, stream=stream):
                    result = self.eager()

                def step() -> torch.Tensor:
                    graph.replay()
                    return result

            self.places[where] = stream, step
        self.stream, self.step = self.places[where]

    def run(self, pause: float, warm_up: float, seconds: float) -> dict[str, Any]:
        """Steps follow each other, or random pauses of that mean. The warm-up's are checked and not timed."""
        pauses, steps, checksums, start = random.Random(1), [], set(), time.perf_counter() + warm_up
        with torch.cuda.stream(self.stream):
            while time.perf_counter() < start + seconds:
                if pause:
                    time.sleep(pauses.expovariate(1 / pause))
                began = time.perf_counter()
                result = self.step()
                self.stream.synchronize()
                steps.append((began, time.perf_counter()))
                checksums.add(result.item())
        steps = [step for step in steps[:-1] if step[0] > start] or steps[-1:]
        times = sorted(ended - began for began, ended in steps)
        return {
            "rate": len(steps) / (steps[-1][1] - steps[0][0]),
            "fastest": times[0],
            "p99": times[len(times) * 99 // 100],
            "checksums": sorted(checksums),
        }


sys.setswitchinterval(1e-4)
torch.cuda.set_per_process_memory_fraction(0.45)  # PyTorch keeps freed memory for each stream
tenant = functools.cache(Tenant)
for line in sys.stdin:
    verb, arguments, *further = json.loads(line)
    answers = {}
    for name, argument in arguments.items():
        answers[name] = tenant(name).thread.submit(getattr(tenant(name), verb), argument, *further)
        if verb == "place":  # a capture must have the process to itself
            answers[name].result()
    print(json.dumps({name: answer.result() for name, answer in answers.items()}), flush=True)
