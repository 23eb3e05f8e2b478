# mypy: disable-error-code="import-not-found, import-untyped"
"""With a memory limit of 4 GiB, PyTorch gets its usual error and recovers, and JAX starts with its preallocation.

memory_limit.py LIBRARY    runs each in a process of its own; exits 77 without either or a GPU
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

LIMIT = 4 << 30
ALLOCATORS = ("backend:native", "expandable_segments:True", "backend:cudaMallocAsync")


def use_torch() -> None:
    import torch

    assert torch.cuda.get_device_properties(0).total_memory == torch.cuda.mem_get_info()[1] == LIMIT
    held: list[object] = []
    try:
        while len(held) <= 16:
            held.append(torch.ones(LIMIT // 16, dtype=torch.uint8, device="cuda"))
    except torch.OutOfMemoryError:
        assert 12 <= len(held) <= 16, len(held)
    else:
        sys.exit("the limit was passed")
    held.clear()
    assert torch.ones(LIMIT // 2, dtype=torch.uint8, device="cuda").max().item() == 1


def use_jax() -> None:
    import jax

    assert jax.numpy.ones(1000).sum() == 1000
    assert LIMIT // 2 < jax.devices("gpu")[0].memory_stats()["bytes_limit"] <= LIMIT


def main(library: str) -> int:
    limited = os.environ | {"LD_PRELOAD": library, "ELASTIC_MEMORY_LIMIT": str(LIMIT)}
    limited.pop("XLA_PYTHON_CLIENT_PREALLOCATE", None)
    runs = {each: ("torch", limited | {"PYTORCH_CUDA_ALLOC_CONF": each}) for each in ALLOCATORS}
    runs["jax"] = "jax", limited
    runs = {name: run for name, run in runs.items() if find_spec(run[0])}
    if not runs or not shutil.which("nvidia-smi"):
        return 77
    started = {name: subprocess.Popen([sys.executable, __file__, word], env=env) for name, (word, env) in runs.items()}
    failed = [name for name, process in started.items() if process.wait() != 0]
    print("ran:", *runs, "\nfailed:", *failed or ["none"])
    return len(failed)


if __name__ == "__main__":
    user = {"torch": use_torch, "jax": use_jax}.get(sys.argv[1])
    sys.exit(user() if user else main(sys.argv[1]))
