"""The back end as NetworkX finds it, which it does only while it is imported."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import pytest

from jaxnet.networkx_backend import OBJECTIONS, should_run
from jaxnet.networkx_backend.worth import NETWORKX_SECONDS
from jaxnet_networkx_info import get_info

ROOT = Path(__file__).parents[2]


@pytest.fixture
def python(tmp_path):
    """Run a script with the entry points of pyproject.toml, whether or not jaxnet is installed."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    folder = tmp_path / "jaxnet_proximity-0.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    groups = project["entry-points"].items()
    (folder / "entry_points.txt").write_text(
        "".join(f"[{group}]\njaxnet = {points['jaxnet']}\n" for group, points in groups)
    )
    paths = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    return lambda script: subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", script],
        env=os.environ | paths,
        check=True,
    )


def test_networkx_is_told_of_every_function():
    assert set(get_info()["functions"]) == set(OBJECTIONS) == set(NETWORKX_SECONDS)


def test_importing_networkx_does_not_load_jax(python):
    python("""
import sys, networkx as nx
assert "jaxnet" in nx.config.backends and "jaxnet :" in nx.pagerank.__doc__
nx.pagerank(nx.path_graph(3))
assert not {"jax", "jaxnet"} & set(sys.modules)
""")


@pytest.mark.parametrize("name", OBJECTIONS)
def test_only_a_large_graph_is_worth_compiling(name):
    large = SimpleNamespace(number_of_nodes=lambda: 10**6, number_of_edges=lambda: 10**7)
    assert should_run(name, [large], {}) is True
    assert "before jaxnet has compiled" in should_run(name, [], {"G": nx.karate_club_graph()})


def test_a_small_graph_starts_no_device(python):
    python("""
import networkx as nx
nx.config.backend_priority.algos = ["jaxnet"]
nx.betweenness_centrality(nx.karate_club_graph())
import jax
jax.config.update("jax_num_cpu_devices", 3)  # Refused once a back end has started.
""")


@pytest.mark.slow
def test_calls_through_networkx(python):
    python("""
import jax, networkx as nx, pytest

path = nx.Graph([(0, 1, {"ohms": 0.1}), (1, 2, {"ohms": 1})])
def resistance(**backend):
    return nx.resistance_distance(path, 0, 2, "ohms", **backend)

assert resistance(backend="jaxnet") == pytest.approx(1.1, rel=1e-14)
assert not jax.config.jax_enable_x64

path[0][1]["ohms"] = 2  # NetworkX does not notice this, so a cached conversion would be stale.
assert resistance(backend="jaxnet") == pytest.approx(3, rel=1e-14)

path[0][1]["ohms"] = -3
with pytest.raises(NotImplementedError):
    resistance(backend="jaxnet")
nx.config.backend_priority.algos = ["jaxnet"]
assert resistance() == pytest.approx(-2)
""")


@pytest.mark.slow
def test_the_examples_in_the_docs(python):
    text = (ROOT / "docs" / "networkx.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert blocks
    python("\n".join(blocks))
