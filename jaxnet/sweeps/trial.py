"""A user's trial, traced at one choice of static values."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, ShapeDtypeStruct

from jaxnet.core.precision import default_float
from jaxnet.graph.container import Graph
from jaxnet.sweeps.grid import GRAPH, Value

Trial = Callable[..., Mapping[str, Any]]


class Instance(NamedTuple):
    """All that has to be fixed to trace a trial, in values that JSON can hold."""

    static: dict[str, Value]
    traced: list[str]
    graph: dict[str, Any] | None
    """The `graph_type` of the user's graph, if the trial gets one."""


def graph_type(graph: Graph) -> dict[str, Any]:
    names = ("num_nodes", "directed", "capacity")
    return {name: getattr(graph, name) for name in names} | {"dtype": graph.weights.dtype.name}


class TracedTrial:
    def __init__(self, trial: Trial, instance: Instance) -> None:
        names: list[str] = []

        def run(key_data: Array, replicate: Array, inputs: dict[str, Any]) -> dict[str, Array]:
            key = jax.random.fold_in(
                jax.random.wrap_key_data(key_data, impl="threefry2x32"), replicate
            )
            results = _as_arrays(trial(key, **instance.static, **inputs))
            names[:] = results  # JAX would sort them.
            return results

        self.run = jax.jit(run)
        inputs: dict[str, Any] = dict.fromkeys(
            instance.traced, ShapeDtypeStruct((), default_float())
        )
        if instance.graph is not None:
            inputs[GRAPH] = _abstract_graph(**instance.graph)
        key_data, replicate = ShapeDtypeStruct((2,), np.uint32), ShapeDtypeStruct((), np.uint32)
        self._traced = self.run.trace(key_data, replicate, inputs)
        self.results: dict[str, Any] = {name: self._traced.out_info[name] for name in names}

    def fingerprint(self) -> str:
        """A digest of all that the trial computes, with the helpers and constants that it uses."""
        text = self._traced.lower(lowering_platforms=("cpu",)).as_text()
        # The text leaves large constants out.
        return hashlib.sha256(text.encode() + self.choices()).hexdigest()

    def choices(self) -> bytes:
        """A digest of the values that Python chose while tracing. It is quicker than lowering."""
        digest = hashlib.sha256()
        for value in _values(self._traced.jaxpr, set()):
            is_key = jnp.issubdtype(jax.typeof(value).dtype, jax.dtypes.prng_key)
            digest.update(np.asarray(jax.random.key_data(value) if is_key else value).tobytes())
        return digest.digest()


def _values(program: Any, visited: set[int]) -> Iterator[Any]:
    """The constants and static indices of a jaxpr, and of any jaxpr inside it."""
    if id(program) in visited:
        return
    visited.add(id(program))
    yield from getattr(program, "consts", ())
    yield from (x.val for x in getattr(program, "jaxpr", program).outvars if hasattr(x, "val"))
    for equation in program.eqns:
        yield from (x.val for x in equation.invars if hasattr(x, "val"))
        for parameter in equation.params.values():
            for inner in parameter if isinstance(parameter, tuple) else [parameter]:
                if hasattr(inner, "eqns"):
                    yield from _values(inner, visited)
                elif isinstance(inner, int | np.integer):
                    yield np.float64(inner)


def _abstract_graph(num_nodes: int, directed: bool, capacity: int, dtype: str) -> Graph:
    ends: Any = ShapeDtypeStruct((capacity,), np.int32)
    weights: Any = ShapeDtypeStruct((capacity,), jnp.dtype(dtype))
    mask: Any = ShapeDtypeStruct((num_nodes,), bool)
    return Graph(ends, ends, weights, mask, num_nodes, directed)


def _as_arrays(results: Any) -> dict[str, Array]:
    if not isinstance(results, Mapping) or not results:
        kind = type(results).__name__
        raise ValueError(f"a trial must return a dict like {{'mean': x}}, not {kind}")
    arrays = {}
    for name, value in results.items():
        if not isinstance(name, str):
            raise ValueError(f"the names of results must be strings, not {name!r}")
        try:
            array = jnp.asarray(value)
            is_float = jnp.isdtype(array.dtype, "real floating")
            if not is_float and not jnp.isdtype(array.dtype, ("bool", "integral")):
                raise TypeError
        except (TypeError, ValueError):
            raise ValueError(f"the result {name!r} must be an array of real numbers") from None
        is_half = is_float and array.dtype.itemsize < 4
        arrays[name] = array.astype(jnp.float32 if is_half else array.dtype)
    return arrays
