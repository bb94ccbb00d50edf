"""The shape of a sweep's results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jaxnet.sweeps.batch import Batch
from jaxnet.sweeps.grid import GRAPH, REPLICATE, Axes, check_name, describe, point_names
from jaxnet.sweeps.node_labels import NODE_AXES, Labels, label_coordinates
from jaxnet.sweeps.programs import AnyProgram


class Variable(NamedTuple):
    dims: Sequence[str]
    shape: Sequence[int]
    dtype: str


def default_dims(name: str, count: int) -> list[str]:
    return [f"{name}_dim_{axis}" for axis in range(count)]


def declare_variables(
    programs: Sequence[AnyProgram], axes: Axes, dims: Mapping[str, Sequence[str]]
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
        given = dims.get(name, default_dims(name, len(shape)))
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
    labels: Labels

    @cached_property
    def point_names(self) -> np.ndarray:
        return point_names(self.axes)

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

    def coordinates(self) -> dict[str, Any]:
        sizes = {
            dim: size
            for variable in self.variables.values()
            for dim, size in zip(variable.dims, variable.shape, strict=True)
        }
        numbers = {dim: np.arange(size) for dim, size in sizes.items()}
        coordinates = {**self.axes, REPLICATE: np.arange(self.replicates), **numbers}
        taken = {*coordinates, *self.variables}.difference(NODE_AXES)
        labels = label_coordinates(self.labels, self.axes.get(GRAPH, []), sizes)
        return coordinates | {name: values for name, values in labels.items() if name not in taken}
