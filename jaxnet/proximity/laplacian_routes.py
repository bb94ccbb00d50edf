"""Whether a query on the Laplacian goes to dense elimination or to the sparse solver."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import jax.numpy as jnp
import numpy as np

from jaxnet.core.tracing import on_host_if_possible, will_be_traced
from jaxnet.graph.measure import Input, TooLargeError
from jaxnet.queries.declaration import (
    PairMeasure,
)
from jaxnet.queries.matrix import SMALL
from jaxnet.queries.request import FEWER, Request
from jaxnet.solvers.grounded.resistance import pair_resistances
from jaxnet.solvers.grounded.system import MOST_COLUMNS, UnresolvedError, is_large
from jaxnet.solvers.m_matrix import DENSE_LIMIT
from jaxnet.solvers.resistance import InaccurateError, Method, is_promising

Result = TypeVar("Result")

MANY_ROWS = 8
"""Where the whole matrix is small, it is quicker than solving for one in so many of its rows."""
DENSE_ARRAYS, WIDE_COPIES = 5, 16
LARGE = 200
"""From this many nodes, compiling both methods takes too long for a first call."""


def by_size(given: Input, sparsely: Callable[[], Result], densely: Callable[[], Result]) -> Result:
    """Dense elimination serves a small graph, and one that the sparse solver has refused."""
    if not is_large(given.source):
        return densely()
    try:
        return sparsely()
    except UnresolvedError as error:
        with suppress(TooLargeError):
            return densely()
        raise error from None


def route(
    request: Request, densely: Callable[[Request], Any], sparsely: Callable[[Request], Any]
) -> Any:
    """Answer by one of the two ways."""
    size = request.given.num_nodes
    if request.shape is None:
        return densely(request)
    dense = partial(densely, replace(request, measure=_only_whole(request.measure)))
    if size <= DENSE_LIMIT and MANY_ROWS * request.num_solved >= size > SMALL:
        return dense()
    return by_size(request.given, partial(sparsely, request), dense)


@cache
def _only_whole(measure: PairMeasure) -> PairMeasure:
    return replace(measure, rows=None, columns=None)


@cache
def _only_rows(measure: PairMeasure) -> PairMeasure:
    return replace(measure, whole=None)


def sparse_rows(request: Request) -> Any:
    return replace(request, measure=_only_rows(request.measure)).evaluate()


def dense_resistances(request: Request) -> Any:
    """For one concrete graph that is not small, only the method that it needs is compiled."""
    given = request.given
    if (
        will_be_traced((given.source, request.arrays))
        or given.batch_shape
        or given.num_nodes < LARGE
    ):
        return request.evaluate(method=Method.EITHER)
    request.require_memory()
    if given.evaluate(is_promising):
        with suppress(InaccurateError):
            return request.evaluate(method=Method.QUICK)
    return request.evaluate(method=Method.CAREFUL)


def sparse_resistances(request: Request) -> Any:
    """Entries between listed nodes need only their columns, and no diagonal."""
    if (ends := request.ends) is None:
        return sparse_rows(request)
    given = request.given.require_memory(WIDE_COPIES, *request.shape or (), remedy=FEWER)
    xp, first, second = on_host_if_possible(*ends)
    listed = xp.append(first, second) if first.size + second.size else xp.zeros(1, np.int32)
    if xp is np:
        nodes = np.unique(listed)
        # Rounded up, so that similar lists share a compilation.
        spare = -nodes.size % MOST_COLUMNS if nodes.size > MOST_COLUMNS else 0
        nodes = np.pad(nodes, (0, spare), "edge")
    else:
        nodes = jnp.unique(listed, size=min(listed.size, given.num_nodes), fill_value=listed.max())
    places = (xp.searchsorted(nodes, x) for x in (first, second))
    return given.evaluate(pair_resistances, nodes, *places, checks=request.checks)


def sparse_passage(request: Request) -> Any:
    if request.given.is_symmetric or request.static.get("transposed"):
        return sparse_rows(request)
    remedy = "on a directed graph, ask for some targets, with columns= (--to) or pairs="
    request.given.require_memory(request.measure.arrays, results=0, remedy=remedy)
    return replace(request, measure=_only_whole(request.measure)).evaluate()
