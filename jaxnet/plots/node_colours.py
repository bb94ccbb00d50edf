"""Colours for the nodes' values, and the bar or the legend that explains them."""

from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from jaxnet.graph.naming import as_label
from jaxnet.plots.style import COLOURS, GREY, as_plain_text, shortened, use_plain_ticks

MOST_CATEGORIES = 14
# The style's colours come first, and the order keeps similar ones apart.
_PALETTE = [*COLOURS[:6], "#332288", "#F0E442", "#882255", "#999933", "#7FE0C0", "#6B3E0E"]
_PALETTE += ["#AA44EE", "#FFB3A7"]
_REST = "0.45"


def colour_numbers(
    ax: Any,
    numbers: Float[np.ndarray, " nodes"],
    title: str,
    log: bool | None,
    large_is_close: bool,
) -> Float[np.ndarray, "nodes 4"]:
    from matplotlib import colormaps
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LogNorm, Normalize

    is_known = np.isfinite(numbers)
    known = numbers[is_known]
    positive = known[known > 0]
    if log and ((known < 0).any() or not positive.size):
        raise ValueError("a logarithmic scale needs values above 0 and none below")
    if log is None and positive.size and not (known < 0).any():
        # A few small values, which any sample has, are no reason.
        log = bool(positive.max() > 100 * np.quantile(positive, 0.1, method="lower"))
    palette = colormaps["viridis" if large_is_close else "viridis_r"].with_extremes(bad=GREY)
    if not known.size:
        return np.asarray(palette(np.full(numbers.size, np.nan)))
    least = positive.min() if log else known.min()
    scale = ScalarMappable((LogNorm if log else Normalize)(least, known.max()), palette)
    extend = "min" if known.min() < least else "neither"
    bar = ax.figure.colorbar(scale, ax=ax, shrink=0.6, aspect=25, pad=0.02, extend=extend)
    bar.set_label(title)
    bar.outline.set_visible(False)
    as_plain_text(bar.ax.yaxis.label)
    if log:
        use_plain_ticks(bar.ax.yaxis)
    return np.asarray(scale.to_rgba(np.where(is_known, np.maximum(numbers, least), np.nan)))


def colour_categories(
    ax: Any, values: Any, is_counted: Bool[np.ndarray, " nodes"], title: str
) -> Float[np.ndarray, "nodes 4"]:
    """If there are too many to tell apart, the rarest share one colour."""
    import pandas
    from matplotlib.colors import to_rgba_array
    from matplotlib.lines import Line2D

    codes = np.full(len(values), -1)
    is_counted = is_counted & ~values.isin([np.inf, -np.inf]).to_numpy()
    if values.dtype == object:  # Mixed types have no order.
        values = values.map(as_label, na_action="ignore")
    codes[is_counted], kinds = pandas.factorize(values[is_counted], sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(kinds))
    common = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
    names = [shortened(as_label(kinds[code])) for code in common]
    colours = _PALETTE[: common.size]
    by_code = np.array([_REST] * len(kinds) + [GREY], object)
    by_code[common] = colours
    if len(kinds) > common.size:
        names, colours = [*names, f"{len(kinds) - common.size:,} more"], [*colours, _REST]
    if names:
        handles = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in colours]
        legend = ax.legend(
            handles,
            ["-"] * len(names),  # matplotlib would drop a name that starts with an underscore.
            title=title,
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            fontsize="small",
            handletextpad=0.2,
        )
        as_plain_text(legend.get_title())
        for text, name in zip(legend.get_texts(), names, strict=True):
            as_plain_text(text).set_text(name)
    return np.asarray(to_rgba_array(by_code.tolist())[codes])
