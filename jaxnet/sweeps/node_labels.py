"""The labels of the user's nodes, as coordinates of the axes that are declared to be nodes.

A length proves nothing: sorted degrees and a histogram of hops may have one entry per node too.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from jaxnet.graph.alignment import numbers_by_name
from jaxnet.graph.convert import GraphLike, node_labels
from jaxnet.graph.naming import as_label
from jaxnet.io.labelled import NODE, OTHER
from jaxnet.io.writers.netcdf import UNSTORABLE
from jaxnet.sweeps.grid import GRAPH, Value

NODE_AXES = (NODE, OTHER)

Labels: TypeAlias = dict[str, tuple[str, ...]]
"""By the text of each labelled graph's name, the labels of its nodes."""


def labels_of(data: Mapping[Value, GraphLike]) -> Labels:
    """In the order that `convert_all` gives the nodes, which is that of the first graph alike."""
    found: Labels = {}
    firsts: dict[frozenset[Any], tuple[str, ...]] = {}
    for name, source in data.items():
        own = node_labels(source)
        if own is None or not (nodes := frozenset(numbers_by_name(own))):
            continue
        if nodes not in firsts:
            firsts[nodes] = tuple(UNSTORABLE.sub(_escaped, as_label(node)) for node in own)
        if len(set(firsts[nodes])) == len(own):
            found[str(name)] = firsts[nodes]
    return found


def _escaped(character: Any) -> str:
    return ascii(character[0])[1:-1]


def as_records(labels: Labels) -> list[dict[str, Sequence[str]]]:
    """For a request. A thousand null models share one list."""
    graphs: dict[tuple[str, ...], list[str]] = {}
    for name, nodes in labels.items():
        graphs.setdefault(nodes, []).append(name)
    return [{"graphs": names, "nodes": nodes} for nodes, names in graphs.items()]


def recorded_labels(requests: Iterable[Mapping[str, Any]]) -> Labels:
    """A graph that came with other labels in another run has none."""
    seen: dict[str, set[tuple[str, ...]]] = {}
    for request in requests:
        for record in request.get("labels", []):
            nodes = tuple(record["nodes"])
            for name in record["graphs"]:
                seen.setdefault(name, set()).add(nodes)
    return {name: versions.pop() for name, versions in seen.items() if len(versions) == 1}


def label_coordinates(
    labels: Labels, graphs: Sequence[Value], sizes: Mapping[str, int]
) -> dict[str, Any]:
    """Labels that differ between the graphs cannot index an axis, and lie beside it."""
    coordinates: dict[str, Any] = {}
    for dim in (dim for dim in NODE_AXES if dim in sizes):
        blank = ("",) * sizes[dim]
        each = [labels.get(str(graph), blank) for graph in graphs]
        if set(each) <= {blank} or any(len(nodes) != sizes[dim] for nodes in each):
            continue
        if set(each) == {tuple(map(str, range(sizes[dim])))}:
            continue  # The numbers that the axis has anyway.
        if len(set(each)) == 1:
            coordinates[dim] = np.array(each[0], object)
        else:
            coordinates[f"{dim}_label"] = (GRAPH, dim), np.array(each, object)
    return coordinates
