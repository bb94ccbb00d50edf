"""Work that Ctrl-C need not wait for. Python notices a signal only between calls into XLA."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

import jax

Result = TypeVar("Result")

# On Windows, a wait without a limit cannot be interrupted.
WAKE_SECONDS = 0.1


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Unlike the threads of a pool, this one is not joined when Python exits."""
    future: Future[Result] = Future()
    x64 = jax.config.jax_enable_x64

    def run() -> None:
        try:
            with jax.enable_x64(x64):
                future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def wait_for(future: Future[Result]) -> Result:
    while not future.done():
        wait([future], WAKE_SECONDS)
    return future.result()
