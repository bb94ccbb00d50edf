"""Starting JAX for a command: which GPUs a task of a cluster takes, and why JAX found none."""

import logging
import os
from collections.abc import Mapping

import jax

from jaxnet.cli.output import show_warning


class _InOneLine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        cause = f": {record.exc_info[1]}" if record.exc_info else ""
        show_warning(record.getMessage() + cause)


def show_only_warnings_of_jax() -> None:
    """They say when a GPU failed to start. XLA's log, in JAX 0.9, has pages of false alarms."""
    if jax.config.jax_logging_level in (None, "NOTSET"):
        jax.config.update("jax_logging_level", "CRITICAL")
        logger = logging.getLogger("jax")
        logger.handlers = [_InOneLine()]
        logger.setLevel(logging.WARNING)


def join_cluster() -> None:
    jax.distributed.initialize(local_device_ids=own_gpus(os.environ))


def own_gpus(environment: Mapping[str, str]) -> list[int] | None:
    """All the GPUs that this task sees, if they are not those of its neighbours on the node too.

    None is JAX's default, the GPU whose number is the task's rank on its node. That fails if each
    task sees only its own GPU, and leaves all but one idle if a task has several.
    """
    visible = [name for name in environment.get("CUDA_VISIBLE_DEVICES", "").split(",") if name]
    if "OMPI_COMM_WORLD_LOCAL_SIZE" in environment:
        has_own = environment["OMPI_COMM_WORLD_LOCAL_SIZE"] == "1"
    else:
        tasks, nodes = (environment.get(f"SLURM_STEP_NUM_{name}") for name in ("TASKS", "NODES"))
        has_own = "SLURM_GPUS_PER_TASK" in environment or (tasks is not None and tasks == nodes)
    if "JAX_LOCAL_DEVICE_IDS" in environment or not (has_own or len(visible) == 1):
        return None
    return list(range(len(visible))) or None
