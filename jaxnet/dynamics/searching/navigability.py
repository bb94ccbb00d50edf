"""How navigable a network is: searches between sampled pairs, and their summary."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxnet.dynamics.searching.search import Searches
from jaxnet.graph.container import Graph
from jaxnet.graph.structure import degrees
from jaxnet.proximity.hops import hop_distances

PROGRESS = np.linspace(0, 1, 61)
"""Where paths of different lengths are compared: 0 is the source and 1 the target."""


class Pairs(NamedTuple):
    """Pairs of different nodes that a path joins."""

    sources: Int[np.ndarray, "targets agents"]
    targets: Int[np.ndarray, " targets"]
    shortest: Float[np.ndarray, "targets agents"]
    weights: Int[np.ndarray, "targets agents"]
    """How many nodes reach the target. With these weights, all reachable pairs count alike."""


class Outcome(NamedTuple):
    """Stretch and hops are means over the successful searches, and NaN if there are none."""

    success: float
    stretch: float
    hops: float


def sample_pairs(rng: np.random.Generator, graph: Graph, num_targets: int, agents: int) -> Pairs:
    """Up to `num_targets` different targets, and for each, sources drawn with replacement."""
    incoming = graph.without_self_loops().reverse()
    candidates = np.flatnonzero(np.asarray(degrees(incoming)))
    if not candidates.size:
        raise ValueError("no node can reach another, so there is nothing to search for")
    targets = rng.choice(candidates, min(num_targets, candidates.size), replace=False)
    distances = np.asarray(hop_distances(incoming, rows=targets))
    reaches = (distances > 0) & (distances < np.inf)
    sources = np.array([rng.choice(np.flatnonzero(row), agents) for row in reaches])
    weights = np.broadcast_to(reaches.sum(axis=1, keepdims=True), sources.shape)
    return Pairs(sources, targets, np.take_along_axis(distances, sources, axis=1), weights)


def summarize(pairs: Pairs, searches: Searches) -> Outcome:
    found, hops = np.asarray(searches.found), np.asarray(searches.hops)
    if not found.any():
        return Outcome(0.0, np.nan, np.nan)
    return Outcome(
        float(np.average(found, weights=pairs.weights)),
        float(np.average(hops / pairs.shortest, weights=pairs.weights * found)),
        float(np.average(hops, weights=pairs.weights * found)),
    )


def along_paths(pairs: Pairs, searches: Searches, values: Any) -> Float[np.ndarray, " progress"]:
    """The mean of `values`, one row per target, along the successful paths, at `PROGRESS`."""
    found, hops, path = map(np.asarray, searches)
    if not found.any():
        return np.full(PROGRESS.shape, np.nan)
    rows, values = np.nonzero(found)[0], np.asarray(values)
    hops, path, weights = hops[found], path[found], pairs.weights[found]
    total = np.zeros(PROGRESS.shape)
    for length in np.unique(hops):
        same = hops == length
        sums = weights[same] @ values[rows[same, None], path[same, : length + 1]]
        total += np.interp(PROGRESS, np.linspace(0, 1, length + 1), sums)
    return total / float(weights.sum())
