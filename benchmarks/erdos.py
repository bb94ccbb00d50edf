"""Erdős numbers against the paper's iteration in SciPy and Numba, in float32"""

import importlib
from functools import partial

import jax
import numpy as np

import jaxnet
from benchmarks import baselines
from benchmarks.timing import (
    best_of,
    fresh_compilation_cache,
    on_all_cores,
    optional,
    seconds,
    sweep_timer,
    versus,
)
from jaxnet.core.hardware import count_cores

REAL_NETWORKS = ["power.gml", "ca-GrQc.txt", "ca-CondMat.txt"]


def generate(key, model, degree, size=512):
    if model == "random":
        return jaxnet.erdos_renyi(key, size, degree / (size - 1))
    return jaxnet.barabasi_albert(key, size, degree // 2)


def connected_links(graph):
    """The largest component without loops, since the baseline can take nothing else."""
    inside = np.flatnonzero(jaxnet.largest_component(graph).node_mask)
    return graph.without_self_loops().to_scipy()[inside][:, inside], inside


def in_a_sweep(model, degree, time_each):
    def trial(key):
        closeness = jaxnet.erdos_numbers(generate(key, model, degree))
        return {"mean": closeness.mean(where=closeness < np.inf)}

    with fresh_compilation_cache():
        compilation, per_network = sweep_timer(
            trial, {}, 150 * count_cores() if jax.default_backend() == "cpu" else 4000
        )
        graphs = [generate(jax.random.key(seed), model, degree) for seed in range(6)]
        links, insides = zip(*map(connected_links, graphs), strict=True)
        ours = np.asarray(jaxnet.erdos_numbers(graphs[0]))[np.ix_(insides[0], insides[0])]
        np.testing.assert_allclose(ours, baselines.paper_erdos(links[0]), rtol=0.01)
        name, rival = "SciPy on all cores", baselines
        if optional("numba"):
            name, rival = "Numba on all cores", importlib.import_module("benchmarks.numba_baseline")
        np.testing.assert_allclose(ours, rival.paper_erdos(links[0]), rtol=0.01)
        theirs = partial(time_each, rival.mean_erdos, links * 8 * count_cores())
        times = best_of(3, per_network, theirs)
    work = f"all pairs in a sweep, 512 nodes, {model}, mean degree {degree}"
    return versus(work, name, *times, compilation)


def rows_of(path):
    graph = jaxnet.read_graph(path).graph
    links, inside = connected_links(graph)
    targets = np.random.default_rng(0).choice(inside.size, 64, replace=False)
    ours = partial(jaxnet.erdos_numbers, graph, rows=inside[targets])
    first = seconds(ours)
    with jax.enable_x64(True):
        exact = jaxnet.erdos_numbers(links.astype(float), rows=targets, tol=1e-7)
    np.testing.assert_allclose(np.asarray(ours())[:, inside], exact, rtol=0.006)
    np.testing.assert_allclose(baselines.paper_erdos(links, targets), exact, rtol=0.006)
    times = best_of(
        2, partial(seconds, ours), partial(seconds, baselines.paper_erdos, links, targets)
    )
    return versus(f"64 rows of {path.name}", "one call", *times, first - times[0])


def run(data):
    with on_all_cores() as time_each:
        for model in ("random", "Barabási–Albert"):
            for degree in (4, 20):
                yield in_a_sweep(model, degree, time_each)
    for name in REAL_NETWORKS if data else []:
        yield rows_of(data / name)
