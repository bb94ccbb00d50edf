"""Converting several graphs so that a node has the same number in each."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Int

from jaxnet.core.notices import warn
from jaxnet.core.tracing import on_host_if_possible
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, as_graph, node_labels
from jaxnet.graph.slots import to_device


def convert_all(
    sources: Iterable[GraphLike],
    *,
    convert: Callable[[GraphLike], Graph] = as_graph,
    describe: Callable[[int], str] = "graph {}".format,
) -> list[Graph]:
    """A `Graph` for each source. Those with the same labels are numbered like the first of them.

    Args:
        sources: Anything that `convert` takes. Those without labels go by position.
        convert: Makes a `Graph` of one source.
        describe: What to call the source at a position, in an error or the warning.
    """
    graphs: list[Graph] = []
    firsts: dict[frozenset[Hashable], tuple[int, dict[Hashable, int]]] = {}
    moved: list[tuple[int, int]] = []
    for position, source in enumerate(sources):
        try:
            graph = convert(source)
        except ValueError as error:
            raise ValueError(f"{describe(position)}: {error}") from error
        if numbers := numbers_by_name(node_labels(source)):
            first, wanted = firsts.setdefault(frozenset(numbers), (position, numbers))
            if list(numbers) != list(wanted):
                graph = _renumbered(graph, np.array([wanted[name] for name in numbers], np.int32))
                moved.append((position, first))
        graphs.append(graph)
    if moved:
        example, model = map(describe, moved[0])
        others = f", and so for {len(moved) - 1:,} more" if len(moved) > 1 else ""
        warn(
            f"{example} has the nodes of {model} in another order, so they were numbered as in "
            f"{model}{others}; to keep a graph's own order, pass jaxnet.as_graph(graph)"
        )
    return graphs


def numbers_by_name(labels: Sequence[Hashable] | None) -> dict[Hashable, int]:
    """Empty if there are no labels, or if they do not tell the nodes apart."""
    if labels is None:
        return {}
    # The labels of a file are text, so its "1" is the node 1 of a NetworkX graph.
    for names in (map(_as_in_a_file, labels), labels):
        numbers = {name: number for number, name in enumerate(names)}
        if len(numbers) == len(labels):
            return numbers
    return {}


def _as_in_a_file(label: Hashable) -> Hashable:
    """Only whole numbers become text: other labels may be equal and yet print differently."""
    if isinstance(label, int | np.integer) or (isinstance(label, float) and label.is_integer()):
        return str(int(label))
    return label


def _renumbered(graph: Graph, new_numbers: Int[np.ndarray, " nodes"]) -> Graph:
    _, numbers, senders, receivers, node_mask = on_host_if_possible(
        np.append(new_numbers, np.int32(graph.num_nodes)),
        graph.senders,
        graph.receivers,
        graph.node_mask,
    )
    return to_device(
        replace(
            graph,
            senders=numbers[senders],
            receivers=numbers[receivers],
            node_mask=node_mask[np.argsort(new_numbers)],
        )
    )
