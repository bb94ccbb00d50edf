"""Telling a list of undirected edges from one that has each of them in both directions."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxnet.core.arithmetic import nearly_equal
from jaxnet.core.checks import Check, require
from jaxnet.core.tracing import is_traced, on_host_if_possible, without_gradient
from jaxnet.graph.arc_sorting import order_of_pairs

LISTED_BOTH_WAYS = (
    "every edge is listed once each way with equal weights, which is ambiguous: an undirected "
    "graph would add the two up. For one edge per pair, pass directed=True and call "
    ".to_undirected(), or keep the edges with senders <= receivers; for two that add up, list "
    "both the same way round"
)


def check_listed_once(senders: Any, receivers: Any, weights: Any, num_nodes: int) -> Check:
    """Fails if there are edges besides loops, and turning them all round gives the same list."""
    xp, senders, receivers = on_host_if_possible(senders, receivers)
    weights = without_gradient(weights)

    def is_mirrored() -> Any:
        order = _order(senders, receivers, num_nodes)
        turned = _order(receivers, senders, num_nodes)
        same_ends = (senders[order] == receivers[turned]) & (receivers[order] == senders[turned])
        if not is_traced(same_ends) and not same_ends.all():
            return np.False_
        _, values, linked = on_host_if_possible(weights, senders != receivers)
        equal = nearly_equal(values[order], values[turned]) | ~linked[order]
        # Edges of weight 0 are absent in either reading.
        return (same_ends & equal).all() & (linked & (values > 0)).any()

    # Few lists have as many edges upwards as downwards, and only those need to be sorted.
    upwards, downwards = (senders < receivers).sum(), (senders > receivers).sum()
    balanced = (upwards == downwards) & (upwards > 0)
    if xp is np:
        mirrored = balanced and is_mirrored()
    else:
        mirrored = lax.cond(balanced, is_mirrored, lambda: jnp.array(False))
    return require(~mirrored, LISTED_BOTH_WAYS)


def _order(senders: Any, receivers: Any, num_nodes: int) -> Any:
    if is_traced(senders):
        return order_of_pairs(senders, receivers, num_nodes)
    return np.argsort(senders.astype(np.int64) << 32 | receivers, kind="stable")
