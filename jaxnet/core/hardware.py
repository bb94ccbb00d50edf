"""Everything that depends on the hardware: devices, memory and tuning."""

import math
import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import jax
from jax import lax

Choice = TypeVar("Choice", bound=Hashable)
Result = TypeVar("Result")

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
# What one thread reserves on Linux: its stack, and in the address space also a heap of its own.
STACK_BYTES, HEAP_BYTES = 2**23, 2**26


@dataclass(frozen=True)
class Tuning:
    """How to cut work up for one kind of device. No field changes a result beyond rounding."""

    vectorize: bool
    """Run a batch at once with `vmap`, or else member by member with `lax.map`."""
    block_entries: int
    """Entries of an iterative solver's working array, nodes times right-hand sides."""
    query_entries: int
    """Entries of a block of rows, of which a query keeps only a part."""
    table_rows_per_node: float
    """Rows of a neighbour table that one step of its loop handles, per node."""
    batch_bytes: int
    """Memory that one batch may take, if the device has it."""
    skips_work: bool
    """Spare a dense inverse what padding or sparsity allows, which differs between members."""
    cholesky_size: int
    """Up to this size a library factors a batch of symmetric blocks, in place of single pivots."""
    unrolls: bool
    """Write out both halves of an inverse, which compiles longer and spares copying them."""


# A CPU wants its working arrays in cache; a GPU wants few, large kernels.
CPU = Tuning(
    vectorize=False,
    block_entries=2**15,
    query_entries=2**21,
    table_rows_per_node=0.5,
    batch_bytes=2**24,
    skips_work=True,
    cholesky_size=0,
    unrolls=False,
)
GPU = Tuning(
    vectorize=True,
    block_entries=2**24,
    query_entries=2**26,
    table_rows_per_node=4.0,
    batch_bytes=2**34,
    skips_work=False,
    cholesky_size=80,
    unrolls=True,
)


def devices() -> list[Any]:
    """The devices of this process, or the one that `jax.default_device` names."""
    chosen = jax.config.jax_default_device
    if chosen is None or isinstance(chosen, str):
        return list(jax.local_devices(backend=chosen))
    return [chosen]


def count_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def describe_devices() -> str:
    """What a sweep of this process runs on."""
    first, *others = devices()
    if first.platform == "cpu":
        return f"{count_cores()} CPU core{'s' * (count_cores() > 1)}"
    return f"{1 + len(others)} × {first.device_kind}"


def tuning_for(device: Any) -> Tuning:
    return CPU if device.platform == "cpu" else GPU


def compiler_options(device: Any, *, one_thread: bool) -> dict[str, Any]:
    """XLA's options for a sweep's program."""
    if device.platform != "cpu":
        return {}
    # XLA leaves AVX-512 unused by default, which makes the iterative solvers a fifth slower.
    options: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}
    if one_thread:
        # Every core has replicates of its own, so splitting loops between cores only adds waiting.
        options["xla_disable_hlo_passes"] = "cpu-parallel-task-assigner"
    return options


def free_memory(device: Any = None) -> int:
    """Bytes that are left on an accelerator, or else on the host, within the process's limits."""
    import psutil

    if device is not None and (statistics := device.memory_stats()):
        return int(statistics["bytes_limit"] - statistics["bytes_in_use"])
    free = psutil.virtual_memory().available
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    if limit.isdigit():
        free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return max(0, int(min([free, *_room_under_limits().values()])))


def accelerator_memory() -> float:
    """All that JAX may take on the first device. Unlike free memory, it never varies."""
    return float((devices()[0].memory_stats() or {}).get("bytes_limit", math.inf))


def _room_under_limits() -> dict[str, int]:
    """Bytes left under each `ulimit` on memory that is set, once XLA has started its threads."""
    import psutil

    if not psutil.LINUX:
        return {}
    process = psutil.Process()
    used, threads_to_come = process.memory_info(), 16 + 3 * count_cores() - process.num_threads()
    limits = {
        "address space (ulimit -v)": (psutil.RLIMIT_AS, used.vms, STACK_BYTES + HEAP_BYTES),
        "data (ulimit -d)": (psutil.RLIMIT_DATA, used.data, 3 * STACK_BYTES),
    }
    return {
        name: limit - taken - max(0, threads_to_come) * per_thread
        for name, (resource, taken, per_thread) in limits.items()
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY
    }


def check_process_limits() -> None:
    """XLA aborts or hangs if it cannot start a thread, so refuse before it tries."""
    for name, room in _room_under_limits().items():
        if room < 0:
            raise MemoryError(
                f"the limit on {name} is too low for JAX; raise it by {-room / 1e9 + 0.1:.1f} GB"
            )


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an allocation failed, on the host or on a device."""
    signs = ("RESOURCE_EXHAUSTED", "Out of memory", "bad_alloc")
    from_xla = isinstance(error, jax.errors.JaxRuntimeError | ValueError)
    return isinstance(error, MemoryError) or (from_xla and any(s in str(error) for s in signs))


def tuned(choose: Callable[[Tuning], Choice], run: Callable[[Choice], Result]) -> Result:
    """`run(choose(tuning))`, with the tuning of whichever back end compiles the program."""
    on_cpu, on_gpu = choose(CPU), choose(GPU)
    if on_cpu == on_gpu:
        return run(on_cpu)
    result: Result = lax.platform_dependent(cpu=partial(run, on_cpu), default=partial(run, on_gpu))
    return result
