"""From the closeness of neighbours to communities. A community is named by its first node."""

from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from jaxnet.communities.fit import TIE, Fit, Labels, measure_fit
from jaxnet.core.arithmetic import divide
from jaxnet.core.hashing import hash_pairs
from jaxnet.core.indexing import take
from jaxnet.core.lockstep import while_any
from jaxnet.core.segments import segment_sum
from jaxnet.graph.adjacency import Arcs, keep_arcs, strengths
from jaxnet.graph.labelling import joins_equal, sum_by_label, weak_labels

PASSES = 5
MOST_ROUNDS = 200
"""Closeness is not mutual, so a few nodes may chase each other for ever."""


def between(links: Arcs, labels: Labels) -> Arcs:
    """The graph of the communities, in which a loop holds twice the weight inside one."""
    senders, receivers = links.at_senders(labels), links.at_receivers(labels)
    return replace(links, senders=senders, receivers=receivers).sorted_arcs()


def follow_closest(closeness: Arcs) -> Labels:
    """The components that form if every node keeps only its strongest arc."""
    nodes = jnp.arange(closeness.num_nodes, dtype=jnp.int32)
    closest, _ = _best(closeness, closeness.weights, closeness.weights > 0)
    return weak_labels(Arcs(nodes, closest, jnp.ones(nodes.size), closeness.node_mask, False))


def settle(links: Arcs, closeness: Arcs, labels: Labels) -> Labels:
    """Move nodes and merge communities, but only for more than chance would give.

    Without that caution, the largest community swallows the rest where groups are faint. No move
    can part two groups that share a label, so each further pass starts from small pieces.
    """
    components, (mutual, _) = weak_labels(links), closeness.symmetrized()
    chance = divide(1, sum_by_label(strengths(links), components))

    def next_pass(_: Array, state: tuple[Labels, Labels, Fit]) -> tuple[Labels, Labels, Fit]:
        pieces, best, best_fit = state
        moved = _move_nodes(closeness, pieces, components)
        found = merge_weak(links, weak_labels(keep_arcs(links, joins_equal(links, moved))), chance)
        fit = measure_fit(links, found, components)
        is_better = fit.beats(best_fit)
        best, best_fit = jax.tree.map(partial(jnp.where, is_better), (found, fit), (best, best_fit))
        pieces = follow_closest(keep_arcs(mutual, joins_equal(mutual, found)))
        # Where hubs lead all nodes into one piece, each node starts on its own.
        is_whole = sum_by_label((pieces != components).astype(jnp.int32), components) == 0
        return jnp.where(is_whole, jnp.arange(labels.size, dtype=jnp.int32), pieces), best, best_fit

    start = labels, labels, Fit(chance - jnp.inf, chance - jnp.inf)
    best: Labels = lax.fori_loop(0, PASSES, next_pass, start)[1]
    return best


def merge_weak(links: Arcs, labels: Labels, chance: Float[Array, " nodes"] | None = None) -> Labels:
    """Merge communities while the weight between two exceeds that inside one of them.

    The pair with the most weight over the square of its larger size goes first. Pairs that are
    each other's first choice go together. With `chance`, the weight between them must also exceed
    it times their two total weights.
    """
    nodes = jnp.arange(labels.size, dtype=jnp.int32)

    def merge(state: tuple[Labels, Array]) -> tuple[Labels, Array]:
        labels, _ = state
        joins = between(links, labels)
        is_loop = joins.senders == joins.receivers
        inside = strengths(keep_arcs(joins, is_loop)) / 2
        sizes = segment_sum(jnp.ones_like(inside), labels, labels.size)
        weaker = jnp.minimum(joins.at_senders(inside), joins.at_receivers(inside))
        larger = jnp.maximum(joins.at_senders(sizes), joins.at_receivers(sizes))
        is_due = ~is_loop & (joins.weights > (1 + TIE) * weaker)
        if chance is not None:
            totals = strengths(joins)
            is_due &= joins.weights > joins.at_senders(chance * totals) * joins.at_receivers(totals)
        urges = divide(joins.weights, larger**2)
        choices, _ = _best(joins, urges, is_due)
        is_mutual = take(choices, choices) == nodes
        names = jnp.where(is_mutual, jnp.minimum(nodes, choices), nodes)
        # Near ties can go round in a circle, and then one pair has to go first.
        first = jnp.where(is_due, urges, -1).argmax()
        ends = joins.senders[first], joins.receivers[first]
        is_stuck = is_due.any() & (names == nodes).all()
        names = jnp.where(is_stuck & (nodes == jnp.maximum(*ends)), jnp.minimum(*ends), names)
        return take(names, labels), is_due.any()

    return while_any(lambda state: state[1], merge, (labels, jnp.bool_(True)))[0]


def _move_nodes(closeness: Arcs, labels: Labels, components: Labels) -> Labels:
    """Each node goes where neighbours matter most to it, beyond what chance gives."""
    nodes = jnp.arange(labels.size, dtype=jnp.int32)
    given = strengths(closeness)
    received = strengths(closeness.transposed())
    expected = divide(given, sum_by_label(received, components))

    def move(state: tuple[Array, Labels, Array]) -> tuple[Array, Labels, Array]:
        number, labels, _ = state
        pulls = replace(closeness, receivers=closeness.at_receivers(labels)).sorted_arcs()
        is_own = pulls.receivers == pulls.at_senders(labels)
        volumes = segment_sum(received, labels, labels.size)
        others = pulls.at_receivers(volumes) - jnp.where(is_own, pulls.at_senders(received), 0)
        gains = pulls.weights - pulls.at_senders(expected) * others
        choices, best = _best(pulls, gains, pulls.weights > 0)
        staying = strengths(keep_arcs(pulls, is_own)) - expected * (
            take(volumes, labels) - received
        )
        wants = best > staying + TIE * given
        # Neighbours that moved together could trade places for ever.
        may = hash_pairs(nodes, number, jnp.uint32(0)) >> 31 == 0
        return number + 1, jnp.where(wants & may, choices, labels), wants.any()

    start = (jnp.int32(0), labels, jnp.bool_(True))
    return while_any(lambda state: state[2] & (state[0] < MOST_ROUNDS), move, start)[1]


def _best(
    arcs: Arcs, values: Float[Array, " arcs"], allowed: Bool[Array, " arcs"]
) -> tuple[Int[Array, " nodes"], Float[Array, " nodes"]]:
    """For each sender, the receiver with the largest value or else itself, and that value.

    Ties go by a hash. By number, all nodes of a grid would lean one way and form a single chain.
    """
    size = arcs.num_nodes

    def least(keys: Array, among: Array, none: Any) -> Array:
        return arcs.min_by_sender(jnp.where(among, keys, none), jnp.full(size, none, keys.dtype))

    largest = -least(-values, allowed, jnp.inf)
    is_best = allowed & (values + TIE * abs(values) >= arcs.at_senders(largest))
    lots = hash_pairs(jnp.minimum(*arcs.ends), jnp.maximum(*arcs.ends), jnp.uint32(1))
    is_drawn = is_best & (lots == arcs.at_senders(least(lots, is_best, jnp.uint32(2**32 - 1))))
    chosen = least(arcs.receivers, is_drawn, size)
    return jnp.where(chosen < size, chosen, jnp.arange(size, dtype=jnp.int32)), largest
