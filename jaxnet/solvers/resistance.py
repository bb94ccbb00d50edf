"""All resistances and their derivatives: quickly if that passes its check, or else with care."""

from enum import Enum
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from jaxnet.core.checks import Check, require
from jaxnet.core.precision import matmul, widened
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    keep_arcs,
    normalized,
    normalized_whole,
    reweighted,
    strengths,
    without_loops,
)
from jaxnet.graph.labelling import joins_equal, sum_by_label, together, weak_labels
from jaxnet.solvers.cancellation import MOST_CANCELLATION
from jaxnet.solvers.green import quick_resistances
from jaxnet.solvers.handover import hand_over, only_if, unless_redone
from jaxnet.solvers.m_matrix import SCALAR_SIZE
from jaxnet.solvers.mixing import SLOWEST, estimate_mixing
from jaxnet.solvers.passage import check_range, passage_costs
from jaxnet.solvers.spanning_tree import tree_resistances

FEW_ARCS = 4
"""Per node. Up to here a sum over arcs beats a dense product, in little memory."""

Method = Enum("Method", ["EITHER", "QUICK", "CAREFUL"])
"""What to compile. Only `EITHER` has derivatives."""


class InaccurateError(ValueError):
    """The quick method failed its check, and the careful one was not compiled."""


def is_promising(adjacency: Adjacency) -> tuple[Bool[Array, ""], list[Check]]:
    links, _ = normalized(without_loops(adjacency))
    return _mixes_well(links, weak_labels(links)), []


def finite_resistance(
    adjacency: Adjacency, method: Method
) -> tuple[Float[Array, "n n"], Int[Array, " n"], list[Check]]:
    """R with zeros across components, and the components' labels."""
    labels = weak_labels(adjacency)
    links = keep_arcs(without_loops(adjacency), joins_equal(adjacency, labels))
    scaled, unit, none_lost = normalized_whole(links)
    checks = [none_lost]
    if method is Method.EITHER:
        resistance = _by_either(scaled, labels)
    elif method is Method.CAREFUL:
        resistance = _inside(labels, _round_trips(scaled, labels))
    else:
        quick, is_accurate = quick_resistances(scaled, labels)
        resistance = _inside(labels, quick)
        checks.append(require(is_accurate, "the quick method is inaccurate", InaccurateError))
    largest = resistance.max()
    weakly_cut = largest * strengths(scaled).max() > MOST_CANCELLATION
    resistance = hand_over(_along_tree, weakly_cut, resistance, scaled, labels)
    return resistance / unit, labels, [*checks, check_range(largest / unit)]


def _inside(labels: Int[Array, " n"], values: Float[Array, "n n"]) -> Float[Array, "n n"]:
    return jnp.where(together(labels), values, 0)


def _mixes_well(links: Adjacency, labels: Int[Array, " n"]) -> Bool[Array, ""]:
    return estimate_mixing(links, labels, wanted=jnp.bool_(True)).highest <= SLOWEST


def _along_tree(links: Adjacency, labels: Int[Array, " n"]) -> Float[Array, "n n"]:
    return _inside(labels, tree_resistances(links.dense()))


def _round_trips(links: Adjacency, labels: Int[Array, " n"]) -> Float[Array, "n n"]:
    """A round trip costs R times the sum of the costs over the component, so that sum is 1."""
    shares = 1 / sum_by_label(jnp.ones(labels.shape, links.weights.dtype), labels)
    one_way = passage_costs(links.dense(), shares, labels)
    return one_way + one_way.T


@jax.custom_jvp
def _by_either(links: Adjacency, labels: Int[Array, " n"]) -> Float[Array, "n n"]:
    if links.num_nodes <= SCALAR_SIZE:
        quick, is_accurate = quick_resistances(links, labels)
    else:
        quick, is_accurate = only_if(_mixes_well(links, labels), quick_resistances, links, labels)
    return _inside(labels, unless_redone(~is_accurate, quick, _round_trips, links, labels))


@_by_either.defjvp
def _by_either_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    """-R/2 serves for L⁺ in -L⁺ dL L⁺. In float32 the products would square the cancellation."""
    resistance: Array = _by_either(*primals)

    def slope(resistance: Array, change: Adjacency, labels: Array) -> Array:
        inverse, change = widened((resistance, change))
        drops = _laplacian_times(change, inverse)
        half = matmul(inverse, drops) - (inverse * drops).sum(axis=0, keepdims=True)
        return _inside(labels, (half + half.T).astype(resistance.dtype))

    change = reweighted(primals[0], tangents[0].weights / 4)
    return resistance, only_if(jnp.bool_(True), slope, resistance, change, primals[1])


def _laplacian_times(links: Adjacency, columns: Float[Array, "n n"]) -> Float[Array, "n n"]:
    if isinstance(links, Arcs) and links.weights.size <= FEW_ARCS * links.num_nodes:
        drops = links.at_senders(columns) - links.at_receivers(columns)
        return links.sum_by_sender(links.weights[:, None] * drops)
    return matmul(jnp.diag(strengths(links)) - links.dense(), columns)
