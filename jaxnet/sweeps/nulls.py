"""`null_test`: a network against randomised copies of it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnet.core.arguments import as_count
from jaxnet.core.checks import Check, enforce
from jaxnet.core.hashing import hash_pairs
from jaxnet.core.notices import warn
from jaxnet.generators.rewiring.rewire import rewire
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, as_graph, node_labels
from jaxnet.graph.measure import Input
from jaxnet.graph.naming import select_nodes
from jaxnet.statistics.significance import significance
from jaxnet.sweeps.grid import GRAPH, REPLICATE
from jaxnet.sweeps.node_labels import NODE_AXES, label_coordinates, labels_of
from jaxnet.sweeps.run import sweep
from jaxnet.sweeps.schedule import Progress

if TYPE_CHECKING:
    import xarray

NETWORK = "network"
ENTRIES_AT_ONCE = 2**22


def null_test(
    measure: Callable[..., Any],
    graph: GraphLike,
    *,
    replicates: int = 1000,
    seed: int = 0,
    null: Callable[[Array, Graph], GraphLike] = rewire,
    out: str | Path | None = None,
    dims: Sequence[str] | None = None,
    jit: bool = True,
    progress: Progress = None,
    **parameters: Any,
) -> "xarray.Dataset":
    """Compare `measure(graph, **parameters)` with its values on random copies of the graph.

    Args:
        measure: Any function from a `Graph` to a number or an array.
        graph: One network. Its labels name the nodes in the result.
        replicates: The number of copies. The least p is 2 / (`replicates` + 1).
        null: `null(key, graph)` draws a copy.
        dims: Names for the axes of the measure. By default those with an entry for each node are
            `node` and `other`, so name them yourself if the values are sorted.
        seed, out, jit, progress: As for `sweep`.
        parameters: For the measure. `rows`, `columns` and `pairs` may name nodes by label.

    Returns:
        For each entry the `observed` value, the `mean` and `std` of the copies, `z`, and `p`: twice
        the share of the copies and the graph itself that are at least as far out on its side.
        Values that differ by rounding are ties. `z` is NaN where all values tie or some copies
        give infinity. The coordinate `copies` counts those that gave a number.

    >>> import jaxnet, networkx
    >>> caves = networkx.connected_caveman_graph(4, 5)
    >>> test = null_test(lambda graph: jaxnet.clustering(graph).mean(), caves, replicates=99)
    >>> test["p"].item()
    0.02
    """
    if not callable(measure) or not callable(null):
        raise ValueError("measure and null must be functions, as in null_test(pagerank, graph)")
    replicates, real = as_count(replicates, "replicates", minimum=2), as_graph(graph)
    if real.ndim:
        raise ValueError("null_test takes one graph, not a batch")
    parameters = _with_numbered_nodes(parameters, graph, real.num_nodes)
    observed = _as_values(measure(real, **parameters))
    names, nodes = _name_axes(observed.shape, real.num_nodes, parameters, dims)

    def null_trial(key: Array, graph: Graph) -> dict[str, Any]:
        copy = as_graph(null(key, graph))
        return {"value": measure(copy, **parameters), "checksum": Input(copy).evaluate(_checksum)}

    options: dict[str, Any] = {"seed": seed, "out": out, "jit": jit, "progress": progress}
    copies = sweep(null_trial, replicates=replicates, data={NETWORK: real}, **options)
    with copies:
        values = copies["value"].isel({GRAPH: 0})
        if values.shape[1:] != observed.shape:
            raise ValueError(
                f"the measure has shape {observed.shape} on the graph, but {values.shape[1:]} on "
                "the copies; null must keep the nodes"
            )
        if (copies["checksum"] == int(Input(real).evaluate(_checksum))).all():
            warn("every copy is the network itself, so it cannot stand out; pass another null=")
        step = max(1, ENTRIES_AT_ONCE // max(1, observed.size))
        parts = (values[start : start + step].values for start in range(0, replicates, step))
        found = significance(observed, parts)._asdict()

    import xarray

    labels = label_coordinates(labels_of({NETWORK: graph}), [NETWORK], {"node": real.num_nodes})
    labels = labels.get("node", np.arange(real.num_nodes))
    coordinates = {name: labels[numbers] for name, numbers in nodes.items()}
    coordinates["copies"] = names, found.pop("copies")
    variables = {name: (names, array) for name, array in {"observed": observed, **found}.items()}
    return xarray.Dataset(variables, coordinates, {"seed": seed, f"{REPLICATE}s": replicates})


def _with_numbered_nodes(parameters: dict[str, Any], graph: GraphLike, size: int) -> dict[str, Any]:
    """The copies have no labels."""

    def numbered(nodes: Any) -> np.ndarray:
        numbers, checks = select_nodes(nodes, size, node_labels(graph), "node")
        enforce(checks)
        return np.asarray(numbers)

    given = {name: value for name, value in parameters.items() if value is not None}
    chosen: dict[str, Any] = {x: numbered(given[x]) for x in ("rows", "columns") if x in given}
    if isinstance(given.get("pairs"), tuple):
        chosen["pairs"] = tuple(map(numbered, given["pairs"]))
    return parameters | chosen


def _as_values(result: Any) -> np.ndarray:
    values = np.asarray(None if isinstance(result, Mapping | tuple) else result)
    if values.dtype == object or values.dtype.kind in "SUc":
        raise ValueError(
            f"the measure must return a number or an array, not a {type(result).__name__}; "
            "pick one of its parts, or stack them"
        )
    return values


def _name_axes(
    shape: tuple[int, ...], size: int, parameters: dict[str, Any], dims: Sequence[str] | None
) -> tuple[list[str], dict[str, np.ndarray]]:
    """A name for each axis, and the nodes that `node` and `other` stand for."""
    chosen = (parameters.get(side) for side in ("rows", "columns"))
    sides = {
        x: np.arange(size) if at is None else at for x, at in zip(NODE_AXES, chosen, strict=True)
    }
    if dims is None:
        dims = [f"dim_{axis}" for axis in range(len(shape))]
        for names in (NODE_AXES, NODE_AXES[:1]) if parameters.get("pairs") is None else ():
            axes = [name for name in names if sides[name].ndim]
            last = tuple(sides[name].size for name in axes)
            if axes and shape[-len(axes) :] == last and all(sides[x].ndim == 1 for x in axes):
                dims[-len(axes) :] = axes
                break
    dims = [dims] if isinstance(dims, str) else list(dims)
    if len(set(dims)) != len(dims) or len(dims) != len(shape):
        raise ValueError(f"the measure has shape {shape}, so dims={dims} cannot name its axes")
    lengths = dict(zip(dims, shape, strict=True))
    return dims, {x: nodes for x, nodes in sides.items() if nodes.shape == (lengths.get(x),)}


def _checksum(adjacency: Adjacency) -> tuple[Array, list[Check]]:
    """The same for equal graphs, in whatever order their edges are. It fits a float."""
    weights = lax.stop_gradient(adjacency.weights)
    bits = lax.bitcast_convert_type(weights.astype(jnp.float32), jnp.uint32)
    hashes = hash_pairs(hash_pairs(*adjacency.ends, jnp.uint32(0)), bits, jnp.uint32(0))
    return (jnp.where(weights > 0, hashes, 0).sum(dtype=jnp.uint32) >> 1).astype(jnp.int32), []
