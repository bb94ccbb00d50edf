"""x (I - B)⁻¹ for a sparse non-negative B, by iteration: accurate in every entry, however small."""

from dataclasses import dataclass, field
from functools import partial

import jax
from jax import Array, lax
from jaxtyping import Float, Int

from jaxnet.graph.adjacency import Adjacency, Arcs
from jaxnet.graph.neighbours import NeighbourTable, product_term, solve_in_blocks, sum_over_arcs
from jaxnet.graph.rows import one_hot
from jaxnet.solvers.fixed_point import Solution
from jaxnet.solvers.implicit import Equation, solve_implicitly
from jaxnet.solvers.linear import NonNegative, PerRow, sum_of_series

Sources = Int[Array, " rows"] | Float[Array, "rows nodes"]
"""Where the walks start: at one node each, or with this weight at every node."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Walks:
    incoming: Arcs
    sources: Sources
    radius: Float[Array, ""]
    real_spectrum: bool = field(metadata={"static": True})

    def starts(self, sources: Sources) -> Float[Array, "rows nodes"]:
        if sources.ndim == 2:
            return sources
        return one_hot(sources, self.incoming.num_nodes, self.radius.dtype)


def sum_of_walks(
    adjacency: Adjacency, sources: Sources, radius: Float[Array, ""], *, reversible: bool = False
) -> Solution:
    """These rows of I + B + B² + ..., given the spectral `radius` of B, which is below 1.

    A `reversible` B is a symmetric matrix with rescaled rows, which takes fewer steps.
    """
    incoming = adjacency.transposed().sorted_arcs()
    problem = Walks(incoming, sources, lax.stop_gradient(radius), reversible or incoming.symmetric)
    return solve_implicitly(_WALKS, problem)


def _change(problem: Walks, counts: Array) -> Array:
    arrivals = sum_over_arcs(problem.incoming, product_term, counts)
    return problem.starts(problem.sources) + arrivals - counts


def _extend(table: NeighbourTable, counts: Array) -> Array:
    return table.astype(counts.dtype).sum(product_term, counts)


def _solve(problem: Walks) -> Solution:
    def solve_block(table: NeighbourTable, sources: Array) -> Solution:
        extend, first = partial(_extend, table), problem.starts(sources.T).T
        return sum_of_series(extend, first, problem.radius, real_spectrum=problem.real_spectrum)

    return solve_in_blocks(solve_block, problem.incoming, problem.sources)


def _linearize(problem: Walks, _counts: Array, _transposed: bool) -> PerRow:
    def block(table: NeighbourTable, _: None) -> NonNegative:
        return NonNegative(partial(_extend, table), problem.radius, problem.real_spectrum)

    return PerRow(problem.incoming, block)


_WALKS = Equation(_change, _solve, _linearize)
