"""A picture of a network, coloured by a value for each node."""

from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxnet.core.arguments import as_count
from jaxnet.core.checks import enforce
from jaxnet.graph.naming import as_label, select_nodes
from jaxnet.io.convert import as_network
from jaxnet.io.network import Network
from jaxnet.io.writers.text import for_terminal
from jaxnet.plots.node_colours import colour_categories, colour_numbers
from jaxnet.plots.node_names import name_nodes
from jaxnet.plots.node_values import values_by_node
from jaxnet.plots.positions import find_positions
from jaxnet.plots.style import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NODES = 50_000
MOST_EDGES = 500_000
MOST_NAMES = 500
MOST_ARROWS = 3000
MOST_VECTOR_SHAPES = 5000
ALL_NAMED = 40
NUM_NOTABLE = 12
FIGURE_SIZE = (8, 6)


def draw(
    network: Any,
    values: Any = None,
    *,
    ax: "Axes | None" = None,
    highlight: Any = None,
    label: str | None = None,
    large_is_close: bool = True,
    log: bool | None = None,
    categorical: bool = False,
    num_names: int | None = None,
    positions: Any = None,
) -> "Axes":
    """Draw a network, with its nodes coloured by `values`, and return the matplotlib Axes.

    Nodes whose value is missing, NaN or infinite are grey, and masked nodes are left out. A network
    of more than 50,000 nodes or 500,000 edges raises a `ValueError`.

    Args:
        network: Anything that `as_network` takes.
        values: Numbers or categories: an array in the order of the nodes, a Series or a dict by
            label, or the name of an attribute.
        ax: Where to draw. By default pyplot makes a new figure.
        highlight: Nodes, by label or index, to mark with a star and leave out of the colour scale.
        label: The title of the colour bar or the legend. By default it is the name of the values.
        large_is_close: Whether the large values or the small ones are bright and get names.
        log: Whether the colour scale is logarithmic. By default it is if the values span decades.
        categorical: Take numbers as the names of categories, such as communities.
        num_names: How many nodes to name besides the highlighted ones. By default all of up to
            40, and otherwise up to 12 with the brightest values, or with the most neighbours.
        positions: Your own x and y for each node, as an array or a dict by label.

    >>> import jaxnet, matplotlib.figure, networkx
    >>> club, ax = networkx.karate_club_graph(), matplotlib.figure.Figure().add_subplot()
    >>> [text.get_text() for text in draw(club, "club", ax=ax).get_legend().get_texts()]
    ['Mr. Hi', 'Officer']
    """
    network = as_network(network)
    shown, matrix = _shown_part(network)
    labels = np.array(network.labels, object)[shown]
    is_marked = _marked(network, highlight)[shown]
    values = None if values is None else values_by_node(network, values)[shown]
    if num_names is not None and as_count(num_names, "num_names") > MOST_NAMES:
        raise ValueError(f"a picture has room for at most {MOST_NAMES} names, not {num_names}")
    points = find_positions(matrix) if positions is None else _own(positions, network, shown)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=FIGURE_SIZE, layout="constrained").add_subplot()

    colours: Any = np.full(labels.size, COLOURS[0])
    notability = (matrix + matrix.T > 0).sum(axis=1).astype(float)
    if values is not None:
        title = for_terminal(str(next((t for t in (label, values.name) if t is not None), "")))
        if categorical or values.dtype.kind not in "iuf":
            colours = colour_categories(ax, values, ~is_marked, title)
        else:
            numbers = np.where(is_marked, np.nan, values.to_numpy(float, na_value=np.nan))
            colours = colour_numbers(ax, numbers, title, log, large_is_close)
            brightness = numbers if large_is_close else -numbers
            notability = np.where(np.isfinite(numbers), brightness, -np.inf)
    ranking = np.argsort(-notability, kind="stable")
    ranking = ranking[~is_marked[ranking]]
    named = _to_name(ranking, notability, num_names)

    side = min(ax.bbox.size) * 72 / ax.figure.dpi
    radii = np.full(labels.size, np.clip(0.075 * side / labels.size**0.39, 0.6, 6))
    radii[named] = np.maximum(radii[named], 2.5)
    radii[is_marked] = np.maximum(1.8 * radii[is_marked], 7 if is_marked.sum() < ALL_NAMED else 0)
    _draw_edges(ax, points, matrix, network.graph.directed)
    # The notable nodes come last, and so lie on top.
    _draw_nodes(ax, points[ranking[::-1]], radii[ranking[::-1]], colours[ranking[::-1]], "o")
    if is_marked.any():
        _draw_nodes(ax, points[is_marked], radii[is_marked], "#E8112D", "*")
    ax.set_axis_off()
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.05)
    ax.autoscale_view()
    everyone = [*np.flatnonzero(is_marked)[:ALL_NAMED], *named]
    name_nodes(ax, points, radii, [(node, labels[node], is_marked[node]) for node in everyone])
    return ax


def can_draw(network: Network) -> bool:
    """Whether a network from a file, which has no unused slots, is within the limits."""
    return network.graph.num_nodes <= MOST_NODES and network.graph.capacity <= MOST_EDGES


def _shown_part(network: Network) -> tuple[Bool[np.ndarray, " nodes"], Any]:
    """The nodes that are not masked, and their adjacency matrix."""
    shown, matrix = np.asarray(network.graph.node_mask), network.graph.to_scipy()
    num_edges = matrix.nnz if network.graph.directed else (matrix.nnz + 1) // 2
    if shown.sum() > MOST_NODES or num_edges > MOST_EDGES:
        raise ValueError(
            f"a picture holds {MOST_NODES:,} nodes and {MOST_EDGES:,} edges, but this network has "
            f"{shown.sum():,} and {num_edges:,}; draw a part, with network.subgraph(mask)"
        )
    if not shown.any():
        raise ValueError("every node is masked, so there is nothing to draw")
    return shown, matrix[shown][:, shown]


def _marked(network: Network, highlight: Any) -> Bool[np.ndarray, " nodes"]:
    is_marked = np.zeros(len(network.labels), bool)
    if highlight is not None:
        nodes, checks = select_nodes(highlight, is_marked.size, network.labels, "highlight")
        enforce(checks)
        is_marked[nodes] = True
    return is_marked


def _to_name(
    ranking: Int[np.ndarray, " ranked"], notability: Float[np.ndarray, " nodes"], count: int | None
) -> Int[np.ndarray, " named"]:
    if count is not None or ranking.size <= ALL_NAMED:
        return ranking[:count]
    # Of a thousand nodes that tie, none is notable.
    return ranking[: np.count_nonzero(notability[ranking] > notability[ranking[NUM_NOTABLE]])]


def _own(
    positions: Any, network: Network, shown: Bool[np.ndarray, " nodes"]
) -> Float[np.ndarray, "shown 2"]:
    if hasattr(positions, "iterrows"):
        positions = dict(positions.iterrows())
    if hasattr(positions, "items"):
        by_label = {as_label(node): point for node, point in positions.items()}
        positions = [by_label.get(label, (np.nan, np.nan)) for label in network.labels]
    points = np.asarray(positions, float)
    if points.shape != (shown.size, 2) or not np.isfinite(points[shown]).all():
        raise ValueError(f"positions must give a finite x and y for each of {shown.size:,} nodes")
    return np.compress(shown, points, axis=0)


def _draw_edges(ax: Any, points: Float[np.ndarray, "nodes 2"], matrix: Any, directed: bool) -> None:
    """Stronger edges are wider, and the more of the picture they cover, the fainter."""
    from matplotlib.collections import LineCollection

    entries = matrix.tocoo()
    keep = entries.row != entries.col if directed else entries.row < entries.col
    if not (count := int(keep.sum())):
        return
    starts, ends, weights = points[entries.row[keep]], points[entries.col[keep]], entries.data[keep]
    widths = (
        np.clip(4 / count**0.3, 0.25, 1) * np.clip(weights / np.median(weights), 0.2, 12) ** 0.5
    )
    spans = ends - starts
    lengths = np.maximum(np.hypot(*spans.T), np.finfo(float).tiny)
    ink = lengths @ widths / max(np.ptp(points, axis=0).max(), lengths.max())
    style = {"color": "0.4", "alpha": np.clip(40 / ink, 0.02, 0.55), "zorder": 1}
    lines = LineCollection(list(np.stack([starts, ends], axis=1)), linewidths=widths, **style)
    lines.set_rasterized(count > MOST_VECTOR_SHAPES)
    ax.add_collection(lines)
    if directed and count <= MOST_ARROWS:
        # Heads lie short of the end, where no node hides them, whatever the size of the figure.
        length = np.clip(0.35 / count**0.25, 0.05, 0.11)
        units = spans / lengths[:, None]
        size = {
            "units": "inches",
            "scale_units": "inches",
            "scale": 1 / length,
            "width": length / 5,
        }
        head = {"headwidth": 3.5, "headlength": 5, "headaxislength": 4.5, "pivot": "middle"}
        style["alpha"] = np.clip(12 / count**0.5, 0.3, 0.9)
        ax.quiver(*(starts + 0.68 * spans).T, *units.T, **size, **head, **style)


def _draw_nodes(
    ax: Any,
    points: Float[np.ndarray, "nodes 2"],
    radii: Float[np.ndarray, " nodes"],
    colours: Any,
    marker: str,
) -> None:
    ax.scatter(
        *points.T,
        s=(2 * radii) ** 2,
        facecolors=colours,
        marker=marker,
        edgecolors="0.2" if marker == "o" else "white",
        linewidths=np.where(radii < 2.5, 0, 0.4),
        rasterized=len(points) > MOST_VECTOR_SHAPES,
        zorder=2,
    )
