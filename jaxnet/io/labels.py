"""The text by which a Python object is known as a node."""

from typing import Any

import numpy as np


def as_label(node: Any) -> str:
    """Whole numbers read alike in any type, since pandas turns ids into floats beside a gap.

    >>> as_label(7.0), as_label((np.int64(0), "a")), as_label("7.0")
    ('7', "(0, 'a')", '7.0')
    """
    return node if type(node) is str else str(_plain(node))


def _plain(node: Any) -> Any:
    if isinstance(node, float | np.floating) and float(node).is_integer():
        return int(node)
    if isinstance(node, np.number | np.str_):
        return node.item()
    return tuple(map(_plain, node)) if type(node) is tuple else node
