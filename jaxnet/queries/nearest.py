"""Each node's closest others, by any pair measure."""

from collections.abc import Iterator
from dataclasses import dataclass

import jax
from jax import Array
from jaxtyping import Float, Int


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Nearest:
    """The closest `nodes` of each of the `rows`, closest first, and the measure's `values` there.

    A place for which there is no node holds -1. It unpacks as `nodes, values`.
    """

    nodes: Int[Array, "*rows k"]
    values: Float[Array, "*rows k"]
    rows: Int[Array, "*rows"]

    def __iter__(self) -> Iterator[Array]:
        return iter((self.nodes, self.values))
