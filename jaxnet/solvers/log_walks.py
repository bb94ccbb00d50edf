"""log(x (I - B)⁻¹) for a sparse non-negative B, far below the range of any float.

The series of `walks` is summed in float64, in stages. Each stage settles the entries in its range,
and the next one solves for the rest, in a smaller unit, with what flows in from the settled ones.
"""

import math

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.precision import wide_types
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.neighbours import NeighbourTable, product_term, solve_in_blocks, sum_over_arcs
from jaxnet.solvers.fixed_point import Solution, cast
from jaxnet.solvers.implicit import Equation, solve_implicitly
from jaxnet.solvers.linear import NonNegative, PerRow, sum_of_series
from jaxnet.solvers.walks import Walks

STAGE = 1e-250
"""The smallest entry that a stage settles, which is the unit of the next."""
WORST_DEFECT = 1e-4

State = tuple[Solution, Array, Array, Array]
"""The logarithms so far, the next stage's inflow and log unit, and whether it is needed."""


def log_sum_of_walks(
    adjacency: Adjacency, sources: Int[Array, " rows"], radius: Float[Array, ""]
) -> Solution:
    """The logarithm of `sum_of_walks`, which is -inf only where there is no walk."""
    incoming = adjacency.transposed().sorted_arcs()
    problem = Walks(incoming, sources, lax.stop_gradient(radius), incoming.symmetric)
    return solve_implicitly(_LOG_WALKS, problem)


def _solve(problem: Walks) -> Solution:
    def solve_block(table: NeighbourTable, sources: Array) -> Solution:
        starts = problem.starts(sources).T
        with wide_types():
            found = _in_stages(problem, table.astype(jnp.float64), starts.astype(jnp.float64))
            return cast(found, starts.dtype)

    return solve_in_blocks(solve_block, problem.incoming, problem.sources)


def _in_stages(problem: Walks, table: NeighbourTable, starts: Array) -> Solution:
    def stage(state: State) -> State:
        before, inflow, unit, _ = state
        unsettled = before.value == -jnp.inf
        part = sum_of_series(
            lambda counts: jnp.where(unsettled, table.sum(product_term, counts), 0),
            inflow,
            problem.radius,
            real_spectrum=problem.real_spectrum,
        )
        logs = jnp.where(part.value >= STAGE, jnp.log(part.value) + unit, before.value)
        settled, unit = logs > -jnp.inf, unit + math.log(STAGE)
        levels = jnp.where(settled, logs, unit)
        inflow = table.sum(_inflow, (logs, levels))
        defect = abs(inflow + jnp.where(starts > 0, jnp.exp(-levels), 0) - 1)
        defect = jnp.where(settled, defect, 0).max(axis=0)
        converged = before.converged & part.converged
        bordering = ~settled & (table.sum(product_term, settled.astype(logs.dtype)) > 0)
        return (
            Solution(logs, converged, before.num_steps + part.num_steps, defect),
            jnp.where(settled | ~converged[None, :], 0, inflow),
            unit,
            (bordering & converged[None, :]).any(),
        )

    zeros = jnp.zeros_like(starts[0])
    nothing = Solution(jnp.full_like(starts, -jnp.inf), zeros == 0, zeros.astype(jnp.int32), zeros)
    first = (nothing, starts, zeros[0], jnp.bool_(True))
    found = lax.while_loop(lambda state: state[3], stage, first)[0]
    # Walks that underflow on the way and then grow again are missed, which the equation shows.
    return found._replace(converged=found.converged & (found.residual <= WORST_DEFECT))


def _inflow(own: tuple[Array, Array], other: tuple[Array, Array], weight: Array) -> Array:
    """What an arc brings, in units of its receiver's level."""
    return jnp.exp(other[0] + jnp.log(weight) - own[1])


def _share(receiver: Array, sender: Array, weight: Array) -> Array:
    """The part of the walks to `receiver` that end with this arc, from their logarithms."""
    reached = (receiver > -jnp.inf) & (sender > -jnp.inf)
    # Only an absent arc can pass this bound, and its share has to be 0 and not NaN.
    bound = -math.log(jnp.finfo(weight.dtype).tiny)
    gap = jnp.minimum(jnp.where(reached, sender, 0) - jnp.where(reached, receiver, 0), bound)
    return jnp.where(reached, weight * jnp.exp(gap), 0)


def _total_shares(problem: Walks, logs: Float[Array, "rows nodes"]) -> Array:
    """1 at the solution, counting the walk of length 0."""
    is_source = problem.starts(problem.sources) > 0
    at_rest = jnp.where(is_source, jnp.exp(-jnp.where(is_source, logs, 0)), 0)
    return jnp.where(logs > -jnp.inf, at_rest + sum_over_arcs(problem.incoming, _share, logs), 1)


def _change(problem: Walks, logs: Float[Array, "rows nodes"]) -> Array:
    return jnp.where(logs > -jnp.inf, _total_shares(problem, logs) - 1, -logs)


def _linearize(problem: Walks, logs: Float[Array, "rows nodes"], transposed: bool) -> PerRow:
    """Dividing by the total of the shares keeps the rounding of `logs` from piling up."""

    def term(own: tuple[Array, Array], other: tuple[Array, Array], weight: Array) -> Array:
        receiver, sender = (other[0], own[0]) if transposed else (own[0], other[0])
        return _share(receiver, sender, weight) * other[1]

    def block(table: NeighbourTable, columns: tuple[Array, Array]) -> NonNegative:
        logs, totals = columns

        def arrivals(slopes: Array) -> Array:
            sums = table.astype(slopes.dtype).sum(term, (logs.astype(slopes.dtype), slopes))
            return sums / totals.astype(slopes.dtype)

        return NonNegative(arrivals, problem.radius, divisor=totals)

    return PerRow(problem.incoming, block, (logs, _total_shares(problem, logs)))


_LOG_WALKS = Equation(_change, _solve, _linearize)
