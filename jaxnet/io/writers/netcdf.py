"""Labelled arrays as NetCDF-4 files, written piece by piece so that they may exceed memory."""

import errno
import math
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jaxnet.io.writers.atomic import replacing

# Upper bounds on what HDF5 spends beside the values, in bytes.
ARRAY_OVERHEAD = 4096
TEXT_OVERHEAD = 64
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

Variables = Mapping[str, tuple[Sequence[str], Any]]
"""For each name, the dimensions and the dtype."""


@contextmanager
def writing_netcdf(
    path: Path, coordinates: Mapping[str, Any], variables: Variables, attributes: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """Arrays on disk to fill in, one for each variable.

    A coordinate is the values along the dimension of its name, or a pair of a tuple of other
    dimensions and an array.
    """
    import h5netcdf
    import h5py

    beside = {name: given for name, given in coordinates.items() if _has_dimensions(given)}
    axes = {k: np.asarray(beside[k][1] if k in beside else v) for k, v in coordinates.items()}
    with replacing(path) as partial:
        _check_room(partial, _largest_size(axes, variables, attributes))
        with h5netcdf.File(partial, "w", locking=False) as file:
            file.attrs.update(attributes)
            file.dimensions = {k: len(values) for k, values in axes.items() if k not in beside}
            for name, values in axes.items():
                axis = _create(
                    file, name, beside[name][0] if name in beside else [name], values.dtype
                )
                axis[...] = values.astype(axis.dtype)
            for name, (dimensions, dtype) in variables.items():
                array = _create(file, name, dimensions, dtype)
                if own := [k for k, (along, _) in beside.items() if set(along) <= set(dimensions)]:
                    array.attrs["coordinates"] = " ".join(own)
        # A small piece takes five times as long to write through h5netcdf.
        with h5py.File(partial, "r+", locking=False) as file:
            yield {name: file[name] for name in variables}


def _has_dimensions(coordinate: Any) -> bool:
    return isinstance(coordinate, tuple) and bool(coordinate) and isinstance(coordinate[0], tuple)


def _create(file: Any, name: str, dimensions: Sequence[str], dtype: Any) -> Any:
    import h5py

    kind = np.dtype(dtype).kind
    stored = h5py.string_dtype() if kind in "UO" else np.dtype(np.int8 if kind == "b" else dtype)
    array = file.create_variable(name, tuple(dimensions), stored)
    if kind == "b":
        # NetCDF has no booleans; this is how xarray marks them.
        array.attrs["dtype"] = "bool"
    return array


def _largest_size(
    axes: Mapping[str, np.ndarray], variables: Variables, attributes: Mapping[str, Any]
) -> int:
    texts = [text for values in axes.values() if values.dtype.kind in "UO" for text in values.flat]
    texts += attributes.items()
    # HDF5 doubles the size of the heaps that hold text.
    size = sum(2 * (len(str(text).encode()) + TEXT_OVERHEAD) for text in texts)
    size += sum(values.nbytes for values in axes.values() if values.dtype.kind not in "UO")
    for dimensions, dtype in variables.values():
        size += math.prod(len(axes[name]) for name in dimensions) * np.dtype(dtype).itemsize
    return size + ARRAY_OVERHEAD * (2 + len(axes) + len(variables))


def _check_room(path: Path, size: int) -> None:
    """After a failed write HDF5 cannot close the file, and crashes the process at its end."""
    with path.open("wb") as file:
        if shutil.disk_usage(path.parent).free < size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        file.truncate(size)  # This meets any limit on the size of files.
