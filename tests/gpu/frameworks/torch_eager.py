# mypy: disable-error-code="import-not-found, import-untyped"
"""PyTorch's own kernels, cuBLAS and cuDNN: two networks train on two streams."""

import torch
from outcome import finish

torch.manual_seed(1)
torch.use_deterministic_algorithms(True)
nn = torch.nn
images = torch.randn(64, 3, 32, 32, device="cuda")
networks = [nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Flatten(), nn.Linear(14400, 10)).cuda() for _ in range(2)]
optimisers = [torch.optim.SGD(network.parameters(), 1e-4) for network in networks]
streams = [torch.cuda.Stream() for _ in networks]
torch.cuda.synchronize()

losses = []
for _ in range(50):
    for network, optimiser, stream in zip(networks, optimisers, streams, strict=True):
        with torch.cuda.stream(stream):
            optimiser.zero_grad()
            loss = network(images).square().mean()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
torch.cuda.synchronize()
assert losses[-2] < losses[0] and losses[-1] < losses[1]
finish(torch.stack(losses).cpu().numpy())
