"""Labelled arrays as NetCDF-4 files, written piece by piece so that they may exceed memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jaxnet.io.writers.atomic import replacing


@contextmanager
def writing_netcdf(
    path: Path,
    coordinates: Mapping[str, Any],
    variables: Mapping[str, tuple[Sequence[str], Any]],
    attributes: Mapping[str, Any],
) -> Iterator[dict[str, Any]]:
    """Arrays on disk to fill in, one for each variable, which is given as (dimensions, dtype)."""
    import h5py

    with (
        replacing(path) as partial,
        h5py.File(partial, "w", track_order=True, locking=False) as file,
    ):
        file.attrs.update(attributes)
        for name, labels in coordinates.items():
            values = np.asarray(labels)
            if values.dtype.kind in "UO":
                values = values.astype(h5py.string_dtype())
            axis = _create(file, name, values.shape, values.dtype)
            axis[...] = values
            axis.make_scale(name)
        for name, (dimensions, dtype) in variables.items():
            shape = tuple(len(coordinates[dimension]) for dimension in dimensions)
            array = _create(file, name, shape, np.dtype(dtype))
            for scale, dimension in zip(array.dims, dimensions, strict=True):
                scale.attach_scale(file[dimension])
        yield {name: file[name] for name in variables}


def _create(file: Any, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    array = file.create_dataset(name, shape, np.int8 if dtype.kind == "b" else dtype)
    if dtype.kind == "b":
        # NetCDF has no booleans; this is how xarray marks them.
        array.attrs["dtype"] = "bool"
    return array
