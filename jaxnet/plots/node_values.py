"""From what users hold about the nodes to one value for each."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxnet.core.notices import warn
from jaxnet.graph.naming import as_label
from jaxnet.io.network import Network
from jaxnet.io.readers.listing import counted, shown


def values_by_node(network: Network, values: Any) -> Any:
    """A Series in the order of the nodes, with a name if the values have one."""
    import pandas

    name = None
    if isinstance(values, str):
        if values not in network.attributes:
            known = shown(*network.attributes) or "none"
            raise ValueError(f"the nodes have no attribute {values!r}; there are: {known}")
        name, values = values, network.attributes[values]
    elif isinstance(values, Mapping):
        keys = pandas.Index(list(values), dtype=object, tupleize_cols=False)
        values = pandas.Series([_scalar(value) for value in values.values()], keys)
    if isinstance(values, pandas.Series):
        return _aligned(values, network.labels).infer_objects()
    if isinstance(values, list | tuple):
        values = np.fromiter(map(_scalar, values), object)
    elif not isinstance(values, pandas.Categorical):
        values = np.asarray(values)
    if values.shape != (len(network.labels),):
        raise ValueError(
            f"values must have one entry for each of the {len(network.labels):,} nodes, but have "
            f"the shape {values.shape}; of a matrix, pass one row"
        )
    if values.dtype.name in ("float16", "bfloat16"):
        values = values.astype(np.float32)
    return pandas.Series(values, name=name).infer_objects()


def _scalar(value: Any) -> Any:
    """An entry of a JAX array is an array itself."""
    return value.item() if getattr(value, "shape", None) == () else value


def _aligned(values: Any, labels: tuple[str, ...]) -> Any:
    values = values.set_axis([as_label(node) for node in values.index])
    if (is_repeat := values.index.duplicated()).any():
        raise ValueError(f"the node {shown(values.index[is_repeat][0])} has several values")
    strangers = values.index[~values.index.isin(labels)]
    if strangers.size:
        problem = f"{counted(strangers.size, 'value')} for no node: {shown(*strangers[:9])}"
        remedy = "values go by label, and those of an array by position"
        if strangers.size == values.size:
            raise ValueError(f"there are only {problem}; {remedy}")
        warn(f"left out {problem}; {remedy}")
    return values.reindex(labels)
