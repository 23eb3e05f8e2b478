# mypy: disable-error-code="import-not-found, import-untyped"
"""The workloads of frameworks.py. Each function returns one round, which ends with the GPU idle."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/gpu/frameworks"))

Round = Callable[[], object]


def repeat(step: Round, times: int, wait: Round) -> Round:
    def run() -> None:
        for _ in range(times):
            step()
        wait()

    return run


def torch_layer() -> tuple[Any, Any, Any]:
    import torch

    layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True, dropout=0).cuda()
    return torch, layer, torch.randn(32, 256, 512, device="cuda")


def torch_eager() -> Round:
    torch, layer, batch = torch_layer()
    return repeat(lambda: layer(batch).sum().backward(), 10, torch.cuda.synchronize)


def torch_compiled() -> Round:
    import torch

    step = torch.compile(lambda x: (torch.nn.functional.gelu(x) * x).softmax(1))
    batch = torch.randn(16384, 2048, device="cuda")
    return repeat(lambda: step(batch), 300, torch.cuda.synchronize)


def torch_graphs() -> Round:
    torch, layer, batch = torch_layer()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        layer(batch)
        with torch.cuda.graph(graph):
            layer(batch)
    return repeat(graph.replay, 25, torch.cuda.synchronize)


def torch_loader() -> Round:
    torch, layer, batch = torch_layer()
    rows = batch.cpu().repeat(10, 1, 1)[:, :, :1]
    loader = torch.utils.data.DataLoader(rows, 32, num_workers=2, pin_memory=True, persistent_workers=True)

    def epoch() -> None:
        for noise in loader:
            layer(batch + noise.cuda(non_blocking=True)).sum().backward()

    return repeat(epoch, 1, torch.cuda.synchronize)


def jax() -> Round:
    import jax

    step = jax.jit(lambda x: jax.nn.softmax(jax.numpy.tanh(x) * x, axis=1))
    state = [jax.numpy.ones((16384, 2048))]
    return repeat(lambda: state.append(step(state.pop())), 300, lambda: state[0].block_until_ready())


def cupy() -> Round:
    import cupy

    x = cupy.ones((4096, 2048), cupy.float32)
    return repeat(lambda: (cupy.sin(x) * x + 1).sum(axis=1), 300, cupy.cuda.Device().synchronize)


def numba() -> Round:
    import numpy as np
    from numba_cuda_import import cuda

    @cuda.jit  # type: ignore[misc]
    def damp(x: Any) -> None:
        at = cuda.grid(1)
        x[at] = x[at] * 0.5 + 1

    x = cuda.to_device(np.ones(1 << 25, np.float32))
    return repeat(lambda: damp[x.size // 256, 256](x), 300, cuda.synchronize)


def triton() -> Round:
    from triton_pair import compete, make_pair

    jobs = make_pair()
    jobs[1].stream = jobs[0].stream
    return lambda: compete(jobs, 200)


def triton_two_streams() -> Round:
    from triton_pair import compete, make_pair

    jobs = make_pair(1 << 28)
    return lambda: compete(jobs, 100)


if __name__ == "__main__":
    one_round = globals()[sys.argv[1]]()
    one_round()
    for _ in sys.stdin:
        start = time.perf_counter()
        one_round()
        print(time.perf_counter() - start, flush=True)
