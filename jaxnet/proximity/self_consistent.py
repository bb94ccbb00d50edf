"""Erdős numbers in which a step is as long as its own Erdős number."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check, check_finite
from jaxnet.core.precision import wide_types, widened
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    normalized_whole,
    strengths,
    without_loops,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.labelling import together, weak_labels
from jaxnet.graph.neighbours import NeighbourTable, Term, sum_over_arcs, with_table
from jaxnet.queries.declaration import (
    PairMeasure,
    declare,
    steps_over_pairs,
)
from jaxnet.queries.entries import entries
from jaxnet.solvers import fixed_point, implicit, updates
from jaxnet.solvers.fixed_point import Solution, Step

ACCELERATED_STEPS = 5000
WORST_ERROR = 1e-5


def self_consistent_erdos_numbers(
    graph: GraphLike, *, rows: Any = None, columns: Any = None, pairs: Any = None
) -> Float[Array, "..."]:
    """Ẽ[i, j], from W_j / Ẽ[i, j] = w_ij² + Σ_{l≠i} w_jl / (Ẽ[i, l] + Ẽ[l, j]).

    The conventions are those of `erdos_numbers`, but rows depend on each other.

    Args:
        graph: Undirected, weighted or not.
        rows, columns: Give only these, by index or label. The whole matrix is still computed.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> import networkx
    >>> round(float(self_consistent_erdos_numbers(networkx.complete_graph(10))[0, 1]), 4)
    5.0

    Reference: G. Morrison, L. Dudte and L. Mahadevan, *Generalized Erdős numbers for network
    analysis* (2018).
    """
    return entries(_MEASURE, graph, rows, columns, pairs)


class _Problem(NamedTuple):
    """The unknown is log Ẽ, so that every tolerance is relative."""

    arcs: Arcs
    unknown: Bool[Array, "nodes nodes"]


def _self_consistent(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    links = without_loops(adjacency)
    scaled, unit, none_lost = normalized_whole(links)
    labels, diagonal = weak_labels(links), jnp.eye(links.num_nodes, dtype=bool)
    unknown = together(labels) & ~diagonal
    solution = implicit.solve_implicitly(_EQUATION, _Problem(scaled.sorted_arcs(), unknown))
    numbers = jnp.where(unknown, jnp.exp(solution.value) / unit, 0)
    return jnp.where(unknown | diagonal, numbers, jnp.inf), [
        none_lost,
        implicit.check_converged(
            solution, "self_consistent_erdos_numbers", "narrow the weights' range"
        ),
        check_finite(numbers, "the Erdős numbers overflow; rescale the weights"),
    ]


_MEASURE = declare(
    PairMeasure(
        "self-consistent",
        self_consistent_erdos_numbers,
        needs_undirected=True,
        float64_arrays=10,
        cost=steps_over_pairs,
        large_is_close=False,
        unreached=math.inf,
        row_is_target=True,
        whole=_self_consistent,
    )
)


def _log_change(
    problem: _Problem, logs: Array, add: Callable[[Term, tuple[Array, Array]], Array]
) -> Array:
    """log F - log Ẽ, where `add` sums a term over each node's arcs, with one row per target."""
    numbers = jnp.where(problem.unknown, jnp.exp(logs), 0)
    nodes = jnp.arange(len(logs), dtype=jnp.int32)

    def term(own: tuple[Array, Array], other: tuple[Array, Array], weight: Array) -> Array:
        (_, node), (to_target, neighbour) = own, other
        step = numbers[neighbour[:, :1], node[:, :1]]
        return weight * jnp.where(to_target > 0, divide(1, to_target + step), weight)

    inflow = add(term, (numbers, jnp.broadcast_to(nodes[None, :], logs.shape)))
    ratio = divide(inflow * numbers, strengths(problem.arcs)[None, :])
    return -jnp.where(problem.unknown, jnp.log(jnp.where(problem.unknown, ratio, 1)), logs)


def _in_steps(problem: _Problem, logs: Float[Array, "nodes nodes"]) -> Float[Array, "nodes nodes"]:
    """Ẽ[i, j] over the typical length of a step from j."""
    arcs = problem.arcs
    rates = arcs.sum_by_sender(arcs.weights * jnp.exp(-logs[arcs.receivers, arcs.senders]))
    return jnp.exp(logs) * divide(rates, strengths(arcs))[None, :]


def _change(problem: _Problem, logs: Array) -> Array:
    return _log_change(
        problem, logs, lambda term, values: sum_over_arcs(problem.arcs, term, values)
    )


def _solve(problem: _Problem) -> Solution:
    dtype, shape = problem.arcs.weights.dtype, problem.unknown.shape
    tol = implicit.tight_tolerance(dtype)

    def iterate(table: NeighbourTable) -> Solution:
        with wide_types():
            wide, table = widened((problem, table))

            metric = jnp.tile(strengths(wide.arcs), shape[0])

            def add(term: Term, values: tuple[Array, Array]) -> Array:
                return jnp.transpose(table.sum(term, (values[0].T, values[1].T[:, :1])))

            def evaluate(column: Array) -> Step:
                step = _log_change(wide, column.reshape(shape), add).reshape(-1, 1)
                # Beyond a weak link a small change adds up over the many steps that Ẽ is long.
                lengths = _in_steps(wide, column.reshape(shape)).reshape(-1, 1)
                return Step(step, abs(step) * jnp.maximum(1, lengths * (tol / WORST_ERROR)))

            solve = partial(fixed_point.solve, evaluate, tol=tol)
            zeros = jnp.zeros((problem.unknown.size, 1), jnp.float64)
            quick = solve(zeros, updates.conjugate(metric), max_steps=ACCELERATED_STEPS)
            # On very uneven weights acceleration diverges, and plain steps start again.
            start = jnp.where(quick.converged[None, :], quick.value, zeros)
            solution = solve(start, updates.plain, max_steps=implicit.MAX_STEPS)
            return fixed_point.cast(solution._replace(value=solution.value.reshape(shape)), dtype)

    return with_table(iterate, problem.arcs)


_EQUATION = implicit.Equation(_change, _solve)
