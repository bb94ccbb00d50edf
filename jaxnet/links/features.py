"""What the link model knows of a pair of nodes."""

from functools import reduce

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    normalized,
    rows_of,
    strengths,
    times,
    without_loops,
)
from jaxnet.graph.hops import unweighted
from jaxnet.graph.labelling import sum_by_label, weak_labels
from jaxnet.graph.neighbours import times_rows
from jaxnet.proximity.pagerank import personalized_pagerank, time_shares
from jaxnet.queries.declaration import PairMeasure, RowSolver
from jaxnet.queries.matrix import PairMatrix

DAMPING = 0.5
FEW = 1e-3
"""Added to a sum of small terms, so that its logarithm is finite."""
FAINTEST = 1e-30

OF_PAIRS = (
    "common neighbours",
    "resource allocation",
    "paths of three steps",
    "PageRank",
    "connected",
)
OF_NODES = ("degree", "neighbours' degree", "component's size", "isolated")
NAMES = (*OF_PAIRS, *(f"{name}, {end} end" for end in ("lesser", "greater") for name in OF_NODES))


class Features:
    """Those of one undirected graph. Solvers add their checks to `matrix.checks`."""

    def __init__(self, adjacency: Adjacency) -> None:
        graph, _ = normalized(without_loops(lax.stop_gradient(adjacency)))
        self.matrix = PairMatrix(_PROXIMITIES, graph, (), {})
        self.links, self._components = unweighted(graph), weak_labels(graph)
        degrees = strengths(self.links)
        around = divide(times(self.links, degrees), degrees)
        sizes = sum_by_label(jnp.ones_like(degrees), self._components)
        is_isolated = (degrees == 0).astype(degrees.dtype)
        self._of_nodes = jnp.log1p(degrees), jnp.log1p(around), jnp.log(sizes), is_isolated

    def at(self, first: Int[Array, " pairs"], second: Int[Array, " pairs"]) -> list[Array]:
        # Hubs are in many pairs, so theirs are the rows to solve.
        swap = self._is_lesser(first, second)
        rows, columns = jnp.where(swap, second, first), jnp.where(swap, first, second)
        most_rows = min(max(rows.size, 1), self.links.num_nodes)
        found = self.matrix.at(rows, columns, most_rows=most_rows, transposed=False)
        return self.of(first, second, found)

    def of(self, first: Array, second: Array, proximities: Float[Array, "4 ..."]) -> list[Array]:
        """An array for each of the `NAMES`, given the `matrix` at these nodes, which broadcast."""
        common, resource, three_steps, pagerank = proximities
        connected = self._components[first] == self._components[second]
        in_order = self._is_lesser(first, second)
        return [
            jnp.log1p(common),
            jnp.log(resource + FEW),
            jnp.log(three_steps + FEW),
            jnp.where(connected, jnp.log(jnp.maximum(pagerank, FAINTEST)), 0),
            connected.astype(common.dtype),
            *(jnp.where(in_order, x[first], x[second]) for x in self._of_nodes),
            *(jnp.where(in_order, x[second], x[first]) for x in self._of_nodes),
        ]

    def _is_lesser(self, first: Array, second: Array) -> Array:
        """By the first feature in which they differ, so that a pair has no direction."""

        def compare(by_later: Array, values: Array) -> Array:
            return jnp.where(
                values[first] == values[second], by_later, values[first] < values[second]
            )

        return reduce(compare, reversed(self._of_nodes), first < second)


def _rows(graph: Adjacency) -> tuple[RowSolver, list[Check]]:
    links: Arcs = unweighted(graph)
    inverse, weights = divide(1, strengths(links))[None, :], strengths(graph)

    def solve(nodes: Int[Array, " rows"]) -> tuple[Array, list[Check]]:
        near, root = rows_of(links, nodes), jnp.sqrt(inverse)
        starts = jnp.concatenate([near, near * inverse, near * root])
        common, resource, two_steps = jnp.split(times_rows(links, starts), 3)
        there, checks = time_shares(graph, jnp.array(DAMPING, near.dtype), nodes)
        # A walk on an undirected graph is reversible, so the way back needs no solve.
        both_ways = there + divide(there * weights[nodes][:, None], weights[None, :])
        return jnp.stack([common, resource, times_rows(links, two_steps * root), both_ways]), checks

    return solve, []


_PROXIMITIES = PairMeasure(
    "proximities", personalized_pagerank, large_is_close=True, unreached=0.0, rows=_rows
)
