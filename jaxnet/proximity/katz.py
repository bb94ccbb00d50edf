"""Katz similarity."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_numbers
from jaxnet.core.checks import Check, require
from jaxnet.core.precision import matmul, or_float64
from jaxnet.core.tracing import is_traced
from jaxnet.graph.adjacency import Adjacency, keep_arcs, reweighted
from jaxnet.graph.convert import GraphLike
from jaxnet.proximity.discount import FRACTION_OR_ALPHA, check_discount, discounts, for_each
from jaxnet.proximity.katz_shortcuts import (
    Discount,
    has_quick_means,
    is_scan,
    quick_means,
    shared_rows,
)
from jaxnet.queries.declaration import (
    PairMeasure,
    declare,
    dense_algebra,
)
from jaxnet.queries.entries import entries
from jaxnet.queries.matrix import PairMatrix
from jaxnet.queries.means import means_of_rows
from jaxnet.queries.request import Request
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.log_walks import log_sum_of_walks
from jaxnet.solvers.m_matrix import SCALAR_SIZE, sum_of_powers
from jaxnet.solvers.shortcut import by_shortcut
from jaxnet.solvers.walks import sum_of_walks


def katz_similarity(
    graph: GraphLike,
    *,
    fraction: Any = None,
    alpha: Any = None,
    rows: Any = None,
    columns: Any = None,
    pairs: Any = None,
    log: bool = False,
) -> Float[Array, "..."]:
    """σ = (I - αA)⁻¹ = Σ αᵐAᵐ. Entry [i, j] counts the walks from i to j, discounted by length.

    Args:
        graph: Directed or not, weighted or not.
        fraction: α as a fraction of its limit 1/λ₁, from 0 up to but not including 1.
        alpha: α itself. Give either this or `fraction`. A vector of values adds a leading axis.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].
        log: Give log σ, which stays accurate where σ itself underflows, even in float64. It is
            -inf only where there is no walk.

    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> katz_similarity(path, alpha=0.5)[0].round(4).tolist()
    [1.5, 1.0, 0.5]

    Reference: D. Helic, *Regular Equivalence in Informed Network Search*.
    """
    return entries(_KATZ, graph, rows, columns, pairs, fraction=fraction, alpha=alpha, log=log)


def _run(request: Request, fraction: Any, alpha: Any, log: bool) -> Any:
    if (fraction is None) == (alpha is None):
        raise ValueError("give exactly one of fraction (of the limit 1/λ₁) and alpha")
    name, value = ("alpha", alpha) if fraction is None else ("fraction", fraction)
    values = as_numbers(value, name, request.given.dtype)
    # A traced fraction is left to the kernel, where its verdict is kept apart from the graph.
    checks = check_discount(values, name) if alpha is None and not is_traced(values) else []
    return request.evaluate(
        values, checks=checks, copies=values.size, relative=alpha is None, log=bool(log)
    )


def _discounts(
    adjacency: Adjacency, values: Array, relative: bool, log: bool
) -> tuple[Discount, list[Check], Callable[[Array], Check]]:
    """The discounts, their checks, and the check of a result."""
    alphas, fractions, checks = discounts(adjacency, values, relative)
    message = f"the walk counts overflow; lower alpha{or_float64(values.dtype)}"
    if log:
        message = "the walk counts pass the range of float64 on the way; lower alpha"
        weakest = jnp.where(adjacency.weights > 0, adjacency.weights, jnp.inf).min()
        lost = f"α times the smallest weight underflows; raise it{or_float64(values.dtype)}"
        checks.append(require((values == 0) | (alphas * weakest > 0), lost))
    return Discount(alphas, fractions), checks, lambda x: require((x < jnp.inf).all(), message)


def _rows(
    adjacency: Adjacency, values: Array, *, relative: bool, log: bool
) -> tuple[Callable[[Array | None], tuple[Array, list[Check]]], list[Check]]:
    """The solver also takes None, for the whole matrix."""
    discount, checks, check_result = _discounts(adjacency, values, relative, log)

    def solve(nodes: Array | None) -> tuple[Array, list[Check]]:
        plain = partial(_counts, log=log)
        if nodes is None or not is_scan(adjacency, discount):
            similarity = for_each(lambda *x: plain((adjacency, nodes), Discount(*x)), *discount)
        else:
            similarity = by_shortcut(
                partial(shared_rows, log=log), plain, (adjacency, nodes), discount
            )
        return similarity, [check_result(similarity)]

    return solve, checks


def _whole(adjacency: Adjacency, values: Array, **static: bool) -> tuple[Array, list[Check]]:
    solve, checks = _rows(adjacency, values, **static)
    similarity, finite = solve(None)
    return similarity, checks + finite


def _means(
    adjacency: Adjacency,
    labels: Int[Array, " nodes"],
    num_blocks: int,
    values: Array,
    *,
    relative: bool,
    log: bool,
) -> tuple[Array, list[Check]]:
    def plain(problem: tuple[Adjacency, Array], discount: Discount) -> Array:
        return means_of_rows(
            PairMatrix(_AT_ONE, problem[0], (discount,), {}), problem[1], num_blocks
        )

    if log or not has_quick_means(adjacency, num_blocks):
        matrix = PairMatrix(_KATZ, adjacency, (values,), {"relative": relative, "log": log})
        return means_of_rows(matrix, labels, num_blocks), matrix.checks
    discount, checks, check_result = _discounts(adjacency, values, relative, log)
    means = by_shortcut(partial(quick_means, num_blocks), plain, (adjacency, labels), discount)
    return means, [*checks, check_result(means)]


def _counts(
    problem: tuple[Adjacency, Array | None], discount: Discount, log: bool = False
) -> Array:
    adjacency, nodes = problem
    discounted = reweighted(adjacency, discount.alpha * adjacency.weights)
    return (_log_counts if log else walk_counts)(discounted, nodes, discount.fraction)


def walk_counts(discounted: Adjacency, nodes: Int[Array, " rows"] | None, fraction: Array) -> Array:
    """These rows of (I - αA)⁻¹, or all of it. A row that did not converge is infinite."""
    if nodes is None or discounted.num_nodes <= SCALAR_SIZE:
        inverse = sum_of_powers(discounted.dense(), discounted.symmetric)
        return inverse if nodes is None else inverse[nodes]
    return _if_converged(sum_of_walks(discounted, nodes, fraction))


def _log_counts(discounted: Adjacency, nodes: Int[Array, " rows"] | None, fraction: Array) -> Array:
    """For all rows the inverse is much faster than iterating, so it serves unless it underflows."""
    if nodes is not None:
        return _if_converged(log_sum_of_walks(discounted, nodes, fraction))
    counts, limits = walk_counts(discounted, None, fraction), jnp.finfo(fraction.dtype)
    in_range = (counts > limits.tiny / limits.eps) & (counts < jnp.inf)
    links = (discounted.dense() > 0).astype(counts.dtype)
    unreached = (counts == 0) & (matmul(in_range.astype(counts.dtype), links) == 0)
    complete, everyone = (in_range | unreached).all(), jnp.arange(len(counts), dtype=jnp.int32)
    # Under `vmap` both branches run, so an iteration that is not needed gets no edges.
    logs: Array = lax.cond(
        complete,
        lambda: jnp.where(in_range, jnp.log(jnp.where(in_range, counts, 1)), -jnp.inf),
        lambda: _log_counts(keep_arcs(discounted, ~complete), everyone, fraction),
    )
    return logs


def _if_converged(solution: Solution) -> Float[Array, "rows nodes"]:
    return jnp.where(solution.converged[:, None], solution.value, jnp.inf)


_KATZ = declare(
    PairMeasure(
        "katz",
        katz_similarity,
        parameters=FRACTION_OR_ALPHA,
        defaults={"fraction": 0.05},
        arrays=4,
        cost=dense_algebra,
        large_is_close=True,
        unreached=0.0,
        reverses=True,
        run=_run,
        whole=_whole,
        rows=_rows,
        means=_means,
    )
)
_AT_ONE = replace(
    _KATZ,
    whole=lambda adjacency, discount: (_counts((adjacency, None), discount), []),
    rows=lambda adjacency, discount: (
        lambda nodes: (_counts((adjacency, nodes), discount), []),
        [],
    ),
)
"""At one discount that is already checked."""
