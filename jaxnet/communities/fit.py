"""How well communities describe each component of a graph."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import rel_entr
from jaxtyping import Bool, Float, Int

from jaxnet.core.arithmetic import divide
from jaxnet.graph.adjacency import Arcs, keep_arcs, reweighted, strengths
from jaxnet.graph.labelling import joins_equal, sum_by_label

Labels = Int[Array, " nodes"]

TIE = 1e-4
"""Values this close count as equal, so that rounding decides nothing."""
CLEAR_GAP = 0.1
"""A loss of so much modularity is a collapse, which on a sparse graph brevity would favour."""


class Fit(NamedTuple):
    """Each node has the entries of its component."""

    modularity: Float[Array, " nodes"]
    brevity: Float[Array, " nodes"]
    """Per node, what the labels tell of the edges, less what it takes to list them.

    Unlike modularity, this gains nothing from splitting a small network further.
    """

    def beats(self, other: "Fit") -> Bool[Array, " nodes"]:
        gap = self.modularity - other.modularity
        return jnp.where(abs(gap) >= CLEAR_GAP, gap > 0, self.brevity > other.brevity + TIE)


def measure_fit(links: Arcs, labels: Labels, components: Labels) -> Fit:
    def share(parts: Array, wholes: Array) -> Array:
        return divide(sum_by_label(parts, components), sum_by_label(wholes, components))

    weights, ones = strengths(links), jnp.ones(labels.size, links.weights.dtype)
    inside = share(strengths(keep_arcs(links, joins_equal(links, labels))), weights)
    own = divide(sum_by_label(weights, labels), sum_by_label(weights, components))
    by_chance = jnp.clip(share(weights * own, weights), TIE**2, 1 - TIE)
    told = rel_entr(inside, by_chance) + rel_entr(jnp.maximum(1 - inside, 0), 1 - by_chance)
    edges = share(strengths(reweighted(links, jnp.sign(links.weights))), ones) / 2
    listing = jnp.log(sum_by_label(ones, components) / sum_by_label(ones, labels))
    return Fit(inside - by_chance, edges * told - share(listing, ones))
