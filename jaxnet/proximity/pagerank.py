"""Random walks that restart."""

from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_numbers
from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import Adjacency, reweighted, transitions
from jaxnet.graph.convert import GraphLike
from jaxnet.proximity.discount import check_discount, for_each
from jaxnet.queries.declaration import (
    PairMeasure,
    RowSolver,
    declare,
    dense_algebra,
)
from jaxnet.queries.entries import entries
from jaxnet.queries.request import Request
from jaxnet.solvers.implicit import check_converged
from jaxnet.solvers.m_matrix import SCALAR_SIZE, sum_of_powers
from jaxnet.solvers.walks import Sources, sum_of_walks

DAMPING = 0.85
PARAMETERS = {"damping": "the probability that the walk goes on"}


def personalized_pagerank(
    graph: GraphLike,
    *,
    damping: Any = DAMPING,
    rows: Any = None,
    columns: Any = None,
    pairs: Any = None,
) -> Float[Array, "..."]:
    """Entry [i, j] is the share of its time that a random walk spends at j, if it restarts at i.

    Args:
        graph: Directed or not, weighted or not. From a node without a way out, the walk restarts.
        damping: The probability of going on, from 0 up to but not including 1. A vector of
            values adds a leading axis.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> personalized_pagerank([[0, 1], [0, 0]], damping=0.25).round(2)[1].tolist()
    [0.0, 1.0]

    Reference: G. Jeh and J. Widom, *Scaling personalized web search* (2003).
    """
    return entries(_PAGERANK, graph, rows, columns, pairs, damping=damping)


def _run(request: Request, damping: Any) -> Any:
    damping = as_numbers(damping, "damping", request.given.dtype)
    return request.evaluate(damping, checks=check_discount(damping, "damping"), copies=damping.size)


def time_shares(
    adjacency: Adjacency, damping: Float[Array, ""], restarts: Sources
) -> tuple[Float[Array, "rows nodes"], list[Check]]:
    """The visits between one restart and the next, as shares."""
    visits, check = _visits(_damped(adjacency, damping), restarts, damping, adjacency.symmetric)
    return _as_shares(visits), [check]


def _damped(adjacency: Adjacency, damping: Array) -> Adjacency:
    steps = transitions(adjacency)
    return reweighted(steps, damping * steps.weights)


def _visits(
    damped: Adjacency, starts: Sources, damping: Array, reversible: bool
) -> tuple[Float[Array, "rows nodes"], Check]:
    solution = sum_of_walks(damped, starts, damping, reversible=reversible)
    return solution.value, check_converged(solution, "PageRank", "the damping is too close to 1")


def _as_shares(visits: Array) -> Array:
    return divide(visits, visits.sum(axis=-1, keepdims=True))


def _whole(adjacency: Adjacency, damping: Array) -> tuple[Array, list[Check]]:
    visits = for_each(lambda each: sum_of_powers(_damped(adjacency, each).dense(), False), damping)
    return _as_shares(visits), []


def _rows(adjacency: Adjacency, damping: Array) -> tuple[RowSolver, list[Check]]:
    def solve(nodes: Int[Array, " rows"]) -> tuple[Array, list[Check]]:
        if adjacency.num_nodes <= SCALAR_SIZE:
            return _whole(adjacency, damping)[0][..., nodes, :], []
        return for_each(lambda each: time_shares(adjacency, each, nodes), damping)

    return solve, []


def _columns(adjacency: Adjacency, damping: Array) -> tuple[RowSolver, list[Check]]:
    """Walks taken backwards count the visits to a node from every start."""

    def backwards(ends: Sources, damping: Array) -> tuple[Array, Check]:
        return _visits(_damped(adjacency, damping).transposed(), ends, damping, adjacency.symmetric)

    anywhere = jnp.ones((1, adjacency.num_nodes), damping.dtype)
    totals, converged = for_each(partial(backwards, anywhere), damping)

    def solve(nodes: Int[Array, " rows"]) -> tuple[Array, list[Check]]:
        visits, check = for_each(partial(backwards, nodes), damping)
        return divide(visits, totals), [check]

    return solve, [converged]


_PAGERANK = declare(
    PairMeasure(
        "pagerank",
        personalized_pagerank,
        parameters=PARAMETERS,
        arrays=4,
        cost=dense_algebra,
        large_is_close=True,
        unreached=0.0,
        fades=True,
        run=_run,
        whole=_whole,
        rows=_rows,
        columns=_columns,
    )
)
