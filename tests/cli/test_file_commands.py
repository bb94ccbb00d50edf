import csv
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import references
import xarray
from references import KITE, assert_close, published

import jaxnet
from jaxnet.plots import heat_map

pytestmark = pytest.mark.unoptimized

LABELS = ["007", "=cmd()", "É, \x1b[31m", "NA"]
EXPECTED = {
    "katz": references.katz(KITE, 0.05 / references.radius(KITE)),
    "erdos": references.erdos(KITE),
    "resistance": references.resistance(KITE),
    "first-passage": references.first_passage(KITE),
}


@pytest.fixture
def kite(jaxnet_command):
    edges = [(LABELS[i], LABELS[j], KITE[i, j]) for i, j in np.argwhere(np.triu(KITE))]
    with Path("kite.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("source", "target", "weight"), *edges])
    return "kite.csv"


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("measure", EXPECTED)
def test_a_csv_holds_every_pair_closest_first(jaxnet_command, kite, measure):
    jaxnet_command("proximity", kite, "--measure", measure, "--out", "pairs.csv")
    header, *rows = table("pairs.csv")
    assert header == ["node", "other", "value"]
    assert len(rows) == 12
    index = {**{label: k for k, label in enumerate(LABELS)}, "'=cmd()": 1}
    for node, other, value in rows:
        assert "=cmd()" not in (node, other)
        assert_close(float(value), EXPECTED[measure][index[node], index[other]], 1e-7)
    values = [float(value) for *_, value in rows[:3]]
    assert values == sorted(values, reverse=measure == "katz")


@pytest.mark.parametrize("measure", EXPECTED)
def test_a_column_lists_the_closest_to_a_node(jaxnet_command, kite, measure):
    options = ["proximity", kite, "--measure", measure, "--to", "NA", "--to", "007"]
    jaxnet_command(*options, "--top", 2, "--out", "pairs.csv")
    nodes, others, values = zip(*table("pairs.csv")[1:], strict=True)
    assert others == ("NA", "NA", "007", "007")
    assert nodes[0] == LABELS[2]
    best = sorted(EXPECTED[measure][1:, 0], reverse=measure == "katz")[:2]
    assert_close(np.array(values[2:], float), np.array(best), 1e-7)
    jaxnet_command(*options, "--node", "=cmd()", "--out", "block.nc")
    stored = xarray.load_dataset("block.nc")["value"]
    assert stored["other"].values.tolist() == ["NA", "007"]
    assert_close(stored, EXPECTED[measure][[1]][:, [3, 0]], 1e-7)


def test_katz_is_listed_in_order_where_it_underflows(jaxnet_command):
    Path("path.txt").write_text("a e\nd c\nc b\nb e\n")
    options = ["--measure", "katz", "--alpha", "1e-200", "--node", "a"]
    lines = jaxnet_command("proximity", "path.txt", *options).out.splitlines()
    assert [line.split()[1] for line in lines[1:]] == ["e", "b", "c", "d"]


def test_the_terminal_gets_no_control_characters(jaxnet_command, kite):
    output = jaxnet_command(
        "proximity", kite, "--measure", "resistance", "--node", "NA", "--top", 1
    )
    assert output.out.split() == ["node", "other", "value", "NA", "É,", r"\x1b[31m", "0.25"]
    assert "\x1b" not in jaxnet_command("info", kite).out


def test_matrices_keep_their_labels(jaxnet_command, kite):
    options = ["--measure", "first-passage", "--node", "NA", "--node", "007"]
    expected = EXPECTED["first-passage"][[3, 0]]
    jaxnet_command("proximity", kite, *options, "--out", "times.npy")
    assert_close(np.load("times.npy"), expected, 1e-12)
    assert table("times.labels.csv")[1:4] == [
        ["row", "0", "NA"],
        ["row", "1", "007"],
        ["column", "0", "007"],
    ]
    jaxnet_command("proximity", kite, *options, "--out", "times.nc")
    stored = xarray.load_dataset("times.nc")["value"]
    assert_close(stored.sel(node=["NA", "007"], other=LABELS), expected, 1e-12)


def test_rows_in_several_blocks_of_the_largest_component(jaxnet_command, monkeypatch):
    monkeypatch.setattr("jaxnet.queries.parts.PART_ENTRIES", 1)
    Path("edges.txt").write_text("x y\n" * 2 + "".join(f"{k} {k + 1}\n" for k in range(20)))
    options = ["--no-header", "--directed", "--largest-component", "--out", "all.npy"]
    notices = jaxnet_command("proximity", "edges.txt", *options).err
    assert "21 of 23 nodes" in notices
    assert "needs an undirected graph" in notices
    assert_close(np.load("all.npy"), references.erdos(np.eye(21, k=1) + np.eye(21, k=-1)), 2e-7)


@pytest.mark.slow
@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize(
    ("options", "expected", "large_is_close"),
    [
        (["importance"], partial(jaxnet.importance, tol=1e-9), True),
        (["erdos", "--power", 2], partial(jaxnet.erdos_numbers, power=2, tol=1e-9), False),
        (["self-consistent"], jaxnet.self_consistent_erdos_numbers, False),
        (["laplacian-pinv"], jaxnet.laplacian_pinv, True),
        (["hops"], jaxnet.hop_distances, False),
        (["cosine"], jaxnet.cosine_similarity, True),
        (["pearson"], jaxnet.pearson_similarity, True),
        (["euclidean"], jaxnet.euclidean_distance, False),
        (["lhn", "--fraction", 0.5], partial(jaxnet.lhn_similarity, fraction=0.5), True),
        (["simrank", "--decay", 0.5], partial(jaxnet.simrank, decay=0.5), True),
        (["communicability"], jaxnet.communicability, True),
        (["pagerank", "--damping", 0.5], partial(jaxnet.personalized_pagerank, damping=0.5), True),
    ],
)
def test_every_other_pair_measure(jaxnet_command, kite, options, expected, large_is_close):
    jaxnet_command("proximity", kite, "--measure", *options, "--out", "pairs.csv", "--plot")
    values = [float(value) for *_, value in table("pairs.csv")[1:4]]
    row = expected(jaxnet.read_graph(kite).graph)[0, 1:].tolist()
    np.testing.assert_allclose(values, sorted(row, reverse=large_is_close), 1e-6)
    assert Path("proximity.png").read_bytes().startswith(b"\x89PNG")


def test_a_heat_map_keeps_labels_as_text(jaxnet_command):
    Path("edges.csv").write_text("source,target\n$\\bad{$,東京\nx,y\n", encoding="utf-8")
    assert not jaxnet_command("proximity", "edges.csv", "--measure", "hops", "--plot", "a.svg").out
    assert "$\\bad{$" in Path("a.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("option", "title"), [("--node", "[$a, node]"), ("--to", "[node, $a]")])
def test_one_row_or_column_colours_the_network(jaxnet_command, monkeypatch, option, title):
    Path("edges.txt").write_text("$a b\nb c\nd e\n")
    command = ["proximity", "edges.txt", "--measure", "hops", option, "$a", "--plot", "a.svg"]
    assert jaxnet_command(*command).out
    assert f"hops {title}" in Path("a.svg").read_text(encoding="utf-8")
    monkeypatch.setattr("jaxnet.plots.network.MOST_NODES", 4)
    jaxnet_command(*command)
    assert "Bright is close" in Path("a.svg").read_text(encoding="utf-8")


def test_a_heat_map_averages_finite_entries_off_the_diagonal(monkeypatch):
    monkeypatch.setattr(heat_map, "MOST_CELLS", 2)
    matrix = np.arange(16.0).reshape(4, 4)
    matrix[2:, :2] = matrix[0, 2] = np.inf
    picture = heat_map.HeatMap("abcd", range(4), range(4))
    blocks = [(nodes, matrix[nodes], matrix[nodes]) for nodes in ([0, 1, 2], [3])]
    assert len(list(picture.watch(blocks))) == 2
    np.testing.assert_allclose(picture.means(), [[2.5, 16 / 3], [np.nan, 12.5]])


def test_uneven_weights_get_seven_digits_or_a_notice(jaxnet_command, monkeypatch):
    Path("uneven.txt").write_text("a b 1e-5\nb c 1e5\nc d 1.5\nd b 1.5\n")
    matrix = np.diag([1e-5, 1e5, 1.5], 1) + np.diag([0, 1.5], 2)
    expected = references.erdos(matrix + matrix.T, [1, 2, 3])
    assert not jaxnet_command("proximity", "uneven.txt", "--out", "all.npy").err
    assert_close(np.load("all.npy")[1:], expected, 1e-6)
    monkeypatch.setattr("jaxnet.cli.measures.PRECISE_STEPS", 2)
    assert "accurate to 0.5%" in jaxnet_command("proximity", "uneven.txt", "--out", "all.npy").err
    assert_close(np.load("all.npy")[1:], expected, 6e-3)


def test_info(jaxnet_command):
    Path("edges.txt").write_text("a b\na b\nb a\nc c\nd e\n")
    lines = jaxnet_command("info", "edges.txt", "--directed").out.splitlines()
    facts = {line[:19].strip(): line[19:].split()[0] for line in lines}
    expected = {"nodes": "5", "edges": "4", "components": "3", "strong components": "4"}
    assert (
        facts.items() >= {**expected, "repeats": "1", "self-loops": "1", "weights": "none"}.items()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--node", "na"], "the nearest are 'NA'"),
        (["--node", "zzzz"], "the labels look like '007'"),
        (["--measure", "nonsense"], "is not one of"),
        (["--measure", "katz", "--fraction", "1"], "below 1"),
        (["--fraction", "0.5"], "belongs to --measure katz"),
        (["--out", "pairs.xlsx"], "must end in .csv"),
        (["--out", "absent/pairs.csv"], "no folder absent"),
        (["--plot", "pairs.txt"], "must end in .png"),
        (["--out", "kite.csv"], "would overwrite"),
        (["--out", "pairs.npy", "--top", "2"], "whole rows"),
    ],
)
def test_a_mistake_is_one_line(jaxnet_command, kite, options, message):
    assert message in jaxnet_command("proximity", kite, *options, fails=True).err


def test_a_failure_leaves_the_old_output(jaxnet_command, kite):
    Path("pairs.csv").write_text("old")
    jaxnet_command("proximity", kite, "--tol", "-1", "--out", "pairs.csv", fails=True)
    assert "absent.gml" in jaxnet_command("info", "absent.gml", fails=True).err
    assert sorted(path.name for path in Path().iterdir()) == ["kite.csv", "pairs.csv"]
    assert Path("pairs.csv").read_text() == "old"


def test_a_part_with_two_sides_gets_one_notice(jaxnet_command):
    Path("genes.sif").write_text("a pd a b\na pd b\nb pp c\n")
    output = jaxnet_command("info", "genes.sif", "--part", "pd", "--bipartite")
    assert "'left:a', 'right:a', 'right:b'" in output.out
    assert output.err == "jaxnet: merged 1 repeated edge, counting each once\n"


def test_the_political_blogs(jaxnet_command):
    output = jaxnet_command("proximity", published("polblogs.gml"), "--node", "dailykos.com")
    assert ["dailykos.com", "instapundit.com", "13.84268"] in map(
        str.split, output.out.splitlines()
    )


def test_a_missing_file_is_named_plainly(jaxnet_command):
    error = jaxnet_command("info", "absent.gml", fails=True).err
    assert error == "jaxnet: error: absent.gml: No such file or directory\n"


def test_a_tilde_neither_hides_a_file_nor_exposes_it_to_out(jaxnet_command, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("edges.csv", "~old.csv"):
        Path(name).write_text("1,2\n")
    assert "edges" in jaxnet_command("info", "~old.csv").out
    refusal = jaxnet_command("centrality", "~/edges.csv", "--out", "edges.csv", fails=True).err
    assert "would overwrite" in refusal
    assert Path("edges.csv").read_text() == "1,2\n"
