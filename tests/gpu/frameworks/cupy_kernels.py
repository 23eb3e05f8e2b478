# mypy: disable-error-code="import-not-found, import-untyped"
"""CuPy's own kernels and raw ones, which NVRTC turns into cubins."""

import cupy
import numpy as np
from outcome import finish

# The assembler fuses the two instructions unless it is told not to.
SOURCE = """extern "C" __global__ void NAME(const float* x, float* y) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  asm("{ .reg .f32 t; mul.f32 t, %1, %1; add.f32 %0, t, %1; }" : "=f"(y[at]) : "f"(x[at]));
}"""
OPTIONS = {"fused": (), "unfused": ("--fmad=false",), "debugged": ("-G",), "linked": ("-rdc=true",)}

host = np.random.default_rng(1).standard_normal(1 << 20, np.float32)
values = cupy.asarray(host)
results = {}
for name, options in OPTIONS.items():
    output = cupy.empty_like(values)
    cupy.RawKernel(SOURCE.replace("NAME", name), name, options)((host.size // 256,), (256,), (values, output))
    results[name] = output.get()
assert np.array_equal(results["unfused"], host * host + host)
assert not np.array_equal(results["unfused"], results["fused"])

sums = (cupy.sin(values) * values).reshape(1024, 1024).sum(axis=1).get()
np.testing.assert_allclose(sums, (np.sin(host) * host).reshape(1024, 1024).sum(axis=1), rtol=1e-4)
finish(sums, *results.values())
