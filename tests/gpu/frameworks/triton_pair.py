# mypy: disable-error-code="import-not-found, import-untyped"
"""Two Triton kernels with opposite needs, each on a stream of its own."""

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit  # type: ignore[misc]
def arithmetic(source: tl.tensor, target: tl.tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    x = tl.load(source + at)
    for _ in range(2000):
        x = x * 0.999 + 0.001
    tl.store(target + at, x)


@triton.jit  # type: ignore[misc]
def bandwidth(source: tl.tensor, target: tl.tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + at, tl.load(source + at) * 1.5 + 1.0)


class Job:
    def __init__(self, kernel: triton.JITFunction, size: int, block: int) -> None:
        self.kernel = kernel
        self.block = block
        self.source = torch.linspace(-1, 1, size, device="cuda")
        self.target = torch.empty_like(self.source)
        self.stream = torch.cuda.Stream()
        torch.cuda.synchronize()

    def launch(self) -> None:
        with torch.cuda.stream(self.stream):
            self.kernel[(self.source.numel() // self.block,)](self.source, self.target, self.block)


def make_pair(elements: int = 1 << 25) -> list[Job]:
    """The two take about as long as each other."""
    return [Job(arithmetic, elements // 24 // BLOCK * BLOCK, BLOCK), Job(bandwidth, elements, 4 * BLOCK)]


def compete(jobs: list[Job], rounds: int) -> None:
    for _ in range(rounds):
        for job in jobs:
            job.launch()
    torch.cuda.synchronize()
