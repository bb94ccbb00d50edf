"""SimRank: nodes are alike if the nodes that point to them are alike."""

from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.arguments import as_number
from jaxnet.core.checks import Check
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency, transitions
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.neighbours import NeighbourTable, product_term, with_table
from jaxnet.proximity.discount import check_discount
from jaxnet.queries.declaration import (
    PairMeasure,
    declare,
    steps_over_pairs,
)
from jaxnet.queries.entries import entries
from jaxnet.queries.request import Request
from jaxnet.solvers import implicit
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.linear import sum_of_series


def simrank(
    graph: GraphLike, *, decay: Any = 0.9, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """S[i, j] is `decay` times the mean of S over the pairs that point to i and j; S[i, i] = 1.

    Args:
        graph: Directed or not. The mean is weighted, and it is 0 if nothing points to a node.
        decay: From 0 up to but not including 1.
        rows, columns: Give only these, by index or label. The whole matrix is still computed.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> simrank([[0, 1, 0], [1, 0, 1], [0, 1, 0]], decay=0.5)[0].round(4).tolist()
    [1.0, 0.0, 0.5]

    Reference: G. Jeh and J. Widom, *SimRank: a measure of structural-context similarity* (2002).
    """
    return entries(_MEASURE, graph, rows, columns, pairs, decay=decay)


def _run(request: Request, decay: Any) -> Any:
    decay = as_number(decay, "decay", request.given.dtype)
    return request.evaluate(decay, checks=check_discount(decay, "decay"))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _SimRank:
    backwards: Adjacency
    """The steps of a walk against the arcs."""
    decay: Float[Array, ""]
    reversible: bool = field(metadata={"static": True})


def _simrank(adjacency: Adjacency, decay: Array) -> tuple[Array, list[Check]]:
    decay = jnp.where((decay >= 0) & (decay < 1), decay, 0)
    problem = _SimRank(transitions(adjacency.transposed()), decay, adjacency.symmetric)
    solution = implicit.solve_implicitly(_SIMRANK, problem)
    check = implicit.check_converged(solution, "simrank", "the decay is too close to 1")
    return solution.value, [check]


_MEASURE = declare(
    PairMeasure(
        "simrank",
        simrank,
        parameters={"decay": "the factor per step"},
        float64_arrays=8,
        cost=steps_over_pairs,
        large_is_close=True,
        unreached=0.0,
        symmetric=True,
        run=_run,
        whole=_simrank,
    )
)


def _change(problem: _SimRank, similarity: Array) -> Array:
    steps = problem.backwards.dense()
    means = matmul(matmul(steps, similarity), steps.T)
    return jnp.where(jnp.eye(len(steps), dtype=bool), 1, problem.decay * means) - similarity


def mean_over_pairs(
    backwards: NeighbourTable, similarity: Float[Array, "nodes nodes"]
) -> Float[Array, "nodes nodes"]:
    """For each pair, the mean of a symmetric `similarity` over the pairs that point to it."""
    return backwards.sum(product_term, backwards.sum(product_term, similarity).T)


def _solve(problem: _SimRank) -> Solution:
    size, decay = problem.backwards.num_nodes, problem.decay
    diagonal = jnp.eye(size, dtype=bool)

    def iterate(table: NeighbourTable) -> Solution:
        def extend(column: Array) -> Array:
            means = mean_over_pairs(table.astype(column.dtype), column.reshape(size, size))
            return jnp.where(diagonal, 0, decay.astype(column.dtype) * means).reshape(-1, 1)

        first = diagonal.astype(decay.dtype).reshape(-1, 1)
        return sum_of_series(extend, first, decay, real_spectrum=problem.reversible)

    solution = with_table(iterate, problem.backwards.sorted_arcs())
    similarity = solution.value.reshape(size, size)
    return solution._replace(value=jnp.where(diagonal, 1, (similarity + similarity.T) / 2))


_SIMRANK = implicit.Equation(_change, _solve)
