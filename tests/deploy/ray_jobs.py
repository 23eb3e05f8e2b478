"""Starts a local Ray, runs a limited task beside a limited actor, and prints what they saw."""

import ctypes
import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path

from slurm_node import raise_loopback


def use_gpu(mib: int) -> dict[str, object]:
    """In the worker's own process."""
    cuda = ctypes.CDLL("libcuda.so.1")
    context, address, free, total = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    statuses = [cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(mib << 20)) for _ in range(2)]
    # A process that does not show its usage ends the test at its deadline.
    path = Path(os.environ["ELASTIC_STATUS_DIR"], f"{os.getpid()}.json")
    while not path.exists() or not (usage := json.loads(path.read_text())["usage"]):
        time.sleep(0.1)
    own = os.environ.get("OWN")
    return {"mib": total.value >> 20, "statuses": statuses, "compute": usage[0]["compute_limit"], "own": own}


class Server:
    def use_gpu(self, mib: int) -> dict[str, object]:
        return use_gpu(mib)


def main() -> None:
    assert os.getpid() == 1, "it needs network and process namespaces of its own"
    raise_loopback()
    elastic = import_module("elastic")
    assert "ray" not in sys.modules
    ray = import_module("ray")
    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=1,
        include_dashboard=False,
        object_store_memory=80 << 20,
        _node_ip_address="127.0.0.1",
        _temp_dir=sys.argv[1],
        log_to_driver=False,
    )
    options = elastic.ray_options(num_gpus=0.5, num_cpus=0, runtime_env={"env_vars": {"OWN": "kept"}})
    actor = ray.remote(Server).options(**options).remote()
    print(json.dumps({"actor": ray.get(actor.use_gpu.remote(80))}))
    task = ray.remote(**elastic.ray_options(num_gpus=0.25))(use_gpu)
    print(json.dumps({"task": ray.get(task.remote(40))}))
    ray.shutdown()


if __name__ == "__main__":
    main()
