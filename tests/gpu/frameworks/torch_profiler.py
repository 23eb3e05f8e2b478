# mypy: disable-error-code="import-not-found, import-untyped"
"""A profiler that starts while streams compete records every kernel."""

import torch
from outcome import finish
from triton_pair import compete, make_pair

ROUNDS = 50
jobs = make_pair()
for warm_up in (1, 1000, 3000):
    compete(jobs, warm_up)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        compete(jobs, ROUNDS)
    names = [event.name for event in profile.events()]
    # A launch that is cut into slices is recorded once for each.
    counts = [names.count(name) for name in ("arithmetic", "bandwidth")]
    assert min(counts) >= ROUNDS, (warm_up, counts)
finish(*(job.target.cpu().numpy() for job in jobs))
