"""A trial as a compiled program that runs a batch of replicates."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnet.core.hardware import compiler_options, devices
from jaxnet.sweeps.grid import GRAPH, describe
from jaxnet.sweeps.plan import Group
from jaxnet.sweeps.trial import TracedTrial, Trial

Runner = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
"""From positions in a group and replicate numbers to the trial's results."""


class Task(NamedTuple):
    key_data: Any
    replicate: Any
    traced: dict[str, Any]
    member: Any


class Program:
    """The trial for the points of one group. It is traced once, when this is made."""

    def __init__(self, trial: Trial, group: Group) -> None:
        self.group = group
        try:
            self.trial = TracedTrial(trial, group.instance)
        except Exception as error:
            error.add_note(f"The trial raised this at {describe(group.first_point)}.")
            if isinstance(error, jax.errors.JAXTypeError) and (traced := group.instance.traced):
                error.add_note(f"{traced} are traced; static= makes them plain numbers.")
            elif isinstance(error, TypeError) and not _takes(trial, group.first_point):
                arguments = ["key", *(f"{name}=..." for name in group.first_point)]
                error.add_note(f"It is called as trial({', '.join(arguments)}).")
            raise
        self.results = self.trial.results
        self.result_bytes = sum(v.size * v.dtype.itemsize for v in self.results.values())

    def compile(self, device: Any, size: int, *, vectorize: bool) -> tuple[Runner, int]:
        """A function that runs up to `size` replicates on `device`, and the bytes that it needs."""
        group = self.group
        graphs = jax.device_put(group.graphs, device)

        def arguments(positions: np.ndarray, replicates: np.ndarray) -> tuple[Any, ...]:
            at, numbers = np.resize(positions, size), np.resize(replicates, size).astype(np.uint32)
            traced = {name: values[at] for name, values in group.traced.items()}
            tasks = Task(group.keys[at], numbers, traced, group.members[at])
            return (*jax.device_put((tasks, np.int32(len(positions))), device), graphs)

        first = np.zeros(1, np.int32)
        function = jax.jit(self._all_at_once if vectorize else self._in_turn)
        options = compiler_options(device, one_thread=size > 1 and not vectorize)
        compiled = function.lower(*arguments(first, first)).compile(options)

        def run(positions: np.ndarray, replicates: np.ndarray) -> dict[str, np.ndarray]:
            outputs = compiled(*arguments(positions, replicates))
            return {name: np.asarray(outputs[name])[: len(positions)] for name in self.results}

        memory: Any = compiled.memory_analysis()
        return run, memory.temp_size_in_bytes + memory.output_size_in_bytes

    def run_few(self, positions: np.ndarray, replicates: np.ndarray) -> dict[str, np.ndarray]:
        """Compile for just these replicates and run them, to compare with other results."""
        run, _ = self.compile(devices()[0], positions.size, vectorize=False)
        return run(positions, replicates)

    def _run_task(self, task: Task, graphs: Any) -> Any:
        graph = {} if graphs is None else {GRAPH: _member(graphs, task.member)}
        return self.trial.run(task.key_data, task.replicate, task.traced | graph)

    def _all_at_once(self, tasks: Task, _: Array, graphs: Any) -> Any:
        return jax.vmap(self._run_task, in_axes=(0, None))(tasks, graphs)

    def _in_turn(self, tasks: Task, count: Array, graphs: Any) -> Any:
        """Only the first `count` tasks run, so batches of any length share this program."""

        def run_next(index: Array, outputs: Any) -> Any:
            results = self._run_task(_member(tasks, index), graphs)
            return jax.tree.map(lambda rows, row: rows.at[index].set(row), outputs, results)

        size = len(tasks.replicate)
        empty = {k: jnp.zeros((size, *v.shape), v.dtype) for k, v in self.results.items()}
        return lax.fori_loop(jnp.int32(0), count, run_next, empty)


def _takes(trial: Trial, point: dict[str, Any]) -> bool:
    try:
        inspect.signature(trial).bind(None, **point)
    except (TypeError, ValueError):
        return False
    return True


def _member(batch: Any, index: Array) -> Any:
    return jax.tree.map(lambda leaf: leaf[index], batch)
