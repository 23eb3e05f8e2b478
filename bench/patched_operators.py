#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found, import-untyped"
"""Prints how many microseconds each of some PyTorch operators takes. Run it natively and under ELASTIC_POLICY=fixed."""

import torch
import torch.nn.functional as F

OPERATORS = (
    "x + y; F.gelu(x); half * 2; x.t().contiguous(); x[index]; x.sum(0); x.softmax(1); F.layer_norm(x, (8192,)); "
    "x.tril(); torch.cat([x, y], 1); doubles.pow(doubles); x.cumsum(1); x[:, :512].sort(); F.dropout(x); "
    "F.max_pool2d(images, 3, 2); F.interpolate(images, 160, mode='bicubic'); F.pad(images, (2, 2, 2, 2), 'reflect'); "
    "F.group_norm(images, 8); F.batch_norm(last, None, None, training=True); F.max_pool2d(last, 3, 2)"
)
LAUNCHES = 20

torch.set_default_device("cuda")
torch.backends.cudnn.enabled = False
x, y = torch.rand(2, 8192, 8192)
images = torch.rand(32, 64, 112, 112)
names = {"torch": torch, "F": F, "x": x, "y": y, "half": x.bfloat16(), "doubles": x[:2048].double(), "images": images}
names |= {"index": torch.randint(8192, (8000,)), "last": images.bfloat16().to(memory_format=torch.channels_last)}
for text in OPERATORS.split("; "):
    operator = compile(text, text, "eval")
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    for event in (start, end):
        for _ in range(LAUNCHES):
            eval(operator, names)
        event.record()
    end.synchronize()
    print(f"{1000 * start.elapsed_time(end) / LAUNCHES:.1f} {text}")
