"""The similarity of Leicht, Holme and Newman."""

from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_number
from jaxnet.core.arithmetic import divide
from jaxnet.core.checks import Check, check_finite
from jaxnet.graph.adjacency import (
    Adjacency,
    Matrix,
    merged,
    normalized,
    reweighted,
    strengths,
)
from jaxnet.graph.convert import GraphLike
from jaxnet.proximity.discount import FRACTION, check_discount, unit_of_fractions
from jaxnet.proximity.katz import walk_counts
from jaxnet.queries.declaration import (
    PairMeasure,
    RowSolver,
    declare,
    dense_algebra,
)
from jaxnet.queries.entries import entries
from jaxnet.queries.request import Request
from jaxnet.solvers.cancellation import MOST_CANCELLATION, at_weak_nodes, differentiable_in_float64
from jaxnet.solvers.handover import hand_over


def lhn_similarity(
    graph: GraphLike,
    *,
    fraction: Any = 0.97,
    rows: Any = None,
    columns: Any = None,
    pairs: Any = None,
) -> Float[Array, "..."]:
    """ΣW · λ₁ · σ[i, j] / (W_i W_j): Katz similarity over what the strengths alone would give.

    Args:
        graph: Undirected, weighted or not. An isolated node's entries are 0.
        fraction: Katz's α as a fraction of its limit 1/λ₁.
        rows, columns: Compute only these, by index or label, with no n × n array.
        pairs: A tuple (i, j) of nodes, for only the entries [i, j].

    >>> [round(x, 3) for x in lhn_similarity([[0, 1], [1, 0]], fraction=0.5)[0].tolist()]
    [2.667, 1.333]

    Reference: E. A. Leicht, P. Holme and M. E. J. Newman, *Vertex similarity in networks* (2006).
    """
    return entries(_LHN, graph, rows, columns, pairs, fraction=fraction)


def _run(request: Request, fraction: Any) -> Any:
    fraction = as_number(fraction, "fraction", request.given.dtype)
    return request.evaluate(fraction, checks=check_discount(fraction, "fraction"))


def _whole(adjacency: Adjacency, fraction: Array) -> tuple[Array, list[Check]]:
    scaled, _ = normalized(adjacency)
    radius, _, checks = unit_of_fractions(scaled)
    similarity, finite = _solve(Matrix(scaled.dense(), symmetric=True), radius, fraction, None)
    return similarity, checks + finite


def _rows(adjacency: Adjacency, fraction: Array) -> tuple[RowSolver, list[Check]]:
    scaled, _ = normalized(adjacency)
    radius, usable, checks = unit_of_fractions(scaled)
    return partial(_solve, merged(scaled), radius, jnp.where(usable, fraction, 0)), checks


def _solve(links: Adjacency, *rest: Any) -> tuple[Array, list[Check]]:
    at_leaves = at_weak_nodes(links, leaves_only=True)
    similarity = _similarity(links, *rest)
    similarity = hand_over(_careful, at_leaves > MOST_CANCELLATION, similarity, links, *rest)
    similarity = differentiable_in_float64(at_leaves, similarity)
    finite = check_finite(similarity, "the similarity overflows; narrow the weights' range")
    return similarity, [finite]


def _similarity(
    links: Adjacency,
    radius: Float[Array, ""],
    fraction: Float[Array, ""],
    nodes: Int[Array, " rows"] | None,
) -> Float[Array, "rows nodes"]:
    strength = strengths(links)
    katz = walk_counts(reweighted(links, fraction / radius * links.weights), nodes, fraction)
    own = strength if nodes is None else strength[nodes]
    return divide(divide(katz * radius, own[:, None]) * strength.sum(), strength[None, :])


def _careful(links: Adjacency, *rest: Any) -> Float[Array, "rows nodes"]:
    """The derivatives by an edge's two arcs can cancel, so they are added here."""
    return _similarity(links.symmetrized()[0], *rest)


_LHN = declare(
    PairMeasure(
        "lhn",
        lhn_similarity,
        parameters=FRACTION,
        needs_undirected=True,
        arrays=4,
        cost=dense_algebra,
        large_is_close=True,
        unreached=0.0,
        fades=True,
        symmetric=True,
        run=_run,
        whole=_whole,
        rows=_rows,
    )
)
