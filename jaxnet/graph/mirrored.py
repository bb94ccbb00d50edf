"""Telling a list of undirected edges from one that has each of them in both directions."""

from functools import partial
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
    """Fails for each member with edges besides loops that stays the same if all are turned."""
    xp, senders, receivers = on_host_if_possible(senders, receivers)
    weights = without_gradient(weights)
    # Few lists have as many edges upwards as downwards, and only those need to be sorted.
    upwards, downwards = (senders < receivers).sum(-1), (senders > receivers).sum(-1)
    balanced = (upwards == downwards) & (upwards > 0)

    def is_mirrored() -> Any:
        order = partial(_permuted, _order(senders, receivers, num_nodes))
        turned = partial(_permuted, _order(receivers, senders, num_nodes))
        same = (order(senders) == turned(receivers)) & (order(receivers) == turned(senders))
        if not is_traced(same) and not same.all(-1).any():
            return same.all(-1)
        _, values, linked = on_host_if_possible(weights, senders != receivers)
        equal = nearly_equal(order(values), turned(values)) | ~order(linked)
        # Edges of weight 0 are absent in either reading.
        return (same & equal).all(-1) & (linked & (values > 0)).any(-1)

    if xp is np:
        mirrored = is_mirrored() if balanced.any() else balanced
    else:
        mirrored = lax.cond(balanced.any(), is_mirrored, lambda: balanced)
    return require(~mirrored, LISTED_BOTH_WAYS)


def _order(senders: Any, receivers: Any, num_nodes: int) -> Any:
    if is_traced((senders, receivers)):
        order = partial(order_of_pairs, num_nodes=num_nodes)
        return jnp.vectorize(order, signature="(n),(n)->(n)")(senders, receivers)
    return np.argsort(senders.astype(np.int64) << 32 | receivers, kind="stable")


def _permuted(order: Any, values: Any) -> Any:
    xp, order, values = on_host_if_possible(order, values)
    return xp.take_along_axis(values, order, -1)
