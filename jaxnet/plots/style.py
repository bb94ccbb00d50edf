"""One colour-blind-safe style for all pictures."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxnet.io.writers.atomic import replacing
from jaxnet.io.writers.text import for_terminal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GREY = "0.8"
LABEL_LENGTH = 24
DASHES = ["-", "--", "-.", ":"]
STYLE: Any = {
    "text.parse_math": False,  # Labels may hold dollar signs.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "savefig.dpi": 130,
}


@contextmanager
def figure_file(path: Path, size: tuple[float, float] = (6.4, 4.4)) -> Iterator["Figure"]:
    """A figure to draw on, which is then saved. It needs no display and leaves pyplot alone."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # A label in a script that the font lacks shows as boxes, which says it well enough.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(size, layout="constrained")
        yield figure
        with replacing(path) as partial:
            figure.savefig(partial)


def shortened(label: str) -> str:
    text = for_terminal(label)
    return text[: LABEL_LENGTH - 1] + "…" if len(text) > LABEL_LENGTH else text


def as_plain_text(text: Any) -> Any:
    """For users' words on their own axes, where this style does not hold."""
    text.set(parse_math=False, usetex=False)
    return text


def use_log_scale(axis: Any, name: str) -> None:
    axis.set(**{f"{name}scale": "log"})
    use_plain_ticks(getattr(axis, f"{name}axis"))


def use_plain_ticks(scale: Any) -> None:
    """For a logarithmic scale, since the style reads no mathematics in text."""
    from matplotlib.ticker import NullFormatter

    scale.set_major_formatter(lambda value, _: f"{value:g}")
    scale.set_minor_formatter(NullFormatter())
