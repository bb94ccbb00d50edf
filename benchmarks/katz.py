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

SIZES_AND_PROBABILITIES = (list(SIZES), PROBABILITIES)


def check_agreement():
    """On one network to rounding, and over the baselines' own networks to their scatter."""
    key = jax.random.key(0)
    ours = [float(value) for value in block_similarity(key, 0.9).values()]
    matrix = jaxnet.stochastic_block_model(key, SIZES, PROBABILITIES).to_scipy().toarray()
    np.testing.assert_allclose(baselines.numpy_katz(matrix.astype(float), SIZES, 0.9), ours, 1e-4)
    np.testing.assert_allclose(
        baselines.scipy_katz(*np.nonzero(np.triu(matrix)), SIZES, 0.9), ours, 1e-4
    )
    for study in (baselines.networkx_study, baselines.scipy_study):
        means = np.mean([study(*SIZES_AND_PROBABILITIES, 0.9, seed) for seed in range(10)], axis=0)
        np.testing.assert_allclose(means, ours, 0.1)


def run(data):
    loop = partial(baselines.networkx_study, *SIZES_AND_PROBABILITIES, 0.5)
    tuned = partial(baselines.scipy_study, *SIZES_AND_PROBABILITIES, 0.5)
    replicates = 40 if jax.default_backend() == "cpu" else 1000
    check_agreement()
    jax.clear_caches()
    with fresh_compilation_cache(), on_all_cores() as time_each:
        compilation, per_network = sweep_timer(
            block_similarity, {"fraction": FRACTIONS}, replicates
        )
        time_each(tuned, range(50 * count_cores()))
        ours, networkx, scipy = best_of(
            3,
            per_network,
            lambda: in_a_loop(loop, range(30)),
            lambda: time_each(tuned, range(1000 * count_cores())),
        )
    yield versus("515 nodes", "NetworkX and NumPy loop", ours, networkx, compilation)
    yield versus("515 nodes", "tuned SciPy on all cores", ours, scipy, compilation)
