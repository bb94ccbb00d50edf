"""A trial as a compiled program that runs a batch of replicates."""

import copy
import inspect
import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Int

from jaxnet.core.footprint import estimate_bytes
from jaxnet.core.hardware import compiler_options, devices
from jaxnet.sweeps.grid import GRAPH, describe
from jaxnet.sweeps.plan import Group
from jaxnet.sweeps.sharing import for_each_shared
from jaxnet.sweeps.threads import in_background, wait_for
from jaxnet.sweeps.trial import TracedTrial, Trial

Outputs = tuple[dict[str, np.ndarray], np.ndarray]
"""The results of some replicates, and their refusals."""
Runner = Callable[[np.ndarray, np.ndarray], Outputs]
"""Takes positions in a group and replicate numbers."""
Compiled = tuple[Runner, int]
"""A runner, and the bytes that it needs."""

TRACER_ERRORS = (jax.errors.JAXTypeError, jax.errors.JAXIndexError)


class Task(NamedTuple):
    key_data: Any
    replicate: Any
    traced: dict[str, Any]
    member: Any


class Program:
    """The trial for the points of one group. It is traced when this is made."""

    def __init__(self, trial: Trial, group: Group, *, twice: bool = False) -> None:
        self.group = group
        try:
            self.trial = TracedTrial(trial, group.instance, twice=twice)
        except Exception as error:
            note_place(error, trial, group.first_point)
            if isinstance(error, jax.errors.JAXTypeError) and (traced := group.instance.traced):
                error.add_note(f"{traced} are traced; static= makes them plain numbers.")
            if isinstance(error, TRACER_ERRORS) or re.search("[Tt]race[dr]", str(error)):
                error.add_note("For a trial of plain Python, pass jit=False (--no-jit).")
            raise
        self._run: Callable[..., Any] = self.trial.run
        self.results = self.trial.results
        self.result_bytes = sum(v.size * v.dtype.itemsize for v in self.results.values())

    def bundled(self, bundles: Int[np.ndarray, "bundles width"]) -> Self:
        """A program whose points are these rows of positions, which differ in shared values only.

        Each result has an axis for them.
        """
        group, firsts, program = self.group, bundles[:, 0], copy.copy(self)
        program.group = replace(
            group,
            places=group.places[firsts],
            keys=group.keys[firsts],
            traced={
                n: x[bundles if n in group.shared else firsts] for n, x in group.traced.items()
            },
            members=group.members[firsts],
        )
        program._run = for_each_shared(self.trial.run, group.shared)
        program.result_bytes *= bundles.shape[1]
        return program

    def compile_in_turn(self, device: Any, size: int) -> Future[Compiled]:
        """Start to compile a runner of up to `size` replicates, one after the other."""
        options = compiler_options(device, one_thread=size > 1)
        return self._compile(partial(_in_turn, self._run), [device], size, options)

    def compile_at_once(self, devices: list[Any], size: int) -> Future[Compiled]:
        """Start to compile one runner for all these devices, of `size` replicates on each."""
        return self._compile(partial(_all_at_once, self._run), devices, size, {})

    def estimate_bytes(self, size: int) -> int:
        """What a device needs for so many replicates at once."""
        function = jax.jit(partial(_all_at_once, self._run))
        tasks = self._tasks(np.zeros(size, np.int32), np.zeros(size, np.int32))
        return estimate_bytes(function.trace(tasks, np.int32(size), self.group.graphs))

    def run_few(self, run: Callable[..., Any], count: int) -> Outputs:
        """Compile a form of `trial.run` for a few replicates across the group, and run them."""
        options = compiler_options(devices()[0], one_thread=True)
        runner, _ = wait_for(self._compile(partial(_in_turn, run), devices()[:1], count, options))
        positions = np.linspace(0, self.group.places.size - 1, count, dtype=int)
        return wait_for(in_background(partial(runner, positions, np.arange(count))))

    def _tasks(self, positions: np.ndarray, replicates: np.ndarray) -> Task:
        group = self.group
        traced = {name: values[positions] for name, values in group.traced.items()}
        numbers = replicates.astype(np.uint32)
        return Task(group.keys[positions], numbers, traced, group.members[positions])

    def _compile(
        self, function: Callable[..., Any], devices: list[Any], size: int, options: dict[str, Any]
    ) -> Future[Compiled]:
        function, split, whole = _on_each(devices, function)
        graphs = jax.device_put(self.group.graphs, whole)
        # Tasks are dealt out like cards, so that all devices get as many. Spare places repeat them.
        dealt = np.arange(size * len(devices)).reshape(size, -1).T.ravel()
        places = np.argsort(dealt)

        def arguments(positions: np.ndarray, replicates: np.ndarray) -> tuple[Any, ...]:
            chosen = dealt % len(positions)
            tasks = self._tasks(positions[chosen], replicates[chosen])
            return tasks, np.int32(len(positions)), graphs

        def finish() -> Compiled:
            compiled = lowered.compile(options)

            def runner(positions: np.ndarray, replicates: np.ndarray) -> Outputs:
                padded, real = compiled(*arguments(positions, replicates)), places[: len(positions)]
                outputs: Outputs = jax.tree.map(lambda x: np.asarray(x)[real], padded)
                return outputs

            memory: Any = compiled.memory_analysis()
            return runner, memory.temp_size_in_bytes + memory.output_size_in_bytes

        first = arguments(np.zeros(1, np.int32), np.zeros(1, np.int32))
        lowered = jax.jit(function).lower(*jax.device_put(first, (split, whole, whole)))
        return in_background(finish)


def _on_each(devices: list[Any], function: Callable[..., Any]) -> tuple[Any, Any, Any]:
    """The function with its tasks split over the devices, and where split and whole arrays lie."""
    if len(devices) == 1:
        return function, devices[0], devices[0]
    mesh, split, whole = Mesh(np.array(devices), "tasks"), PartitionSpec("tasks"), PartitionSpec()
    on_each = jax.shard_map(
        function, mesh=mesh, in_specs=(split, whole, whole), out_specs=split, check_vma=False
    )
    return on_each, NamedSharding(mesh, split), NamedSharding(mesh, whole)


def _run_task(run: Callable[..., Any], task: Task, graphs: Any) -> Any:
    graph = {} if graphs is None else {GRAPH: _member(graphs, task.member)}
    return run(task.key_data, task.replicate, task.traced | graph)


def _all_at_once(run: Callable[..., Any], tasks: Task, _: Array, graphs: Any) -> Any:
    return jax.vmap(partial(_run_task, run), in_axes=(0, None))(tasks, graphs)


def _in_turn(run: Callable[..., Any], tasks: Task, count: Array, graphs: Any) -> Any:
    """Only the first `count` tasks run, so batches of any length share this program."""

    def run_one(index: Array) -> Any:
        return _run_task(run, _member(tasks, index), graphs)

    def run_next(index: Array, outputs: Any) -> Any:
        return jax.tree.map(lambda rows, row: rows.at[index].set(row), outputs, run_one(index))

    size, shapes = len(tasks.replicate), jax.eval_shape(run_one, count)
    empty = jax.tree.map(lambda row: jnp.zeros((size, *row.shape), row.dtype), shapes)
    return lax.fori_loop(jnp.int32(0), count, run_next, empty)


def note_place(error: Exception, trial: Trial, point: dict[str, Any]) -> None:
    """Add the point at which the trial raised this, and how it is called if that is the fault."""
    error.add_note(f"The trial raised this at {describe(point)}.")
    try:
        inspect.signature(trial).bind(None, **point)
    except (TypeError, ValueError):
        if isinstance(error, TypeError):
            arguments = ["key", *(f"{name}=..." for name in point)]
            error.add_note(f"It is called as trial({', '.join(arguments)}).")


def _member(batch: Any, index: Array) -> Any:
    return jax.tree.map(lambda leaf: leaf[index], batch)
