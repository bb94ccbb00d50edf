"""Tables and graphs in memory give what their files give."""

import io
import subprocess
import sys
import warnings

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from network_files import dense, read, written

import jaxnet
from jaxnet import as_network

pytestmark = pytest.mark.unoptimized
quiet = pytest.mark.filterwarnings("ignore::UserWarning")
PATH = [[0, 2, 0], [2, 0, 3], [0, 3, 0]]


def outcome(make, *arguments, **options):
    """All that a network holds, or None if it is refused."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            network = make(*arguments, **options)
        except ValueError:
            return None
    assert [str(w.message).endswith(network.notice) for w in caught] == [True] * bool(caught)
    assert bool(caught) == bool(network.notice)
    graph = network.graph
    edges = [np.asarray(part).tolist() for part in (graph.senders, graph.receivers, graph.weights)]
    facts = ("labels", "attributes", "weighted", "num_repeats", "num_loops", "notice")
    return edges, graph.directed, *(getattr(network, name) for name in facts)


def random_options(rng):
    flags = {name: rng.random() < 0.2 for name in ("unweighted", "count_repeats", "bipartite")}
    return flags | {"directed": [None, True, False][rng.integers(3)]}


def test_random_tables_equal_their_files():
    rng = np.random.default_rng(0)
    names = [np.arange(9), np.array(["a,b", 'say "x"', "É", "Bo", "bo", "x#", " Cy", "7"])]
    heads = [("source", "target"), ("To", "From"), ("gene1", "gene2"), ("who", "whom")]
    num_read = 0
    for _ in range(150):
        size, nodes = rng.integers(2, 15), names[rng.integers(2)]
        columns = {head: rng.choice(nodes, size) for head in heads[rng.integers(4)]}
        extras = {
            "Weight": np.where(rng.random(size) < 0.1, np.nan, rng.integers(1, 40, size) / 8),
            "count": rng.integers(0, 4, size),
            "year": rng.integers(1990, 2020, size),
            "Type": rng.choice(["Directed", "Undirected"], size),
            "remark": rng.choice(["x", "y"], size),
        }
        columns |= {name: values for name, values in extras.items() if rng.random() < 0.35}
        text, options = pd.DataFrame(columns).to_csv(index=rng.random() < 0.2), random_options(rng)
        frame = pd.read_csv(io.StringIO(text))
        expected = outcome(read, text, header=True, delimiter=",", **options)
        assert outcome(as_network, frame, **options) == expected, (text, options)
        num_read += expected is not None
    assert num_read > 100


@pytest.mark.parametrize(
    ("text", "reading", "options"),
    [
        ("1,2,0.5\n2,3,4\n3,1,2\n4,1,1\n", {"header": None}, {}),
        ("1,2,0.5\n2,3,4\n3,1,2\n", {"header": None}, {}),
        ("1,2\n2,3\n", {"header": None}, {}),
        ("1,2,7,3\n2,3,8,5\n", {"header": None}, {"source": "2", "target": "1", "weight": "4"}),
        ("from,to,weight\n0,1,1\n1,0,1\n1,1,0\n", {}, {}),
        ("from,to,weight\na,b,2\nb,c,3\n", {"index_col": 0}, {}),
        ("from,to,weight\na,b,2\nb,c,3\n", {"index_col": [0, 1]}, {}),
        ("from,to,weight\na,b,2\nb,c,3\n", {"dtype": "category"}, {}),
        ("from,to,weight\n1,2,2.5\n2,3,\n", {"dtype_backend": "numpy_nullable"}, {}),
        ("from,to\n1,x\n2,1\n", {}, {}),
        ("from;to;weight\na;b;1,5\nb;c;2\n", {"sep": ";"}, {}),
        (",a,b,c\nc,1,0,0\na,0,,1\nb,2,0,0\n", {}, {}),
        (",1,2,3\n1,0,2,0\n2,2,0,1\n3,0,1,0\n", {}, {}),
        ("a,b,c,d\n0,1,0,0\n1,0,2,0\n0,2,0,1\n0,0,1,0\n", {}, {}),
        ("0,1,0,0\n1,0,2,0\n0,2,0,1\n0,0,1,0\n", {"header": None}, {}),
        ("a,0,1\nb,2,0\n", {"header": None}, {"format": "matrix"}),
        (",x,y,z\na,1,0,2\nb,0,1,1\n", {"index_col": 0}, {"bipartite": True}),
        (",x,y,z\na,1,0,2\nb,0,1,1\n", {}, {"bipartite": True}),
    ],
)
def test_tables_equal_their_files(text, reading, options):
    expected = outcome(read, text, **options)
    assert expected
    assert outcome(as_network, pd.read_csv(io.StringIO(text), **reading), **options) == expected


def test_labels_are_never_parsed():
    names = ["NA", "#x", "a,b\nc", '"', "%", "nan", "(0, 1)"]
    frame = pd.DataFrame({"source": names[:-1], "target": [*names[1:-1], (0, np.int64(1))]})
    assert as_network(frame).labels == tuple(names)


def test_ids_that_became_floats_stay_whole():
    frame = pd.DataFrame({"source": [1, None, 2], "target": [2, 3, 2**62 + 1]}).dropna()
    assert as_network(frame).labels == ("1", "2", str(2**62 + 1))


def test_a_number_and_its_text_are_one_node():
    with pytest.warns(UserWarning, match="1 and '1' as one node") as caught:
        network = as_network(pd.DataFrame({"source": [1, "1"], "target": ["a", "b"]}))
    assert network.labels == ("1", "a", "b")
    assert caught[0].filename == __file__


@pytest.mark.parametrize("dtype", [np.float32, np.float64, "Float64", object])
def test_weights_keep_every_digit(float64, dtype):
    weights = pd.Series([1 / 3, 0.1 + 0.2, 1e-30, 2.0, 1e30]).astype(dtype)
    frame = pd.DataFrame({"from": range(5), "to": range(1, 6), "weight": weights})
    assert as_network(frame).graph.weights.tolist() == weights.tolist()


@quiet
def test_columns_go_by_their_own_names():
    frame = pd.DataFrame([[9, "a", "b", [1]], [5, "b", "c", [2]]], index=[7, 3])
    network = as_network(frame, source=1, target=2, weight=0)
    assert (network.labels, dense(network)[1]) == (("a", "b", "c"), [9, 0, 5])


@quiet
def test_what_pandas_aggregates():
    frame = pd.DataFrame({"p": list("aabbb"), "q": list("bbccc")})
    assert dense(as_network(frame.groupby(["p", "q"]).size())) == PATH
    crossed = pd.crosstab(frame.p, frame.q)
    with pytest.raises(ValueError, match="'a' has no column of its own"):
        as_network(crossed)
    assert as_network(crossed, bipartite=True).labels == ("left:a", "left:b", "right:b", "right:c")


def test_a_first_edge_that_became_the_header_is_pointed_out():
    with pytest.warns(UserWarning, match="header=None"):
        as_network(pd.read_csv(io.StringIO("Ann,Bo\nBo,Cy\nCy,Ann\n")))


@pytest.mark.parametrize("nodes", ["ab", "abc", ["from", "to"], [5, 3, 4], [(0, 1), (1, 0)]])
def test_an_adjacency_table_goes_by_its_labels(nodes):
    nodes = list(nodes)
    matrix = np.arange(len(nodes) ** 2).reshape(len(nodes), -1)
    network = as_network(pd.DataFrame(matrix, nodes, nodes).iloc[:, ::-1])
    assert (network.labels, dense(network)) == (tuple(map(str, nodes)), matrix.tolist())


@pytest.mark.parametrize("matrix", [[[0, 1], [1, 0]], PATH])
def test_a_small_square_of_numbers_needs_its_format(matrix):
    with pytest.raises(ValueError, match=r"^this may be an adjacency matrix or a list of edges"):
        as_network(pd.DataFrame(matrix))
    assert dense(as_network(pd.DataFrame(matrix), format="matrix")) == matrix
    assert outcome(as_network, pd.DataFrame(matrix), format="edges") == outcome(
        read, pd.DataFrame(matrix).to_csv(index=False, header=False), format="edges"
    )


def edges(index=("x", "y"), **columns):
    return pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], **columns}, list(index))


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (edges(target=["b", None]), {}, "row 'y': an edge needs two nodes.*keep_default_na"),
        (edges([8, 4], source=[np.nan, 1]), {}, "row 8: an edge needs two nodes"),
        (edges(source=pd.Categorical(["a", None])), {}, "row 'y': an edge needs two nodes"),
        (edges(source=[1, 2.0**60]), {}, "row 'y'.*all its digits"),
        (edges(weight=[1.5, -1]), {}, "row 'y': weights must be finite"),
        (edges(weight=[np.inf, 1.5]), {}, "row 'x': weights must be finite"),
        (edges(weight=["1", "heavy"]), {}, "row 'y': the weight 'heavy'"),
        (edges(weight=["1,234", "2"]), {}, "pandas.to_numeric$"),
        (edges(source=["a", "source"], target=["b", "target"]), {}, "or rename the columns$"),
        (edges(a=[1, 2], b=[3, 4]), {}, "all hold numbers"),
        (edges(), {"weight": "w"}, "no column 'w'"),
        (edges(), {"source": "source"}, "both source"),
        (edges(), {"format": "gml"}, "'edges' or 'matrix'"),
        (edges().iloc[:0], {}, "no edges"),
        (edges()[["source"]], {}, "which of the columns"),
        (pd.DataFrame({"Id": [1], "Label": ["a"]}), {}, "table of nodes"),
        (pd.DataFrame([[1, 2, 3]] * 2, list("ab"), list("xyz")), {}, "bipartite=True"),
        (pd.DataFrame([[0, 1], [-1, 0]], list("ab"), list("ab")), {}, "row 'b': weights must"),
        (pd.DataFrame([[0, "x"], [1, 0]], list("ab"), list("ab")), {}, "must hold numbers"),
        (edges(source=[["a"], None]), {}, "row 'y': an edge needs two nodes"),
        (pd.DataFrame({"0": [5, 6], "1": [6, 7]}), {}, "may be an adjacency matrix"),
        (pd.DataFrame([[1, 2, 3]] * 2, [5, 6], [7, 8, 9]), {}, "may be an adjacency matrix"),
        (nx.Graph([(1, "1")]), {}, "1 and '1' read the same"),
        (nx.Graph([("a", "b", {"weight": -1})]), {}, r"the edge \('a', 'b'\): weights must"),
        (nx.Graph([("a", "b", {"weight": [1]})]), {}, "is not a number"),
        (nx.path_graph(2), {"weight": "w"}, "no edge has the attribute 'w'"),
        (igraph.Graph([(0, 1)]), {"weight": "w"}, "no edge has the attribute 'w'"),
        (nx.path_graph(2), {"source": "a", "target": "b"}, "only to a table"),
        (nx.Graph(), {}, "no nodes"),
        ("edges.csv", {}, "read_graph"),
        ([("a", "b"), ("b", "c")], {}, "pandas.DataFrame"),
        (jaxnet.stack([PATH, PATH]), {}, "not a batch"),
    ],
)
def test_refusals(given, options, message):
    with pytest.raises(ValueError, match=message):
        as_network(given, **options)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_random_graphs_equal_their_files(kind):
    rng = np.random.default_rng(1)
    for _ in range(20):
        graph, name = kind(), rng.choice(["weight", "Value", "colour"])
        graph.add_nodes_from([("alone", {"group": 3}), "c", ("a", {"group": 1}), "b", "d"])
        for ends in rng.choice(list("abcd"), (rng.integers(8), 2)).tolist():
            graph.add_edge(*ends, **({str(name): rng.random()} if rng.random() < 0.7 else {}))
        options = random_options(rng)
        expected = outcome(read, written(nx.write_graphml_xml, graph), **options)
        assert outcome(as_network, graph, **options) == expected
        other = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
        if graph.is_multigraph() and graph.size():
            del other.es["_nx_multiedge_key"]
        assert outcome(as_network, other, **options) == expected


def test_the_labels_of_graphs():
    grid = as_network(nx.grid_2d_graph(2, 2))
    assert grid.labels == ("(0, 0)", "(0, 1)", "(1, 0)", "(1, 1)")
    assert (grid.index((1, 0)), grid.index([(1, 1), (0, 0)]).tolist()) == (2, [3, 0])
    assert as_network(igraph.Graph(3)).labels == ("0", "1", "2")
    with pytest.warns(UserWarning, match="not unique"):
        twins = as_network(igraph.Graph(3, vertex_attrs={"name": ["a", "a", None]}))
    assert twins.labels == ("a (0)", "a (1)", "2")


@pytest.mark.parametrize("kind", [list, np.array, scipy.sparse.csr_matrix, jaxnet.as_graph])
def test_matrices_and_graphs_are_numbered(kind):
    network = as_network(kind(PATH))
    assert (network.labels, dense(network), network.weighted) == (("0", "1", "2"), PATH, True)
    assert as_network(network) is network


def test_options_change_a_network_and_keep_its_mask():
    graph = jaxnet.as_graph(np.triu(PATH)).with_node_mask(np.arange(3) < 2)
    assert as_network(graph).graph is graph
    network = as_network(graph, directed=False, unweighted=True)
    assert dense(network) == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert network.graph.node_mask.tolist() == [True, True, False]


def test_no_heavy_library_is_imported_before_it_is_needed():
    code = "import sys, jaxnet; assert not {'pandas', 'igraph', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
