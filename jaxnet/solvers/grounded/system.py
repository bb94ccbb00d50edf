"""An undirected graph's Laplacian with one node of each component grounded, and its inverse G.

G has no negative entry, so a residual of at most ρ·W leaves an error of at most ρ·u, where u = G·W
is the time that a walk takes to the ground. Rounding in a factor is such a residual too. So one
bound on u, which proves itself by its own residual, serves to judge every solve.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int, UInt32

from jaxnet.core.arithmetic import reciprocals
from jaxnet.core.checks import Check, ConvergenceError, require
from jaxnet.core.indexing import take
from jaxnet.core.precision import epsilon, matmul, packed, unpacked, widened
from jaxnet.graph.adjacency import (
    Adjacency,
    Arcs,
    Matrix,
    keep_arcs,
    normalized_whole,
    strengths,
    without_loops,
)
from jaxnet.graph.labelling import joins_equal, weak_labels
from jaxnet.graph.neighbours import NeighbourTable, sum_over_arcs
from jaxnet.solvers.grounded import conjugate, host
from jaxnet.solvers.handover import only_if
from jaxnet.solvers.m_matrix import grounded_inverse

Result = TypeVar("Result")
Columns = Float[Array, "nodes columns"]

DENSE_NODES = 2048
"""Up to this size a dense inverse is quick, and it needs no call to the host."""
TOLERANCE = 1e-4
ROUNDING = 4 * epsilon(np.float64)
SAFETY = 16
TRIAL_STEPS, MOST_STEPS = 200, 2000
LONG_WALK, STEPS_PER_NODE = 3e5, 30
"""A walk that takes more than both points to a weak cut, where a residual proves too little."""
BLOCK_ENTRIES, MOST_COLUMNS = 2**25, 64


class UnresolvedError(ConvergenceError):
    """The sparse solver cannot vouch for a result. Dense elimination may."""


def check_resolved(passed: Bool[Array, "..."]) -> Check:
    message = (
        f"the Laplacian's solver cannot show an accuracy of {TOLERANCE:g}, since a cut is too weak "
        "for the size of the graph; raise its weights, or remove it"
    )
    return require(passed.all(), message, UnresolvedError)


def is_large(graph: Any) -> bool:
    """Whether a `Graph` or an adjacency is one for the sparse methods."""
    return not isinstance(graph, Matrix) and graph.num_nodes > DENSE_NODES


def laplacian_times(links: Arcs, columns: Columns) -> Columns:
    return sum_over_arcs(links, conjugate.current_term, columns.T).T


def over_both_ways(function: Callable[[Arcs], Array], links: Arcs) -> Array:
    """`function(links)` for symmetric ones, with the same derivative by both arcs of an edge.

    Otherwise those two would cancel only after they were rounded to the type of the weights.
    """
    turned = replace(links, senders=links.receivers, receivers=links.senders)
    return (function(links) + function(turned)) / 2


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Grounded:
    """Made once per graph. Its solves need `in_float64`, and only `links` have derivatives."""

    links: Arcs
    """Without loops, in the `unit` that makes the largest weight about 1."""
    unit: Float[Array, ""]
    labels: Int[Array, " nodes"]
    grounds: Int[Array, " nodes"]
    """The strongest node of each node's component."""
    longest: Float[Array, ""]
    """The bound on u. It is infinite if none was found."""
    is_direct: Bool[Array, ""]
    """Whether a factor gives all solutions. They are then exact for one slightly changed graph."""
    on_device: Bool[Array, ""]
    table: NeighbourTable | None
    inverse: UInt32[Array, "nodes nodes 2"] | None
    aim: float = field(metadata={"static": True})
    """The error that suits the type of the weights, as `approximate` counts it."""

    @classmethod
    def of(
        cls, adjacency: Adjacency, *, many: bool = False, dense: bool = False
    ) -> tuple["Grounded", list[Check]]:
        """With `many` solves to come, a factor is taken wherever one fits."""
        labels = weak_labels(adjacency)
        links = keep_arcs(without_loops(adjacency), joins_equal(adjacency, labels))
        links, unit, none_lost = normalized_whole(links)
        arcs = links if isinstance(links, Arcs) else links.sorted_arcs()
        aim = TOLERANCE / 5 if unit.dtype == jnp.float32 else 1e-11
        unknown, no = jnp.full_like(unit, jnp.inf), jnp.bool_(False)
        fixed = lax.stop_gradient(arcs)
        system = cls(
            fixed, unit, labels, _strongest(fixed, labels), unknown, no, no, None, None, aim
        )
        system = system._by_inverse() if dense or not is_large(links) else system._by_trial(many)
        return replace(system, links=arcs), [none_lost, check_resolved(system.is_sound)]

    def _by_inverse(self) -> "Grounded":
        def invert(system: Grounded) -> tuple[Array, Array]:
            weights, free = system.links.dense(), system.is_free
            both = free[:, None] & free[None, :]
            leaks = jnp.where(free, jnp.where(both, 0, weights).sum(axis=1), 1)
            inverse = jnp.where(both, grounded_inverse(jnp.where(both, weights, 0), leaks), 0)
            longest = matmul(inverse, system.strengths[:, None]).max()
            return packed(inverse), longest.astype(self.unit.dtype)

        inverse, longest = self._widely(jnp.bool_(True), invert)
        return replace(self, inverse=inverse, longest=longest, is_direct=jnp.bool_(True))

    def _by_trial(self, many: bool) -> "Grounded":
        """The one place that chooses between the device, a factor, and iterating on the host."""

        def bound(system: Grounded, times: Columns, left: Columns) -> Array:
            residual = system.sizes(left)[0]
            longest = jnp.where(residual <= 0.5, times.max() / (1 - residual), jnp.inf)
            return jnp.maximum(longest, 1).astype(self.unit.dtype)

        def on_device(system: Grounded) -> Array:
            rhs, aim = system.strengths[:, None], jnp.full(1, 0.1)
            return bound(system, *system._on_device(rhs, aim, TRIAL_STEPS, in_norm=False))

        def on_host(system: Grounded, wanted: Array) -> tuple[Array, Array]:
            is_exact = host.has_exact_factor(system.links, system.is_free, wanted)
            rhs, is_used = system.strengths[:, None], wanted & (is_exact | ~system.on_device)
            times = host.solve(system.links, system.is_free, rhs, is_used)
            return bound(system, times, rhs - laplacian_times(system.links, times)), is_exact

        mixes = conjugate.spreads_quickly(self.links, ~self.is_free)
        system = replace(
            self, table=only_if(mixes, conjugate.table_of, self.links), on_device=mixes
        )
        tried = system._widely(mixes, on_device)
        converged = mixes & (tried < jnp.inf)
        is_long = tried > max(LONG_WALK, STEPS_PER_NODE * self.links.num_nodes)
        asks = ~converged | is_long | many
        found, is_direct = replace(system, on_device=converged)._widely(asks, on_host, asks)
        stays = converged & ~is_direct
        longest = jnp.where(stays, tried, found)
        return replace(system, longest=longest, is_direct=is_direct, on_device=stays)

    @property
    def is_free(self) -> Bool[Array, " nodes"]:
        return self.grounds != jnp.arange(self.grounds.size, dtype=jnp.int32)

    @property
    def strengths(self) -> Float[Array, " nodes"]:
        return strengths(self.links)

    @property
    def is_sound(self) -> Bool[Array, ""]:
        return (self.longest < jnp.inf) & (~self.is_direct | (ROUNDING * self.longest <= TOLERANCE))

    @property
    def block_size(self) -> int:
        return max(1, min(MOST_COLUMNS, BLOCK_ENTRIES // self.grounds.size))

    def components_of(self, nodes: Int[Array, " k"]) -> Bool[Array, "k nodes"]:
        """For each of these nodes, those that are connected to it."""
        return take(self.labels, nodes)[:, None] == self.labels[None, :]

    def in_float64(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(self, *arguments)` with all floats widened. It has to return narrow types."""
        return self._widely(self.is_sound, function, *arguments)

    def _widely(self, needed: Array, function: Callable[..., Result], *arguments: Any) -> Result:
        return only_if(needed, lambda *given: function(*widened(given)), self, *arguments)

    def rounding(self) -> Float[Array, ""]:
        """The relative change of the graph for which a factor is exact, for sums that amplify it.

        Roundings seldom all add up. What they leak shows where the solution has to be all ones.
        """
        system = lax.stop_gradient(self)
        ones = (system.is_free & system.is_direct).astype(system.unit.dtype)[:, None]
        found, _ = system.approximate(laplacian_times(system.links, ones))
        worst = jnp.where(system.is_direct, ROUNDING * system.longest, 0)
        return jnp.clip(SAFETY * abs(found - ones).max(), worst / len(ones) ** 0.5, worst)

    def sizes(self, rhs: Columns) -> Float[Array, " columns"]:
        """The largest current over its node's strength. Some potential is at least half of it."""
        return abs(rhs * reciprocals(self.strengths, self.is_free)[:, None]).max(axis=0)

    def approximate(
        self, rhs: Columns, aim: Any = None
    ) -> tuple[Columns, Float[Array, " columns"]]:
        """G·`rhs` without derivatives, and a bound on its errors besides a factor's `rounding`.

        An iteration aims at an error of `aim` times the `sizes`.
        """
        system, aim = lax.stop_gradient((self, self.aim if aim is None else aim))
        solution, left = system.with_residual(lax.stop_gradient(rhs), aim, in_norm=False)
        return solution, system.sizes(left) * system.longest

    def with_residual(self, rhs: Columns, aim: Any, *, in_norm: bool) -> tuple[Columns, Columns]:
        """A factor's residual counts as 0. `in_norm`, the `aim` is for the error's energy."""
        if self.inverse is not None:
            return matmul(unpacked(self.inverse), rhs), jnp.zeros_like(rhs)

        def on_device() -> tuple[Columns, Columns]:
            aims = aim * self.sizes(rhs) / self.longest
            return self._on_device(rhs, aims, MOST_STEPS, in_norm=in_norm)

        def on_host() -> tuple[Columns, Columns]:
            solution = host.solve(self.links, self.is_free, rhs, ~self.on_device)
            return solution, lax.cond(
                self.is_direct,
                lambda: jnp.zeros_like(rhs),
                lambda: rhs - laplacian_times(self.links, solution),
            )

        found: tuple[Columns, Columns] = lax.cond(self.on_device, on_device, on_host)
        return found

    def _on_device(
        self, rhs: Columns, aims: Array, max_steps: int, *, in_norm: bool
    ) -> tuple[Columns, Columns]:
        assert self.table is not None
        balanced = rhs.at[self.grounds].add(-rhs)
        steps = max_steps * self.on_device.astype(jnp.int32)
        solution, left = conjugate.solve(
            self.table, self.strengths, balanced, aims, steps, in_norm=in_norm
        )
        return solution - take(solution, self.grounds), left

    def solve(self, rhs: Columns, aim: Any = None) -> tuple[Columns, Float[Array, " columns"]]:
        """`approximate`, with derivatives."""
        solution, errors = self.approximate(rhs, aim)
        return with_derivatives(self, rhs, solution), errors


def _strongest(links: Arcs, labels: Int[Array, " nodes"]) -> Int[Array, " nodes"]:
    strength, nodes = strengths(links), jnp.arange(labels.size, dtype=jnp.int32)
    is_best = strength == take(jnp.zeros_like(strength).at[labels].max(strength), labels)
    return take(jnp.zeros_like(nodes).at[labels].max(jnp.where(is_best, nodes, 0)), labels)


@jax.custom_jvp
def with_derivatives(system: Grounded, rhs: Columns, solution: Columns) -> Columns:
    """A `solution` that is already known, with the derivatives of G·`rhs`."""
    return solution


@with_derivatives.defjvp
def _with_derivatives_jvp(primals: Any, tangents: Any) -> tuple[Columns, Columns]:
    system, solution = primals[0], with_derivatives(*primals)
    free = system.is_free[:, None]

    def product(columns: Columns) -> Columns:
        times = partial(laplacian_times, columns=jnp.where(free, columns, 0))
        return jnp.where(free, over_both_ways(times, system.links), columns)

    def solve(_: Any, rhs: Columns) -> Columns:
        # A derivative multiplies this by drops that a weak cut makes large.
        slopes, errors = system.approximate(rhs, min(system.aim, 1e-9))
        is_accurate = errors <= TOLERANCE * abs(slopes).max(axis=0)
        return jnp.where(is_accurate[None, :], jnp.where(free, slopes, rhs), jnp.nan)

    change = replace(system.links, weights=tangents[0].links.weights)
    pushed = tangents[1] - over_both_ways(partial(laplacian_times, columns=solution), change)
    pushed = jnp.where(free, pushed, 0)
    return solution, lax.custom_linear_solve(product, pushed, solve, symmetric=True)
