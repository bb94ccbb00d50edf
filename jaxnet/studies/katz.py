"""Katz similarity in a block model with hubs, after Helic's paper on informed network search."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from jax import Array
from jaxtyping import Float

import jaxnet

FRACTIONS = [percent / 100 for percent in range(1, 100)]

HUBS, MID, PLAIN = 0, 1, slice(2, None)
NUM_PLAIN = 10
SIZES = (5, 10, *[50] * NUM_PLAIN)
LABELS = np.repeat(np.arange(len(SIZES)), SIZES)

PROBABILITIES = np.full((len(SIZES), len(SIZES)), 0.005)
np.fill_diagonal(PROBABILITIES, 0.4)
PROBABILITIES[MID, :] = PROBABILITIES[:, MID] = 0.1
PROBABILITIES[HUBS, :] = PROBABILITIES[:, HUBS] = 0.4
PROBABILITIES[HUBS, HUBS] = PROBABILITIES[MID, MID] = 0


def check_grid(grid: Mapping[str, Any]) -> None:
    """Concrete fractions are checked at once, and tracing alone compiles nothing."""
    jax.eval_shape(lambda: jaxnet.katz_similarity([[1]], fraction=grid["fraction"]))


def block_similarity(key: Array, fraction: Float[Array, ""]) -> dict[str, Float[Array, ""]]:
    """Mean similarity from a plain node to its own block, other plain ones, mid nodes and hubs."""
    network = jaxnet.stochastic_block_model(key, SIZES, PROBABILITIES)
    means = jaxnet.mean_proximity(
        jaxnet.katz_similarity, network, LABELS, num_blocks=len(SIZES), fraction=fraction
    )
    same_block = np.eye(NUM_PLAIN, dtype=bool)
    return {
        "own": means[PLAIN, PLAIN].mean(where=same_block),
        "other": means[PLAIN, PLAIN].mean(where=~same_block),
        "mid": means[PLAIN, MID].mean(),
        "high": means[PLAIN, HUBS].mean(),
    }
