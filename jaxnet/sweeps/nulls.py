"""`null_test`: a network against randomised copies of it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnet.core.arguments import as_count
from jaxnet.core.checks import Check
from jaxnet.core.hashing import hash_pairs
from jaxnet.core.notices import warn
from jaxnet.generators.rewiring.rewire import rewire
from jaxnet.graph.adjacency import Adjacency
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, as_graph, node_labels
from jaxnet.graph.labelled import with_node_labels
from jaxnet.graph.measure import Input
from jaxnet.graph.naming import as_label, select_nodes
from jaxnet.io.labelled import NODE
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
        parameters: For the measure, which can name the nodes of a copy by their labels too.

    Returns:
        For each entry the `observed` value, the `mean` and `std` of the copies, `z`, and `p`: twice
        the share of the copies and the graph itself that are at least as far out on its side.
        Values within a relative 1e-5 are ties. `z` is NaN where all values tie or some copies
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
    labels = node_labels(graph)

    def measured(graph: Graph) -> Any:
        return _as_array(measure(with_node_labels(graph, labels), **parameters), real.num_nodes)

    def null_trial(key: Array, graph: Graph) -> dict[str, Any]:
        copy = _as_copy(null(key, graph), real)
        return {"value": measured(copy), "checksum": Input(copy).evaluate(_checksum)}

    try:
        observed = np.asarray(measured(real))
    except AttributeError as error:
        error.add_note("The measure gets a jaxnet.Graph; with jit=False, call its to_networkx().")
        raise
    sides = _sides(parameters, labels, real.num_nodes)
    names, nodes = _name_axes(observed.shape, sides, dims)
    options: dict[str, Any] = {"seed": seed, "out": out, "jit": jit, "progress": progress}
    copies = sweep(null_trial, replicates=replicates, data={NETWORK: real}, **options)
    with copies:
        values = copies["value"].isel({GRAPH: 0})
        if values.shape[1:] != observed.shape:
            raise ValueError(
                f"the measure has shape {observed.shape} on the graph, but {values.shape[1:]} on "
                "the copies"
            )
        if (copies["checksum"] == int(Input(real).evaluate(_checksum))).all():
            warn("every copy is the network itself, so it cannot stand out; pass another null=")
        step = max(1, ENTRIES_AT_ONCE // max(1, observed.size))
        parts = (values[start : start + step].values for start in range(0, replicates, step))
        found = significance(observed, parts)._asdict()

    import xarray

    texts = label_coordinates(labels_of({NETWORK: graph}), [NETWORK], {NODE: real.num_nodes})
    everyone = texts.get(NODE, np.arange(real.num_nodes))
    coordinates = {name: everyone[numbers] for name, numbers in nodes.items()}
    coordinates["copies"] = names, found.pop("copies")
    variables = {name: (names, array) for name, array in {"observed": observed, **found}.items()}
    return xarray.Dataset(variables, coordinates, {"seed": seed, f"{REPLICATE}s": replicates})


def _as_copy(drawn: GraphLike, real: Graph) -> Graph:
    """A graph that was built from a list of edges has its nodes in another order, or lacks some."""
    copy, names = as_graph(drawn), node_labels(drawn)
    if names is None and copy.num_nodes == real.num_nodes:
        return copy
    known = {str(node): node for node in range(real.num_nodes)}
    if names is None or not all(as_label(name) in known for name in names):
        raise TypeError(f"null must keep the nodes' numbers, from 0 to {real.num_nodes - 1}")
    numbers = jnp.array([*(known[as_label(name)] for name in names), real.num_nodes], jnp.int32)
    ends = numbers[copy.senders], numbers[copy.receivers]
    return Graph(*ends, copy.weights, real.node_mask, real.num_nodes, copy.directed)


def _as_array(result: Any, size: int) -> Any:
    """NetworkX gives a dict by node."""
    if isinstance(result, Mapping) and result.keys() <= set(range(size)):
        return [result.get(node, np.nan) for node in range(size)]
    if not isinstance(result, Array | np.ndarray | Real | np.bool_ | list):
        raise TypeError(
            "the measure must return a number, an array or a dict by the nodes' numbers, not "
            f"this {type(result).__name__}; pick one of its parts, or stack them"
        )
    return result


def _sides(
    parameters: dict[str, Any], labels: Sequence[Hashable] | None, size: int
) -> dict[str, np.ndarray]:
    """The nodes that the axes `node` and `other` would stand for."""
    if parameters.get("pairs") is not None:
        return {}
    chosen = (parameters.get(side) for side in ("rows", "columns"))
    return {
        name: np.arange(size) if nodes is None else select_nodes(nodes, size, labels, "node")[0]
        for name, nodes in zip(NODE_AXES, chosen, strict=True)
    }


def _name_axes(
    shape: tuple[int, ...], sides: dict[str, np.ndarray], dims: Sequence[str] | None
) -> tuple[list[str], dict[str, np.ndarray]]:
    """A name for each axis, and the sides that are among them."""
    if dims is None:
        dims = [f"dim_{axis}" for axis in range(len(shape))]
        for names in (NODE_AXES, NODE_AXES[:1]) if sides else ():
            axes = [name for name in names if sides[name].ndim]
            if axes and [(x,) for x in shape[-len(axes) :]] == [sides[x].shape for x in axes]:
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
