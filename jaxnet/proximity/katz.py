"""Katz similarity."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_floats
from jaxnet.core.checks import Check, require
from jaxnet.core.hardware import map_batch
from jaxnet.core.precision import matmul, or_float64
from jaxnet.graph.adjacency import Adjacency, keep_arcs, reweighted
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import FEWER_ROWS, Input
from jaxnet.graph.rows import Rows
from jaxnet.proximity.discount import check_discount, discounts
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.log_walks import log_sum_of_walks
from jaxnet.solvers.m_matrix import SCALAR_SIZE, sum_of_powers
from jaxnet.solvers.walks import sum_of_walks


def katz_similarity(
    graph: GraphLike,
    *,
    fraction: Any = None,
    alpha: Any = None,
    rows: Any = None,
    log: bool = False,
) -> Float[Array, "... nodes"]:
    """σ = (I - αA)⁻¹ = Σ αᵐAᵐ. Entry [i, j] counts the walks from i to j, discounted by length.

    Args:
        graph: Directed or not, weighted or not.
        fraction: α as a fraction of its limit 1/λ₁, from 0 up to but not including 1.
        alpha: α itself. Give either this or `fraction`. A vector of values adds a leading axis.
        rows: Compute only `σ[rows]`, by steps over the edges and with no n × n array.
        log: Give log σ, which stays accurate where σ itself underflows, even in float64. It is
            -inf only where there is no walk.

    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> katz_similarity(path, alpha=0.5)[0].round(4).tolist()
    [1.5, 1.0, 0.5]

    Reference: D. Helic, *Regular Equivalence in Informed Network Search*.
    """
    if (fraction is None) == (alpha is None):
        raise ValueError("give exactly one of fraction (of the limit 1/λ₁) and alpha")
    given = Input(graph)
    name, value = ("alpha", alpha) if fraction is None else ("fraction", fraction)
    values = as_floats(value, name, given.dtype)
    if values.ndim > 1:
        raise ValueError(f"{name} must be a number or a vector, but has shape {values.shape}")
    rows, checks = given.select(rows)
    given.require_memory(values.size + (3 if rows is None else 1), rows, remedy=FEWER_ROWS)
    if fraction is not None:
        checks += check_discount(values, "fraction")
    return given.evaluate(_katz, values, rows, checks=checks, relative=alpha is None, log=bool(log))


def _katz(
    adjacency: Adjacency,
    values: Array,
    rows: Int[Array, "..."] | None,
    *,
    relative: bool,
    log: bool,
) -> tuple[Array, list[Check]]:
    alphas, fractions, checks = discounts(adjacency, values, relative)

    def at(discount: tuple[Array, Array]) -> Array:
        alpha, fraction = discount
        discounted = reweighted(adjacency, alpha * adjacency.weights)
        return (_log_counts if log else _counts)(discounted, rows, fraction)

    similarity = map_batch(at, (alphas, fractions)) if values.ndim else at((alphas, fractions))
    message = f"the walk counts overflow; lower alpha{or_float64(values.dtype)}"
    if log:
        message = "the walk counts pass the range of float64 on the way; lower alpha"
        weakest = jnp.where(adjacency.weights > 0, adjacency.weights, jnp.inf).min()
        lost = f"α times the smallest weight underflows; raise it{or_float64(values.dtype)}"
        checks.append(require((values == 0) | (alphas * weakest > 0), lost))
    return similarity, [*checks, require((similarity < jnp.inf).all(), message)]


def _counts(discounted: Adjacency, rows: Int[Array, "..."] | None, fraction: Array) -> Array:
    if rows is None or discounted.num_nodes <= SCALAR_SIZE:
        inverse = sum_of_powers(discounted.dense(), discounted.symmetric)
        return inverse if rows is None else inverse[rows]
    return _by_iteration(sum_of_walks, discounted, rows, fraction)


def _log_counts(discounted: Adjacency, rows: Int[Array, "..."] | None, fraction: Array) -> Array:
    """For all rows the inverse is much faster than steps, so it serves if nothing underflows."""
    if rows is not None:
        return _by_iteration(log_sum_of_walks, discounted, rows, fraction)
    counts, limits = _counts(discounted, None, fraction), jnp.finfo(fraction.dtype)
    in_range = (counts > limits.tiny / limits.eps) & (counts < jnp.inf)
    links = (discounted.dense() > 0).astype(counts.dtype)
    unreached = (counts == 0) & (matmul(in_range.astype(counts.dtype), links) == 0)
    complete = (in_range | unreached).all()
    # Under `vmap` both branches run, so steps that are not needed get a graph without edges.
    logs: Array = lax.cond(
        complete,
        lambda: jnp.where(in_range, jnp.log(jnp.where(in_range, counts, 1)), -jnp.inf),
        lambda: _by_iteration(log_sum_of_walks, keep_arcs(discounted, ~complete), None, fraction),
    )
    return logs


def _by_iteration(
    solve: Callable[..., Solution],
    discounted: Adjacency,
    rows: Int[Array, "..."] | None,
    fraction: Array,
) -> Array:
    wanted = Rows.of(rows, discounted.num_nodes)
    solution = solve(discounted, wanted.nodes, fraction)
    return wanted.arrange(jnp.where(solution.converged[:, None], solution.value, jnp.inf))
