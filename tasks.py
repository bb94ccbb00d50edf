"""Run a task from a fresh clone, with nothing but Python 3.11 or later.

python tasks.py demo      install into .venv, then scan Katz similarity over α in 1,000 networks
python tasks.py test      install into .venv, then run the tests; further arguments go to pytest
python tasks.py networkx  install into .venv, then run NetworkX's own tests against the back end
python tasks.py lint      install into .venv, then run ruff and mypy
python tasks.py docs      install into .venv, then build the manual in site/
python tasks.py papers    install into .venv, then reproduce both papers; --quick takes minutes
python tasks.py gpu       install nothing: run the tests and the main benchmarks on a GPU
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / os.environ.get("JAXNET_VENV", ".venv")
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def call(*command):
    if status := subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        sys.exit(status)


def install(extra=""):
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing into {ENVIRONMENT}", flush=True)
    call(
        PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{extra}"
    )


def demo(*options):
    install()
    call(
        PYTHON,
        "-m",
        "jaxnet",
        "sweep",
        "katz",
        "--shared",
        "fraction",
        "--replicates",
        1000,
        "--out",
        "results/katz-shared",
        *options,
    )


def test(*options):
    install("[test]")
    call(PYTHON, "-m", "pytest", *options)


def networkx(*options):
    install("[test]")
    call(PYTHON, "tests/networkx_backend/upstream.py", *options)


def lint():
    install("[lint]")
    call(PYTHON, "-m", "ruff", "check")
    call(PYTHON, "-m", "ruff", "format", "--check")
    call(PYTHON, "-m", "mypy")


def docs():
    install("[docs]")
    call(PYTHON, "-m", "sphinx", "--fail-on-warning", "--quiet", "docs", "site")


def papers(*options):
    install()
    call(PYTHON, "-m", "experiments", *options)


def gpu(*benchmarks):
    no_gpu = "import jax, sys; jax.default_backend() == 'gpu' or sys.exit('JAX finds no GPU')"
    call(sys.executable, "-c", no_gpu)
    call(sys.executable, "-m", "pytest", "-q")
    names = benchmarks or ("katz", "erdos", "batched")
    call(sys.executable, "-m", "benchmarks", *names, "--out", "results/gpu.md")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, test, networkx, lint, docs, papers, gpu)}
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
