"""Run benchmarks and print their results as Markdown."""

import argparse
import contextlib
import importlib
import os
import platform
from pathlib import Path

# Benchmarks of memory and compilation start processes of their own, which need the GPU too.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # JAX 0.9 is noisy when it reads its cache.
for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(setting, None)  # On newer processors they would slow the baselines.

NAMES = ["katz", "erdos", "resistance", "compilation", "gradients", "sizes", "reading", "storage"]
NAMES += ["failures", "measures", "epidemics", "search", "startup", "scaling", "batched"]
NAMES += ["queries", "training"]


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
    if options.out:
        options.out.parent.mkdir(parents=True, exist_ok=True)

    with (
        options.out.open("w", encoding="utf-8") if options.out else contextlib.nullcontext() as file
    ):

        def show(line):
            print(line, flush=True)
            if file:
                print(line, file=file, flush=True)

        show(describe_machine())
        for name in options.names or NAMES:
            module = importlib.import_module(f"benchmarks.{name}")
            show(f"\n## {module.__doc__.splitlines()[0]}")
            columns = None
            for row in module.run(options.data):
                if list(row) != columns:
                    columns = list(row)
                    show(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
                show(f"| {' | '.join(map(str, row.values()))} |")


if __name__ == "__main__":
    main()
