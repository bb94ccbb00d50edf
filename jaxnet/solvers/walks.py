"""x (I - B)⁻¹ for a sparse non-negative B, by steps: accurate in every entry, however small."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.precision import epsilon
from jaxnet.graph.adjacency import Adjacency, Arcs
from jaxnet.graph.neighbours import NeighbourTable, product_term, solve_in_blocks, sum_over_arcs
from jaxnet.solvers import fixed_point, updates
from jaxnet.solvers.fixed_point import Solution, Step
from jaxnet.solvers.implicit import Equation, Linearized, solve_implicitly

SMALLEST_TOL = 1e-13
MAX_STEPS = 10**7


Sources = Int[Array, " rows"] | Float[Array, "rows nodes"]
"""Where the walks start: at one node each, or with this weight at every node."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Walks:
    incoming: Arcs
    sources: Sources
    radius: Float[Array, ""]
    real_spectrum: bool = field(metadata={"static": True})

    def starts(self, sources: Sources) -> Float[Array, "rows nodes"]:
        if sources.ndim == 2:
            return sources
        nodes = jnp.arange(self.incoming.num_nodes, dtype=jnp.int32)
        return (sources[:, None] == nodes[None, :]).astype(self.radius.dtype)


def sum_of_walks(
    adjacency: Adjacency, sources: Sources, radius: Float[Array, ""], *, reversible: bool = False
) -> Solution:
    """These rows of I + B + B² + ..., given the spectral `radius` of B, which is below 1.

    A `reversible` B is a symmetric matrix with rescaled rows, which takes fewer steps.
    """
    incoming = adjacency.transposed().sorted_arcs()
    problem = Walks(incoming, sources, lax.stop_gradient(radius), reversible or incoming.symmetric)
    return solve_implicitly(_WALKS, problem)


def _change(problem: Walks, counts: Array) -> Array:
    arrivals = sum_over_arcs(problem.incoming, product_term, counts)
    return problem.starts(problem.sources) + arrivals - counts


def _solve(problem: Walks) -> Solution:
    def solve_block(table: NeighbourTable, sources: Array) -> Solution:
        return _iterate(problem, table, problem.starts(sources.T).T)

    return solve_in_blocks(solve_block, problem.incoming, problem.sources)


def _solve_linearized(problem: Walks, _: Array, rhs: Array, transposed: bool) -> Linearized:
    arcs = problem.incoming
    if transposed and not arcs.symmetric:
        arcs = arcs.transposed().sorted_arcs()

    def solve_block(table: NeighbourTable, block: Array) -> Linearized:
        return sum_by_sign(partial(_iterate, problem, table), block)

    return solve_in_blocks(solve_block, arcs, rhs)


def _iterate(problem: Walks, table: NeighbourTable, rhs: Array) -> Solution:
    def extend(counts: Array) -> Array:
        return table.astype(counts.dtype).sum(product_term, counts)

    return sum_of_series(extend, rhs, problem.radius, real_spectrum=problem.real_spectrum)


def sum_by_sign(series: Callable[[Array], Solution], first: Array) -> Linearized:
    """Derivatives have both signs. Solved apart, neither part has a sum that cancels."""

    def add_part(total: Array, sign: Array) -> Linearized:
        part = series(jnp.maximum(sign * first, 0))
        return total + sign * part.value, part.converged

    total, converged = lax.scan(add_part, jnp.zeros_like(first), jnp.array([1, -1], first.dtype))
    return total, converged.all(axis=0)


def sum_of_series(
    extend: Callable[[Array], Array],
    first: Float[Array, "nodes columns"],
    radius: Float[Array, ""],
    *,
    real_spectrum: bool,
) -> Solution:
    """x = `first` + `extend`(x), for a linear, non-negative `extend` of this spectral `radius`.

    A change of η·x in every entry leaves a relative error of η times the mean walk length.
    """
    tol = jnp.maximum(8 * epsilon(radius.dtype) * (1 - radius), SMALLEST_TOL)
    negligible = float(jnp.finfo(first.dtype).tiny) * (1 if first.dtype == jnp.float32 else 1e16)

    def evaluate(counts: Array) -> Step:
        change = first.astype(counts.dtype) + extend(counts) - counts
        return Step(change, abs(change) / (abs(counts) + negligible))

    update = updates.momentum(radius, tol) if real_spectrum else updates.plain
    solution = fixed_point.solve(
        evaluate, jnp.zeros_like(first), update, tol=tol, max_steps=MAX_STEPS, wide=True
    )
    return solution._replace(value=jnp.maximum(solution.value, 0))


_WALKS = Equation(_change, _solve, _solve_linearized)
