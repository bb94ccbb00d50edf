"""Labelled results, against NetworkX and against pandas' own selection by label."""

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import jaxnet
from jaxnet.queries.nearest import Nearest

pytestmark = pytest.mark.unoptimized
SOURCE = nx.path_graph(["3", "b", "0", "a"])
NETWORK = jaxnet.as_network(SOURCE)
NAMES = list(SOURCE)
MATRIX = np.arange(16.0).reshape(4, 4)
TABLE = pd.DataFrame(MATRIX, NAMES, NAMES)


def test_vectors_and_matrices():
    degrees = NETWORK.label(jaxnet.degrees(NETWORK))
    assert degrees.to_dict() == dict(SOURCE.degree)
    degrees["a"] = 0  # It is the user's own, although the arrays of JAX are read-only.
    hops = NETWORK.label(jaxnet.hop_distances(NETWORK))
    assert hops.to_dict("index") == dict(nx.shortest_path_length(SOURCE))
    assert (hops.index.name, hops.columns.name) == ("node", "other")


SELECTIONS = [
    (None, [0, 1, 2, 3]),
    ("0", 2),
    (-1, 3),
    (["a", "3", "a"], [3, 0, 3]),
    (pd.Series(["b"]), [1]),
    (jnp.array([3, 2, 1, 0]), [3, 2, 1, 0]),
    (slice(1, 3), [1, 2]),
    (np.array([True, False, False, True]), [0, 3]),
    ([["a", "b"], ["0", "3"]], [[3, 1], [2, 0]]),
    ([], np.zeros(0, int)),
]


@pytest.mark.parametrize(("rows", "i"), SELECTIONS)
def test_every_entry_has_its_own_labels(rows, i):
    for columns, j in SELECTIONS:
        found = NETWORK.label(MATRIX[i][..., j], rows=rows, columns=columns)
        expected = TABLE.iloc[np.ravel(i), np.ravel(j)]
        if np.ndim(i) and np.ndim(j):
            pd.testing.assert_frame_equal(
                found, expected, check_names=False, check_index_type=False, check_column_type=False
            )
        elif np.ndim(i) or np.ndim(j):
            expected = expected.iloc[:, 0] if np.ndim(i) else expected.iloc[0]
            assert (found.name, list(found.items())) == (expected.name, list(expected.items()))
        else:
            assert found.to_dict() == expected.stack().to_dict()


def test_pairs():
    found = NETWORK.label(MATRIX[[3, 0], 1], pairs=(["a", "3"], 1))
    assert found.to_dict() == {("a", "b"): TABLE.loc["a", "b"], ("3", "b"): TABLE.loc["3", "b"]}
    assert found.index.names == ["node", "other"]


def test_leading_axes():
    """There are as many of these as nodes, so the shape alone could not tell."""
    leading = {"alpha": jnp.array([0.1, 0.2, 0.3, 0.4])}
    assert NETWORK.label(MATRIX, leading=leading).loc[0.2, "a"] == MATRIX[1, 3]
    cube = np.arange(64).reshape(4, 4, 4)
    assert NETWORK.label(cube, leading=leading).loc[(0.3, "a"), "b"] == cube[2, 3, 1]
    found = NETWORK.label(cube[:, [1, 2], [0, 3]], pairs=([1, 2], [0, 3]), leading=leading)
    assert found[0.4, "0", "a"] == cube[3, 2, 3]
    assert NETWORK.label(cube[:, 1, 2], rows=1, columns=2, leading=leading)[0.2, "b", "0"] == 22


def test_nearest():
    nearest = Nearest(
        jnp.array([[2, 1], [1, -1]]), jnp.array([[1.0, 2], [3, 0]]), jnp.array([3, 0])
    )
    expected = [["a", 1, "0", 1.0], ["a", 2, "b", 2.0], ["3", 1, "b", 3.0]]
    table = NETWORK.label(nearest)
    assert (list(table), table.values.tolist()) == (["node", "rank", "other", "value"], expected)
    assert NETWORK.label(jax.tree.map(lambda x: x[1], nearest)).values.tolist() == expected[2:]
    twice = jax.tree.map(lambda x: jnp.stack([x, x]), nearest)
    table = NETWORK.label(twice, leading={"kind": ["x", "y"]})
    assert table.values.tolist() == [[kind, *row] for kind in "xy" for row in expected]


def test_results_with_several_fields():
    both = NETWORK.label({"first": MATRIX[0], "second": MATRIX[1]})
    assert both.loc["a"].to_dict() == {"first": 3, "second": 7}
    epidemic = jaxnet.Epidemic(MATRIX[[3, 1]], -MATRIX[[3, 1]], np.array([4, 4]))
    times = NETWORK.label(epidemic, rows=["a", "b"])
    assert times.loc[("b", "0")].to_dict() == {"infected_at": 6, "recovered_at": -6}
    searches = jaxnet.Searches(np.array([True]), np.array([2]), np.array([[0, 1, 2, -1]]))
    table = NETWORK.label(searches, pairs=(["3"], ["0"]))
    assert table.loc[("3", "0")].tolist() == [True, 2, ("3", "b", "0")]
    with pytest.warns(UserWarning, match="not converged"):
        assert NETWORK.label(jaxnet.Solution(MATRIX, False, 1, 0.5)).equals(TABLE)


@pytest.mark.parametrize(
    ("result", "options", "message"),
    [
        (np.ones(3), {}, r"shape \(3,\).*stand for \(4,\)"),
        (1.0, {}, r"shape \(\)"),
        (MATRIX[:2], {}, "pass the rows="),
        (np.ones((4, 4, 4)), {}, "leading="),
        (MATRIX, {"rows": "a"}, r"stand for \(4,\)"),
        (MATRIX[:2], {"columns": [0, 1]}, r"stand for \(4, 2\)"),
        (MATRIX[0], {"rows": 4}, "out of range"),
        (MATRIX[0], {"rows": "c"}, "no node is called 'c'"),
        (MATRIX[0], {"rows": 0, "pairs": (0, 1)}, "either pairs"),
        (MATRIX, {"leading": {"alpha": 0.5}}, "names to vectors"),
        (TABLE, {}, "labels already"),
        ({"a": MATRIX, "b": MATRIX[0]}, {}, "one shape"),
        (jaxnet.Curves(*MATRIX[:3]), {}, "a Curves has no value"),
        (NETWORK.graph, {}, "a Graph has no value"),
        (Nearest(np.array([4]), np.ones(1), np.array(0)), {}, "names node 4"),
        (Nearest(np.array([1]), np.ones(1), np.array(0)), {"rows": 0}, "knows its rows"),
    ],
)
def test_what_does_not_fit_is_refused(result, options, message):
    with pytest.raises(ValueError, match=message):
        NETWORK.label(result, **options)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pd.Index, iter])
def test_index_of_several_labels(kind):
    found = NETWORK.index(kind(["a", "0", "3"]))
    assert (found.tolist(), found.dtype.kind) == ([3, 2, 0], "i")
    assert NETWORK.index(kind([0, 3.0])).tolist() == [2, 0]
    assert NETWORK.index(kind([])).shape == (0,)
    with pytest.raises(ValueError, match="no node is called 'A'; the nearest are 'a'"):
        NETWORK.index(kind(["b", "A"]))


def test_index_keeps_the_shape():
    for labels in ([["a"], ["b"]], np.array([["a"], ["b"]])):
        assert NETWORK.index(labels).tolist() == [[3], [1]]
