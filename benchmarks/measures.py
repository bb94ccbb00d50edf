"""Every other measure per network in a sweep, at 512 nodes and mean degree 20"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import networkx as nx
import numpy as np

import jaxnet
from benchmarks import scipy_measures
from benchmarks.scipy_measures import ALPHA
from benchmarks.timing import (
    best_of,
    fresh_compilation_cache,
    on_all_cores,
    optional,
    ratio,
    seconds,
    sweep_timer,
)
from jaxnet.core.hardware import count_cores

SIZE, PROBABILITY = 512, 20 / 511
SECONDS_PER_ROUND = 0.5
SCIPY = "SciPy on all cores"


class Contest(NamedTuple):
    ours: Callable
    networkx: Callable | None = None
    igraph: Callable | None = None


CONTESTS = {
    "degree_centrality": Contest(
        jaxnet.degree_centrality, nx.degree_centrality, lambda graph: graph.degree()
    ),
    "pagerank": Contest(jaxnet.pagerank, nx.pagerank, lambda graph: graph.pagerank()),
    "katz_centrality": Contest(
        partial(jaxnet.katz_centrality, alpha=ALPHA), partial(nx.katz_centrality_numpy, alpha=ALPHA)
    ),
    "eigenvector_centrality": Contest(
        jaxnet.eigenvector_centrality,
        nx.eigenvector_centrality,
        lambda graph: graph.eigenvector_centrality(),
    ),
    "betweenness_centrality": Contest(
        jaxnet.betweenness_centrality, nx.betweenness_centrality, lambda graph: graph.betweenness()
    ),
    "current_flow_betweenness": Contest(
        jaxnet.current_flow_betweenness, nx.current_flow_betweenness_centrality
    ),
    "hop_distances": Contest(
        jaxnet.hop_distances,
        lambda graph: dict(nx.all_pairs_shortest_path_length(graph)),
        lambda graph: graph.distances(),
    ),
    "personalized_pagerank": Contest(jaxnet.personalized_pagerank),
    "simrank": Contest(jaxnet.simrank, nx.simrank_similarity),
    "communicability": Contest(jaxnet.communicability, nx.communicability_exp),
    **{
        name: Contest(getattr(jaxnet, name))
        for name in [
            "random_walk_centrality",
            "non_backtracking_centrality",
            "erdos_centrality",
            "importance_centrality",
            "self_consistent_erdos_numbers",
            "cosine_similarity",
            "pearson_similarity",
            "euclidean_distance",
            "lhn_similarity",
        ]
    },
}


def draw(key):
    return jaxnet.erdos_renyi(key, SIZE, PROBABILITY)


def as_array(result):
    """Nested lists, or dicts by node, with the largest entry 1, since the scales differ."""

    def listed(part):
        return [listed(part[node]) for node in range(SIZE)] if isinstance(part, dict) else part

    values = np.array(listed(result), float)
    return values / values.max()


def timer_in_a_sweep(measure, graph):
    """The sweep draws each network as well, while the baselines are given theirs."""

    def trial(key):
        return {"mean": measure(draw(key)).mean()}

    once = min(seconds(measure, graph) for _ in range(3))
    most = 5000 if jax.default_backend() == "cpu" else 500
    replicates = int(np.clip(2 * SECONDS_PER_ROUND / once, 9, most))
    return sweep_timer(trial, {}, replicates)[1]


def timer_of_calls(function, graph, expected):
    results = []
    once = seconds(lambda: results.append(function(graph)))
    # NetworkX's own stopping rules leave errors of this size.
    np.testing.assert_allclose(as_array(results[0]), expected, atol=2e-3)
    calls = int(np.clip(SECONDS_PER_ROUND / 3 / once, 1, 200))
    return lambda: np.median([seconds(function, graph) for _ in range(calls)])


def timer_on_all_cores(name, links, expected, time_each):
    function = getattr(scipy_measures, name)
    np.testing.assert_allclose(as_array(function(links)), expected, atol=2e-3)
    # Each task repeats its call, so that sending the matrix costs next to nothing.
    calls = int(np.clip(SECONDS_PER_ROUND / 8 / seconds(function, links), 1, 2000))
    task, tasks = partial(scipy_measures.repeat, name, calls), [links] * 8 * count_cores()
    return lambda: time_each(task, tasks) / calls


def run(data):
    graph = draw(jax.random.key(0))
    rivals = {"NetworkX": graph.to_networkx()}
    for *_, attributes in rivals["NetworkX"].edges(data=True):
        attributes.clear()
    if igraph := optional("igraph"):
        rivals["igraph"] = igraph.Graph(SIZE, list(rivals["NetworkX"].edges))

    with on_all_cores() as time_each:
        for name, contest in CONTESTS.items():
            with fresh_compilation_cache():
                expected = as_array(contest.ours(graph))
                timers = {"jaxnet": timer_in_a_sweep(contest.ours, graph)}
                if hasattr(scipy_measures, name):
                    timers[SCIPY] = timer_on_all_cores(name, graph.to_scipy(), expected, time_each)
                for rival, function in zip(rivals, contest[1:], strict=False):
                    if function is not None:
                        timers[rival] = timer_of_calls(function, rivals[rival], expected)
                times = dict(zip(timers, best_of(2, *timers.values()), strict=True))
            ours = times["jaxnet"]
            ratios = {x: ratio(times[x], ours) if x in times else "" for x in (SCIPY, *rivals)}
            yield {"Measure": f"`{name}`", "jaxnet, ms": f"{ours * 1e3:,.2f}", **ratios}

    def drawing_alone(key):
        graph = draw(key)
        return {"sum": (graph.senders + graph.receivers).sum()}

    yield {
        "Drawing alone, ms": f"{best_of(2, sweep_timer(drawing_alone, {}, 3000)[1])[0] * 1e3:.2f}"
    }
