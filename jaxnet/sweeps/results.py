"""The shape of a sweep's results, and how finished batches fill it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jaxnet.io.writers.netcdf import writing_netcdf
from jaxnet.sweeps.grid import (
    FAILED,
    REPLICATE,
    Axes,
    check_name,
    describe,
    digest,
    points,
)
from jaxnet.sweeps.program import Program

if TYPE_CHECKING:
    import xarray


class Batch(NamedTuple):
    """Finished replicates. Every array has one entry per replicate."""

    points: np.ndarray
    """The `digest` of each one's grid point."""
    replicates: np.ndarray
    values: dict[str, np.ndarray]


class Variable(NamedTuple):
    dims: Sequence[str]
    shape: Sequence[int]
    dtype: str


def declare_variables(
    programs: list[Program], axes: Axes, dims: Mapping[str, Sequence[str]]
) -> dict[str, Variable]:
    """What the trial returns, which has to be the same at every point."""
    shapes = [{k: v.shape for k, v in program.results.items()} for program in programs]
    for program, other in zip(programs, shapes, strict=True):
        if other != shapes[0]:
            raise ValueError(
                f"results must have the same names and shapes at every point, but are {shapes[0]} "
                f"at {describe(programs[0].group.first_point)} and {other} at "
                f"{describe(program.group.first_point)}; reduce or pad them, or run two sweeps"
            )
    if unknown := set(dims) - set(shapes[0]):
        raise ValueError(f"dims= names {sorted(unknown)}, but the trial returns {list(shapes[0])}")
    variables: dict[str, Variable] = {}
    sizes: dict[str, int] = {}
    for name, shape in shapes[0].items():
        check_name(name, "a result", taken=axes)
        given = dims.get(name, [f"{name}_dim_{axis}" for axis in range(len(shape))])
        names = [given] if isinstance(given, str) else list(given)
        if len(names) != len(shape) or len(set(names)) < len(names):
            raise ValueError(f"{name!r} has shape {shape}, so dims={names} cannot name its axes")
        for dim, size in zip(names, shape, strict=True):
            check_name(dim, "an axis", taken=[*axes, *shapes[0]])
            if sizes.setdefault(dim, size) != size:
                raise ValueError(f"the axis {dim!r} has both length {sizes[dim]} and {size}")
        dtype = np.result_type(*(program.results[name].dtype for program in programs))
        variables[name] = Variable(names, list(shape), dtype.name)
    return variables


@dataclass(frozen=True)
class Layout:
    axes: Axes
    replicates: int
    variables: dict[str, Variable]
    attributes: dict[str, Any]

    @cached_property
    def point_names(self) -> np.ndarray:
        return np.array([digest(point) for point in points(self.axes)], np.uint64)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {name: place for place, name in enumerate(self.point_names.tolist())}

    @property
    def shape(self) -> tuple[int, ...]:
        return (*map(len, self.axes.values()), self.replicates)

    @property
    def dims(self) -> tuple[str, ...]:
        return (*self.axes, REPLICATE)

    @property
    def num_bytes(self) -> int:
        each = (math.prod(v.shape) * np.dtype(v.dtype).itemsize for v in self.variables.values())
        return math.prod(self.shape) * sum(each)

    def locate(self, batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The entries of `batch` that belong here, with their places and replicate numbers."""
        places = np.array([self._places.get(name, -1) for name in batch.points.tolist()], int)
        entries = np.flatnonzero((places >= 0) & (batch.replicates < self.replicates))
        return entries, places[entries], batch.replicates[entries]

    def allocate(self) -> dict[str, np.ndarray]:
        blank = {"f": np.nan, "i": -1}
        return {
            name: np.full((*self.shape, *shape), blank.get(np.dtype(dtype).kind, 0), dtype)
            for name, (_, shape, dtype) in self._with_failed().items()
        }

    def fill(self, arrays: Mapping[str, Any], batch: Batch) -> None:
        """Copy a batch into arrays in memory or on disk, one run of replicates at a time."""
        entries, places, replicates = self.locate(batch)
        values = {name: batch.values[name][entries] for name in self.variables}
        values[FAILED] = np.any(
            [np.isnan(v).any(axis=tuple(range(1, v.ndim))) for v in values.values()], axis=0
        )
        breaks = np.flatnonzero((np.diff(places) != 0) | (np.diff(replicates) != 1)) + 1
        for run in np.split(np.arange(entries.size), breaks) if entries.size else []:
            point = np.unravel_index(places[run[0]], self.shape[:-1])
            span = slice(replicates[run[0]], replicates[run[-1]] + 1)
            for name, array in arrays.items():
                array[*point, span] = values[name][run]

    def dataset(self, arrays: Mapping[str, np.ndarray]) -> "xarray.Dataset":
        import xarray

        variables = {
            name: ((*self.dims, *variable.dims), arrays[name])
            for name, variable in self._with_failed().items()
        }
        return xarray.Dataset(variables, self._coordinates(), self.attributes)

    def write(self, path: Path, source: Mapping[str, np.ndarray] | Iterable[Batch]) -> None:
        """Write a NetCDF file from whole arrays, or from batches that are never all in memory."""
        declared = {k: ((*self.dims, *v.dims), v.dtype) for k, v in self._with_failed().items()}
        with writing_netcdf(path, self._coordinates(), declared, self.attributes) as arrays:
            if isinstance(source, Mapping):
                for name, array in arrays.items():
                    array[...] = source[name]
            else:
                for batch in source:
                    self.fill(arrays, batch)

    def _with_failed(self) -> dict[str, Variable]:
        return {**self.variables, FAILED: Variable([], [], "bool")}

    def _coordinates(self) -> dict[str, Any]:
        extra = {
            dim: np.arange(size)
            for variable in self.variables.values()
            for dim, size in zip(variable.dims, variable.shape, strict=True)
        }
        return {**self.axes, REPLICATE: np.arange(self.replicates), **extra}


def nothing_finished(layout: Layout) -> np.ndarray:
    return np.zeros((layout.point_names.size, layout.replicates), bool)


def mark_finished(finished: np.ndarray, layout: Layout, batches: Iterable[Batch]) -> None:
    for batch in batches:
        finished[layout.locate(batch)[1:]] = True


def agree(computed: np.ndarray, stored: np.ndarray, rtol: float) -> bool:
    """Whether two runs of the same replicates gave the same values of a result."""
    if computed.shape != stored.shape:
        return False
    noise = 1e-5 * np.abs(stored[np.isfinite(stored)].astype(float)).max(initial=0)
    return np.allclose(computed, stored, rtol=rtol, atol=noise, equal_nan=True)
