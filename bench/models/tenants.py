# mypy: disable-error-code="import-not-found, import-untyped, misc, no-any-return"
"""Steps of PyTorch models with random weights. Each function builds one and returns its step.

A step returns a tensor whose bits must not change. In a pair, the first is the one whose latency counts.
"""

import itertools
from collections.abc import Callable

import torch
import torch.nn.functional as F
import torchvision
from torch.nn.attention import SDPBackend, sdpa_kernel

Step = Callable[[], torch.Tensor]

torch.backends.cudnn.deterministic = True

GRAPHED = {"decode", "bert"}  # replayed as one CUDA graph, as servers do
PAIRS = ["decode+prefill", "decode+train", "decode+bert", "bert+embed", "bert+train", "embed+prefill"]
REQUESTS = ["decode+prefill", "decode+train", "bert+train"]


def weight(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, dtype=torch.bfloat16) * shape[-1] ** -0.5


def llama(batch: int, tokens: int, cached: int, layers: int = 16) -> Step:
    """The shape of Llama 3.2 1B."""
    weights = [
        (
            weight(3072, 2048),
            weight(2048, 2048),
            weight(16384, 2048),
            weight(2048, 8192),
            weight(2, batch, 8, cached + tokens, 64),
        )
        for _ in range(layers)
    ]
    head, gain, prompt = weight(128256, 2048), torch.ones(2048, dtype=torch.bfloat16), weight(batch, tokens, 2048)
    angles = torch.rand(tokens, 64).bfloat16()
    cos, sin = angles.cos(), angles.sin()

    def rotate(x: torch.Tensor) -> torch.Tensor:
        return x * cos + torch.cat([-x[..., 32:], x[..., :32]], -1) * sin

    @torch.no_grad()
    def step() -> torch.Tensor:
        x = prompt
        for qkv, out, up, down, cache in weights:
            heads = F.linear(F.rms_norm(x, (2048,), gain), qkv).view(batch, tokens, 48, 64).transpose(1, 2)
            q, k, v = heads.split([32, 8, 8], 1)
            cache[0, :, :, cached:], cache[1, :, :, cached:] = rotate(k), v
            mixed = F.scaled_dot_product_attention(
                rotate(q).contiguous(), cache[0], cache[1], is_causal=not cached, enable_gqa=True
            )
            x = x + F.linear(mixed.transpose(1, 2).reshape(batch, tokens, 2048), out)
            gate, value = F.linear(F.rms_norm(x, (2048,), gain), up).chunk(2, -1)
            x = x + F.linear(F.silu(gate) * value, down)
        return F.linear(x[:, -1], head)

    return step


def decode() -> Step:
    """With FlashAttention, since the bits of cuDNN's attention for one token may depend on timing."""
    step = llama(batch=32, tokens=1, cached=1023)

    def with_flash_attention() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return step()

    return with_flash_attention


def prefill() -> Step:
    return llama(batch=2, tokens=2048, cached=0)


def bert() -> Step:
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu", batch_first=True)
    model, text = (
        torch.nn.TransformerEncoder(layer, 12, enable_nested_tensor=False).bfloat16().eval(),
        weight(16, 128, 768),
    )
    return torch.no_grad()(lambda: model(text))


def embed() -> Step:
    """A recommender's look-ups."""
    tables = [(torch.randn(1 << 20, 128), torch.randint(1 << 20, (16384, 32))) for _ in range(8)]
    return lambda: torch.cat([F.embedding_bag(rows, table, mode="sum") for table, rows in tables], 1)


def train() -> Step:
    """ResNet-50, with a learning rate of 0 so that every step has the same gradients."""
    model = torchvision.models.resnet50().to(memory_format=torch.channels_last)
    images, labels = torch.randn(128, 3, 224, 224).to(memory_format=torch.channels_last), torch.randint(1000, (128,))
    optimizer = torch.optim.SGD(model.parameters(), lr=0, momentum=0.9)

    def step() -> torch.Tensor:
        with torch.autocast("cuda", torch.bfloat16):
            loss = F.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return model.conv1.weight.grad

    return step


def varied() -> Step:
    """Prefill as a server sees it, with another batch and length in each step."""
    steps = itertools.cycle([llama(batch, tokens, 0, layers=8) for batch, tokens in ((1, 3000), (4, 640), (2, 1200))])
    return lambda: next(steps)()


def generate() -> Step:
    """Hugging Face's own loop, which is bound by its launches."""
    import transformers

    shape = transformers.LlamaConfig(hidden_size=2048, intermediate_size=8192, num_hidden_layers=4)
    model = transformers.AutoModelForCausalLM.from_config(shape, attn_implementation="eager").bfloat16().eval()
    prompt = torch.randint(1, 1000, (16, 64))
    return lambda: model.generate(prompt, min_new_tokens=4, max_new_tokens=4, do_sample=False, pad_token_id=0)


def compiled() -> Step:
    """Triton's kernels from torch.compile, between cuBLAS's."""
    up, down, gain, tokens = weight(8192, 2048), weight(2048, 4096), weight(2048), weight(16384, 2048)

    @torch.compile
    def layer(x: torch.Tensor) -> torch.Tensor:
        gate, value = F.linear(F.rms_norm(x, (2048,), gain), up).chunk(2, -1)
        return x + F.linear(F.silu(gate) * value, down)

    return torch.no_grad()(lambda: layer(layer(layer(tokens))))


def spectra() -> Step:
    """cuFFT, cuSPARSE and cuSOLVER."""
    images, vectors = torch.randn(128, 1024, 1024), torch.randn(8192, 64)
    sparse, square = torch.eye(8192).to_sparse_csr(), torch.randn(256, 256) + 64 * torch.eye(256)

    def step() -> torch.Tensor:
        blurred = torch.fft.irfft2(torch.fft.rfft2(images) * 0.5).sum(0)
        return torch.cat(
            [blurred.flatten(), (sparse @ vectors).flatten(), torch.linalg.lu_factor_ex(square).LU.flatten()]
        )

    return step
