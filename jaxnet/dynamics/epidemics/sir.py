"""SIR epidemics in continuous time."""

from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.core.arguments import as_count, as_key, as_rate
from jaxnet.core.checks import Check, require
from jaxnet.dynamics.epidemics.outbreak import Contagion, check_times
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input, Kernel
from jaxnet.graph.neighbours import NeighbourTable, solve_in_blocks
from jaxnet.graph.rows import Rows

Result = TypeVar("Result")


class Epidemic(NamedTuple):
    """One epidemic per source. A time is infinite if the event never happens."""

    infected_at: Float[Array, "... nodes"]
    recovered_at: Float[Array, "... nodes"]
    population: Int[Array, "..."]
    """The number of nodes that are not masked."""


def simulate_sir(
    key: Array,
    graph: GraphLike,
    *,
    infection_rate: Any = 1.0,
    recovery_rate: Any,
    sources: Any = None,
) -> Epidemic:
    """When each node is infected and when it recovers, if a source is infected at time 0.

    Each row has exactly the distribution of Gillespie's method. All rows come from one draw of
    the waiting times, so they are correlated; independent epidemics need different keys.

    Args:
        key: A JAX random key. The graphs of a batch share it.
        graph: Directed or not, weighted or not. Self-loops have no effect.
        infection_rate: Infection crosses an arc at this rate times its weight.
        recovery_rate: The rate at which a node recovers. At 0 it never does.
        sources: The first infected node of each row. By default every node has a row.

    >>> chain = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    >>> epidemic = simulate_sir(jax.random.key(0), chain, recovery_rate=0, sources=1)
    >>> jnp.isfinite(epidemic.infected_at).tolist()
    [False, True, True]

    Reference: G. Morrison, L. Dudte and L. Mahadevan, *Generalized Erdős numbers for network
    analysis* (2018), section 4.1.
    """
    return _evaluate(_simulate, key, graph, infection_rate, recovery_rate, sources)


def mean_infection_time(
    key: Array,
    graph: GraphLike,
    *,
    runs: int,
    infection_rate: Any = 1.0,
    recovery_rate: Any,
    sources: Any = None,
) -> Float[Array, "... nodes"]:
    """h[i, j] = runs / Σ 1/t, the harmonic mean of the time t from the source i to node j.

    A run that never arrives adds 0 to the sum, so h is infinite if none does. For a direct
    neighbour 1/t has no mean, and h keeps falling as `runs` grows.

    Args:
        key: A JAX random key. Run k is `simulate_sir` with `jax.random.fold_in(key, k)`.
        graph: Directed or not, weighted or not.
        runs: Epidemics per source. Memory does not depend on it, and it may be traced.
        infection_rate: Infection crosses an arc at this rate times its weight.
        recovery_rate: The rate at which a node recovers. At 0 it never does.
        sources: The first infected node of each row. By default every node has a row.

    >>> chain = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    >>> times = mean_infection_time(jax.random.key(0), chain, runs=10_000, recovery_rate=0)
    >>> round(float(times[0, 3]), 1)
    2.0

    Reference: G. Morrison, L. Dudte and L. Mahadevan, *Generalized Erdős numbers for network
    analysis* (2018), section 4.1.
    """
    count = runs if isinstance(runs, jax.core.Tracer) else as_count(runs, "runs", minimum=1)
    return _evaluate(_harmonic_mean, key, graph, infection_rate, recovery_rate, sources, count)


def _evaluate(
    kernel: Kernel[Result],
    key: Array,
    graph: GraphLike,
    infection_rate: Any,
    recovery_rate: Any,
    sources: Any,
    *more: Any,
) -> Result:
    key, given = as_key(key), Input(graph)
    sources, checks = given.select_or_all(sources, "source")
    remedy = "take some sources at a time, with sources="
    given.require_memory(3, sources.size, results=2, remedy=remedy)
    infection_rate, infects = as_rate(infection_rate, "infection_rate", given.dtype)
    recovery_rate, recovers = as_rate(recovery_rate, "recovery_rate", given.dtype)
    arrays = (key, sources, infection_rate, recovery_rate, *more)
    return given.evaluate(kernel, *arrays, checks=[*checks, infects, recovers])


def _for_each_source(solve: Any, contagion: Contagion, sources: Array) -> tuple[Array, Check]:
    """The times that `solve(table, sources)` gives, one row per source and in the user's unit."""
    wanted, dtype = Rows.of(sources, contagion.incoming.num_nodes), contagion.speed.dtype
    delays = wanted.arrange(solve_in_blocks(solve, contagion.incoming, wanted.nodes))
    times = jnp.where(delays > 0, delays / contagion.speed, delays)
    return times, check_times(((delays == times) | (times > 0) & (times < jnp.inf)).all(), dtype)


def _simulate(
    adjacency: Adjacency, key: Array, sources: Array, infection_rate: Array, recovery_rate: Array
) -> tuple[Epidemic, list[Check]]:
    contagion, checks = Contagion.of(adjacency, infection_rate, recovery_rate)
    infected_at, in_range = _for_each_source(partial(contagion.arrivals, key), contagion, sources)
    periods = jnp.broadcast_to(contagion.infectious_periods(key), infected_at.shape)
    recovered_at = infected_at + periods
    ends = (recovered_at < jnp.inf) == ((infected_at < jnp.inf) & (recovery_rate > 0))
    population = jnp.full(sources.shape, adjacency.node_mask.sum(dtype=jnp.int32))
    checks += [in_range, check_times(ends.all(), periods.dtype)]
    return Epidemic(infected_at, recovered_at, population), checks


def _harmonic_mean(
    adjacency: Adjacency,
    key: Array,
    sources: Array,
    infection_rate: Array,
    recovery_rate: Array,
    runs: Array,
) -> tuple[Array, list[Check]]:
    contagion, checks = Contagion.of(adjacency, infection_rate, recovery_rate)
    runs = runs.astype(jnp.int32)

    def mean_of_block(table: NeighbourTable, block: Array) -> Array:
        def add_run(run: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
            # Kahan's sum, since in float32 a plain one drifts over millions of runs.
            total, lost = state
            term = 1 / contagion.arrivals(jax.random.fold_in(key, run), table, block) + lost
            updated = total + term
            return updated, jnp.where(updated < jnp.inf, term - (updated - total), 0)

        zeros = jnp.zeros((adjacency.num_nodes, block.size), contagion.speed.dtype)
        total: Array = lax.fori_loop(jnp.int32(0), runs, add_run, (zeros, zeros))[0]
        return runs.astype(total.dtype) / total

    means, in_range = _for_each_source(mean_of_block, contagion, sources)
    return means, [*checks, require(runs > 0, "runs must be at least 1"), in_range]
