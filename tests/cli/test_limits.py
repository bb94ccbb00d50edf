"""What the machine or the locale does not allow, and what the library warns of."""

import os
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import networkx as nx
import pytest

from jaxnet.core.notices import warn
from jaxnet.queries.declaration import CENTRALITIES, Measure

pytestmark = pytest.mark.unoptimized
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's limits and locales")


def limit(name, size):
    return f"import jaxnet.cli, psutil\npsutil.Process().rlimit(psutil.{name}, [{size}] * 2)"


@on_linux
@pytest.mark.parametrize(
    ("name", "field", "flag"),
    [("RLIMIT_AS", "vms", "-v"), pytest.param("RLIMIT_DATA", "data", "-d", marks=pytest.mark.slow)],
)
def test_too_little_memory_for_xlas_threads(jaxnet_process, name, field, flag):
    setup = limit(name, f"psutil.Process().memory_info().{field} + 2**25")
    process = jaxnet_process("centrality", "edges.txt", setup=setup)
    (line,) = process.communicate()[1].splitlines()
    assert f"(ulimit {flag}) is too low for JAX; raise it by" in line
    assert process.returncode == 1


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("out", [[], ["--out", "pairs.csv"], ["--plot", "pairs.png"]])
def test_a_limit_on_file_size(jaxnet_process, out):
    nx.write_edgelist(nx.path_graph(40), "edges.txt", data=False)
    # A first import of matplotlib writes its list of fonts.
    setup = "import matplotlib.font_manager\n" + limit("RLIMIT_FSIZE", 1000)
    with Path("printed").open("w") as printed:
        arguments = ["proximity", "edges.txt", "--measure", "hops", *out]
        process = jaxnet_process(*arguments, setup=setup, stdout=printed)
    (line,) = process.communicate()[1].splitlines()
    assert line.endswith("File too large")
    assert process.returncode == 1
    assert sorted(path.name for path in Path().iterdir()) == ["edges.txt", "printed"]


@on_linux
def test_accented_labels_in_an_ascii_locale(jaxnet_process):
    Path("edges.txt").write_text("Erdős Rényi\n", encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = ["--measure", "hops", "--node", os.fsdecode("Erdős".encode())]
    out, err = jaxnet_process("proximity", "edges.txt", *options, **locale).communicate()
    assert (out.split()[3:], err) == (["Erdős", "Rényi", "1"], "")


@pytest.fixture
def with_degree(jaxnet_command, monkeypatch):
    def run(function, *options, **mode):
        monkeypatch.setitem(CENTRALITIES, "degree", Measure("degree", function))
        Path("edges.txt").write_text("a b\nb c\n")
        return jaxnet_command("centrality", "edges.txt", "--measure", *options, **mode)

    return run


def too_large(graph):
    return jnp.zeros(2**50, jnp.int8)


def test_running_out_of_device_memory(with_degree):
    assert with_degree(too_large, "degree", fails=True).err.startswith("jaxnet: error: out of mem")


def test_all_leaves_out_what_runs_out_of_memory(with_degree, monkeypatch):
    for name in set(CENTRALITIES) - {"degree"}:
        monkeypatch.setitem(
            CENTRALITIES, name, Measure(name, lambda graph: jnp.ones(graph.num_nodes))
        )
    output = with_degree(too_large, "all")
    assert output.err.startswith("jaxnet: left out degree: out of memory")
    assert output.out.split()[:2] == ["node", "erdos"]


def test_another_fault_of_xla_keeps_its_traceback(with_degree):
    def broken(graph):
        raise jax.errors.JaxRuntimeError("INTERNAL: a fault")

    with pytest.raises(jax.errors.JaxRuntimeError):
        with_degree(broken, "degree")


@pytest.mark.filterwarnings("default::UserWarning")
def test_a_warning_is_one_plain_line(with_degree):
    def doubtful(graph):
        warn("some edges\n  were guessed")
        return jnp.ones(graph.num_nodes)

    assert with_degree(doubtful, "degree").err == "jaxnet: warning: some edges were guessed\n"
