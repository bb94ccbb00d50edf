"""The arguments that the statistics share: paired values, and a mask over them."""

from typing import Any

import numpy as np

from jaxnet.core.arguments import as_floats
from jaxnet.core.tracing import on_host_if_possible


def as_mask(where: Any, shape: tuple[int, ...]) -> Any:
    """`where` as booleans of this shape. None counts every entry."""
    xp, mask = on_host_if_possible(True if where is None else where)
    if mask.dtype != bool:
        raise ValueError(f"where must be a boolean mask, not {mask.dtype}")
    try:
        np.broadcast_to(np.broadcast_to(False, mask.shape), shape)
    except ValueError:
        raise ValueError(f"where must broadcast to shape {shape}, but has {mask.shape}") from None
    return xp.broadcast_to(mask, shape)


def as_pairs(x: Any, y: Any, where: Any) -> tuple[Any, Any, Any]:
    """Two arrays of floats and their mask, all of one shape."""
    x, y = as_floats(x, "x"), as_floats(y, "y")
    if x.shape != y.shape or not x.ndim or not x.size:
        raise ValueError(
            f"x and y must be arrays of one shape and not empty, but have {x.shape} and {y.shape}"
        )
    return x, y, as_mask(where, x.shape)
