# mypy: disable-error-code="import-not-found, import-untyped"
"""Triton: a reduction, a matrix product, and two kernels that compete."""

import torch
import triton
import triton.language as tl
from outcome import finish
from triton_pair import compete, make_pair


@triton.jit  # type: ignore[misc]
def row_softmax(source: tl.tensor, target: tl.tensor, width: tl.constexpr) -> None:
    at = tl.program_id(0) * width + tl.arange(0, width)
    x = tl.load(source + at)
    e = tl.exp(x - tl.max(x, 0))
    tl.store(target + at, e / tl.sum(e, 0))


@triton.jit  # type: ignore[misc]
def product(left: tl.tensor, right: tl.tensor, target: tl.tensor, size: tl.constexpr, tile: tl.constexpr) -> None:
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    columns = tl.program_id(1) * tile + tl.arange(0, tile)
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, size, tile):
        inner = start + tl.arange(0, tile)
        a = tl.load(left + rows[:, None] * size + inner[None, :])
        total += tl.dot(a, tl.load(right + inner[:, None] * size + columns[None, :]))
    tl.store(target + rows[:, None] * size + columns[None, :], total)


@triton.jit  # type: ignore[misc]
def unfused(source: tl.tensor, target: tl.tensor, width: tl.constexpr) -> None:
    at = tl.program_id(0) * width + tl.arange(0, width)
    x = tl.load(source + at)
    tl.store(target + at, x * x + x)


torch.manual_seed(1)
matrix = torch.randn(1024, 1024, device="cuda")
halves, softmax, square = matrix.half(), torch.empty_like(matrix), torch.empty_like(matrix)
for _ in range(3):
    row_softmax[(1024,)](matrix, softmax, 1024)
    product[(16, 16)](halves, halves, square, 1024, 64)
torch.testing.assert_close(softmax, matrix.softmax(1))
torch.testing.assert_close(square, halves.float() @ halves.float(), atol=0.05, rtol=0.01)

rounded_twice = torch.empty_like(matrix)
unfused[(1024,)](matrix, rounded_twice, 1024, enable_fp_fusion=False)
assert torch.equal(rounded_twice, matrix * matrix + matrix)

jobs = make_pair()
for _ in range(10):
    compete(jobs, 100)
torch.testing.assert_close(jobs[1].target, jobs[1].source * 1.5 + 1)
finish(*(tensor.cpu().numpy() for tensor in (softmax, square, jobs[0].target, jobs[1].target)))
