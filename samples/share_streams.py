# mypy: disable-error-code="import-not-found, import-untyped"
"""Times an arithmetic kernel beside a memory-bound one, in two CuPy streams with shares. Run it preloaded:

LD_PRELOAD=$(python -m elastic --library) python share_streams.py
"""

import sys

import elastic

NO_GPU = 77
try:
    import cupy

    cupy.cuda.runtime.getDeviceCount()
except (ImportError, RuntimeError) as error:
    print(f"This needs CuPy and a GPU: {error}")
    sys.exit(NO_GPU)

SOURCE = """
extern "C" __global__ void iterate(float* out, const float* in) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  float x = 0, y = 0.1f, c = 0.25f * in[at];
  for (int round = 0; round < 256; ++round) x = x * x + c, y = y * y + c;
  out[at] = x + y;
}
extern "C" __global__ void reverse_fours(float4* out, const float4* in) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 four = in[at];
  out[at] = make_float4(four.w, four.z, four.y, four.x);
}"""
THREADS = 256
LAUNCHES = 20


class Tenant:
    def __init__(self, name: str, blocks: int, floats_per_thread: int) -> None:
        self.kernel = cupy.RawKernel(SOURCE, name)
        self.blocks = blocks
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.input = cupy.linspace(0, 1, blocks * THREADS * floats_per_thread, dtype=cupy.float32)
        self.output = cupy.zeros_like(self.input)

    def launch(self) -> None:
        self.kernel((self.blocks,), (THREADS,), (self.output, self.input), stream=self.stream)


def milliseconds_each(*tenants: Tenant) -> list[float]:
    for tenant in tenants:
        tenant.output.fill(0)
    cupy.cuda.runtime.deviceSynchronize()
    starts = [tenant.stream.record() for tenant in tenants]
    for _ in range(LAUNCHES):
        for tenant in tenants:
            tenant.launch()
    ends = [tenant.stream.record() for tenant in tenants]
    cupy.cuda.runtime.deviceSynchronize()
    return [cupy.cuda.get_elapsed_time(start, end) / LAUNCHES for start, end in zip(starts, ends, strict=True)]


arithmetic, bandwidth = Tenant("iterate", 1 << 17, 1), Tenant("reverse_fours", 1 << 17, 4)
milliseconds_each(arithmetic, bandwidth)
expected = [arithmetic.output.copy(), bandwidth.output.copy()]

for fraction in (0.25, 0.5, 0.75):
    with elastic.share(arithmetic.stream, fraction), elastic.share(bandwidth.stream, 1 - fraction):
        milliseconds_each(arithmetic, bandwidth)  # The first launch under a share waits for the compiler.
        first, second = milliseconds_each(arithmetic, bandwidth)
    if not all(map(cupy.array_equal, expected, (arithmetic.output, bandwidth.output))):
        sys.exit("error: the results changed")
    print(f"arithmetic on {fraction:.0%}: {first:.2f} ms a launch; bandwidth on {1 - fraction:.0%}: {second:.2f} ms")
