"""What a picture of a network shows, read back from its artists."""

import io
import subprocess
import sys

import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib import colormaps
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from scipy.spatial.distance import pdist, squareform

import jaxnet
from jaxnet.plots.positions import find_positions
from jaxnet.plots.style import GREY

pytestmark = pytest.mark.unoptimized
PATH = nx.path_graph("dcba")
VIRIDIS = colormaps["viridis"]


def draw(network, values=None, **options):
    """Node i lies at x = i, so that its mark can be found."""
    size = len(jaxnet.as_network(network).labels)
    options.setdefault("positions", np.c_[range(size), np.arange(size) % 2])
    ax = Figure().add_subplot()
    assert jaxnet.draw(network, values, ax=ax, **options) is ax
    return ax


def artists(ax, kind):
    return [artist for artist in ax.collections if isinstance(artist, kind)]


def colours(ax):
    dots = artists(ax, PathCollection)[0]
    return [tuple(dots.get_facecolors()[i]) for i in np.argsort(dots.get_offsets()[:, 0])]


def names(ax):
    return [text.get_text() for text in ax.texts]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    "values",
    [
        np.array([0, 1, np.inf, 4]),
        jnp.array([0, 1, jnp.nan, 4], jnp.bfloat16),
        list(jnp.array([0, 1, -jnp.inf, 4])),
        [0, 1, None, 4],
        {"a": 4, "d": 0, "c": 1},
        pd.Series([4, None, 1, 0], list("abcd"), "Int64"),
        "size",
    ],
)
def test_values_reach_their_nodes(values):
    graph = PATH.copy()
    nx.set_node_attributes(graph, {"a": 4, "d": 0, "c": 1}, "size")
    assert colours(draw(graph, values)) == [
        VIRIDIS(0.0),
        VIRIDIS(0.25),
        to_rgba(GREY),
        VIRIDIS(1.0),
    ]


def test_a_highlighted_node_is_outside_the_scale():
    for node in ("d", 0):
        ax = draw(PATH, [-99, 1, 2, 3], highlight=[node], label="erdos", large_is_close=False)
        bar = ax.figure.axes[1]
        assert (bar.get_ylabel(), bar.get_ylim()) == ("erdos", (1, 3))
        assert colours(ax)[::2] == [VIRIDIS(1.0), VIRIDIS(0.0)]
        assert artists(ax, PathCollection)[1].get_offsets().tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("values", "log", "scale"),
    [
        ([0, 1e-3, 1, 1e3], None, "log"),
        ([-1, 1e-3, 1, 1e3], None, "linear"),
        ([1, 2, 3, 4], None, "linear"),
        ([1, 2, 3, 4], True, "log"),
        ([0, 1e-3, 1, 1e3], False, "linear"),
    ],
)
def test_decades_get_a_log_scale(values, log, scale):
    ax = draw(PATH, values, log=log)
    assert ax.figure.axes[1].get_yscale() == scale
    assert colours(ax)[0] == VIRIDIS(0.0)


def test_categories_match_their_legend():
    ax = draw(PATH, ["y", "x", None, "y"])
    x, y = (to_rgba(handle.get_color()) for handle in ax.get_legend().legend_handles)
    assert (legend(ax), colours(ax)) == (["x", "y"], [y, x, to_rgba(GREY), y])
    assert legend(draw(PATH, {"a": 10, "b": 2}, categorical=True)) == ["2", "10"]
    assert legend(draw(PATH, np.arange(4) > 0)) == ["False", "True"]
    assert legend(draw(PATH, pd.Categorical(list("lhhl"), ["l", "m", "h"]))) == ["l", "h"]
    assert legend(draw(PATH, [1, "x", (0, 1), 1])) == ["(0, 1)", "1", "x"]
    many = legend(draw(nx.path_graph(21), [*range(20), 19], categorical=True))
    assert many[-2:] == ["19", "6 more"]


def test_which_nodes_are_named():
    assert sorted(names(draw(PATH))) == list("abcd")
    ring, values = nx.cycle_graph(50), np.r_[np.nan, 1:50]
    assert names(draw(ring, values)) == [str(node) for node in range(49, 37, -1)]
    assert names(draw(ring, values, large_is_close=False, highlight=9, num_names=2)) == [*"912"]
    assert names(draw(nx.star_graph(50))) == ["0"]


def test_text_stays_text():
    odd = ["$x^$", "_a", "a\nb"]
    ax = draw(nx.path_graph(odd), odd, label=r"$\no$")
    assert sorted(names(ax)) == legend(ax) == ["$x^$", "_a", r"a\nb"]
    for figure in (ax.figure, draw(PATH, [1, 2, 3, 4], label=r"$\no$").figure):
        figure.savefig(io.BytesIO())


def test_masked_nodes_are_left_out_and_arcs_have_heads():
    graph = jaxnet.as_graph(nx.path_graph(4, nx.DiGraph)).with_node_mask(np.arange(4) != 0)
    ax = draw(graph, [99, 1, 2, 3])
    assert (sorted(names(ax)), ax.figure.axes[1].get_ylim()) == ([*"123"], (1, 3))
    assert [line[:, 0].tolist() for line in artists(ax, LineCollection)[0].get_segments()] == [
        [1, 2],
        [2, 3],
    ]
    assert (artists(ax, Quiver)[0].U > 0).all()
    assert not artists(draw(PATH), Quiver)


@pytest.mark.parametrize(
    "graph", [[[0]], [[1]], np.zeros((3, 3)), np.ones((2, 2)), np.ones((3, 3))]
)
def test_the_smallest_networks(graph):
    for values, highlight in ((1.0, None), (np.nan, None), (0.0, slice(None))):
        ax = draw(graph, np.full(len(graph), values), highlight=highlight, positions=None)
    ax.figure.savefig(io.BytesIO())


def test_the_layout_follows_distances_and_repeats():
    for grid in (nx.grid_2d_graph(5, 9), nx.grid_2d_graph(30, 40)):
        points = find_positions(nx.to_scipy_sparse_array(grid))
        assert np.corrcoef(pdist(points), pdist(list(grid)))[0, 1] > 0.98
    club = nx.to_scipy_sparse_array(nx.karate_club_graph())
    assert np.array_equal(find_positions(club), find_positions(club))


@pytest.mark.parametrize("seed", range(5))
def test_components_and_nodes_lie_apart(seed):
    graph = nx.gnp_random_graph(60, 0.012, seed, directed=True)
    points = find_positions(nx.to_scipy_sparse_array(graph))
    assert (squareform(pdist(points)) + np.eye(60)).min() > 0.05
    for nodes in map(list, nx.weakly_connected_components(graph)):
        is_inside = (points >= points[nodes].min(axis=0)) & (points <= points[nodes].max(axis=0))
        assert is_inside.all(axis=1).sum() == len(nodes)


@pytest.mark.parametrize(
    ("network", "values", "options", "message"),
    [
        (PATH, np.ones((4, 4)), {}, "pass one row"),
        (PATH, "size", {}, "no attribute 'size'"),
        (PATH, pd.Series([1, 2, 3, 4]), {}, "values go by label"),
        (PATH, pd.Series([1, 2], ["a", "a"]), {}, "several values"),
        (PATH, [-1, 1, 2, 3], {"log": True}, "logarithmic"),
        (PATH, None, {"highlight": "e"}, "no node is called 'e'"),
        (PATH, None, {"highlight": 4}, "out of range"),
        (PATH, None, {"positions": {"a": (0, 0)}}, "finite x and y"),
        (PATH, None, {"num_names": 501}, "at most 500"),
        (scipy.sparse.eye_array(50_001), None, {}, "50,000 nodes"),
    ],
)
def test_refusals(network, values, options, message):
    with pytest.raises(ValueError, match=message):
        draw(network, values, **options)


def test_values_for_other_nodes_are_pointed_out():
    with pytest.warns(UserWarning, match="1 value for no node: 'e'"):
        draw(PATH, {"a": 1, "e": 2})


def test_pyplot_is_used_only_without_axes():
    code = """
import sys, jaxnet, matplotlib.figure
jaxnet.draw([[0, 1], [1, 0]], [1, 2], ax=matplotlib.figure.Figure().add_subplot())
assert "matplotlib.pyplot" not in sys.modules
matplotlib.use("agg")
assert jaxnet.draw([[1]]).figure is sys.modules["matplotlib.pyplot"].gcf()
"""
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
