"""Run benchmarks and print their results as Markdown."""

import argparse
import importlib
import os
import platform
import sys
from pathlib import Path

from benchmarks.report import Report, surviving

# Benchmarks of memory and compilation start processes of their own, which need the GPU too.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # JAX 0.9 is noisy when it reads its cache.
for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(setting, None)  # On newer processors they would slow the baselines.

NAMES = ["katz", "erdos", "resistance", "compilation", "gradients", "sizes", "reading", "storage"]
NAMES += ["failures", "measures", "epidemics", "search", "startup", "scaling", "batched"]
NAMES += ["queries", "training", "agreement", "laplacian", "nulls", "links", "communities"]


def describe_machine():
    import jax
    import scipy.linalg  # noqa: F401  (loads the BLAS that the baselines use)
    from threadpoolctl import threadpool_info

    from jaxnet.core.hardware import count_cores

    kernels = {
        library.get("architecture") or library["internal_api"] for library in threadpool_info()
    }
    return (
        f"{jax.devices()[0].device_kind}, {count_cores()} CPU cores, BLAS kernels for "
        f"{', '.join(sorted(kernels))}, Python {platform.python_version()}, JAX {jax.__version__}"
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; by default all")
    parser.add_argument("--data", type=Path, help="a folder with the real networks, to add them")
    parser.add_argument("--out", type=Path, help="a file that also gets the results")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark {unknown.pop()!r}")
    report = Report(options.out)

    def run(name):
        module = importlib.import_module(f"benchmarks.{name}")
        report.begin(module.__doc__.splitlines()[0])
        for row in module.run(options.data):
            report.add(row)

    report.show(describe_machine())
    for name in options.names or NAMES:
        if failure := surviving(run, name):
            report.add({"Benchmark": name, **failure})
    sys.exit(report.failed)


if __name__ == "__main__":
    main()
