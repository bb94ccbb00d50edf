"""`open_sweep`: what a folder holds so far."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from jaxnet.sweeps.grid import FINISHED, Axes
from jaxnet.sweeps.results import Layout, Variable, mark_finished, nothing_finished
from jaxnet.sweeps.store import Store

if TYPE_CHECKING:
    import xarray


def open_sweep(folder: str | Path) -> "xarray.Dataset":
    """All that a sweep's folder holds, whether or not the sweep has finished.

    The grid is the union of those that were asked for. The boolean variable `finished` says which
    replicates exist; the others are NaN, or -1 for integers.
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
    layout = Layout(
        axes,
        max(request["replicates"] for request in requests),
        {name: Variable(**fields) for name, fields in requests[0]["variables"].items()},
        {**requests[0]["attributes"], "grid": json.dumps(axes)},
    )
    arrays, finished = layout.allocate(), nothing_finished(layout)
    for batch in store.batches(list(layout.variables)):
        layout.fill(arrays, batch)
        mark_finished(finished, layout, [batch])
    return layout.dataset(arrays).assign({FINISHED: (layout.dims, finished.reshape(layout.shape))})
