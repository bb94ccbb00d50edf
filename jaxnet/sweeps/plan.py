"""From the arguments of `sweep` to groups of points that share one compiled program."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxnet.core.arguments import as_count, as_floats
from jaxnet.core.precision import default_float
from jaxnet.graph.alignment import convert_all
from jaxnet.graph.batch import stack
from jaxnet.graph.container import Graph
from jaxnet.graph.convert import GraphLike, as_roomy_graph
from jaxnet.sweeps.grid import GRAPH, Axes, Value, axis_values, check_name, digest, points
from jaxnet.sweeps.trial import Instance, graph_type

MAX_POINTS = 10**7
MAX_RUNS = 10**9


@dataclass(frozen=True)
class Group:
    """Points that differ only in traced values. Every array has one entry per point."""

    instance: Instance
    first_point: dict[str, Value]
    places: np.ndarray
    """Where the points lie in the flattened grid."""
    keys: np.ndarray
    traced: dict[str, np.ndarray]
    graphs: Graph | None
    """A batch of the user's graphs, and `members` says which of them each point takes."""
    members: np.ndarray
    shared: list[str]
    """The traced parameters that are left out of the keys."""


@dataclass(frozen=True)
class Plan:
    axes: Axes
    replicates: int
    seed: int
    static: list[str]
    shared: list[str]
    graphs: dict[Value, Graph]
    sources: dict[Value, GraphLike]
    """The graphs as the user gave them."""
    groups: list[Group]


def make_plan(
    grid: Mapping[str, Any] | None, replicates: int, seed: int, data: Any, static: Any, shared: Any
) -> Plan:
    replicates, sources = as_count(replicates, "replicates", minimum=1), _by_label(data)
    graphs = _converted(sources)
    if not isinstance(seed, int | np.integer) or abs(int(seed)) >= 2**63:
        raise ValueError(f"seed must be a 64-bit integer, not {seed!r}")
    axes: Axes = {GRAPH: list(graphs)} if graphs else {}
    for name, values in (grid or {}).items():
        check_name(name, "a parameter", taken=axes)
        axes[name] = axis_values(name, values)
    num_points = math.prod(map(len, axes.values()))
    if num_points > MAX_POINTS or num_points * replicates > MAX_RUNS:
        raise ValueError(
            f"{num_points:,} points of {replicates:,} replicates are past a sweep's limits of "
            f"{MAX_POINTS:,} points and {MAX_RUNS:,} replicates in all"
        )
    static, shared = _names(static, "static", axes), _names(shared, "shared", axes)
    parameters = [name for name in axes if not (graphs and name == GRAPH)]
    traced = [p for p in parameters if isinstance(axes[p][0], float) and p not in static]
    fixed = [name for name in parameters if name not in traced]

    # Graphs are not padded to match each other: no result may depend on the rest of the data.
    shapes = {label: tuple(graph_type(graph).values()) for label, graph in graphs.items()}
    alike = defaultdict(list)
    for place, point in enumerate(points(axes)):
        shape = shapes[point[GRAPH]] if graphs else None
        alike[shape, *(point[name] for name in fixed)].append((place, point))

    def make_group(places: tuple[int, ...], members: tuple[dict[str, Value], ...]) -> Group:
        labels = [point[GRAPH] for point in members] if graphs else []
        order = {label: index for index, label in enumerate(dict.fromkeys(labels))}
        unshared = ({k: v for k, v in point.items() if k not in shared} for point in members)
        keys = [divmod(digest(point, operator.index(seed)), 2**32) for point in unshared]
        kind = graph_type(graphs[labels[0]]) if graphs else None
        return Group(
            Instance({name: members[0][name] for name in fixed}, sorted(traced), kind),
            members[0],
            np.array(places),
            np.array(keys, np.uint32),
            {n: as_floats([point[n] for point in members], n, default_float()) for n in traced},
            stack(graphs[label] for label in order) if graphs else None,
            np.array([order[label] for label in labels] or [0] * len(places), np.int32),
            [name for name in shared if name in traced],
        )

    groups = [make_group(*zip(*pairs, strict=True)) for pairs in alike.values()]
    return Plan(axes, replicates, int(seed), static, shared, graphs, sources, groups)


def _names(given: str | Iterable[str], option: str, axes: Axes) -> list[str]:
    names = sorted({given} if isinstance(given, str) else set(given))
    for name in names:
        if name not in axes:
            raise ValueError(f"{option}= names {name!r}, but the grid has only {list(axes)}")
    return names


def _by_label(data: Any) -> dict[Value, GraphLike]:
    if data is None:
        return {}
    if isinstance(data, Graph) and data.ndim == 1:
        data = list(data)
    if isinstance(data, list | tuple):
        data = dict(enumerate(data))
    if not isinstance(data, Mapping):
        raise ValueError("data must map labels to graphs, or be a list or a stack of graphs")
    return dict(zip(axis_values("data", list(data)), data.values(), strict=True))


def _converted(sources: dict[Value, GraphLike]) -> dict[Value, Graph]:
    labels = list(sources)
    graphs = convert_all(
        sources.values(), convert=as_roomy_graph, describe=lambda at: f"data[{labels[at]!r}]"
    )
    return dict(zip(labels, graphs, strict=True))
