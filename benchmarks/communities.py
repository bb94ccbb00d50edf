"""Communities of one network, against igraph, and whole commands"""

from functools import partial

import jax

import jaxnet
from benchmarks.published import as_igraph, command, read
from benchmarks.timing import best_of, seconds, versus

RECIPE = {"mean_degree": 20, "max_degree": 50, "degree_exponent": 2, "size_exponent": 1}


def compare(name, graph, rounds):
    ours, theirs = partial(seconds, jaxnet.erdos_communities, graph), as_igraph(graph)
    baselines = {
        "Leiden": partial(seconds, theirs.community_leiden, "modularity", n_iterations=-1),
        "Infomap, 10 trials": partial(seconds, theirs.community_infomap, trials=10),
    }
    with_compilation = ours()
    own, *others = best_of(rounds, ours, *baselines.values())
    for baseline, other in zip(baselines, others, strict=True):
        yield versus(name, baseline, own, other, with_compilation - own)


def run(data):
    options = RECIPE | {"mixing": 0.5, "min_size": 10, "max_size": 50}
    graph, _ = jaxnet.lfr_benchmark(jax.random.key(0), 1000, **options)
    yield from compare("LFR, 1,000 nodes", graph, 5)
    if data:
        yield from compare("ca-GrQc.txt", read(data / "ca-GrQc.txt"), 1)
        yield command("communities", data / "ca-GrQc.txt")
        yield command("communities", data / "ca-CondMat.txt")
