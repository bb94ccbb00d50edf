"""The computations here never end, so a command that waits for XLA fails by the time limit."""

import os
import signal
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

ENDLESS = """
import errno, pathlib, signal, threading, time
import jax, jaxnet
from jaxnet.cli import interrupts
from jaxnet.queries.declaration import PAIR_MEASURES
from dataclasses import replace

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell ignores it in background jobs.
inside = threading.Event()

def announce(since):
    while time.process_time() < since + 0.2:  # Only XLA is there to use the processor.
        time.sleep(0.02)
    print("inside", flush=True)
    inside.set()

def endless(start):
    loop = jax.jit(lambda first: jax.lax.while_loop(lambda k: k >= 0, lambda k: k % 7 + 1, first))
    program = loop.lower(start).compile()
    threading.Thread(target=announce, args=[time.process_time()], daemon=True).start()
    return program(start)
"""
MEASURE = f"""{ENDLESS}
PAIR_MEASURES["hops"] = replace(PAIR_MEASURES["hops"], function=lambda graph, rows: endless(0))
"""
SWEEP = f"""{ENDLESS}
interrupts.UNWINDING_SECONDS = 3600

def sweep(*_, seed, **__):
    try:
        threading.Thread(target=lambda: int(endless(0)), daemon=True).start()
        while not (inside.is_set() and seed):
            time.sleep(0.01)
        raise OSError(errno.ENOSPC, "No space left on device", "batch")
    except KeyboardInterrupt:
        pathlib.Path("flushed").touch()
        raise

jaxnet.sweep = sweep
"""


@pytest.mark.parametrize(
    ("number", "out"),
    [
        (signal.SIGINT, "pairs.csv"),
        pytest.param(signal.SIGTERM, "pairs.nc", marks=pytest.mark.slow),
    ],
)
def test_a_signal_inside_xla_leaves_the_old_output_and_nothing_else(jaxnet_process, number, out):
    Path(out).write_text("old")
    options = ["--measure", "hops", "--out", out]
    process = jaxnet_process("proximity", "edges.txt", *options, setup=MEASURE)
    assert process.stdout.readline() == "inside\n"
    assert len(list(Path().iterdir())) == 3
    process.send_signal(number)
    assert process.communicate()[1] == "jaxnet: interrupted\n"
    assert process.returncode == 128 + number
    assert sorted(path.name for path in Path().iterdir()) == ["edges.txt", out]
    assert Path(out).read_text() == "old"


def test_a_sweep_stores_its_batches_and_does_not_wait_for_its_threads(jaxnet_process):
    process = jaxnet_process("sweep", "katz", "--out", "katz", setup=SWEEP)
    assert process.stdout.readline() == "inside\n"
    process.send_signal(signal.SIGINT)
    (line,) = process.communicate()[1].splitlines()
    assert "the same command resumes" in line
    assert process.returncode == 130
    assert Path("flushed").exists()


@pytest.mark.slow
def test_an_error_does_not_wait_for_threads_either(jaxnet_process):
    process = jaxnet_process("sweep", "katz", "--out", "katz", "--seed", "1", setup=SWEEP)
    assert process.communicate()[1] == "jaxnet: error: batch: No space left on device\n"
    assert process.returncode == 1
