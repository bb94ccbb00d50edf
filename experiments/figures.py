"""What all figures share: jaxnet's colour-blind-safe style, and small files."""

from contextlib import contextmanager

from matplotlib.ticker import LogLocator
from PIL import Image

from jaxnet.plots.style import COLOURS, DASHES, figure_file, use_log_scale

MARKERS = "os^vDP<"
PANEL = (3.7, 2.9)


@contextmanager
def panels(path, rows, columns):
    """Lettered axes in reading order, which are then saved with a palette of few colours."""
    size = (PANEL[0] * columns, PANEL[1] * rows) if rows * columns > 1 else (6, 4)
    with figure_file(path, size) as figure:
        axes = figure.subplots(rows, columns, squeeze=False).ravel()
        yield axes
        for letter, axis in zip("abcdefghi", axes, strict=False):
            title = f"({letter}) " * (len(axes) > 1) + axis.get_title()
            axis.set_title("")
            axis.set_title(title, loc="left", fontsize="medium")
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    small.save(path, optimize=True)


def line(number):
    """Series differ in their dashes or markers too, so that colour is never the only cue."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def dots(number, size=4):
    return line(number) | {"linestyle": "", "marker": MARKERS[number], "markersize": size, "mew": 0}


def guide():
    """For a fit or a prediction."""
    return {"color": "black", "linestyle": "--", "linewidth": 1}


def finish(axis, x, y, title="", *, log="", **legend):
    """Label the axes, make those in `log` logarithmic, and add a legend if there is any."""
    axis.set(xlabel=x, ylabel=y, title=title)
    for name in log:
        use_log_scale(axis, name)
        low, high = getattr(axis, f"get_{name}lim")()
        if high < 100 * low:
            steps = (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 5, 7)
            if name == "x" and low < 0.01:  # Long labels would touch.
                steps = (1, 3)
            getattr(axis, f"{name}axis").set_major_locator(LogLocator(subs=steps))
    if axis.get_legend_handles_labels()[0] and legend.pop("legend", True):
        axis.legend(**{"fontsize": "small"} | legend)


def leave_empty(axis, name):
    axis.set_axis_off()
    axis.text(0.5, 0.5, f"needs {name}", ha="center", transform=axis.transAxes)
