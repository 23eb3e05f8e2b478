# mypy: disable-error-code="import-not-found, import-untyped"
"""Hundreds of PyTorch's operators, forwards and backwards, and the training steps of two models.

    torch_operators.py [PART PARTS]

Each prints a digest of its bits. Those that PyTorch does not call deterministic print a rounded sum instead.
"""

import hashlib
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
import torchvision

UNARY = """abs acos acosh angle asin asinh atan atanh ceil cos cosh deg2rad digamma erf erfc erfinv exp exp2 expm1 floor
    frac frexp i0 isfinite isinf isnan lgamma log log10 log1p log2 logical_not logit nan_to_num neg reciprocal round
    rsqrt sigmoid sign signbit sin sinc sinh sqrt square tan tanh trunc tril triu flipud fliplr nonzero unique sum prod
    mean max min median nanmedian nansum nanmean std var norm argmax argmin all any count_nonzero aminmax trace diag
    argsort msort histc cov corrcoef rot90 diff gradient rand_like randn_like bernoulli poisson unique_consecutive"""
SPECIAL = """entr erfcx expit gammaln i0e i1 i1e log_ndtr ndtr ndtri airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1
    modified_bessel_i0 modified_bessel_k0 spherical_bessel_j0"""
BINARY = """add sub mul div floor_divide fmod remainder pow float_power atan2 copysign hypot nextafter logaddexp
    logaddexp2 maximum minimum fmax fmin eq ne lt le gt ge logical_and logical_or logical_xor heaviside xlogy ldexp
    igamma igammac isclose dist complex polar cosine_similarity pairwise_distance"""
ALONG = """sum prod mean max min amax amin argmax argmin median mode std var std_mean logsumexp cumsum cumprod cummax
    cummin logcumsumexp softmax log_softmax sort argsort nansum"""
ACTIVATIONS = """relu relu6 elu selu celu gelu silu mish glu hardtanh hardswish hardsigmoid hardshrink softshrink
    tanhshrink softplus softsign leaky_relu logsigmoid normalize dropout alpha_dropout gumbel_softmax"""
LOSSES = """mse_loss l1_loss smooth_l1_loss huber_loss binary_cross_entropy binary_cross_entropy_with_logits
    cross_entropy soft_margin_loss poisson_nll_loss kl_div hinge_embedding_loss multilabel_soft_margin_loss"""
# Of x and y (1024 by 1024), images (16, 16, 64, 64), volumes (4, 16, 16, 32, 32), and 1024 indices.
EXPRESSIONS = """
x.t().contiguous(); x[index]; x[:, index]; x.index_select(0, index); x.index_select(1, index); x.take(index)
x.gather(1, index.expand(1024, -1)); x.scatter(1, index.argsort().expand(1024, -1), y); x.index_add(0, index, y)
x.scatter_add(1, index.expand(1024, -1), y); x.index_put((index,), y, True); x.index_fill(0, index, 2)
x.index_copy(0, index.argsort(), y); x.scatter_reduce(1, index.expand(1024, -1), y, "amax"); x.masked_fill(y > 0.5, 1)
x.masked_select(y > 0.5); x.masked_scatter(y > 0.5, y); torch.where(x > y, x, y); torch.cat([x, y], 1)
torch.stack([x, y]); x.roll(5, 1); x.repeat(2, 2); x.repeat_interleave(2, 0); x.topk(9); x.kthvalue(9)
x.quantile(0.3, 1); x.clamp(0.2, 0.8); x.lerp(y, 0.3); x.addcmul(x, y); x.addcdiv(x, y); x.renorm(2, 0, 1)
x.flatten().sort(); x.flatten().topk(999); torch.searchsorted(x.sort().values, y)
torch.bucketize(x, y[0].sort().values); torch.bincount(index); torch.isin(x, y[0]); torch.cdist(x[:256], y[:256], 1)
F.pdist(x[:256]); torch.kron(x[:32, :32], y[:32, :32]); torch.outer(x[0], y[0]); torch.linalg.cross(x[:, :3], y[:, :3])
torch.linalg.vector_norm(x, 3, 1); torch.multinomial(x, 4); torch.randperm(1 << 20); torch.arange(1 << 20)
torch.linspace(0, 1, 1 << 20); torch.eye(1024); torch.tril_indices(999, 999); x.half(); x.bfloat16() * 3
x.double().pow(y); x.to(torch.float8_e4m3fn); (99 * x).int() % 7; (99 * x).long() << 3; (99 * x).byte() ^ 5
torch.gcd(index, index + 6); x @ y; x.half() @ y.half(); torch.bmm(images[0], images[1]); x @ y[0]
torch.fft.rfft(x).abs(); torch._foreach_add([x, y], 2); torch._foreach_norm([x, y]); F.one_hot(index)
F.embedding(index, x); F.embedding_bag(index.view(64, 16), x); F.layer_norm(x, (1024,), y[0], y[1])
F.rms_norm(x, (1024,), y[0]); F.group_norm(images, 4); F.instance_norm(images)
F.batch_norm(images, None, None, training=True); F.local_response_norm(images, 3); F.prelu(images, y[0, :16])
F.batch_norm(images.bfloat16().to(memory_format=torch.channels_last), None, None, training=True); F.nll_loss(x, index)
F.multi_margin_loss(x, index); F.triplet_margin_loss(x, y, x * y); F.gaussian_nll_loss(x, y, y)
F.max_pool1d(images[0], 3); F.max_pool2d(images, 3, 2); F.max_pool3d(volumes, 2); F.avg_pool2d(images, 3)
F.avg_pool3d(volumes, 2); F.max_pool2d(images.to(memory_format=torch.channels_last), 3, 2)
F.adaptive_avg_pool2d(images, 7); F.adaptive_max_pool2d(images, 7); F.adaptive_avg_pool3d(volumes, 5)
F.lp_pool2d(images, 2, 2); F.fractional_max_pool2d(images, 2, 20); F.pixel_shuffle(images, 2)
F.pad(images, (2, 2, 2, 2), "reflect"); F.pad(images, (2, 2, 2, 2), "replicate")
F.pad(images, (2, 2, 2, 2), "circular"); F.interpolate(images, 99); F.interpolate(images, 99, mode="bilinear")
F.interpolate(images, 99, mode="bicubic"); F.interpolate(volumes, 40, mode="trilinear")
F.interpolate(images, 33, mode="bilinear", antialias=True); F.unfold(images, 3); F.fold(F.unfold(images, 3), 64, 3)
F.grid_sample(images, images[:, :, :, :2]); F.conv2d(images, images[:, :, :3, :3])
F.conv2d(images, images[:, :1, :3, :3], groups=16); F.conv_transpose2d(images, images[:, :, :3, :3])
F.conv1d(images[0], images[1, :, :, :3]); F.scaled_dot_product_attention(images, images, images)
F.scaled_dot_product_attention(*[images.half()] * 3, is_causal=True)
"""


def call(function: Callable[..., Any], names: str, *more: int) -> Callable[[dict[str, Any]], Any]:
    return lambda inputs: function(*(inputs[name] for name in names), *more)


def train(model: Callable[[], Any], shape: tuple[int, ...], _inputs: dict[str, Any]) -> list[Any]:
    network, batch = model(), torch.randn(shape)
    optimizer = torch.optim.AdamW(network.parameters())
    for _ in range(2):
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = network(batch).float().square().mean()
        loss.backward()
        optimizer.step()
    return [each.detach() for each in network.parameters()]


def transformer() -> Any:
    return torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(512, 8, batch_first=True), 2)


def operators() -> dict[str, Callable[[dict[str, Any]], Any]]:
    groups = [
        (torch, UNARY, "x"),
        (torch.special, SPECIAL, "x"),
        (torch, BINARY, "xy"),
        (F, ACTIVATIONS, "x"),
        (F, LOSSES, "xy"),
    ]
    found = {name: call(getattr(module, name), takes) for module, names, takes in groups for name in names.split()}
    found |= {f"{name}({axis})": call(getattr(torch, name), "x", axis) for name in ALONG.split() for axis in (0, 1)}
    found |= {
        text: partial(eval, text, globals()) for line in EXPRESSIONS.strip().splitlines() for text in line.split("; ")
    }
    return found | {
        "ResNet-50": partial(train, torchvision.models.resnet50, (16, 3, 224, 224)),
        "transformer": partial(train, transformer, (32, 256, 512)),
    }


def tensors_of(operator: Callable[[dict[str, Any]], Any]) -> list[Any]:
    """Its results, and its inputs' gradients."""
    torch.manual_seed(1)
    shapes = {"x": (1024, 1024), "y": (1024, 1024), "images": (16, 16, 64, 64), "volumes": (4, 16, 16, 32, 32)}
    leaves = {name: (0.01 + 0.98 * torch.rand(shape)).requires_grad_(name != "y") for name, shape in shapes.items()}
    result = operator(leaves | {"index": torch.randint(1024, (1024,))})
    results = list(result) if isinstance(result, list | tuple) else [result]
    if results[0].requires_grad:
        try:
            results[0].backward(torch.ones_like(results[0]))
        except RuntimeError as error:
            if "is not implemented" not in str(error):
                raise
    return [each.detach() for each in results] + [leaf.grad for leaf in leaves.values() if leaf.grad is not None]


def outcome_of(operator: Callable[[dict[str, Any]], Any]) -> str:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tensors = [each.cpu().contiguous().flatten() for each in tensors_of(operator)]
    if any("determinis" in str(each.message) for each in caught):
        return "about " + " ".join(f"{each.double().nan_to_num().abs().sum():.3g}" for each in tensors)
    return hashlib.sha256(b"".join(each.view(torch.uint8).numpy().tobytes() for each in tensors)).hexdigest()[:16]


torch.set_default_device("cuda")
torch.use_deterministic_algorithms(True, warn_only=True)
torch.set_warn_always(True)
part, parts = map(int, sys.argv[1:] or (0, 1))
lines = []
for name, operator in list(operators().items())[part::parts]:
    lines.append(f"{name}: {outcome_of(operator)}")
    print(lines[-1], flush=True)
print("result", hashlib.sha256("".join(lines).encode()).hexdigest())
