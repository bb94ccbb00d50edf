import csv
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import jaxnet
from jaxnet.dynamics.searching.navigability import PROGRESS, Pairs, along_paths, summarize

pytestmark = pytest.mark.unoptimized


@pytest.fixture
def run(jaxnet_command):
    """On a tree with an arc from each node to its two children, and one arc apart from it."""
    tree = nx.balanced_tree(2, 3, create_using=nx.DiGraph)
    tree.add_edge("$x$", "=y")
    nx.write_edgelist(tree, "tree.txt", data=False)
    return lambda *options, **mode: jaxnet_command(
        "search", "tree.txt", "--directed", *options, **mode
    )


def table(text):
    return {line.split()[0]: line.split()[1:] for line in text.splitlines()}


@pytest.mark.slow
def test_default_kinds_and_what_is_left_out(run):
    result = run("--plot")
    rows = table(result.out)
    assert list(rows) == ["guidance", "erdos", "resistance", "simsek-jensen", "degree", "none"]
    assert rows["guidance"] == ["fraction", "success", "stretch", "hops"]
    assert rows["erdos"][:2] == ["1.000", "1.000"]
    assert result.err.count("left out katz as undefined: fraction has no meaning") == 1
    assert "erdos is undefined on a directed graph" in result.err
    assert Path("search.png").read_bytes().startswith(b"\x89PNG")


def test_all_reachable_pairs_count_alike(run):
    """There are 15, 12 and 8 pairs at 1, 2 and 3 hops. Without guidance each fork is a guess."""
    run("--guidance", "hops", "--guidance", "none", "--out", "table.csv")
    with Path("table.csv").open() as file:
        exact, blind = csv.DictReader(file)
    assert float(exact["success"]) == float(exact["stretch"]) == float(blind["stretch"]) == 1
    assert float(exact["hops"]) == pytest.approx((15 + 2 * 12 + 3 * 8) / 35, abs=0.08)
    assert float(blind["success"]) == pytest.approx((15 + 12 / 2 + 8 / 4) / 35, abs=0.05)


def test_options_reach_the_agents(run):
    def success(*options):
        return float(table(run("--guidance", "hops", *options).out)["hops"][0])

    assert success("--known", "0") < success("--known", "0.5") < success("--temperature", "1") == 1
    assert success("--known", "0.5") != success("--known", "0.5", "--seed", "1")
    katz = table(run("--guidance", "katz", "--alpha", "0.5").out)
    assert (katz["guidance"][0], katz["katz"][:3]) == ("alpha", ["0.5", "1.000", "1.000"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--guidance katz", "give alpha instead"),
        ("--fraction 1.5", "below 1"),
        ("--fraction 0.5 --alpha 1", "not both"),
        ("--guidance degree --fraction 0.5", "--fraction belongs to --guidance katz"),
        ("--guidance hops --temperature -1", "temperature must be finite"),
        ("--guidance hops --max-hops 2000000000", "lower --agents, --num-targets or --max-hops"),
        ("--agents 100000000", "lower --agents"),
        (f"--agents {10**30}", "not in the range"),
        ("--known nan", "--known must be between 0 and 1"),
        ("--plot tree.txt", "--plot must end in .png"),
        ("--out nowhere/table.csv", "there is no folder"),
    ],
)
def test_mistakes(run, options, message):
    assert message in run(*options.split(), fails=True).err


def test_agents_in_several_blocks(run, monkeypatch):
    monkeypatch.setattr("jaxnet.queries.parts.PART_ENTRIES", 1)
    result = run("--guidance", "hops", "--agents", "41")
    assert table(result.out)["hops"][:2] == ["1.000", "1.000"]
    assert "615 searches for 15 targets" in result.err


def test_what_ignores_weights_says_so(jaxnet_command):
    Path("edges.txt").write_text("a b 1\nb c 5\n")
    notices = jaxnet_command("search", "edges.txt", "--guidance", "degree").err
    assert "degree, stretch ignore the weights" in notices


def test_nothing_to_search_for(jaxnet_command):
    Path("loops.txt").write_text("a a\nb b\n")
    assert "no node can reach another" in jaxnet_command("search", "loops.txt", fails=True).err


def test_summaries():
    weights = np.array([[1, 3, 4]])
    pairs = Pairs(np.array([[0, 1, 3]]), np.array([2]), np.array([[1, 1, 2]]), weights)
    path = np.array([[[0, 1, 2], [1, 2, -1], [3, -1, -1]]])
    searches = jaxnet.Searches(np.array([[True, True, False]]), np.array([[2, 1, 0]]), path)
    assert summarize(pairs, searches) == (0.5, 1.25, 1.25)
    profile = along_paths(pairs, searches, [[0, 8, 4, 100]])
    np.testing.assert_allclose(np.interp([0, 0.5, 1], PROGRESS, profile), [6, 6.5, 4])

    failed = searches._replace(found=np.zeros((1, 3), bool))
    np.testing.assert_array_equal(summarize(pairs, failed), [0, np.nan, np.nan])
    assert np.isnan(along_paths(pairs, failed, [[0, 8, 4, 100]])).all()
