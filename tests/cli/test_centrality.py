import csv
from pathlib import Path

import jax
import networkx as nx
import numpy as np
import pytest
import references
from references import published
from scipy.stats import spearmanr

import jaxnet
from jaxnet.cli.commands import centrality
from jaxnet.cli.output import with_digits
from jaxnet.plots import agreement
from jaxnet.queries.declaration import CENTRALITIES

pytestmark = pytest.mark.unoptimized


def columns(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


@pytest.fixture
def karate(jaxnet_command):
    graph = nx.Graph(nx.karate_club_graph().edges)
    nx.write_edgelist(graph, "karate.txt", data=False)
    return graph


@pytest.mark.parametrize(
    "typed",
    [
        "karate.txt --measure pagerank degree",
        "karate.txt --measure pagerank,degree",
        "--measure pagerank degree karate.txt",
        "--measure pagerank karate.txt --measure=degree --measure pagerank",
    ],
)
def test_columns_are_as_typed_and_rows_ranked(jaxnet_command, karate, typed):
    jaxnet_command("centrality", *typed.split(), "--damping", 0.5, "--top", 5, "--out", "top.csv")
    table, ranks = columns("top.csv"), nx.pagerank(karate, 0.5, tol=1e-13)
    best = sorted(ranks, key=ranks.get, reverse=True)[:5]
    assert list(table) == ["node", "pagerank", "degree"]
    assert table["node"] == list(map(str, best))
    np.testing.assert_allclose(np.array(table["pagerank"], float), [ranks[n] for n in best], 1e-9)
    np.testing.assert_allclose(np.array(table["degree"], float) * 33, [17, 16, 12, 10, 9])


@pytest.mark.slow
def test_all_leaves_out_what_is_undefined(jaxnet_command):
    Path("tree.txt").write_text("=a b\nb c\nb d\n")
    options = ["--directed", "--measure", "all", "--out", "all.csv", "--plot"]
    notices = jaxnet_command("centrality", "tree.txt", *options).err
    assert "left out katz: " in notices
    assert "left out non-backtracking: " in notices
    assert "non-backtracking, random-walk need an undirected graph" in notices
    table = columns("all.csv")
    assert set(table) == {"node", *CENTRALITIES} - {"katz", "non-backtracking"}
    assert table["node"] == ["b", "'=a", "c", "d"]
    assert Path("centrality.png").exists()


def test_a_large_network_gets_the_quick_tolerance_and_its_digits(jaxnet_command, monkeypatch):
    """In three blocks of targets, the last of them padded."""
    monkeypatch.setattr("jaxnet.queries.parts.PART_ENTRIES", 1)
    graph = nx.karate_club_graph()
    graph.add_edge(3, 3, weight=2)
    nx.write_weighted_edgelist(graph, "karate.txt")
    matrix = nx.to_numpy_array(graph) * (1 - np.eye(34))
    exact = ((matrix > 0) / (references.erdos(matrix) + np.eye(34))).sum(axis=1)

    def check(*options, digits):
        output = jaxnet_command("centrality", "karate.txt", "--measure", "erdos", *options)
        rows = [line.split() for line in output.out.splitlines()[1:]]
        assert max(len(cell.replace(".", "").strip("0")) for _, cell in rows) == digits
        for node, cell in rows:
            last_place = 10 ** (np.floor(np.log10(float(cell))) + 1 - digits)
            assert abs(float(cell) - exact[int(node)]) <= last_place
        return output.err

    assert "accuracy" not in check(digits=7)
    monkeypatch.setattr(centrality, "LARGE", 33)
    assert "erdos stops at an accuracy of 0.5%" in check(digits=2)
    assert "accuracy" not in check("--tol", "1e-4", digits=4)


def test_few_digits_need_no_exponent():
    shown = [with_digits(x, 2) for x in (134.0, 0.01234, 3.04e9, np.inf)]
    assert shown == ["130", "0.012", "3e+09", "inf"]


@pytest.mark.slow
@pytest.mark.parametrize("name", CENTRALITIES)
def test_exactly_the_measures_that_ignore_weights_say_so(jaxnet_command, name):
    Path("kite.txt").write_text("a b 1\nb c 5\nc a 2\nc d 3\nd a 4\nd e 7\n")
    weighted = jaxnet_command("centrality", "kite.txt", "--measure", name)
    plain = jaxnet_command("centrality", "kite.txt", "--measure", name, "--unweighted")
    assert (f"{name} ignores the weights" in weighted.err) == (weighted.out == plain.out)
    assert "ignores" not in plain.err


def test_degree_and_betweenness_say_that_they_ignore_weights(jaxnet_command):
    Path("edges.txt").write_text("a b 1\nb c 5\n")
    notices = jaxnet_command("centrality", "edges.txt", "--measure", "degree", "betweenness").err
    assert "degree, betweenness ignore the weights" in notices


def test_a_picture_of_measures_that_tie_everywhere(jaxnet_command):
    Path("ring.txt").write_text("a b\nb c\nc a\n")
    output = jaxnet_command("centrality", "ring.txt", "--measure", "degree", "pagerank", "--plot")
    assert output.out.split()[:6] == ["node", "degree", "pagerank", "a", "1", "0.3333333"]
    assert Path("centrality.png").exists()


def test_rank_correlations_take_rounding_for_ties():
    rng = np.random.default_rng(0)
    scores = rng.integers(0, 6, (3, 40)).astype(float)
    ranks = [agreement._ranks(row * (1 + 1e-12 * rng.normal(size=40))) for row in scores]
    actual = agreement.rank_correlations(np.array(ranks))
    np.testing.assert_allclose(actual, spearmanr(scores, axis=1).statistic)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--measure degree,nonsense", "'nonsense' is not one of"),
        ("--measure degree nonsense", "'nonsense' is not one of"),
        ("--measure degree --plot", "at least two"),
        ("--measure degree --damping 0.5", "belongs to --measure pagerank"),
        ("--measure pagerank all --damping 2", "between 0 and 1"),
        ("--out scores.npy", "must end in .csv"),
    ],
)
@pytest.mark.usefixtures("karate")
def test_a_mistake_is_one_line(jaxnet_command, options, message):
    assert message in jaxnet_command("centrality", "karate.txt", *options.split(), fails=True).err


@pytest.mark.slow
def test_the_political_blogs(jaxnet_command):
    path = published("polblogs.gml")
    jaxnet_command("centrality", path, "--measure", "all", "--out", "all.csv")
    table = columns("all.csv")
    assert list(table) == ["node", *centrality.ALL]
    for name in CENTRALITIES:
        best = np.argsort(-np.array(table[name], float))[:10]
        assert "dailykos.com" in [table["node"][node] for node in best]


def test_against_rewired_copies(jaxnet_command, karate):
    arguments = "--measure pagerank degree --null 99 --seed 3 --out z.csv --plot z.png"
    notices = jaxnet_command("centrality", "karate.txt", *arguments.split()).err
    assert "degree is the same in every copy" in notices
    table = columns("z.csv")
    assert list(table)[1:5] == ["pagerank", "pagerank_z", "pagerank_p", "pagerank_p_adjusted"]
    assert {*table["degree_z"], *table["degree_p_adjusted"]} == {"nan", "1.0"}
    with jax.enable_x64(True):
        test = jaxnet.null_test(
            jaxnet.pagerank, jaxnet.read_graph("karate.txt"), replicates=99, seed=3
        )
    test = test.sel(node=table["node"])
    np.testing.assert_allclose(np.float64(table["pagerank_z"]), test["z"], 1e-6)
    p = test["p"].values
    adjusted = [min(1, *(34 * q / (p <= q).sum() for q in p[p >= own])) for own in p]
    np.testing.assert_allclose(np.float64(table["pagerank_p_adjusted"]), adjusted)
    assert Path("z.png").stat().st_size
    assert (
        "give their number"
        in jaxnet_command("centrality", "karate.txt", "--connected", fails=True).err
    )
