"""Regular equivalence: nodes are alike if their neighbours are alike."""

from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.arguments import as_number
from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check, check_finite
from jaxnet.core.precision import matmul
from jaxnet.graph.adjacency import Adjacency, normalized, strengths, transitions, undirected
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.graph.neighbours import NeighbourTable, carry, with_table
from jaxnet.proximity.discount import check_discount, discounts
from jaxnet.solvers import implicit
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.m_matrix import sum_of_powers
from jaxnet.solvers.walks import sum_of_series


def lhn_similarity(graph: GraphLike, *, fraction: Any = 0.97) -> Float[Array, "*batch nodes nodes"]:
    """ΣW · λ₁ · σ[i, j] / (W_i W_j): Katz similarity over what the strengths alone would give.

    Args:
        graph: Undirected, weighted or not. An isolated node's entries are 0.
        fraction: Katz's α as a fraction of its limit 1/λ₁.

    >>> [round(x, 3) for x in lhn_similarity([[0, 1], [1, 0]], fraction=0.5)[0].tolist()]
    [2.667, 1.333]

    Reference: E. A. Leicht, P. Holme and M. E. J. Newman, *Vertex similarity in networks* (2006).
    """
    given = Input(graph)
    given.require_memory(4)
    fraction = as_number(fraction, "fraction", given.dtype)
    return given.evaluate(_lhn, fraction, checks=check_discount(fraction, "fraction"))


def simrank(graph: GraphLike, *, decay: Any = 0.9) -> Float[Array, "*batch nodes nodes"]:
    """S[i, j] is `decay` times the mean of S over the pairs that point to i and j; S[i, i] = 1.

    Args:
        graph: Directed or not. The mean is weighted, and it is 0 if nothing points to a node.
        decay: From 0 up to but not including 1.

    >>> simrank([[0, 1, 0], [1, 0, 1], [0, 1, 0]], decay=0.5)[0].round(4).tolist()
    [1.0, 0.0, 0.5]

    Reference: G. Jeh and J. Widom, *SimRank: a measure of structural-context similarity* (2002).
    """
    given = Input(graph)
    given.require_memory(64 / given.dtype.itemsize)
    decay = as_number(decay, "decay", given.dtype)
    return given.evaluate(_simrank, decay, checks=check_discount(decay, "decay"))


def _lhn(adjacency: Adjacency, fraction: Array) -> tuple[Array, list[Check]]:
    adjacency, symmetric = undirected(adjacency, "lhn_similarity")
    scaled, _ = normalized(adjacency)
    # α is proportional to the fraction, so that of one half gives λ₁ as well.
    alpha, _, checks = discounts(scaled, jnp.full_like(fraction, 0.5), relative=True)
    radius, strength = 0.5 / alpha, strengths(scaled)
    katz = sum_of_powers(fraction / radius * scaled.dense(), True)
    similarity = divide(
        divide(katz * radius, strength[:, None]) * strength.sum(), strength[None, :]
    )
    finite = check_finite(similarity, "the similarity overflows; narrow the weights' range")
    return similarity, [*symmetric, *checks, finite]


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


def _change(problem: _SimRank, similarity: Array) -> Array:
    steps = problem.backwards.dense()
    means = matmul(matmul(steps, similarity), steps.T)
    return jnp.where(jnp.eye(len(steps), dtype=bool), 1, problem.decay * means) - similarity


def _solve(problem: _SimRank) -> Solution:
    size, decay = problem.backwards.num_nodes, problem.decay
    diagonal = jnp.eye(size, dtype=bool)

    def iterate(table: NeighbourTable) -> Solution:
        def extend(column: Array) -> Array:
            steps = table.astype(column.dtype)
            means = steps.sum(carry, steps.sum(carry, column.reshape(size, size)).T)
            return jnp.where(diagonal, 0, decay.astype(column.dtype) * means).reshape(-1, 1)

        first = diagonal.astype(decay.dtype).reshape(-1, 1)
        return sum_of_series(extend, first, decay, real_spectrum=problem.reversible)

    solution = with_table(iterate, problem.backwards.sorted_arcs())
    similarity = solution.value.reshape(size, size)
    return solution._replace(value=jnp.where(diagonal, 1, (similarity + similarity.T) / 2))


_SIMRANK = implicit.Equation(_change, _solve, implicit.by_sweeps(_change))
