# mypy: disable-error-code="import-not-found, import-untyped"
"""Kernels that XLA generates."""

import jax
import jax.numpy as jnp
import numpy as np
from outcome import finish


@jax.jit  # type: ignore[misc]
def normalise(x: jax.Array) -> jax.Array:
    return jax.nn.softmax(jnp.tanh(x) * x + 1, axis=1)


assert jax.default_backend() == "gpu"
values = np.random.default_rng(1).standard_normal((4096, 1024), np.float32)
for _ in range(5):
    result = np.asarray(normalise(values))
powers = np.exp(np.tanh(values) * values + 1)
np.testing.assert_allclose(result, powers / powers.sum(1, keepdims=True), rtol=1e-4)
finish(result, np.asarray(jnp.cumsum(result, 0)), np.asarray(jnp.sin(values).T * 2))
