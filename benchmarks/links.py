"""Link prediction: Adamic–Adar of 100,000 random pairs, and whole commands"""

from functools import partial

import jax
import networkx
import numpy as np

import jaxnet
from benchmarks.published import command, read
from benchmarks.timing import best_of, seconds, versus

PAIRS = 100_000


def by_scipy(matrix, first, second):
    """The product of the two ends' rows."""
    with np.errstate(divide="ignore"):
        worth = 1 / np.log(np.diff(matrix.indptr))
    return matrix[first].multiply(matrix[second]) @ worth


def by_networkx(network, pairs):
    return [score for *_, score in networkx.adamic_adar_index(network, pairs)]


def scoring(name, graph):
    matrix, network = graph.to_scipy().sign(), graph.to_networkx()
    first, shift = np.random.default_rng(0).integers(1, graph.num_nodes, size=(2, PAIRS))
    second = (first + shift) % graph.num_nodes
    ours = partial(jaxnet.adamic_adar, graph, pairs=(first, second))
    baselines = {
        "NetworkX": partial(by_networkx, network, np.c_[first, second].tolist()),
        "SciPy's sparse rows": partial(by_scipy, matrix, first, second),
    }
    with_compilation = seconds(ours)
    for baseline, theirs in baselines.items():
        np.testing.assert_allclose(ours(), theirs(), 1e-5)
        times = best_of(7, partial(seconds, ours), partial(seconds, theirs))
        yield versus(name, baseline, *times, with_compilation - times[0])


def run(data):
    yield from scoring("Barabási–Albert", jaxnet.barabasi_albert(jax.random.key(0), 23_000, 4))
    if data:
        yield from scoring("ca-CondMat.txt", read(data / "ca-CondMat.txt").without_self_loops())
        yield command("links", data / "ca-GrQc.txt")
        yield command("links", data / "ca-GrQc.txt", "--evaluate")
        yield command("links", data / "ca-CondMat.txt")
