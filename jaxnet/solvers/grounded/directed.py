"""First-passage times to one target of a large directed graph, which has a matrix of its own."""

from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float

from jaxnet.core.arithmetic import reciprocals
from jaxnet.graph.adjacency import (
    Arcs,
    strengths,
    without_loops,
)
from jaxnet.solvers.grounded import host
from jaxnet.solvers.grounded.system import (
    TOLERANCE,
    Columns,
    laplacian_times,
)


def times_to_leave(arcs: Arcs, is_free: Bool[Array, " nodes"]) -> Float[Array, "nodes 1"]:
    """The steps until a walk leaves the free nodes. NaN, in derivatives too, if inaccurate."""
    links, free = without_loops(arcs), is_free[:, None]
    costs = jnp.where(free, strengths(arcs)[:, None], 0)
    per_cost = jnp.where(free, reciprocals(costs, free), 1)

    def product(columns: Columns) -> Columns:
        return jnp.where(free, laplacian_times(links, jnp.where(free, columns, 0)), columns)

    def solve(transposed: bool, product: Any, rhs: Columns) -> Columns:
        def norm(values: Columns) -> Array:
            return abs(values).sum() if transposed else abs(values * per_cost).max()

        found = host.solve(links, is_free, rhs, is_free.any(), transposed=transposed)
        found = jnp.where(free, found, rhs)
        return jnp.where(norm(rhs - product(found)) <= TOLERANCE * norm(rhs), found, jnp.nan)

    times: Array = lax.custom_linear_solve(
        product, costs, partial(solve, False), partial(solve, True)
    )
    return times
