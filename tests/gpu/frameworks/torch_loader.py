# mypy: disable-error-code="import-not-found, import-untyped"
"""DataLoader workers, forked while streams compete."""

import torch
from outcome import finish
from triton_pair import compete, make_pair

jobs = make_pair()
rows = torch.arange(4096 * 64).reshape(4096, 64)
loader = torch.utils.data.DataLoader(rows, 256, num_workers=2, pin_memory=True, multiprocessing_context="fork")
total = torch.zeros(64, dtype=torch.int64, device="cuda")
EPOCHS = 3
for _ in range(EPOCHS):
    compete(jobs, 100)
    for batch in loader:
        total += batch.cuda(non_blocking=True).sum(0)
assert torch.equal(total.cpu(), rows.sum(0) * EPOCHS)
finish(total.cpu().numpy(), *(job.target.cpu().numpy() for job in jobs))
