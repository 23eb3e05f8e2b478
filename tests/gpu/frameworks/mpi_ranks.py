# mypy: disable-error-code="import-not-found, import-untyped"
"""MPI ranks that share a GPU and a cache, and wait for each other between launches."""

import cupy
from mpi4py import MPI
from outcome import finish

world = MPI.COMM_WORLD
assert world.size == 2
step = cupy.ElementwiseKernel("int64 x", "int64 y", "y = x + i", "add_index")
SIZE, STEPS = 1 << 22, 20
streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(2)]
arrays = [cupy.full(SIZE, world.rank, cupy.int64) for _ in streams]
cupy.cuda.Device().synchronize()
for _ in range(STEPS):
    for stream, array in zip(streams, arrays, strict=True):
        with stream:
            step(array, array)
    world.Barrier()
cupy.cuda.Device().synchronize()
total = world.allreduce(arrays[0].get() + arrays[1].get())
assert (total == 2 + 4 * STEPS * cupy.arange(SIZE).get()).all()
if world.rank == 0:
    finish(total)
