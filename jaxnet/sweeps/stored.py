"""`open_sweep`: what a folder holds so far."""

import json
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

from jaxnet.sweeps.grid import FINISHED, Axes
from jaxnet.sweeps.identity import with_axes_named
from jaxnet.sweeps.layout import Layout, Variable
from jaxnet.sweeps.node_labels import recorded_labels
from jaxnet.sweeps.results import Results
from jaxnet.sweeps.store import Store, read_batches

if TYPE_CHECKING:
    import xarray


def open_sweep(folder: str | Path) -> "xarray.Dataset":
    """All that a sweep's folder holds, whether or not the sweep has finished.

    The grid is the union of those that were asked for. The boolean variable `finished` says which
    replicates exist. The others are NaN in every result, as failed ones are, so that integers and
    booleans then load as floats.
    """
    store = Store(folder)
    requests = store.requests()
    if not requests:
        raise ValueError(f"{folder} holds no sweep")
    requests.sort(key=lambda request: -sum(map(len, request["grid"].values())))
    axes: Axes = {
        name: list(dict.fromkeys(value for request in requests for value in request["grid"][name]))
        for name in requests[0]["grid"]
    }
    variables = reduce(with_axes_named, (request["variables"] for request in requests))
    layout = Layout(
        axes,
        max(request["replicates"] for request in requests),
        {name: Variable(**fields) for name, fields in variables.items()},
        {**requests[0]["attributes"], "grid": json.dumps(axes)},
        recorded_labels(requests),
    )
    results = Results.in_memory(layout)
    for _, batch in read_batches(store.batch_files(), layout.variables):
        results.add(batch)
    finished = results.finished.reshape(layout.shape)
    return results.dataset().assign({FINISHED: (layout.dims, finished)})
