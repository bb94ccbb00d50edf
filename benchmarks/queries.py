"""Queries on ca-CondMat.txt: time without compilation, and the peak memory of the whole process"""

import sys
import warnings

import numpy as np

import jaxnet
from benchmarks.timing import best_of, in_new_process, ratio, seconds

MEASURES = ["cosine_similarity", "personalized_pagerank", "erdos_numbers"]
TOLERANCES = {"erdos_numbers": 0.011}
NUM_PAIRS, K = 10_000, 10


def read(path):
    with warnings.catch_warnings(action="ignore"):
        return jaxnet.read_graph(path).graph


def compilation_and_run(function):
    """The first call includes compilation, which JAX reports apart."""
    import jax

    spent, results = [], []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, duration, **_: spent.append(duration * ("backend_compile" in event))
    )
    time = seconds(lambda: results.append(jax.block_until_ready(function())))
    return time - sum(spent), results[0]


def all_nearest(name, path):
    graph, measure = read(path), getattr(jaxnet, name)
    time, found = compilation_and_run(lambda: jaxnet.nearest(measure, graph, K))
    sample = np.flatnonzero(found.nodes[:, -1] >= 0)[::1500]
    rows = np.array(measure(graph, rows=sample))
    rows[np.arange(sample.size), sample] = np.nan
    best = np.sort(rows)[:, :K] if name == "erdos_numbers" else -np.sort(-rows)[:, :K]
    np.testing.assert_allclose(found.values[sample], best, TOLERANCES.get(name, 1e-5))
    return time


def random_pairs(graph):
    return tuple(np.random.default_rng(0).integers(graph.num_nodes, size=(2, NUM_PAIRS)))


def by_pairs(name, path):
    graph = read(path)
    pairs = random_pairs(graph)
    time, values = compilation_and_run(lambda: getattr(jaxnet, name)(graph, pairs=pairs))
    return time, np.asarray(values)


def by_rows(name, path):
    """One call for the distinct rows, which is the quickest way and the largest."""
    graph = read(path)
    first, second = random_pairs(graph)
    rows, places = np.unique(first, return_inverse=True)
    time, values = compilation_and_run(lambda: getattr(jaxnet, name)(graph, rows=rows))
    return time, np.asarray(values)[places, second]


def cosine_by_scipy(path):
    """A sparse product visits only the pairs that share a neighbour."""
    from scipy.sparse import diags_array

    links = read(path).to_scipy()

    def top():
        directions = diags_array(1 / np.sqrt((links * links).sum(axis=1))) @ links
        cosines = (directions @ directions.T).tocsr()
        cosines.setdiag(0)
        rows = np.split(cosines.data, cosines.indptr[1:-1])
        return [np.argsort(-row)[:K] for row in rows]

    return best_of(3, lambda: seconds(top))[0]


def run(data):
    path = data and data / "ca-CondMat.txt"
    if not (path and path.exists()):
        print("the queries need ca-CondMat.txt in --data, so they are left out", file=sys.stderr)
        return
    for name in MEASURES:
        time, peak = in_new_process(all_nearest, name, path)
        yield {
            f"The {K} nearest of every node": f"`{name}`",
            "Seconds": f"{time:.1f}",
            "Peak memory, GB": f"{peak:.2f}",
            "Sparse SciPy": ratio(cosine_by_scipy(path), time) if name == MEASURES[0] else "",
        }
    for name in MEASURES:
        (ours, values), peak = in_new_process(by_pairs, name, path)
        (theirs, expected), peak_of_rows = in_new_process(by_rows, name, path)
        np.testing.assert_allclose(values, expected, TOLERANCES.get(name, 1e-5))
        yield {
            f"{NUM_PAIRS:,} random pairs": f"`{name}`",
            "Seconds": f"{ours:.1f}",
            "Peak memory, GB": f"{peak:.2f}",
            "Their rows, s": f"{theirs:.1f}",
            "Their rows, GB": f"{peak_of_rows:.2f}",
            "Ratio": ratio(theirs, ours),
        }
