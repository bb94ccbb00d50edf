import csv
from pathlib import Path

import jax
import networkx as nx
import pytest

pytestmark = pytest.mark.unoptimized


@pytest.fixture
def caves(jaxnet_command):
    """In each of six caves, the nodes 0 and 1 lack their edge."""
    graph = nx.relabel_nodes(
        nx.connected_caveman_graph(6, 6), lambda x: f"{'abcdef'[x // 6]}{x % 6}"
    )
    nx.write_edgelist(graph, "caves.txt", data=False)


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
@pytest.mark.usefixtures("caves")
def test_the_missing_links_come_first(jaxnet_command):
    jaxnet_command("links", "caves.txt", "--top", 7, "--out", "links.csv")
    pairs = [{row["node"], row["other"]} for row in table("links.csv")]
    assert sorted(map(sorted, pairs[:6])) == [[f"{cave}0", f"{cave}1"] for cave in "abcdef"]
    assert pairs[6] not in pairs[:6]
    lines = jaxnet_command("links", "caves.txt", "--node", "c1", "--top", 2).out.splitlines()
    assert [line.split()[0] for line in lines] == ["node", "c1", "c1"]
    assert lines[1].split()[1] == "c0"


@pytest.mark.slow
@pytest.mark.usefixtures("caves")
def test_evaluation(jaxnet_command):
    arguments = "--evaluate --measure jaccard --splits 3 --out auc.csv --plot auc.png"
    jaxnet_command("links", "caves.txt", *arguments.split())
    rows = table("auc.csv")
    assert {row["predictor"] for row in rows} == {"jaccard", "model"}
    assert list(rows[0])[1:] == [
        "auc",
        "auc_error",
        "hits_at_20",
        "hits_at_20_error",
        "mrr",
        "mrr_error",
    ]
    assert float(rows[0]["auc"]) >= float(rows[1]["auc"]) > 0.85
    assert Path("auc.png").stat().st_size
    assert not jax.config.jax_enable_x64


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--plot", "--plot belongs to --evaluate"),
        ("--measure katz", "--measure belongs to --evaluate"),
        ("--evaluate --node a0", "does not go with --evaluate"),
        ("--node a9", "a9"),
    ],
)
@pytest.mark.usefixtures("caves")
def test_mistakes(jaxnet_command, arguments, message):
    assert message in jaxnet_command("links", "caves.txt", *arguments.split(), fails=True).err


def test_too_few_edges_to_evaluate(jaxnet_command):
    nx.write_edgelist(nx.path_graph(11), "path.txt", data=False)
    assert "leaves 9 edges" in jaxnet_command("links", "path.txt", "--evaluate", fails=True).err


@pytest.mark.usefixtures("caves")
def test_communities(jaxnet_command):
    arguments = "--directed --out groups.csv --plot groups.png"
    notices = jaxnet_command("communities", "caves.txt", *arguments.split()).err
    assert "need an undirected graph" in notices
    assert "communities: 6, then " in notices
    rows = table("groups.csv")
    assert len({(row["node"][0], row["community"]) for row in rows}) == 6
    assert {[*row.values()][-1] for row in rows} == {"0"}
    assert Path("groups.png").stat().st_size
