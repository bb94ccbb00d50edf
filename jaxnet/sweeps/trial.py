"""A user's trial, traced at one choice of static values."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, ShapeDtypeStruct
from jax.interpreters import partial_eval

from jaxnet.core.jaxprs import Code, calls_out, digest_of_choices, in_scope
from jaxnet.core.precision import default_float
from jaxnet.core.tracing import OWN_CALLBACK
from jaxnet.graph.container import Graph
from jaxnet.sweeps import source
from jaxnet.sweeps.grid import GRAPH, Value
from jaxnet.sweeps.refusals import NOT_REFUSED, Watcher

Trial = Callable[..., Mapping[str, Any]]
Result = TypeVar("Result")

SECOND_CALL = "jaxnet_second_call"


class Instance(NamedTuple):
    """All that has to be fixed to trace a trial, in values that JSON can hold."""

    static: dict[str, Value]
    traced: list[str]
    graph: dict[str, Any] | None
    """The `graph_type` of the user's graph, if the trial gets one."""

    @property
    def name(self) -> str:
        return json.dumps(self._asdict(), sort_keys=True)


def graph_type(graph: Graph) -> dict[str, Any]:
    names = ("num_nodes", "directed", "capacity")
    return {name: getattr(graph, name) for name in names} | {"dtype": graph.weights.dtype.name}


@partial(jax.jit, inline=True)
def replicate_key(key_data: Array, replicate: Array) -> Array:
    return jax.random.fold_in(jax.random.wrap_key_data(key_data, impl="threefry2x32"), replicate)


class TracedTrial:
    """`run(key_data, replicate, inputs)` gives the trial's results and its first refusal.

    With `twice`, the trial's Python is called a second time, to see whether it does the same.
    """

    def __init__(self, trial: Trial, instance: Instance, *, twice: bool = False) -> None:
        self.instance = instance
        names: list[str] = []

        def call(key_data: Array, replicate: Array, inputs: dict[str, Any]) -> list[Any]:
            results = trial(replicate_key(key_data, replicate), **instance.static, **inputs)
            return list(as_arrays(results, _as_jax_array).items())

        def calls(*arguments: Any) -> list[Array]:
            results = call(*arguments)
            names[:] = [name for name, _ in results]
            # Within one trace, the second call may use traced values that the first has cached.
            with jax.named_scope(SECOND_CALL):
                results += call(*arguments) if twice else []
            self._second_names = [name for name, _ in results[len(names) :]]
            return [array for _, array in results]

        arguments = _abstract_arguments(instance)
        # High-level primitives, such as that of `custom_root`, hide the code that they call.
        self._jaxpr = jax.jit(calls).trace(*arguments).lojax.jaxpr
        both = Code.of(self._jaxpr)
        first = [equation for equation in both.equations if not in_scope(equation, SECOND_CALL)]
        self._code = both._replace(equations=first, outputs=both.outputs[: len(names)])
        self._second_code = both._replace(outputs=both.outputs[len(names) :])

        watcher = Watcher()
        self.causes = watcher.causes
        self.run = _watched(watcher, self._code, names)
        self._traced = self.run.trace(*arguments)
        self.results: dict[str, Any] = {name: self._traced.out_info[0][name] for name in names}

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what the trial computes in JAX and jaxnet, with helpers and constants."""
        # The text leaves large constants out.
        text = f"{jax.__version__} {self.instance.name} {self._traced.lower().as_text()}"
        if calls_out(self._code):
            text += f" {source.digest()} {np.__version__}"
        return hashlib.sha256(text.encode() + digest_of_choices(self._code)).hexdigest()

    @cached_property
    def calls_out(self) -> bool:
        """Whether the trial computes something outside JAX and jaxnet, which no digest covers."""
        return calls_out(self._code, outside=OWN_CALLBACK)

    def uses_key(self) -> bool:
        """Whether any data flows from the key to a result."""
        num_results = len(self.results)
        wanted = [position < num_results for position in range(len(self._jaxpr.out_avals))]
        _, used = partial_eval.dce_jaxpr(self._jaxpr.jaxpr, wanted)
        return bool(used[-len(self._code.inputs)])

    def second_run(self) -> Callable[..., Any] | None:
        """Like `run` for the second call, or None if Python chose the same in both."""
        own = self._second_code.equations[len(self._code.equations) :]
        second = self._second_code._replace(equations=own)
        if digest_of_choices(second) == digest_of_choices(self._code):
            return None
        return _watched(Watcher(), self._second_code, self._second_names)


def _watched(watcher: Watcher, code: Code, names: list[str]) -> jax.stages.Wrapped:
    def run(*arguments: Any) -> tuple[dict[str, Array], Array]:
        refusal, results = watcher.run(code, NOT_REFUSED, jax.tree.leaves(arguments))
        return dict(zip(names, results, strict=True)), jnp.asarray(refusal)

    return jax.jit(run)


def _abstract_arguments(instance: Instance) -> tuple[Any, ...]:
    inputs: dict[str, Any] = dict.fromkeys(instance.traced, ShapeDtypeStruct((), default_float()))
    if instance.graph is not None:
        inputs[GRAPH] = _abstract_graph(**instance.graph)
    return ShapeDtypeStruct((2,), np.uint32), ShapeDtypeStruct((), np.uint32), inputs


def _abstract_graph(num_nodes: int, directed: bool, capacity: int, dtype: str) -> Graph:
    ends: Any = ShapeDtypeStruct((capacity,), np.int32)
    weights: Any = ShapeDtypeStruct((capacity,), jnp.dtype(dtype))
    mask: Any = ShapeDtypeStruct((num_nodes,), bool)
    return Graph(ends, ends, weights, mask, num_nodes, directed)


def as_arrays(results: Any, convert: Callable[[Any], Result]) -> dict[str, Result]:
    if not isinstance(results, Mapping) or not results:
        kind = type(results).__name__
        raise ValueError(f"a trial must return a dict like {{'mean': x}}, not {kind}")
    arrays = {}
    for name, value in results.items():
        if not isinstance(name, str):
            raise ValueError(f"the names of results must be strings, not {name!r}")
        try:
            arrays[name] = convert(value)
        except (TypeError, ValueError):
            raise ValueError(f"the result {name!r} must be an array of real numbers") from None
        except OverflowError:
            raise ValueError(f"the result {name!r} holds integers too large to store") from None
    return arrays


def _as_jax_array(value: Any) -> Array:
    array = jnp.asarray(value)
    is_float = jnp.isdtype(array.dtype, "real floating")
    if not is_float and not jnp.isdtype(array.dtype, ("bool", "integral")):
        raise TypeError
    return array.astype(jnp.float32) if is_float and array.dtype.itemsize < 4 else array
