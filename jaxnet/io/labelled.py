"""Results as tables of pandas, with labels in place of the nodes' numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from jaxnet.core.checks import enforce
from jaxnet.core.notices import warn
from jaxnet.dynamics.epidemics.sir import Epidemic
from jaxnet.dynamics.searching.search import Searches
from jaxnet.graph.naming import select_nodes
from jaxnet.queries.nearest import Nearest
from jaxnet.solvers.fixed_point import Solution

NODE, OTHER = "node", "other"


class Axis(NamedTuple):
    """A side of a table. It stands for the axes of a result that have `shape`, flattened."""

    index: Any
    shape: tuple[int, ...]


def with_labels(
    result: Any,
    labels: Sequence[str],
    rows: Any,
    columns: Any,
    pairs: tuple[Any, Any] | None,
    leading: Mapping[str, Any],
) -> Any:
    """What `Network.label` describes."""
    import pandas

    front = _leading_axes(leading)
    if isinstance(result, Nearest):
        if any(given is not None for given in (rows, columns, pairs)):
            raise ValueError("the result of nearest knows its rows; pass no rows, columns or pairs")
        return _nearest_table(result, labels, front)
    if isinstance(result, Solution):
        if not np.all(result.converged):
            warn("this solution has not converged")
        return with_labels(result.value, labels, rows, columns, pairs, leading)
    fields = _fields(result, labels, pairs)
    arrays = [_as_array(array) for array in ([result] if fields is None else fields.values())]
    shapes = list(dict.fromkeys(array.shape for array in arrays))
    if len(shapes) != 1:
        raise ValueError(f"the columns of a table need one shape, but these have {shapes}")
    is_vector = len(shapes[0]) <= len(front) + 1
    axes = front + _node_axes(labels, rows, columns, pairs, is_vector)
    _check_shape(shapes[0], axes, len(labels))
    if fields is not None:
        flat = {name: array.ravel() for name, array in zip(fields, arrays, strict=True)}
        return pandas.DataFrame(flat, _product(axes))
    # A single row or column is no axis of the result, and names it instead.
    sides = [axis for axis in axes if axis.shape]
    if pairs is not None or len(sides) == len(front):
        return pandas.Series(arrays[0].ravel(), _product(axes), copy=True)
    if len(sides) == 1:
        name = next((axis.index[0] for axis in axes if not axis.shape), None)
        return pandas.Series(arrays[0].ravel(), sides[0].index, name=name, copy=True)
    index, heads = _product(sides[:-1]), sides[-1].index
    return pandas.DataFrame(arrays[0].reshape(len(index), len(heads)), index, heads, copy=True)


def _fields(result: Any, labels: Sequence[str], pairs: Any) -> Mapping[str, Any] | None:
    """The columns of a result that has several."""
    if isinstance(result, Epidemic):
        return {"infected_at": result.infected_at, "recovered_at": result.recovered_at}
    if isinstance(result, Searches):
        if pairs is None:
            raise ValueError("searches go from sources to targets; pass pairs=(sources, targets)")
        steps = np.asarray(result.path)
        _check_nodes(steps, labels)
        paths = np.empty(steps.shape[:-1], object)
        for place in np.ndindex(paths.shape):
            paths[place] = tuple(labels[node] for node in steps[place] if node >= 0)
        return {"found": result.found, "hops": result.hops, "path": paths}
    return result if isinstance(result, Mapping) else None


def _as_array(result: Any) -> np.ndarray:
    if hasattr(result, "iloc"):
        raise ValueError("this result has labels already; to go by position pass its .to_numpy()")
    array = np.asarray(None if hasattr(result, "_fields") else result)
    if array.dtype == object and not isinstance(result, np.ndarray | list):
        raise ValueError(f"a {type(result).__name__} has no value for each node or pair to label")
    # pandas can neither sort nor print all kinds of half precision.
    return array.astype(np.float32) if array.dtype.name in ("float16", "bfloat16") else array


def _leading_axes(leading: Mapping[str, Any]) -> list[Axis]:
    import pandas

    if not isinstance(leading, Mapping) or any(np.ndim(v) != 1 for v in leading.values()):
        raise ValueError("leading must map names to vectors, as in leading={'alpha': alphas}")
    axes = []
    for name, given in leading.items():
        values = np.asarray(given)
        if values.dtype == np.float32:  # By way of text, the float32 nearest to 0.1 becomes 0.1.
            values = values.astype(str).astype(np.float64)
        axes.append(Axis(pandas.Index(values, name=name), values.shape))
    return axes


def _node_axes(
    labels: Sequence[str], rows: Any, columns: Any, pairs: Any, is_vector: bool
) -> list[Axis]:
    import pandas

    def select(nodes: Any, role: str) -> Int[np.ndarray, "..."]:
        wanted = slice(None) if nodes is None else nodes
        numbers, checks = select_nodes(wanted, len(labels), labels, role)
        enforce(checks)
        return np.asarray(numbers)

    def axis(numbers: Int[np.ndarray, "..."], name: str) -> Axis:
        return Axis(pandas.Index(_labels_of(numbers, labels), name=name), numbers.shape)

    if pairs is not None:
        if rows is not None or columns is not None or len(pairs) != 2:
            raise ValueError("pass either pairs=(i, j), or rows and columns")
        first, second = np.broadcast_arrays(*(select(nodes, "node") for nodes in pairs))
        both = [axis(first, NODE).index, axis(second, OTHER).index]
        return [Axis(pandas.MultiIndex.from_arrays(both), first.shape)]
    if rows is None and columns is None and is_vector:
        return [axis(select(None, "node"), NODE)]
    return [axis(select(rows, "row"), NODE), axis(select(columns, "column"), OTHER)]


def _labels_of(numbers: Int[np.ndarray, "..."], labels: Sequence[str]) -> np.ndarray:
    return np.array(labels, object)[numbers.ravel()]


def _check_shape(shape: tuple[int, ...], axes: list[Axis], num_nodes: int) -> None:
    if shape != (expected := tuple(size for axis in axes for size in axis.shape)):
        raise ValueError(
            f"the result has shape {shape}, but on this network of {num_nodes:,} nodes these "
            f"arguments stand for {expected}; pass the rows=, columns= or pairs= that the measure "
            "got, and name any axes in front as in leading={'alpha': alphas}"
        )


def _check_nodes(numbers: Int[np.ndarray, "..."], labels: Sequence[str]) -> None:
    if (last := numbers.max(initial=0)) >= len(labels):
        raise ValueError(f"the result names node {last}, but this network has {len(labels)} nodes")


def _product(axes: list[Axis]) -> Any:
    """An index of every combination, in the order of a flattened array."""
    import pandas

    if len(axes) == 1:
        return axes[0].index
    places = np.indices([len(axis.index) for axis in axes]).reshape(len(axes), -1)
    levels, codes, names = [], [], []
    for (index, _), place in zip(axes, places, strict=True):
        for level, name in enumerate(index.names):
            # Before they are repeated, so that each label is hashed only once.
            numbers, values = pandas.factorize(index.get_level_values(level), sort=True)
            levels.append(values)
            codes.append(numbers[place])
            names.append(name)
    return pandas.MultiIndex(levels, codes, names=names)


def _nearest_table(nearest: Nearest, labels: Sequence[str], front: list[Axis]) -> Any:
    import pandas

    others, rows = np.asarray(nearest.nodes), np.asarray(nearest.rows)
    _check_nodes(np.append(others, rows), labels)
    _check_shape(rows.shape[: len(front)], front, len(labels))
    places = np.nonzero(others >= 0)
    table = {axis.index.name: axis.index[at] for axis, at in zip(front, places, strict=False)}
    table[NODE] = _labels_of(np.broadcast_to(rows[..., None], others.shape)[places], labels)
    table["rank"] = places[-1] + 1
    table[OTHER] = _labels_of(others[places], labels)
    table["value"] = _as_array(nearest.values)[places]
    return pandas.DataFrame(table)
