# mypy: disable-error-code="import-not-found, import-untyped"
"""Two graphs of Triton's and PyTorch's kernels, captured while streams compete and replayed on two streams."""

import torch
from outcome import finish
from triton_pair import compete, make_pair

jobs = make_pair()
totals = [torch.zeros_like(job.target) for job in jobs]
graphs = [torch.cuda.CUDAGraph() for _ in jobs]
compete(jobs, 200)
for job, total, graph in zip(jobs, totals, graphs, strict=True):
    with torch.cuda.graph(graph, stream=job.stream):
        job.target.zero_()
        job.launch()
        total += job.target

REPLAYS = 200
for _ in range(REPLAYS):
    for job, graph in zip(jobs, graphs, strict=True):
        with torch.cuda.stream(job.stream):
            graph.replay()
torch.cuda.synchronize()
for job, total in zip(jobs, totals, strict=True):
    torch.testing.assert_close(total, job.target * REPLAYS, atol=1e-2, rtol=1e-4)
finish(*(total.cpu().numpy() for total in totals))
