#!/usr/bin/env python3
"""Runs the scripts in frameworks/ natively, under auto, rewritten and in a partition. Exits 77 if none can run here."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from against_native import Case, main

PAIR = ("arithmetic", "bandwidth")
# The packages that a script needs, and its kernels that must run as loops.
SCRIPTS = {
    "torch_compiled": (("torch", "triton"), ("triton_",)),
    "torch_eager": (("torch",), ()),
    "torch_libraries": (("torch",), ()),
    "torch_operators": (("torch", "torchvision"), ("vectorized_elementwise_kernel", "reduce_kernel")),
    "torch_graphs": (("torch", "triton"), PAIR),
    "torch_loader": (("torch", "triton"), PAIR),
    "torch_profiler": (("torch", "triton"), PAIR),
    "torch_nccl": (("torch", "triton"), PAIR),
    "triton_kernels": (("torch", "triton"), (*PAIR, "row_softmax", "unfused")),
    "jax_jit": (("jax",), ()),
    "cupy_kernels": (("cupy",), ("fused", "unfused", "debugged", "linked", "cupy_sin")),
    "numba_kernels": (("numba_cuda",), ("from_ptx",)),
    "mpi_ranks": (("mpi4py", "cupy"), ("add_index",)),
}
# Kernels that must run in a partition.
CONFINED = {"torch_libraries": ("gemm", "fprop", "elementwise_kernel", "cub", "_fft", "cusparse")}
ENVIRONMENT = {
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": "2",
    "NCCL_SOCKET_IFNAME": "lo",
    "OMP_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def prepare(name: str, _folder: Path) -> Case | None:
    packages, loops = SCRIPTS[name]
    launcher = ["mpirun", "-n", "2"] if name == "mpi_ranks" else []
    if not all(map(find_spec, packages)) or (launcher and not shutil.which(launcher[0])):
        return None
    command = [*launcher, sys.executable, str(Path(__file__).parent / "frameworks" / f"{name}.py")]
    # On its second run CuPy compiles nothing: it loads cubins from its own cache.
    return Case(
        name,
        command,
        loops,
        confined=CONFINED.get(name, ()),
        environment=ENVIRONMENT,
        runs=2 if name == "cupy_kernels" else 1,
    )


if __name__ == "__main__":
    sys.exit(main(__doc__, list(SCRIPTS), prepare))
