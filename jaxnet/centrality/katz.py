"""Katz centrality."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float

from jaxnet.core.arguments import as_number
from jaxnet.core.arithmetic import divide, unit_length
from jaxnet.core.checks import Check, check_finite
from jaxnet.graph.adjacency import Adjacency, reweighted
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.proximity.discount import FRACTION_OR_ALPHA, check_discount, discounts
from jaxnet.queries.declaration import (
    Measure,
    declare,
)
from jaxnet.solvers.walks import sum_of_walks

FRACTION = 0.85


def katz_centrality(
    graph: GraphLike, *, fraction: Any = None, alpha: Any = None
) -> Float[Array, "*batch nodes"]:
    """The walks that end at each node, discounted by length: Σ_j σ[j, i], scaled to length 1.

    Args:
        graph: Directed or not, weighted or not.
        fraction: α as a fraction of its limit 1/λ₁; 0.85 unless `alpha` is given.
        alpha: α itself, which a directed graph without cycles needs.

    >>> [round(x, 4) for x in katz_centrality([[0, 1], [0, 0]], alpha=1 / 3).tolist()]
    [0.6, 0.8]

    Reference: L. Katz, *A new status index derived from sociometric analysis* (1953).
    """
    if fraction is not None and alpha is not None:
        raise ValueError("give only one of fraction (of the limit 1/λ₁) and alpha")
    given = Input(graph)
    if alpha is not None:
        return given.evaluate(_katz, as_number(alpha, "alpha", given.dtype), relative=False)
    value = as_number(FRACTION if fraction is None else fraction, "fraction", given.dtype)
    checks = check_discount(value, "fraction")
    return given.evaluate(_katz, value, checks=checks, relative=True, by_default=fraction is None)


def _katz(
    adjacency: Adjacency, value: Array, *, relative: bool, by_default: bool = False
) -> tuple[Array, list[Check]]:
    alpha, fraction, checks = discounts(adjacency, value, relative)
    if by_default:
        # Without edges every α gives the same scores, so a user who chose none is not asked to.
        no_edges = (adjacency.weights == 0).all()
        checks = [replace(check, passed=check.passed | no_edges) for check in checks]
    everywhere = adjacency.node_mask.astype(value.dtype)[None, :]
    solution = sum_of_walks(reweighted(adjacency, alpha * adjacency.weights), everywhere, fraction)
    counts = jnp.where(solution.converged, solution.value[0], jnp.inf)
    checks.append(check_finite(counts, "the walk counts overflow; lower alpha"))
    return unit_length(divide(counts, lax.stop_gradient(counts).max())), checks


declare(Measure("katz", katz_centrality, parameters=FRACTION_OR_ALPHA))
