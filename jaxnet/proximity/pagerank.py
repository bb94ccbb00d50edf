"""Random walks that restart."""

from typing import Any

from jax import Array
from jaxtyping import Float

from jaxnet.core.arguments import as_number
from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check
from jaxnet.graph.adjacency import Adjacency, reweighted, transitions
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import FEWER_ROWS, Input
from jaxnet.graph.rows import Rows
from jaxnet.proximity.discount import check_discount
from jaxnet.solvers.implicit import check_converged
from jaxnet.solvers.m_matrix import SCALAR_SIZE, sum_of_powers
from jaxnet.solvers.walks import Sources, sum_of_walks

DAMPING = 0.85


def personalized_pagerank(
    graph: GraphLike, *, damping: Any = DAMPING, rows: Any = None
) -> Float[Array, "... nodes"]:
    """Entry [i, j] is the share of its time that a random walk spends at j, if it restarts at i.

    Args:
        graph: Directed or not, weighted or not. From a node without a way out, the walk restarts.
        damping: The probability of going on, from 0 up to but not including 1.
        rows: Compute only these rows, by steps over the edges and with no n × n array.

    >>> personalized_pagerank([[0, 1], [0, 0]], damping=0.25).round(2)[1].tolist()
    [0.0, 1.0]

    Reference: G. Jeh and J. Widom, *Scaling personalized web search* (2003).
    """
    given = Input(graph)
    damping = as_number(damping, "damping", given.dtype)
    rows, checks = given.select(rows)
    given.require_memory(4 if rows is None else 2, rows, remedy=FEWER_ROWS)
    checks += check_discount(damping, "damping")
    return given.evaluate(_personalized, damping, rows, checks=checks)


def time_shares(
    adjacency: Adjacency, damping: Float[Array, ""], restarts: Sources
) -> tuple[Float[Array, "rows nodes"], Check]:
    """The visits between one restart and the next, as shares."""
    solution = sum_of_walks(
        _damped(adjacency, damping), restarts, damping, reversible=adjacency.symmetric
    )
    check = check_converged(solution, "PageRank", "the damping is too close to 1")
    return _as_shares(solution.value), check


def _damped(adjacency: Adjacency, damping: Array) -> Adjacency:
    steps = transitions(adjacency)
    return reweighted(steps, damping * steps.weights)


def _as_shares(visits: Array) -> Array:
    return divide(visits, visits.sum(axis=-1, keepdims=True))


def _personalized(
    adjacency: Adjacency, damping: Array, rows: Array | None
) -> tuple[Array, list[Check]]:
    if rows is None or adjacency.num_nodes <= SCALAR_SIZE:
        shares = _as_shares(sum_of_powers(_damped(adjacency, damping).dense(), False))
        return shares if rows is None else shares[rows], []
    wanted = Rows.of(rows, adjacency.num_nodes)
    shares, check = time_shares(adjacency, damping, wanted.nodes)
    return wanted.arrange(shares), [check]
