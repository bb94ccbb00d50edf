"""Run a task from a fresh clone, with nothing but Python 3.11 or later.

python tasks.py demo      install into .venv, then scan Katz similarity over α in 1,000 networks
python tasks.py test      install into .venv, then run the tests; further arguments go to pytest
python tasks.py networkx  install into .venv, then run NetworkX's own tests against the back end
python tasks.py lint      install into .venv, then run ruff and mypy
python tasks.py docs      install into .venv, then build the manual in site/
python tasks.py papers    install into .venv, then reproduce the papers; --quick takes minutes
python tasks.py gpu       install nothing: check, time and test jaxnet on a GPU, in ten minutes
python tasks.py h100      install 4 GB into .venv-cuda, then compile for an H100 without one
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / os.environ.get("JAXNET_VENV", ".venv")
CUDA_ENVIRONMENT = ENVIRONMENT.with_name(f"{ENVIRONMENT.name}-cuda")
INTERPRETER = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = ENVIRONMENT / INTERPRETER


def call(*command):
    if status := subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        sys.exit(status)


def install(extra="", environment=ENVIRONMENT):
    python = environment / INTERPRETER
    if not python.exists():
        venv.create(environment, with_pip=True)
    print(f"Installing into {environment}", flush=True)
    call(
        python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{extra}"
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
    install("[papers]")
    call(PYTHON, "-m", "experiments", *options)


def gpu(*options):
    no_gpu = "import jax, sys; jax.default_backend() == 'gpu' or sys.exit('JAX finds no GPU')"
    call(sys.executable, "-c", no_gpu)
    call(sys.executable, "-m", "benchmarks.gpu", *options)


def h100(*options):
    install("[cuda]", CUDA_ENVIRONMENT)
    call(CUDA_ENVIRONMENT / INTERPRETER, "-m", "benchmarks.h100", *options)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, test, networkx, lint, docs, papers, gpu, h100)}
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
