"""The Katz study, per network"""

from functools import partial

import jax
import numpy as np

import jaxnet
from benchmarks import baselines
from benchmarks.timing import (
    best_of,
    fresh_compilation_cache,
    in_a_loop,
    on_all_cores,
    sweep_timer,
    versus,
)
from jaxnet.core.hardware import count_cores
from jaxnet.studies.katz import FRACTIONS, PROBABILITIES, SIZES, block_similarity

MODEL = (list(SIZES), PROBABILITIES)
NETWORKX = partial(baselines.networkx_study, *MODEL)
CHOLESKY = partial(baselines.scipy_study, baselines.scipy_katz, *MODEL)
EIGH = partial(baselines.scipy_study, baselines.scipy_katz_scan, *MODEL)


def check_agreement():
    """On one network to rounding, and over the baselines' own networks to their scatter."""
    key = jax.random.key(0)
    scan = jax.jit(jax.vmap(partial(block_similarity, key)))(np.array(FRACTIONS, np.float32))
    scan = np.array([scan[name] for name in ("own", "other", "mid", "high")])
    ours = [float(value) for value in block_similarity(key, 0.9).values()]
    matrix = jaxnet.stochastic_block_model(key, SIZES, PROBABILITIES).to_scipy().toarray()
    edges = np.nonzero(np.triu(matrix))
    np.testing.assert_allclose(baselines.numpy_katz(matrix.astype(float), SIZES, 0.9), ours, 1e-4)
    np.testing.assert_allclose(baselines.scipy_katz(*edges, SIZES, 0.9), ours, 1e-4)
    np.testing.assert_allclose(baselines.scipy_katz_scan(*edges, SIZES, FRACTIONS), scan, 2e-3)
    for study in (NETWORKX, CHOLESKY):
        means = np.mean([study(0.9, seed) for seed in range(10)], axis=0)
        np.testing.assert_allclose(means, ours, 0.1)


def run(data):
    grid, scale = {"fraction": FRACTIONS}, count_cores() if jax.default_backend() == "cpu" else 100
    check_agreement()
    jax.clear_caches()
    with fresh_compilation_cache(), on_all_cores() as time_each:
        time_each(partial(CHOLESKY, 0.5), range(50 * count_cores()))
        compilation, per_network = sweep_timer(block_similarity, grid, 10 * scale)
        ours, networkx, scipy = best_of(
            4,
            per_network,
            lambda: in_a_loop(partial(NETWORKX, 0.5), range(10)),
            lambda: time_each(partial(CHOLESKY, 0.5), range(1000 * count_cores())),
        )
        work = "a fresh network per fraction"
        yield versus(work, "SciPy's Cholesky on all cores", ours, scipy, compilation)
        yield versus(work, "NetworkX and NumPy loop", ours, networkx, compilation)

        compilation, per_network = sweep_timer(
            block_similarity, grid, 150 * scale, shared=list(grid)
        )
        times = best_of(
            4, per_network, lambda: time_each(partial(EIGH, FRACTIONS), range(100 * count_cores()))
        )
        yield versus("99 fractions per network", "SciPy's `eigh` on all cores", *times, compilation)
