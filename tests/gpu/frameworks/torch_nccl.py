# mypy: disable-error-code="import-not-found, import-untyped"
"""NCCL with one rank, beside kernels that compete."""

import torch
import torch.distributed as dist
from outcome import finish
from triton_pair import compete, make_pair

dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=torch.device("cuda:0"))
jobs = make_pair()
values = torch.arange(1 << 20, device="cuda", dtype=torch.float32)
expected = values.clone()
for _ in range(20):
    # An average makes even a single rank launch a kernel.
    pending = dist.all_reduce(values, dist.ReduceOp.AVG, async_op=True)
    compete(jobs, 20)
    pending.wait()
assert torch.equal(values, expected)
dist.destroy_process_group()
finish(*(job.target.cpu().numpy() for job in jobs))
