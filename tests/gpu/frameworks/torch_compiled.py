# mypy: disable-error-code="import-not-found, import-untyped"
"""Kernels that torch.compile generates."""

import torch
from outcome import finish


def layer(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    # The order of a sum would depend on what the autotuner happens to measure; that of a maximum does not matter.
    return torch.nn.functional.gelu(x) * x.sin() + 1, x.t().abs().amax(0)


torch.manual_seed(1)
values = torch.randn(4096, 2048, device="cuda")
compiled = torch.compile(layer)
for _ in range(5):
    outputs = compiled(values)
torch.testing.assert_close(outputs, layer(values))
finish(*(output.cpu().numpy() for output in outputs))
