"""What counts as a dense adjacency matrix."""

from collections.abc import Hashable
from typing import Any

from jaxnet.core.arguments import as_floats
from jaxnet.core.tracing import on_host_if_possible


def as_square_matrix(a: Any) -> Any:
    _check_labels_agree(a)
    _, matrix = on_host_if_possible(a)
    if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2] or not matrix.shape[-1]:
        raise ValueError(
            f"an adjacency matrix must be square and not empty, but has shape {matrix.shape}; "
            "for a list of edges use Graph.from_edges, and for a table jaxnet.as_network"
        )
    return as_floats(matrix, "the weights")


def table_labels(a: Any) -> list[Hashable] | None:
    """The names of the nodes in a table of pandas, unless it has only the default numbers."""
    # A range may stand beside the real labels, and it names nodes only if it is not 0, 1, 2, ...
    for axis in sorted(_axes(a), key=lambda axis: hasattr(axis, "step")):
        if not (hasattr(axis, "step") and (axis.start, axis.step) == (0, 1)):
            return list(axis)
    return None


def _axes(a: Any) -> tuple[Any, ...]:
    is_table = hasattr(a, "columns") and hasattr(a, "index")
    return (a.index, a.columns) if is_table and len(a.index) == len(a.columns) else ()


def _check_labels_agree(a: Any) -> None:
    """A table of pandas loses its labels on the way to an array."""
    if not (axes := _axes(a)):
        return
    rows, columns = ([str(label).removesuffix(".0") for label in axis] for axis in axes)
    # A default index, which is a range, may stand beside any labels but its own in another order.
    is_default = any(hasattr(axis, "step") for axis in axes)
    same_nodes = set(rows) == set(columns) if is_default else not set(rows).isdisjoint(columns)
    if same_nodes and rows != columns:
        raise ValueError(
            "the rows and the columns of this table name different nodes, or the same in another "
            "order; align them with reindex, or pass .to_numpy() to go by position"
        )
