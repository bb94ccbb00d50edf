"""The spectral radius, which limits every sum over walks."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from jaxnet.core.checks import Check, ConvergenceError, require
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.convert import GraphLike
from jaxnet.graph.measure import Input
from jaxnet.solvers.spectrum.radius import Radius, leading_eigenvalue


def check_radius(radius: Radius) -> Check:
    return require(
        radius.converged,
        "the spectral radius could only be placed between {lower} and {upper}; "
        "for Katz similarity or centrality, give alpha in place of fraction",
        ConvergenceError,
        lower=radius.value,
        upper=radius.upper,
    )


def spectral_radius(graph: GraphLike) -> Float[Array, "*batch"]:
    """λ₁, the largest eigenvalue of the adjacency matrix, proven to a relative error of 1e-6.

    It is 0 for a graph without cycles.

    >>> import networkx
    >>> float(spectral_radius(networkx.star_graph(9)))
    3.0
    """
    return Input(graph).evaluate(_spectral_radius)


def _spectral_radius(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    radius = leading_eigenvalue(adjacency)
    finite = require(
        jnp.isfinite(radius.value), "the spectral radius overflows; rescale the weights"
    )
    return radius.value, [finite, check_radius(radius)]
