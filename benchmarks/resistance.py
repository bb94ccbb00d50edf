"""All resistances"""

from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import scipy.sparse

import jaxnet
from benchmarks import baselines
from benchmarks.erdos import connected_links, generate
from benchmarks.timing import (
    best_of,
    fresh_compilation_cache,
    on_all_cores,
    seconds,
    sweep_timer,
    versus,
)
from jaxnet.core.hardware import count_cores


def in_a_sweep(model, degree, time_each):
    """The baseline is handed the largest components, while the sweep draws whole networks."""

    def trial(key):
        resistance = jaxnet.resistance_distance(generate(key, model, degree))
        return {"mean": jnp.where(resistance < np.inf, resistance, 0).mean()}

    graphs = [generate(jax.random.key(seed), model, degree) for seed in range(8)]
    links, insides = zip(*map(connected_links, graphs), strict=True)
    edges = [(x.shape[0], *scipy.sparse.triu(x).nonzero()) for x in links]
    ours = np.asarray(jaxnet.resistance_distance(graphs[0]))[np.ix_(insides[0], insides[0])]
    np.testing.assert_allclose(ours, baselines.lapack_resistance(edges[0]), 1e-3)
    with fresh_compilation_cache():
        compilation, per_network = sweep_timer(trial, {}, 500 * count_cores())
        lapack = partial(time_each, baselines.mean_resistance, edges * 50 * count_cores())
        times = best_of(3, per_network, lapack)
    work = f"in a sweep, 512 nodes, {model}, mean degree {degree}"
    return versus(work, "LAPACK on all cores", *times, compilation)


def run(data):
    with on_all_cores() as time_each:
        for model, degree in [("Barabási–Albert", 8), ("random", 4), ("random", 20)]:
            yield in_a_sweep(model, degree, time_each)
    source = nx.barabasi_albert_graph(500, 4, seed=0)
    ours = partial(jaxnet.resistance_distance, jaxnet.as_graph(source))
    first = seconds(ours)
    expected = nx.resistance_distance(source)
    np.testing.assert_allclose(ours(), [[expected[i][j] for j in source] for i in source], 1e-5)
    times = best_of(
        3,
        lambda: np.median([seconds(ours) for _ in range(30)]),
        partial(seconds, nx.resistance_distance, source),
    )
    yield versus(
        "one network, 500 nodes", "`networkx.resistance_distance`", *times, first - times[0]
    )
