"""Every `jaxnet` command in the README and the docs runs, on small stand-ins for its files."""

import re
import shlex
from pathlib import Path

import networkx as nx
import pytest

pytestmark = [pytest.mark.unoptimized, pytest.mark.slow]
ROOT = Path(__file__).parents[2]
COMMANDS = [
    command
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    for block in re.findall(r"(?s)```bash\n(.*?)```", page.read_text(encoding="utf-8"))
    for command in re.findall(r"(?m)^jaxnet (.*)", block)
]
STUDY = """import jaxnet
def trial(key, size, p):
    return {"degree": jaxnet.degrees(jaxnet.erdos_renyi(key, size, p)).mean()}
"""


@pytest.mark.parametrize("command", COMMANDS)
def test_command(jaxnet_command, command):
    name, file, *options = shlex.split(command, comments=True)
    graph = nx.relabel_nodes(nx.karate_club_graph(), {1: "dailykos.com"})
    if name == "sweep":
        Path("study.py").write_text(STUDY)
        options += ["--replicates", "2"]
    elif file == "lesmis.gml":
        nx.write_gml(nx.les_miserables_graph(), file)
    elif file == "lesmis.csv":
        nx.to_pandas_edgelist(nx.les_miserables_graph()).to_csv(file, index=False)
    elif file.endswith(".net"):
        nx.write_pajek(nx.Graph(graph.edges), file)
    elif file.endswith(".gml"):
        nx.write_gml(graph, file)
    else:
        nx.write_edgelist(graph, file, delimiter="," if file.endswith(".csv") else "\t", data=False)
    printed = jaxnet_command(name, file, *options).out
    assert Path(options[options.index("--out") + 1]).exists() if "--out" in options else printed
