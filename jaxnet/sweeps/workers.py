"""Which cores or devices run a program, and on how many replicates at a time."""

import math

import numpy as np

from jaxnet.core.hardware import count_cores, devices, free_memory, tuning_for
from jaxnet.sweeps.program import Program, Runner
from jaxnet.sweeps.threads import wait_for

MAX_BATCH = 2**14
# Even the smallest piece pays for buffers of this length.
LONGEST_PIECE = 512
# Few sizes, so that the compilation cache knows them. None pads a batch by half.
STANDARD_SIZES = sorted(
    size for power in range(15) for size in (2**power, 3 * 2**power) if size <= MAX_BATCH
)


class Cores:
    """A thread for each core, which runs its replicates in turn. Making this starts to compile."""

    def __init__(self, program: Program, pending: np.ndarray, batch_size: int | None) -> None:
        self._program, self._devices = program, devices()
        self._count = max(len(self._devices), count_cores())
        self.adaptive = batch_size is None
        """Whether the threads time their work, and take as much as suits it."""
        # The program takes any number up to its size, so a resumed sweep can have the same one.
        fitting = min(MAX_BATCH, _budget() // max(1, program.result_bytes))
        self.size = min(batch_size or _even_share(pending.size, fitting), pending.size)
        self._compile()

    def _compile(self) -> None:
        length = min(self.size, LONGEST_PIECE) if self.adaptive else self.size
        self._compiled = [self._program.compile_in_turn(each, length) for each in self._devices]

    def runners(self) -> list[Runner]:
        compiled = list(map(wait_for, self._compiled))
        fitting = free_memory(self._devices[0]) * 3 // 4 // max(1, compiled[0][1])
        self._count = max(1, min(self._count, fitting))
        return [compiled[worker % len(compiled)][0] for worker in range(self._count)]

    def shrink(self) -> bool:
        """Take less memory from now on, if that is possible."""
        if self.size == self._count == 1:
            return False
        self.size, self._count = math.ceil(self.size / 2), math.ceil(self._count / 2)
        self._compile()
        return True


class Accelerators:
    """One program for all devices, each of which runs its part of a batch at once."""

    adaptive = False

    def __init__(self, program: Program, pending: np.ndarray, batch_size: int | None) -> None:
        self._program, self._devices = program, devices()
        share = math.ceil(pending.sum() / len(self._devices))
        self._compile(min(batch_size, _standard(share)) if batch_size else self._fitting(share))

    def _fitting(self, share: int) -> int:
        wanted = _standard(_even_share(share, MAX_BATCH))
        fitting = wanted * _budget() // max(1, self._program.estimate_bytes(wanted))
        largest = max((size for size in STANDARD_SIZES if size <= fitting), default=1)
        return _standard(_even_share(share, largest))

    def _compile(self, per_device: int) -> None:
        self._per_device, self.size = per_device, per_device * len(self._devices)
        self._compiled = self._program.compile_at_once(self._devices, per_device)

    def runners(self) -> list[Runner]:
        return [wait_for(self._compiled)[0]]

    def shrink(self) -> bool:
        if self._per_device == 1:
            return False
        self._compile(math.ceil(self._per_device / 2))
        return True


def _budget() -> int:
    device = devices()[0]
    return min(tuning_for(device).batch_bytes, free_memory(device) // 2)


def _even_share(total: int, largest: int) -> int:
    """The size of the fewest equal batches of at most `largest`."""
    return math.ceil(total / math.ceil(total / max(1, largest)))


def _standard(count: int) -> int:
    return next((size for size in STANDARD_SIZES if size >= count), count)
