"""Null models and generators, per network in a sweep"""

from functools import cache, partial

import jax
import numpy as np

import jaxnet
from benchmarks.published import as_igraph, command, read
from benchmarks.timing import (
    best_of,
    fresh_compilation_cache,
    in_new_process,
    on_all_cores,
    ratio,
    seconds,
    sweep_timer,
    versus,
)

SWAPS, SIZE, DEGREE = 10, 1000, 10
RADIUS = np.sqrt(DEGREE / SIZE / np.pi).item()


@cache
def read_igraph(path):
    return as_igraph(read(path))


def igraph_rewires(path, _):
    copy = read_igraph(path).copy()
    copy.rewire(SWAPS * copy.ecount())


def igraph_draws(name, arguments, _):
    import igraph

    getattr(igraph.Graph, name)(**arguments)


def digest(graph):
    """A result that depends on every edge."""
    return {"sum": (graph.senders * graph.receivers).sum()}


def compare(time_each, work, trial, theirs, count, **options):
    compilation, ours = sweep_timer(trial, {}, 4 * count, **options)
    times = best_of(4, ours, partial(time_each, theirs, range(count)))
    return versus(work, "igraph", *times, compilation)


def rewire_large(connected):
    graph = jaxnet.barabasi_albert(jax.random.key(0), 200_000, 5)
    run = jax.jit(partial(jaxnet.rewire, connected=connected)).lower(jax.random.key(1), graph)
    run = run.compile()
    return seconds(lambda: run(jax.random.key(1), graph).senders)


def large():
    graph = as_igraph(jaxnet.barabasi_albert(jax.random.key(0), 200_000, 5))
    theirs = seconds(graph.rewire, SWAPS * graph.ecount())
    for connected in (False, True):
        ours, peak = in_new_process(rewire_large, connected)
        yield {
            "1,000,000 edges, scale-free": f"`connected={connected}`",
            "jaxnet, s": f"{ours:.1f}",
            "Against igraph": "" if connected else ratio(theirs, ours),
            "Peak, GB": f"{peak:.2f}",
        }


def run(data):
    degrees = np.asarray(jaxnet.degrees(jaxnet.barabasi_albert(jax.random.key(0), SIZE, 5)), int)
    generators = {
        "configuration_model": (
            (degrees,),
            "Degree_Sequence",
            {"out": degrees.tolist(), "method": "edge_switching_simple"},
        ),
        "watts_strogatz": (
            (SIZE, DEGREE, 0.1),
            "Watts_Strogatz",
            {"dim": 1, "size": SIZE, "nei": DEGREE // 2, "p": 0.1},
        ),
        "random_geometric": ((SIZE, RADIUS), "GRG", {"n": SIZE, "radius": RADIUS}),
    }
    with on_all_cores() as time_each, fresh_compilation_cache():
        for name, count in (
            {"football.gml": 600, "jazz.net": 200, "power.gml": 40}.items() if data else ()
        ):
            yield compare(
                time_each,
                f"`rewire`, {name}",
                lambda key, graph: digest(jaxnet.rewire(key, graph, swaps_per_edge=SWAPS)),
                partial(igraph_rewires, data / name),
                count,
                data={name: read(data / name)},
            )
        for name, (arguments, *theirs) in generators.items():
            draw = partial(
                lambda f, given, key: digest(f(key, *given)), getattr(jaxnet, name), arguments
            )
            yield compare(time_each, f"`{name}`", draw, partial(igraph_draws, *theirs), 400)
    yield from large()
    if data:
        yield command("centrality", data / "jazz.net", "--measure", "erdos", "--null", "1000")
