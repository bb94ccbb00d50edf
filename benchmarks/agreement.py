"""Every kernel on the default device against the CPU: the worst relative difference"""

import jax
import numpy as np

import jaxnet
from benchmarks.catalogue import KERNELS
from benchmarks.report import surviving
from benchmarks.timing import in_threads

SIZE, COUNT = 200, 4
ROUNDING, ITERATION = 1e-4, 0.01
WITH_DIFFERENCES = {"laplacian_pinv", "pearson_similarity"}
"""Their entries pass through 0, so the largest one sets the scale."""


def draw(key):
    return jaxnet.barabasi_albert(key, SIZE, 3)


def compare(name, batches):
    function, worst = jax.jit(KERNELS[name]), 0.0
    for batch in batches:
        found, expected = (
            np.asarray(function(jax.device_put(batch, device)), float)
            for device in (jax.devices()[0], jax.devices("cpu")[0])
        )
        finite = np.isfinite(expected)
        assert not np.isnan(expected).any()
        np.testing.assert_array_equal(found[~finite], expected[~finite])
        found, expected = found[finite], expected[finite]
        floor = abs(expected).max() * (1 if name in WITH_DIFFERENCES else 1e-20)
        worst = np.maximum(worst, (abs(found - expected) / np.maximum(abs(expected), floor)).max())
    # Each side stops Erdős numbers within 0.5%, but not always at the same step.
    limit = ITERATION if "erdos" in name or "importance" in name else ROUNDING
    assert worst <= limit, f"they differ by {worst:.1e}"
    return {"Difference": f"{worst:.1e}", "Limit": f"{limit:.0e}"}


def compare_draws(keys):
    for generator in (draw, lambda key: jaxnet.erdos_renyi(key, SIZE, 0.05)):
        here, there = (
            jax.jit(jax.vmap(generator))(jax.device_put(keys, device))
            for device in (jax.devices()[0], jax.devices("cpu")[0])
        )
        jax.tree.map(np.testing.assert_array_equal, here, there)
    return {"Difference": 0, "Limit": 0}


def run(data):
    keys = jax.random.split(jax.random.key(0), COUNT)
    yield {"Kernel": "Random graphs", **surviving(compare_draws, keys)}
    with jax.default_device("cpu"):
        equal = jax.vmap(draw)(keys)
        # Uneven weights take the careful methods, in the same compiled program.
        factors = np.random.default_rng(0).lognormal(-1, 1, equal.weights.shape).astype("f")
        batches = [equal, equal.with_weights(equal.weights * factors)]
    for name, row in in_threads(lambda name: surviving(compare, name, batches), KERNELS):
        yield {"Kernel": f"`{name}`", **row}
