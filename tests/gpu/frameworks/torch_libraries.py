# mypy: disable-error-code="import-not-found, import-untyped"
"""The families of closed kernels that may run in a partition, on many shapes: launched, then replayed as a graph."""

import itertools
from typing import Any

import torch
from outcome import finish

torch.manual_seed(1)
torch.backends.cudnn.deterministic = True
functional = torch.nn.functional
TYPES = (torch.bfloat16, torch.float16, torch.float32, torch.float64)
PRODUCTS = (
    (2048, 2048, 2048),
    (256, 256, 32768),
    (4096, 8, 4096),
    (1000, 3000, 700),
    (8, 4096, 4096),
    (1536, 1536, 8192),
)
source = torch.randn(1 << 25, device="cuda")
sparse = torch.eye(8192, device="cuda").to_sparse_csr()


def take(dtype: Any, *shape: int) -> Any:
    return source[: torch.Size(shape).numel()].view(shape).to(dtype)


def compute() -> Any:
    results = []
    for dtype, (rows, columns, depth) in itertools.product(TYPES, PRODUCTS):
        results.append(take(dtype, rows, depth) @ take(dtype, depth, columns))
        results.append(functional.linear(take(dtype, rows, depth), take(dtype, columns, depth), take(dtype, columns)))
    for dtype, layout, size in itertools.product(TYPES[1:3], (torch.contiguous_format, torch.channels_last), (1, 3)):
        images = take(dtype, 32, 64, 56, 56).to(memory_format=layout)
        features = functional.conv2d(images, take(dtype, 128, 64, size, size).to(memory_format=layout))
        results.append(functional.max_pool2d(functional.batch_norm(features, None, None, training=True), 2))
    heads = take(torch.bfloat16, 8, 16, 1024, 64)
    results.append(functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True))
    table = take(torch.float32, 512, 8192)
    results += [
        table.softmax(1),
        table.view(-1, 256).softmax(1),
        functional.layer_norm(table, (8192,)),
        table @ table[0],
    ]
    results += [table.flatten().sort().values, (table > 0).flatten().cumsum(0), table.topk(5).values]
    signals = take(torch.float32, 2048, 1000)
    results += [torch.view_as_real(torch.fft.rfft(signals)), torch.fft.irfft2(torch.fft.rfft2(signals))]
    results.append(sparse @ take(torch.float32, 8192, 256))
    return torch.stack([result.contiguous().view(-1).view(torch.int16).sum() for result in results])


launched = compute()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    replayed = compute()
for _ in range(3):
    graph.replay()
finish(launched.cpu().numpy(), replayed.cpu().numpy())
