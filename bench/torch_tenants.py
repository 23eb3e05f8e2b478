#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found, import-untyped"
"""PyTorch's operations as tenants. It takes the arguments of bench/tenants, but for priorities, and prints the same."""

import itertools
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import torch
from cuda.bindings import driver

QUEUED = 4
Tenant = tuple[Callable[[], object], Any]  # a step and its output


def product(size: int, dtype: Any) -> Tenant:
    matrix = torch.randn(size, size, device="cuda", dtype=dtype)
    output = torch.empty_like(matrix)
    return lambda: torch.mm(matrix, matrix, out=output), output


def addition() -> Tenant:
    first, second, output = (torch.randn(1 << 27, device="cuda") for _ in range(3))
    return lambda: torch.add(first, second, out=output), output


MAKERS: dict[str, Callable[[], Tenant]] = {
    "mm_bf16": lambda: product(8192, torch.bfloat16),
    "mm_fp32": lambda: product(4096, torch.float32),
    "add": addition,
}


@cache
def tenant(name: str) -> Tenant:
    torch.manual_seed(1)
    made = MAKERS[name]()
    made[0]()
    torch.cuda.synchronize()
    return made


def checked(answer: tuple[Any, ...]) -> tuple[Any, ...]:
    if answer[0] != driver.CUresult.CUDA_SUCCESS:
        sys.exit(f"torch_tenants: {answer[0]}")
    return answer[1:]


def green_stream(part: Any) -> Any:
    (description,) = checked(driver.cuDevResourceGenerateDesc([part], 1))
    (context,) = checked(
        driver.cuGreenCtxCreate(description, 0, driver.CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM)
    )
    (stream,) = checked(driver.cuGreenCtxStreamCreate(context, driver.CUstream_flags.CU_STREAM_NON_BLOCKING, 0))
    return torch.cuda.ExternalStream(int(stream))


@cache
def green_streams(sms: int) -> list[Any]:
    (whole,) = checked(driver.cuDeviceGetDevResource(0, driver.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM))
    parts, _, rest = checked(driver.cuDevSmResourceSplitByCount(1, whole, 0, sms))
    return [green_stream(parts[0]), green_stream(rest)]


def measure(name: str, stream: Any, warm_up: float, seconds: float) -> str:
    step, output = tenant(name)
    ends = [torch.cuda.Event() for _ in range(QUEUED)]
    counted: list[float] = []
    torch.cuda.set_device(0)
    with torch.cuda.stream(stream):
        begin = time.perf_counter()
        for index in itertools.count():
            step()
            ends[index % QUEUED].record()
            ends[(index + 1) % QUEUED].synchronize()
            now = time.perf_counter() - begin
            if now > warm_up + seconds and len(counted) > 1:
                break
            if now >= warm_up and index + 1 >= QUEUED:
                counted.append(now)
        output.zero_()
        step()
        checksum = int(output.view(torch.int32).sum().item()) & 0xFFFFFFFF
    return f"{(len(counted) - 1) / (counted[-1] - counted[0]):.3f} {checksum:08x}"


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit("usage: torch_tenants.py WARM_UP SECONDS RUN...")
    warm_up, seconds = map(float, sys.argv[1:3])
    for run in sys.argv[3:]:
        group, _, sms = run.partition("@")
        names = group.split("+")
        for name in names:
            tenant(name)
        streams = green_streams(int(sms)) if sms else [torch.cuda.Stream() for _ in names]
        with ThreadPoolExecutor(len(names)) as pool:
            speeds = [pool.submit(measure, *pair, warm_up, seconds) for pair in zip(names, streams, strict=True)]
        print(run, *(speed.result() for speed in speeds), flush=True)


if __name__ == "__main__":
    main()
