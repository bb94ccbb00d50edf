"""The parameters of the LFR benchmark, and what follows from them."""

import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

TOLERANCE = 0.01
"""On the mixing, and relative on the mean degree. A very small graph may be off by one edge."""


def count_edges(num_nodes: int, mean_degree: float) -> int:
    return math.floor(num_nodes * mean_degree / 2 + 1e-6)


@dataclass(frozen=True)
class Recipe:
    """The parameters on the host. Those that plainly no graph meets are refused."""

    num_nodes: int
    max_degree: int
    min_size: int
    max_size: int
    mean_degree: float
    mixing: float
    degree_exponent: float
    size_exponent: float

    def __post_init__(self) -> None:
        if not 0 <= self.mixing <= 1:
            raise ValueError(f"mixing must be between 0 and 1, not {self.mixing}")
        for name in ("degree_exponent", "size_exponent"):
            if not 0 <= getattr(self, name) <= 20:
                raise ValueError(f"{name} must be between 0 and 20, not {getattr(self, name)}")
        if not 1 <= self.mean_degree <= self.max_degree < self.num_nodes:
            raise ValueError(
                "expected 1 <= mean_degree <= max_degree < num_nodes, but they are "
                f"{self.mean_degree:g}, {self.max_degree} and {self.num_nodes}"
            )
        if (least := self.mean_degree_from(1)) > self.mean_degree * (1 + TOLERANCE):
            raise ValueError(
                f"even degrees from 1 up have the mean {least:.3g}; raise mean_degree or "
                "degree_exponent, or lower max_degree"
            )
        if not self.community_counts:
            raise ValueError(
                f"no communities of {self.min_size} to {self.max_size} nodes add up to "
                f"{self.num_nodes}; lower min_size or raise max_size"
            )
        inside = math.floor(round((1 - self.mixing) * self.max_degree, 6))
        if inside >= self.max_size:
            raise ValueError(
                f"a node of max_degree has {inside} neighbours in its community, too many for "
                f"max_size={self.max_size}; raise that or mixing, or lower max_degree"
            )

    @property
    def num_edges(self) -> int:
        return count_edges(self.num_nodes, self.mean_degree)

    @property
    def community_counts(self) -> range:
        return range(math.ceil(self.num_nodes / self.max_size), self.num_nodes // self.min_size + 1)

    def degree_chances(self, smallest: float) -> Float[np.ndarray, " max_degree"]:
        """Of the degrees 1, 2, ... A `smallest` between two integers thins out the lower one."""
        degrees = np.arange(1.0, self.max_degree + 1)
        chances = degrees**-self.degree_exponent * np.clip(degrees + 1 - smallest, 0, 1)
        return np.asarray(chances / chances.sum())

    def mean_degree_from(self, smallest: float) -> float:
        return float(self.degree_chances(smallest) @ np.arange(1, self.max_degree + 1))
