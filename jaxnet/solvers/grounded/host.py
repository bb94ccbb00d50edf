"""Calls from a compiled program to the host, which keeps a factor for as long as it is in use."""

import hashlib
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, ShapeDtypeStruct
from jaxtyping import Bool, Float, Int

from jaxnet.core.precision import packed, unpacked
from jaxnet.core.tracing import OWN_CALLBACK
from jaxnet.graph.adjacency import Arcs
from jaxnet.solvers.grounded.factored import Factored

LEAST_IDLE, MOST_IDLE = 0.5, 5.0
"""Seconds that a factor is kept after a job: between these, half as long as it has worked."""
WAKE_SECONDS = 0.1

_Job = tuple[Callable[[], Factored], Callable[[Factored], Any], Future[Any]]
_queues: dict[bytes, queue.SimpleQueue[_Job]] = {}
_lock = threading.Lock()


def has_exact_factor(links: Arcs, free: Bool[Array, " nodes"], wanted: Array) -> Bool[Array, ""]:
    return _ask(lambda system: np.array(system.is_exact), wanted, links, free, wanted)


def solve(
    links: Arcs,
    free: Bool[Array, " nodes"],
    rhs: Float[Array, "nodes columns"],
    wanted: Bool[Array, ""],
    *,
    transposed: bool = False,
) -> Float[Array, "nodes columns"]:
    """L·x = `rhs` on the `free` nodes, and x = 0 on the others. Needs `wide_types`."""

    def job(system: Factored, rhs: np.ndarray) -> np.ndarray:
        return _as_words(system.solve(_as_floats(rhs), transposed))

    rows = packed(rhs.T)
    return unpacked(_ask(job, rows, links, free, wanted, rows)).T


def diagonal(links: Arcs, free: Bool[Array, " nodes"], wanted: Array) -> Float[Array, " nodes"]:
    """That of the inverse, given an exact factor. Needs `wide_types`."""
    like = ShapeDtypeStruct((free.size, 2), np.uint32)
    return unpacked(_ask(lambda system: _as_words(system.diagonal), like, links, free, wanted))


def certain_to_arrive(links: Arcs, target: Int[Array, ""]) -> Bool[Array, " nodes"]:
    """The other nodes from which a random walk gets to the `target` for sure."""

    def find(senders: Any, receivers: Any, present: Any, target: Any) -> np.ndarray:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        kept = present & (senders != target)
        backwards = csr_array((present[kept], (receivers[kept], senders[kept])), (size, size))
        hops_from = partial(dijkstra, backwards, unweighted=True, min_only=True)
        lost = np.flatnonzero(np.isinf(hops_from(indices=target)))
        is_safe = np.isinf(hops_from(indices=lost)) if lost.size else np.ones(size, bool)
        return np.asarray(is_safe & (np.arange(size) != target))

    size = links.num_nodes
    return _call(find, links.node_mask, *links.ends, links.weights > 0, target)


def _ask(
    job: Callable[..., np.ndarray], like: Any, links: Arcs, free: Array, wanted: Array, *more: Array
) -> Array:
    """`job(factored, *more)`, or zeros if it is not `wanted`, as for some members of a batch."""
    shape, dtype, symmetric = like.shape, like.dtype, links.symmetric

    def run(wanted: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
        if not wanted:
            return np.zeros(shape, dtype)
        graph, more = arrays[:4], arrays[4:]
        return _with_factor(lambda system: job(system, *more), graph, symmetric)

    return _call(run, like, wanted, *links.ends, packed(links.weights), free, *more)


def _call(function: Callable[..., np.ndarray], like: Any, *arrays: Array) -> Array:
    def on_host(*arrays: Array) -> np.ndarray:
        return function(*map(np.asarray, arrays))

    result = ShapeDtypeStruct(like.shape, like.dtype)
    with jax.named_scope(OWN_CALLBACK):
        return jnp.asarray(jax.pure_callback(on_host, result, *arrays, vmap_method="sequential"))


def _with_factor(
    job: Callable[[Factored], np.ndarray], graph: tuple[np.ndarray, ...], symmetric: bool
) -> np.ndarray:
    """A program calls many times with one matrix, and cannot say which call is its last."""
    digest, result = hashlib.sha256(bytes([symmetric])), Future[np.ndarray]()
    for array in graph:
        digest.update(np.ascontiguousarray(array))
    with _lock:
        if (name := digest.digest()) not in _queues:
            jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
            threading.Thread(target=_serve, args=(name, jobs), daemon=False).start()
            _queues[name] = jobs
        _queues[name].put((partial(_factored, *graph, symmetric=symmetric), job, result))
    return result.result()


def _serve(name: bytes, jobs: queue.SimpleQueue[_Job]) -> None:
    """Each factor has a thread to itself, since SciPy frees it only in the one that made it."""
    system, worked, last_used = None, 0.0, time.monotonic()
    while True:
        try:
            make, job, result = jobs.get(timeout=WAKE_SECONDS)
        except queue.Empty:
            is_idle = time.monotonic() - last_used > np.clip(worked / 2, LEAST_IDLE, MOST_IDLE)
            with _lock:
                if jobs.empty() and (is_idle or not threading.main_thread().is_alive()):
                    del _queues[name]
                    return
            continue
        began = time.monotonic()
        try:
            system = system or make()
            result.set_result(job(system))
        except Exception as error:
            result.set_exception(error)
        del make, job, result  # They hold large arrays.
        last_used = time.monotonic()
        worked += last_used - began


def _factored(*graph: np.ndarray, symmetric: bool) -> Factored:
    from scipy.sparse import csr_array

    senders, receivers, weights, free = graph
    links = csr_array((_as_floats(weights), (senders, receivers)), (free.size, free.size))
    links.eliminate_zeros()
    return Factored(links, free.copy(), symmetric)


def _as_floats(words: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(words).view(np.float64)[..., 0]


def _as_words(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values)[..., None].view(np.uint32)
