"""Get the most from ten minutes on a GPU: agreement with the CPU, then benchmarks, then tests.

Each stage has a process and a log of its own. One that fails, or runs out of time, skips no other.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.report import Report

ROOT = Path(__file__).parents[1]
BENCHMARKS = {"agreement": 0.2, "katz": 0.4, "batched": 0.65, "erdos": 0.75}
"""The share of the time by which each must end. What one leaves goes to the next."""
FIRST_TESTS = ["core", "solvers", "proximity", "dynamics", "generators", "centrality", "sweeps"]
GRACE_SECONDS = 10


def stages(folder):
    for name, share in BENCHMARKS.items():
        yield name, ["-m", "benchmarks", name, "--out", folder / f"{name}.md"], share
    found = [x for x in sorted((ROOT / "tests").iterdir()) if x.is_dir() or x.match("test_*.py")]
    paths = dict.fromkeys([*(ROOT / "tests" / name for name in FIRST_TESTS), *found])
    # A bare machine may lack a package that only some tests need.
    options = ["--verbose", "--tb=short", "--continue-on-collection-errors"]
    yield "tests", ["-m", "pytest", *options, *paths, "jaxnet"], 1.0


def run_stage(arguments, log, seconds):
    """How Python with these arguments ended. It is interrupted first, so that pytest sums up."""
    command = [sys.executable, "-u", *map(str, arguments)]
    with log.open("wb") as file:
        process = subprocess.Popen(
            command, cwd=ROOT, stdout=file, stderr=subprocess.STDOUT, start_new_session=True
        )
    try:
        return "failed" if process.wait(seconds) else "passed"
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        return "out of time"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run_stages(stages, folder, seconds):
    """Whether none failed."""
    report, started, outcomes = Report(folder / "summary.md"), time.monotonic(), []
    for name, arguments, share in stages:
        began, log = time.monotonic(), folder / f"{name}.log"
        outcomes.append(run_stage(arguments, log, started + share * seconds - began))
        text = log.read_text(encoding="utf-8", errors="replace")
        # What failed before the time ran out still counts.
        if any(sign in text for sign in ("| Failure |", "] FAILED ", "] ERROR ")):
            outcomes[-1] = "failed" if outcomes[-1] == "failed" else f"failed, then {outcomes[-1]}"
        taken = f"{time.monotonic() - began:.0f}"
        report.add({"Stage": name, "Outcome": outcomes[-1], "Seconds": taken, "Log": log.name})
    return not any(outcome.startswith("failed") for outcome in outcomes)


def main():
    parser = argparse.ArgumentParser(prog="python tasks.py gpu", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="for all stages; by default 10")
    parser.add_argument("--out", type=Path, default=Path("results/gpu"), help="the logs' folder")
    options = parser.parse_args()
    folder, seconds = options.out.resolve(), 60 * options.minutes - 3 * GRACE_SECONDS
    print(f"Writing to {folder}", flush=True)
    sys.exit(not run_stages(stages(folder), folder, seconds))


if __name__ == "__main__":
    main()
