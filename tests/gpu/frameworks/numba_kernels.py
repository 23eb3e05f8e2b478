# mypy: disable-error-code="import-not-found, import-untyped"
"""Numba's kernels, which nvJitLink turns into cubins: from PTX, or by default from link-time IR."""

from typing import Any

import numpy as np
from numba_cuda_import import cuda
from outcome import finish


# Without a signature, Numba ignores lto=False.
@cuda.jit("(float32[::1], float32[::1])", lto=False)  # type: ignore[misc]
def from_ptx(x: Any, y: Any) -> None:
    at = cuda.grid(1)
    if at < x.size:
        y[at] = x[at] * x[at] + x[at]


@cuda.jit  # type: ignore[misc]
def by_default(x: Any, y: Any) -> None:
    at = cuda.grid(1)
    if at < x.size:
        y[at] = x[at] * x[at] + x[at]


host = np.random.default_rng(1).standard_normal(1_000_000, np.float32)
results = []
for kernel in (from_ptx, by_default):
    output = cuda.device_array_like(host)
    kernel[host.size // 256 + 1, 256](cuda.to_device(host), output)
    results.append(output.copy_to_host())
    np.testing.assert_allclose(results[-1], host * host + host, atol=1e-5)
finish(*results)
